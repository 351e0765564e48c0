//! The user's `allow`, `ask` and `deny` lists.

use crystal_state::approval::Rule;

use super::*;

fn ruled(approval: ApprovalMode, rules: Value) -> Scene {
    Scene { approval, rules: serde_json::from_value(rules).unwrap(), ..Scene::new() }
}

fn is_refused(scene: &Scene, invocation: &Invocation) -> bool {
    matches!(scene.judge(invocation), Verdict::Refuse(_))
}

#[test]
fn a_denied_command_is_refused_in_every_mode_and_however_it_is_wrapped() {
    for approval in ApprovalMode::ALL {
        let mut scene = ruled(approval, json!({"allow": ["Bash"], "deny": ["Bash(git push:*)"]}));
        scene.grants.push(Grant::Exact("git push".into()));
        for command in [
            "git push",
            "git  'push' origin main",
            "make && git push -f | cat",
            "A=1 timeout 9 /usr/bin/git -C src -c a=b push",
            "echo $(git push)",
            "for a in b; do git push; done",
            "sudo -u me git push",
            "bash -c 'cd src; git push'",
            "eval git push",
            "bash <<E\ngit push\nE",
            "sh <<'E'\nls $HOME\ngit push\nE",
            "echo a | xargs git push",
            "git >/dev/null push",
        ] {
            assert!(is_refused(&scene, &bash(command)), "{command} under {approval}");
        }
        for command in ["git pull", "git pushy", "git commit -m 'git push'", "echo git push"] {
            assert!(matches!(scene.judge(&bash(command)), Verdict::Pass | Verdict::Read), "{command}");
        }
        assert!(matches!(scene.judge(&bash(&"ls;".repeat(9_999))), Verdict::Ask(_)));
    }
}

#[test]
fn an_allowed_command_does_not_bring_others_with_it() {
    let scene =
        ruled(ApprovalMode::Default, json!({"allow": ["Bash(npm run test:*)", "Bash(git push *)", "Bash(make)"]}));
    for command in ["npm run test", "npm run test:unit -- -t a", "git push origin main && make | tail -1"] {
        assert_eq!(scene.judge(&bash(command)), Verdict::Pass, "{command}");
    }
    for command in
        ["make install", "make; rm a", "make > notes.txt", "git push $(rm a)", "PATH=. make", "git push ../other"]
    {
        assert!(matches!(scene.judge(&bash(command)), Verdict::Ask(_)), "{command}");
    }
    assert!(matches!(scene.judge(&call("bash", json!({"command": "make", "unsandboxed": true}))), Verdict::Ask(_)));
}

#[test]
fn a_rule_may_name_the_variables_before_a_command() {
    let allow = ["Bash(CFLAGS=\"-m64 -O2\" make:*)", "Bash(CI=1 cargo test:*)", "Bash(just*)"];
    let scene = ruled(ApprovalMode::Default, json!({ "allow": allow }));
    for command in ["CFLAGS='-m64 -O2' make all", "CI=1 cargo test -q"] {
        assert_eq!(scene.judge(&bash(command)), Verdict::Pass, "{command}");
    }
    for command in ["make all", "CI='1 cargo test' rm a", "CFLAGS='-m64 -O2\" make \"' rm a", "just=1 rm a"] {
        assert!(matches!(scene.judge(&bash(command)), Verdict::Ask(_)), "{command}");
    }
}

#[test]
fn a_denied_path_is_closed_to_every_tool() {
    let deny = ["Read(./secrets/**)", "Read(*.pem)", "Read(~/diary)", "Read(//srv/a)", "Edit(/generated/)"];
    let scene = ruled(ApprovalMode::Full, json!({ "deny": deny }));
    for path in ["secrets", "src/../secrets/a/b", "deep/er/a.pem", "../diary/1", "/srv/a"] {
        for invocation in [read(path), write(path), call("list", json!({ "path": path })), bash(&format!("cat {path}"))]
        {
            assert!(is_refused(&scene, &invocation), "{invocation:?}");
        }
    }
    assert!(matches!(scene.judge_resolved(&read("link"), &["/home/me/project/secrets/a".into()]), Verdict::Refuse(_)));
    assert!(matches!(scene.judge_resolved(&read("secrets/a"), &["/mnt/a".into()]), Verdict::Refuse(_)));
    for invocation in [write("generated/a"), bash("echo > generated/a"), bash("rm -r generated")] {
        assert!(is_refused(&scene, &invocation), "{invocation:?}");
    }
    for invocation in [read("src/secrets/a"), read("secrets.md"), read("generated/a"), bash("node generated/a")] {
        assert!(!is_refused(&scene, &invocation), "{invocation:?}");
    }
}

#[test]
fn ask_wins_over_modes_grants_and_allow_and_offers_no_grant() {
    let mut scene = ruled(ApprovalMode::Full, json!({"allow": ["Bash(make:*)"], "ask": ["Bash(make:*)", "Read(a)"]}));
    scene.grants.push(Grant::Command("make".into()));
    for invocation in [bash("make"), read("a")] {
        assert!(matches!(scene.judge(&invocation), Verdict::Ask(concern) if concern.grants.is_empty()));
    }
}

#[test]
fn allow_covers_files_and_tools_but_nothing_privileged() {
    let scene = ruled(
        ApprovalMode::Default,
        json!({"allow": ["Edit(docs/**)", "Write(.git/**)", "Read(/home/me/notes/**)", "mcp__db"]}),
    );
    assert_eq!(scene.judge(&write("docs/a.md")), Verdict::Pass);
    assert_eq!(scene.judge(&read("~/notes/a")), Verdict::Read);
    assert_eq!(scene.judge(&call("mcp__db__query", json!({}))), Verdict::Pass);
    for invocation in [write("src/a"), write(".git/config"), call("mcp__dbx__query", json!({}))] {
        assert!(matches!(scene.judge(&invocation), Verdict::Ask(_)), "{invocation:?}");
    }
    assert!(is_refused(&Scene { mode: Mode::Plan, ..scene }, &write("docs/a.md")));
}

#[test]
fn a_workspace_can_deny_and_never_allow() {
    let mut scene = Scene::new();
    scene.workspace.rules = serde_json::from_value(json!({"allow": ["Bash"], "deny": ["Grep"]})).unwrap();
    assert!(matches!(scene.judge(&bash("make")), Verdict::Ask(_)));
    assert!(is_refused(&scene, &call("grep", json!({"pattern": "a"}))));
}

#[test]
fn a_malformed_rule_is_an_error_and_one_for_no_tool_is_known() {
    for text in ["", "Bash(", "Bash()", "git push", "Read([a)", "WebFetch(docs.rs)"] {
        assert!(text.parse::<Rule>().is_err(), "{text}");
    }
    let can_match = |text: &str| text.parse::<Rule>().unwrap().can_match(&["grep", "todowrite"]);
    assert_eq!(
        ["Bsh(ls)", "Grp", "mcp__db", "TodoWrite", "Bash(ls)"].map(can_match),
        [false, false, false, true, true]
    );
    let rule: Rule = "WebFetch(domain:*.docs.test)".parse().unwrap();
    assert_eq!(
        ["api.docs.test", "docs.test.evil.test"]
            .map(|host| rule.matches_site(&crystal_state::tool::Site { host: host.to_lowercase(), port: None })),
        [true, false]
    );
}

#[test]
fn a_denied_path_is_found_however_a_command_comes_to_it() {
    let scene = ruled(ApprovalMode::Full, json!({"deny": ["Read(./secrets/a)", "Edit(./x.lock)"]}));
    for command in [
        "for f in secrets/a; do cat $f; done",
        "cd src && cd ../secrets && python3 -m json.tool a",
        "sh -c 'echo 1 > x.lock'",
        "cp src/x.lock .",
        "git mv x.lock y",
    ] {
        assert!(is_refused(&scene, &bash(command)), "{command}");
    }
    assert!(!is_refused(&scene, &bash("cp x.lock src/")));
}

#[test]
fn a_rule_matches_brackets_as_written_and_accents_in_either_form() {
    let deny = ["Read(./app/[id]/**)", "Read(./caf\u{e9}/**)", "Read(e\u{301}te\u{301}.*)"];
    let scene = ruled(ApprovalMode::Full, json!({ "deny": deny }));
    for path in ["app/[id]/a", "app/i/a", "cafe\u{301}/a", "\u{e9}t\u{e9}.txt"] {
        assert!(is_refused(&scene, &read(path)), "{path}");
    }
    assert!(!is_refused(&scene, &read("app/id/a")) && !is_refused(&scene, &read("cafe/a")));
}
