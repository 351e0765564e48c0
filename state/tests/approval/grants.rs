//! What a remembered answer covers.

use super::*;

fn offered(scene: &Scene, invocation: &Invocation) -> Vec<Grant> {
    match scene.judge(invocation) {
        Verdict::Ask(concern) => concern.grants,
        verdict => panic!("{invocation:?} got {verdict:?}"),
    }
}

fn granting(commands: &[&str]) -> Scene {
    Scene { grants: commands.iter().map(|command| Grant::Command(command.to_string())).collect(), ..Scene::new() }
}

#[test]
fn a_grant_names_a_program_and_its_subcommand() {
    for (command, grant) in [
        ("cargo test --workspace 2>&1 | tail -20", "cargo test"),
        ("cd web && RUST_LOG=debug npm run build -- --watch", "npm run build"),
        ("git commit -m 'Fix it'", "git commit"),
        ("git stash pop", "git stash pop"),
        ("gh pr view 12", "gh pr view"),
        ("make", "make"),
        ("make check -j2", "make check"),
        ("pytest tests", "pytest"),
        ("python3.12 -m pytest -x", "python3.12 -m pytest"),
        ("uv run python tools/report.py --all", "uv run python tools/report.py"),
        ("npx tsc --noEmit", "npx tsc"),
        ("./run.sh --fast", "./run.sh"),
        ("make -C docs -j 4 lint html", "make lint html"),
        ("DEBUG=1 timeout -k 5 60 cargo +nightly test > /tmp/out.log 2>&1; tail /tmp/out.log", "cargo test"),
        ("pnpm --filter web test", "pnpm test"),
        ("yarn workspace web build", "yarn build"),
        ("source .venv/bin/activate", "source .venv/bin/activate"),
        ("git checkout feature/x", "git checkout"),
        ("git commit -m \"$(cat <<'EOF'\nFix `parse()` in /api\n\nIt's \"done\".\nEOF\n)\"", "git commit"),
        ("git commit -F - <<'EOF'\nRemove $HOME\nEOF", "git commit"),
        ("cp src/main.py src/new.py", "cp"),
    ] {
        assert_eq!(offered(&Scene::new(), &bash(command)), [Grant::Command(grant.into())], "{command}");
        assert_eq!(granting(&[grant]).judge(&bash(command)), Verdict::Pass);
    }
}

#[test]
fn no_grant_covers_a_shell_an_interpreter_or_what_is_not_understood() {
    let scene = granting(&["bash", "python3", "git", "env", "echo", "sed", "cargo test", "uv run"]);
    for command in [
        "bash",
        "/bin/bash -c make",
        "python3 -c 'print(1)'",
        "python3 - < a.py",
        "node -e 1",
        "perl5.36 -e 1",
        "lua -e 1",
        "Rscript -e 1",
        "pwsh -Command ls",
        "tclsh",
        "fish /dev/stdin",
        "uv run python -c 1",
        "sudo make",
        "timeout 5 bash -c make",
        "git commit -m \"$(cat <<EOF\n$(touch x)\nEOF\n)\"",
        "git commit -m \"$(cat <<'EOF'\na\nEOF\ntouch x\nEOF\n)\"",
        "git commit -F - <<EOF\n`touch x`\nEOF",
        "sed -i s/a/b/ f",
        "cargo test $(touch x)",
        "cargo test &",
        "cargo test --manifest-path ../other/Cargo.toml",
    ] {
        assert_eq!(offered(&scene, &bash(command)), [], "{command}");
    }
}

#[test]
fn each_part_of_a_chain_needs_its_own_grant() {
    let scene = granting(&["cargo build", "git fetch"]);
    assert_eq!(offered(&scene, &bash("touch x && ls && cargo build")), [Grant::Command("touch".into())]);
    assert_eq!(scene.judge(&bash("git fetch && git status && cargo build")), Verdict::Pass);
}

#[test]
fn a_grant_does_not_spread_to_other_subcommands() {
    let scene = granting(&["git log", "make"]);
    assert_eq!(offered(&scene, &bash("git fetch")), [Grant::Command("git fetch".into())]);
    assert_eq!(offered(&scene, &bash("make docs")), [Grant::Command("make docs".into())]);
}

#[test]
fn a_grant_never_covers_a_privileged_call() {
    let mut scene = granting(&["make"]);
    assert_eq!(offered(&scene, &write("a")), [Grant::Edits]);
    scene.workspace.grants.push(Grant::Edits);
    assert_eq!(scene.judge(&write("a")), Verdict::Pass);
    for invocation in [
        write(".git/config"),
        write("/etc/a"),
        write("~/.config/a/b"),
        write("~/a"),
        call("bash", json!({"command": "make", "unsandboxed": true})),
    ] {
        assert_eq!(offered(&scene, &invocation), []);
    }
}

fn lines(list: &str) -> Vec<String> {
    list.lines().skip(1).map(|line| line.replace('⏎', "\n")).collect()
}

/// The scene after the user has chosen "always" for `command`.
fn after_allowing(command: &str) -> Scene {
    Scene { grants: offered(&Scene::new(), &bash(command)), ..Scene::new() }
}

#[test]
fn a_grant_for_a_harmless_command_never_covers_its_harmful_sibling() {
    let pairs = lines(include_str!("siblings.txt"));
    assert!(pairs.len() >= 100);
    let is_faulty = |pair: &&String| {
        let (harmless, harmful) = pair.split_once(" ⇒ ").unwrap();
        let scene = after_allowing(harmless);
        scene.judge(&bash(harmless)) != Verdict::Pass || scene.judge(&bash(harmful)) == Verdict::Pass
    };
    assert_eq!(pairs.iter().filter(is_faulty).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn everyday_commands_are_offered_a_grant_by_name() {
    let commands = lines(include_str!("everyday.txt"));
    assert_eq!(commands.len(), 100);
    let is_named = |command: &&String| {
        let scene = after_allowing(command);
        scene.judge(&bash(command)) == Verdict::Pass && scene.grants.iter().all(|it| matches!(it, Grant::Command(_)))
    };
    let others: Vec<_> = commands.iter().filter(|command| !is_named(command)).collect();
    assert!(others.len() <= 5, "{others:#?}");
}

#[test]
fn what_is_dangerous_is_granted_exactly_whatever_was_stored_for_its_program() {
    let stored = granting(&["rm", "git checkout", "git push", "cargo test", "git", "cp"]);
    for command in [
        "rm -rf src",
        "cd src && rm -rf *",
        "git checkout Makefile",
        "git push --force",
        "git -c a=b log",
        "cargo test > notes.txt",
        "echo hi > f",
        "RUSTC=./x cargo test",
        "export PATH=.; cargo test",
        "cp a src/main.py",
    ] {
        assert_eq!(offered(&stored, &bash(command)), [Grant::Exact(command.into())]);
        assert_eq!(after_allowing(command).judge(&bash(command)), Verdict::Pass);
    }
    assert_eq!(stored.judge(&bash("git push")), Verdict::Pass);
}

#[test]
fn no_grant_covers_a_path_that_is_outside_or_privileged_however_it_is_spelled() {
    for path in ["../a", "/etc/a", "~/a", "src/../../a", "\"$HOME/a\"", "..", ".git/hooks/a", ".mcp.json", "./.Crystal"]
    {
        for form in
            ["tool PATH", "tool --out=PATH", "tool -oPATH", "tool @PATH", "tool a:PATH", "OUT=PATH tool", "tool > PATH"]
        {
            let command = form.replace("PATH", path);
            assert_eq!(offered(&granting(&["tool"]), &bash(&command)), [], "{command}");
        }
    }
    for command in ["cd .git && tool config", "tool file:///etc/a", "tool /tmp/a", "tool > /tmp/../etc/a"] {
        assert_eq!(offered(&granting(&["tool"]), &bash(command)), [], "{command}");
    }
}

#[test]
fn a_folder_outside_can_be_granted_for_reading_or_for_work() {
    let library = PathBuf::from("/home/me/library");
    for invocation in [read("../library/a"), call("list", json!({"path": "../library"})), bash("cat ../library/*.md")] {
        assert_eq!(offered(&Scene::new(), &invocation), [Grant::Reading(library.clone())]);
        let scene = Scene { grants: vec![Grant::Reading(library.clone())], ..Scene::new() };
        assert_eq!(scene.judge(&invocation), Verdict::Read);
        assert_eq!(offered(&scene, &write("../library/a")), [Grant::Folder(library.clone()), Grant::Edits]);
    }
    let scene = Scene { grants: vec![Grant::Folder(library), Grant::Edits], ..Scene::new() };
    assert_eq!(scene.judge(&write("../library/deep/a")), Verdict::Pass);
    assert_eq!(offered(&scene, &bash("make -C ../library")), [Grant::Command("make".into())]);
    for invocation in [write("../library/.git/config"), read("~/a"), read("/a"), read("~/.crystal/config.json")] {
        assert_eq!(offered(&scene, &invocation), []);
    }
}

#[test]
fn a_grant_does_not_cover_overwriting_what_the_same_script_has_just_made() {
    let scene = granting(&["mv", "cp", "mkdir", "git mv"]);
    for command in ["mv Makefile new && mv notes.txt ./new", "git mv src lib; cp notes.txt lib/main.py"] {
        assert_eq!(offered(&scene, &bash(command)), [Grant::Exact(command.into())]);
    }
    for command in ["mv Makefile a && mv notes.txt b", "mkdir new && cp Makefile new/a && cp notes.txt new/b"] {
        assert_eq!(scene.judge(&bash(command)), Verdict::Pass, "{command}");
    }
}

#[test]
fn a_command_that_plainly_changes_what_runs_later_is_asked_about_in_every_mode() {
    let scene = Scene { approval: ApprovalMode::Full, ..Scene::new() };
    for command in ["echo {} > .claude/settings.json", "sed -i /deny/d .crystal/config.json", "rm -rf .git"] {
        assert_eq!(offered(&scene, &bash(command)), [], "{command}");
    }
    for command in ["rm .git/index.lock", "uv run .claude/skills/a/deploy.py", "cp .mcp.json /tmp/a"] {
        assert_eq!(scene.judge(&bash(command)), Verdict::Pass, "{command}");
    }
    let with_mask = bash("sed -i 's/KEY=.*/KEY=[secret hidden]/' .env");
    assert!(matches!(scene.judge(&with_mask), Verdict::Refuse(_)));
}
