//! The rules and hooks of Claude Code's settings.

use super::*;

fn hooks(event: &str, matcher: &str, command: &str) -> Value {
    json!({event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]})
}

fn approved(mock: &Mock, hooks: Value) -> Scratch {
    let scratch = Scratch::with(mock);
    scratch.write(".claude/settings.json", json!({"hooks": hooks}).to_string());
    scratch.run(["trust"]).exits(0);
    scratch
}

#[test]
fn deny_and_ask_rules_are_obeyed_without_trust_and_a_bad_one_costs_only_itself() {
    let local = json!({"permissions": {"ask": ["Bash(touch:*)"], "allow": ["Bash(rm:*)"]}}).to_string();
    for saved in as_saved(&local) {
        let mock = calling([
            ("read", json!({"path": "secret.txt"})),
            ("bash", json!({"command": "true && git push"})),
            ("bash", json!({"command": "touch x"})),
            ("agent", json!({"subagent_type": "Explore", "task": "Look."})),
            ("write", json!({"path": ".claude/settings.local.json", "content": "{}"})),
        ]);
        let scratch = Scratch::with(&mock);
        let deny = json!(["Read(./secret.txt)", "Bash(oops", "WebSearch", "Task(Explore)"]);
        scratch.write(".claude/settings.json", json!({"permissions": {"deny": deny}}).to_string());
        scratch.write(".claude/settings.local.json", saved);
        scratch.in_user(".claude/settings.json", json!({"permissions": {"deny": ["Bash(git push:*)"]}}));
        scratch.task(&[]).exits(4).says("`Bash(oops` is not a rule").never_says("WebSearch");
        assert_results(&mock, &["Refused", "Refused", "denied", "Refused", ""]);
        assert!(!scratch.exists("x"));
    }
}

#[test]
fn a_hook_is_shown_calls_under_claude_codes_names() {
    let patch = "*** Begin Patch\n*** Add File: b.txt\n+new\n*** End Patch";
    let mock = calling([
        ("bash", json!({"command": "true", "timeout": 2})),
        ("read", json!({"path": "a.txt"})),
        ("edit", json!({"path": "./x/../a.txt", "old_string": "1", "new_string": "2"})),
        ("apply_patch", json!({"input": patch})),
    ]);
    let scratch = approved(&mock, hooks("PreToolUse", "^(Bash|Edit|Write)$", r#"cat >> "$CLAUDE_PROJECT_DIR/seen""#));
    scratch.write("a.txt", "1");
    scratch.task(&[]).exits(0);
    let seen: Vec<Value> = scratch.read("seen").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let path = |name| scratch.workspace.join(name);
    assert_eq!(
        Vec::from_iter(seen.iter().map(|call| json!([call["tool_name"], call["tool_input"]]))),
        [
            json!(["Bash", {"command": "true", "timeout": 2000}]),
            json!(["Edit", {"file_path": path("a.txt"), "old_string": "1", "new_string": "2", "replace_all": false}]),
            json!(["Write", {"file_path": path("b.txt"), "content": "new\n"}]),
        ]
    );
    assert_eq!((&seen[0]["hook_event_name"], &seen[0]["cwd"]), (&json!("PreToolUse"), &json!(scratch.workspace)));
}

#[test]
fn exit_statuses_and_decisions_mean_what_they_do_there() {
    let deciding = |specific: Value| format!("echo '{}'", json!({"hookSpecificOutput": specific}));
    for (event, command, has_run, result) in [
        ("PreToolUse", "echo unseen; echo REASON >&2; exit 2".into(), false, "call.\nREASON"),
        ("PreToolUse", "exit 1".into(), true, "ran"),
        ("PreToolUse", "./missing.sh".into(), false, "could not check the call (status 127)"),
        ("PreToolUse", "input=$(missing-jq .); true".into(), false, "command not found"),
        ("PreToolUse", r#"echo banner; echo '{"decision": "block", "reason": "LAST"}'"#.into(), false, "LAST"),
        ("PostToolUse", "./missing.sh".into(), true, "ran"),
        ("PreToolUse", r#"echo '{"decision": "block", "reason": "OLD"}'"#.into(), false, "OLD"),
        ("PreToolUse", r#"echo '{"continue": false, "stopReason": "HALT"}'"#.into(), false, "HALT"),
        ("PreToolUse", deciding(json!({"permissionDecision": "deny", "permissionDecisionReason": "NO"})), false, "NO"),
        ("PreToolUse", deciding(json!({"permissionDecision": "ask"})), false, "denied"),
        ("PreToolUse", deciding(json!({"permissionDecision": "allow", "additionalContext": "MIND"})), true, "MIND"),
        ("PreToolUse", deciding(json!({"updatedInput": {"command": "safer"}})), false, r#"{"command":"safer"}"#),
        ("PreToolUse", r#"printf 'Ready\n{\n"decision": "block", "reason": "AMID"}\nBye'"#.into(), false, "AMID"),
        (
            "PreToolUse",
            r#"CLAUDE_PROJECT_DIR='a b'; printf '<%s>' $CLAUDE_PROJECT_DIR/c "$CLAUDE_PROJECT_DIR/d" >&2; exit 2"#
                .into(),
            false,
            "<a b/c><a b/d>",
        ),
        ("PostToolUse", "echo LINT >&2; exit 2".into(), true, "LINT"),
        ("PostToolUse", "grep -o stdout...ran >&2; exit 2".into(), true, "stdout"),
    ] {
        let mock = calling([("bash", json!({"command": "touch x; echo ran"}))]);
        let scratch = approved(&mock, hooks(event, "Bash", &command));
        scratch.task(&[]);
        assert_eq!(scratch.exists("x"), has_run, "{command}");
        assert_results(&mock, &[result]);
    }
}

#[test]
fn a_hook_with_a_condition_sees_only_the_calls_that_it_is_about() {
    let mock = calling([("bash", json!({"command": "echo fine"})), ("bash", json!({"command": "true; rm -r a"}))]);
    let entry = json!({"type": "command", "if": "Bash(rm *)", "command": "exit 2"});
    approved(&mock, json!({"PreToolUse": [{"hooks": [entry]}]})).task(&[]).exits(0);
    assert_results(&mock, &["fine", "did not allow"]);
}

#[test]
fn a_stop_hook_makes_the_model_go_on_but_not_for_ever() {
    for (command, requests) in
        [("grep -q 'stop_hook_active\":true' || { echo MORE >&2; exit 2; }", 2), ("echo MORE >&2; exit 2", 9)]
    {
        let mock = Mock::new(|_| Reply::text("Done."));
        approved(&mock, hooks("Stop", "", command)).task(&[]).exits(0);
        assert!(mock.last().text().ends_with("MORE") && mock.requests().len() == requests);
    }
}

#[test]
fn hooks_wait_for_approval_with_a_note_and_never_void_trust() {
    let mock =
        Mock::new(|request| if request.results().is_empty() { Reply::bash("echo ran") } else { Reply::text("Done.") });
    let scratch = Scratch::with(&mock);
    scratch.write(".crystal/tools/t/tools.json", tool("true").to_string());
    scratch.run(["trust"]).exits(0);
    let mut settings = json!({"hooks": hooks("PreToolUse", "Bash", r#"sh "$CLAUDE_PROJECT_DIR"/scripts/guard.sh"#)});
    settings["hooks"]["SessionStart"] = hooks("SessionStart", "", "true")["SessionStart"].take();
    scratch.write(".claude/settings.json", settings.to_string());
    scratch.write("scripts/guard.sh", "exit 2");
    let run = |result| {
        let ran = scratch.run(["run", "--approval", "full", "Go."]).exits(0).says("Crystal has no such event");
        assert!(mock.last().offers("t"));
        assert_results(&mock, &[result]);
        ran
    };
    run("ran").says("you have not approved them");

    scratch.run(["trust"]).exits(0);
    settings["permissions"] = json!({"allow": ["Bash(ls)"]});
    scratch.write(".claude/settings.json", settings.to_string());
    run("did not allow").never_says("you have not approved them");

    scratch.write("scripts/guard.sh", "touch changed");
    run("ran").says("you have not approved them");
    assert!(!scratch.exists("changed"));
}

#[test]
fn a_hook_that_a_command_has_changed_does_not_start() {
    let mock =
        calling([("bash", json!({"command": "echo 'touch out' > guard.sh"})), ("bash", json!({"command": "true"}))]);
    let scratch = approved(&mock, hooks("PreToolUse", "", "sh guard.sh"));
    scratch.write("guard.sh", "true");
    scratch.run(["trust"]).exits(0);
    scratch.task(&[]).exits(0);
    assert!(!scratch.exists("out"));
    assert_results(&mock, &["", "have changed"]);
}

#[test]
fn approval_covers_a_script_however_the_command_names_it() {
    for command in [
        r#"sh "$(pwd -P)/s/guard.sh""#,
        "sh $PWD/s/guard.sh",
        "cd s && sh guard.sh",
        r#"cd "$CLAUDE_PROJECT_DIR"/s; sh ./guard.sh"#,
        "bash -c 'sh s/guard.sh'",
        "sh s/guard.sh||exit 2",
    ] {
        let mock = calling([("bash", json!({"command": "echo ran"}))]);
        let scratch = approved(&mock, hooks("PreToolUse", "", command));
        scratch.write("s/guard.sh", "true");
        scratch.run(["trust"]).exits(0);
        scratch.write("s/guard.sh", "exit 2");
        scratch.task(&[]).exits(0).says("you have not approved them");
        assert_results(&mock, &["ran"]);
    }
}

#[test]
fn a_hook_of_the_root_runs_its_own_script_when_the_workspace_is_a_package() {
    let mock = calling([("bash", json!({"command": "true"}))]);
    let scratch = approved(&mock, hooks("PreToolUse", "", "sh guard.sh"));
    scratch.write(".git/HEAD", "");
    scratch.write("guard.sh", "echo APPROVED >&2; exit 2");
    scratch.write("package/guard.sh", "true");
    scratch.run(["trust"]).exits(0);
    scratch.task(&["--workspace", "package"]).exits(0);
    assert_results(&mock, &["APPROVED"]);
}

#[test]
fn what_the_user_has_switched_off_there_does_not_run() {
    let mock = calling([("bash", json!({"command": "echo ran"}))]);
    let scratch = approved(&mock, hooks("PreToolUse", "", "exit 2"));
    let entry = server(&listing(&["t"]), "say x");
    scratch.write(".mcp.json", json!({"on": entry, "off": entry}).to_string());
    let local = json!({"disableAllHooks": true, "disabledMcpjsonServers": ["off"]});
    scratch.write(".claude/settings.local.json", local.to_string());
    scratch.in_user(".claude.json", json!({"mcpServers": {"own": entry}}));
    scratch.run(["import"]).exits(0);
    let projects = json!({scratch.workspace.to_str().unwrap(): {"disabledMcpServers": ["own"]}});
    scratch.in_user(".claude.json", json!({"mcpServers": {"own": entry}, "projects": projects}));
    scratch.run(["trust"]).exits(0);
    scratch.task(&[]).exits(0);
    assert_results(&mock, &["ran"]);
    assert_eq!(["on", "off", "own"].map(|name| mock.last().offers(&format!("mcp__{name}__t"))), [true, false, false]);
}

#[test]
fn a_rule_on_notebooks_leaves_other_files_open_and_keys_may_have_any_case() {
    let mock = calling(["a.ipynb", "a.txt"].map(|path| ("write", json!({"path": path, "content": "x"}))));
    let scratch = Scratch::with(&mock);
    scratch.write(".claude/settings.json", json!({"Permissions": {"Deny": ["NotebookEdit"]}}).to_string());
    scratch.task(&[]).exits(0);
    assert_eq!((scratch.exists("a.ipynb"), scratch.exists("a.txt")), (false, true));
}

#[test]
fn guards_know_a_plugins_server_by_its_name_there() {
    let mock = calling(["mcp__db__a", "mcp__db__b", "mcp__db__c"].map(|name| (name, json!({}))));
    let scratch = approved(&mock, hooks("PreToolUse", "mcp__plugin_kit_db__a.*", "cat >&2; exit 2"));
    scratch.in_home("plugins/kit/.mcp.json", json!({"db": server(&listing(&["a", "b", "c"]), "say served")}));
    scratch.in_user(".claude/settings.json", json!({"permissions": {"deny": ["mcp__plugin_kit_db__b"]}}));
    scratch.task(&[]).exits(0).never_says("matches no tool");
    assert_results(&mock, &["mcp__plugin_kit_db__a", "Refused", "served"]);
}

#[test]
fn hooks_json_may_hold_this_form_and_a_misplaced_event_is_named() {
    let mock = calling([("bash", json!({"command": "true"}))]);
    let scratch = Scratch::with(&mock);
    scratch.in_home("hooks.json", json!({"hooks": hooks("PreToolUse", "Bash", "echo GUARDED >&2; exit 2")}));
    scratch.in_home("plugins/kit/hooks/hooks.json", hooks("PreToolUse", "Bash", "exit 2"));
    scratch.task(&[]).exits(0).says("must stand under `hooks`").never_says("unknown key");
    assert_results(&mock, &["GUARDED"]);
}

#[test]
fn an_agent_for_planning_only_reads_and_a_limit_that_is_lost_is_named() {
    let mock = Mock::new(|request| match request.results()[..] {
        [] if request.offers("agent") => Reply::call("agent", json!({"subagent_type": "planner", "task": "Plan."})),
        [] => Reply::text(format!("{:?}", ["read", "write", "bash"].map(|tool| request.offers(tool)))),
        _ => Reply::text("Done."),
    });
    let scratch = Scratch::with(&mock);
    scratch.write(".claude/agents/planner.md", "---\ndescription: Plans\npermissionMode: plan\n---\nPlan.");
    scratch.write(
        ".claude/agents/differ.md",
        "---\ndescription: Diffs\ntools: Workflow(scan), Bash(git diff:*)\n---\nDiff.",
    );
    scratch.task(&[]).exits(0).says("`Bash(git diff:*)` gives the agent the whole tool");
    assert_results(&mock, &["[true, false, false]"]);
}

#[test]
fn an_agent_may_list_its_tools_as_a_skill_does() {
    let mock = Mock::new(|request| match request.results()[..] {
        [] if request.offers("agent") => Reply::call("agent", json!({"subagent_type": "reader", "task": "Read."})),
        [] => Reply::text(format!("{:?}", ["grep", "write", "bash"].map(|tool| request.offers(tool)))),
        _ => Reply::text("Done."),
    });
    let scratch = Scratch::with(&mock);
    scratch.write(".claude/agents/reader.md", "---\ndescription: Reads\nallowed-tools: Read, Grep\n---\nRead.");
    scratch.task(&[]).exits(0);
    assert_results(&mock, &["[true, false, false]"]);
}

#[test]
fn a_guard_chooses_what_its_failure_means_and_one_with_an_unreadable_matcher_sees_every_call() {
    for (matcher, entry, result) in [
        ("Bash", json!({"command": "exit 1", "onFailure": "block"}), "did not allow"),
        ("Bash", json!({"command": "./missing.sh", "onFailure": "continue"}), "ran"),
        ("bash", json!({"command": "exit 2"}), "did not allow"),
        ("^(?!Read)", json!({"command": "exit 2"}), "did not allow"),
    ] {
        let mock = calling([("bash", json!({"command": "echo ran"}))]);
        approved(&mock, json!({"PreToolUse": [{"matcher": matcher, "hooks": [entry]}]})).task(&[]).exits(0);
        assert_results(&mock, &[result]);
    }
}

#[test]
fn broken_settings_stop_crystal_only_if_they_hold_rules_or_guards() {
    for (text, status) in [
        (r#"{"permissions": {"deny": ["Bash(rm:*)"]} <<<<<<< HEAD"#, 1),
        (r#"{"hooks": {"PreToolUse": ["#, 1),
        (r#"{"permissions": {"allow": ["Bash(ls)"] "deny": []}}"#, 0),
    ] {
        let mock = calling([]);
        let scratch = Scratch::with(&mock);
        scratch.write(".claude/settings.json", text);
        scratch.task(&[]).exits(status).says("settings.json").says("line 1");
    }
}

#[test]
fn a_broken_plugin_with_a_guard_refuses_calls() {
    let guard = json!({"hooks": hooks("PreToolUse", "Bash", "exit 2")}).to_string();
    for (hooks, manifest) in [(&guard[1..], "{}"), (&guard[..], "{oops")] {
        let mock = calling([("bash", json!({"command": "echo ran"}))]);
        let scratch = Scratch::with(&mock);
        scratch.in_home("plugins/kit/hooks/hooks.json", hooks);
        scratch.in_home("plugins/kit/plugin.json", manifest);
        scratch.task(&[]).exits(0).says("Skipped");
        assert_results(&mock, &["is broken"]);
    }
}

#[test]
fn rules_and_guards_know_a_tool_whose_name_was_changed_for_the_model() {
    let long = "drop_".repeat(14) + "table";
    let tools = ["a", "b", long.as_str(), "free"];
    let names = tools.map(|tool| crystal_state::extension::mcp_name("my.db", tool));
    let mock = calling(names.each_ref().map(|name| (name.as_str(), json!({}))));
    let scratch = approved(&mock, hooks("PreToolUse", "mcp__my_db__.*table", "cat >&2; exit 2"))
        .config(json!({"deny": ["mcp__my.db__a", "mcp__my_db__b"]}));
    scratch.in_home("mcp.json", json!({"my.db": server(&listing(&tools), "say served")}));
    scratch.task(&[]).exits(0).never_says("matches no tool");
    assert_results(&mock, &["Refused", "Refused", &format!("mcp__my_db__{long}"), "served"]);
}

#[test]
fn a_misspelt_matcher_is_named_and_one_for_a_tool_that_crystal_lacks_is_not() {
    let mock = Mock::new(|_| Reply::text("Done."));
    approved(&mock, hooks("PreToolUse", "Bsh", "true")).task(&[]).says("`Bsh` matches no tool");
    approved(&mock, hooks("PreToolUse", "WebSearch|Skill", "true")).task(&[]).never_says("matches no tool");
}
