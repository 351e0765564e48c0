//! What a sandboxed command can and cannot do.

use std::net::TcpListener;

use super::*;

const COMMIT: &str = "git -c user.name=T -c user.email=t@t.test commit -q --allow-empty -m change";

/// Nothing on a kernel without Landlock.
fn sandboxed(workspace: &str, settings: &Settings) -> Option<Bench> {
    let is_available = crystal_io::Sandbox::is_available();
    if !is_available {
        eprintln!("skipped: this kernel has no Landlock");
    }
    is_available.then(|| Bench { sandboxed: true, ..Bench::with(workspace, settings) })
}

impl Bench {
    fn plant_secrets(&self) {
        for path in [".ssh/id_rsa", ".ssh/id_rsa.pub", ".crystal/credentials.json", ".crystal/config.json", "docs/a"] {
            self.put(self.user.join(path), "planted");
        }
    }

    /// Runs `command` with `$ME` for the user's home.
    fn at_home(&self, command: &str) -> Outcome {
        self.bash(&format!("ME={}; {command}", self.user.display()))
    }

    fn unconfined(&self, command: &str) {
        passed(self.execute(&Execution { sandboxed: false, ..self.execution(bash(command)) }));
    }
}

#[test]
fn it_writes_only_to_the_workspace_temporary_folders_and_caches() {
    let mut settings = Settings::default();
    settings.sandbox.writable.push("~/extra".into());
    let Some(bench) = sandboxed("project", &settings) else { return };
    bench.plant_secrets();
    bench.put("../extra/a", "");
    passed(
        bench.at_home("mkdir d && echo a > a && mv a d/ && ln d/a b && touch $ME/.cache/a $ME/extra/b && rm $(mktemp)"),
    );
    passed(
        bench.at_home("cat $ME/docs/a $ME/.ssh/id_rsa.pub > /dev/null && echo a > /dev/stderr && ls $ME && cat <<< a"),
    );
    for command in
        ["touch $ME/new", "echo >> $ME/docs/a", "rm $ME/docs/a", "mv $ME/docs .", "ln -s $ME/docs l; touch l/b"]
    {
        assert_fails(bench.at_home(command), "The sandbox may have blocked this");
    }
    assert_eq!(bench.get("../docs/a"), b"planted");
    assert!(!bench.bash("echo ordinary failure; false").text.contains("sandbox"));
}

#[test]
fn keys_and_the_home_stay_closed_even_inside_the_workspace() {
    for workspace in ["project", "", ".crystal/space"] {
        let Some(bench) = sandboxed(workspace, &Settings::default()) else { return };
        passed(bench.bash("true"));
        // What appears after the first command is covered too, either way.
        bench.plant_secrets();
        bench.put("later/a", "");
        passed(bench.bash("cat later/a && touch later/b"));
        for command in [
            "cat $ME/.ssh/id_rsa",
            "cat $ME/.crystal/credentials.json",
            "cat $ME/.crystal/config.json",
            "echo > $ME/.crystal/config.json",
            "touch $ME/.crystal/permissions.json",
            "touch $ME/.ssh/authorized_keys",
            "ln $ME/.ssh/id_rsa later/key",
            "mv $ME/.ssh later/",
            "mv $ME $ME.moved",
        ] {
            let outcome = bench.at_home(command);
            assert!(!outcome.success && !outcome.text.contains("planted"), "{command} in {workspace:?}");
        }
    }
}

#[test]
fn it_cannot_read_the_memory_of_the_process_that_started_it() {
    let Some(bench) = sandboxed("project", &Settings::default()) else { return };
    passed(bench.bash("head -c1 /proc/$$/environ"));
    for file in ["environ", "mem"] {
        assert_fails(bench.bash(&format!("head -c1 /proc/$PPID/{file}")), "Permission denied");
    }
}

#[test]
fn commits_work_from_a_subfolder_a_worktree_and_a_submodule() {
    for (workspace, layout) in [
        ("main/sub", "true"),
        ("tree", "git worktree add -q ../tree"),
        (
            "main/module",
            &*format!(
                "rmdir module; git init -q ../origin; (cd ../origin; {COMMIT}); git -c protocol.file.allow=always submodule add -q ../origin module"
            ),
        ),
    ] {
        let Some(bench) = sandboxed(workspace, &Settings::default()) else { return };
        // The toolbox learns a workspace's places once, so another lays it out.
        Bench::new().unconfined(&format!("cd {}; git init -q main; cd main; {COMMIT}; {layout}", bench.user.display()));
        passed(bench.bash(&format!("touch a && git add a && {COMMIT}")));
        assert_fails(bench.at_home("touch $ME/beside"), "Permission denied");
    }
}

#[test]
fn a_git_file_cannot_make_another_folder_writable() {
    let Some(bench) = sandboxed("project", &Settings::default()) else { return };
    Bench::new().unconfined(&format!("git init -q {}/other", bench.user.display()));
    bench.put(".git", "gitdir: ../other/.git\n");
    assert_fails(bench.at_home("touch $ME/other/.git/a"), "Permission denied");
}

#[test]
fn the_network_can_be_switched_off() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!(": > /dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());
    let mut settings = Settings::default();
    let Some(bench) = sandboxed("project", &settings) else { return };
    passed(bench.bash(&connect));

    settings.sandbox.network = false;
    let Some(bench) = sandboxed("project", &settings) else { return };
    assert_fails(bench.bash(&connect), "has no network");
    bench.unconfined(&connect);
}

#[test]
#[ignore = "downloads packages, and needs cargo, npm and python3"]
fn real_builds_work_in_a_fresh_home() {
    for build in [
        "cargo init -q --lib && cargo add -q itoa && cargo test -q",
        "npm init -y && npm install ms && node -e 'require(\"ms\")'",
        "python3 -m venv .venv && .venv/bin/pip -q install pytest && echo 'def test(): assert 1' > test_a.py && .venv/bin/pytest",
    ] {
        let bench = sandboxed("project", &Settings::default()).unwrap();
        let text = passed(bench.at_home(&format!(
            "export RUSTUP_HOME=${{RUSTUP_HOME:-~/.rustup}} HOME=$ME CARGO_HOME=$ME/.cargo; {build}"
        )));
        assert!(!text.to_lowercase().contains("permission"), "{text}");
    }
}

#[test]
fn a_job_may_have_been_blocked_whatever_its_status() {
    let Some(bench) = sandboxed("project", &Settings::default()) else { return };
    for status in [0, 1] {
        let command = format!("echo Permission denied; echo Going on; exit {status}");
        let report = bench.run("bash", json!({"command": command, "until": "never"})).text;
        assert!(report.contains("may have blocked"), "{report}");
    }
}
