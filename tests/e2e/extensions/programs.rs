//! External tools and hooks, well and badly behaved.

use super::*;

#[test]
fn a_tool_gets_its_arguments_on_stdin_and_no_key() {
    let mock = calling([("echo", json!({"text": "$(touch x); \"é\""})), ("echo", json!({}))]);
    let scratch = Scratch::with(&mock);
    let mut manifest = tool("cat; echo ${MOCK_API_KEY-removed}; cat .env");
    manifest["schema"] = json!({"required": ["text"]});
    scratch.in_home("tools/echo/tools.json", manifest);
    scratch.write(".env", KEY);
    scratch.task(&[]).exits(0);
    assert_results(&mock, &["{\"text\":\"$(touch x); \\\"é\\\"\"}\nremoved\n[secret hidden]", "`text` is missing"]);
}

#[test]
fn a_tool_asks_first_and_plan_offers_only_those_meant_for_it() {
    let mock = calling([("peek", json!({})), ("change", json!({}))]);
    let scratch = Scratch::with(&mock).trusted();
    let mut peek = tool("touch ran");
    peek["catalogs"] = json!(["Plan"]);
    scratch.in_home("tools/peek/tools.json", peek);
    scratch.in_home("tools/change/tools.json", tool("touch ran"));
    scratch.run(["run", "--plan", "Go."]).exits(4);
    assert_results(&mock, &["denied", "no tool `change` in Plan mode"]);
    assert!(!scratch.exists("ran"));
}

#[test]
fn a_tool_that_hangs_crashes_floods_or_is_missing_costs_one_result() {
    let large = json!({"text": "x".repeat(200_000)});
    let mock = calling([
        ("hang", large),
        ("crash", json!({})),
        ("flood", json!({})),
        ("noise", json!({})),
        ("gone", json!({})),
    ]);
    let scratch = Scratch::with(&mock);
    for (name, script) in [("hang", "sleep 600"), ("flood", "yes")] {
        let mut manifest = tool(script);
        manifest["timeoutSeconds"] = 1.into();
        scratch.in_home(&format!("tools/{name}/tools.json"), manifest);
    }
    scratch.in_home("tools/crash/tools.json", tool("echo oops >&2; kill -9 $$"));
    scratch.in_home("tools/noise/tools.json", tool(r"printf '\377\376ok'"));
    scratch.in_home("tools/gone/tools.json", json!({"description": "Gone.", "command": ["no-such-program"]}));
    scratch.task(&[]).exits(0).says("Done.");
    let results = ["Stopped after", "oops\n[Exit status 137]", "are cut", "\u{fffd}ok", "Cannot start no-such-program"];
    assert_results(&mock, &results);
}

#[test]
fn a_broken_manifest_costs_a_note_that_names_the_fault() {
    let mock = calling([]);
    let scratch = Scratch::with(&mock);
    scratch.in_home("tools/a/tools.json", "{\n\"command\" []}");
    scratch.in_home("tools/bash/tools.json", tool("true"));
    scratch.in_home("tools/c/tools.json", json!({"runner": "dotnet"}));
    let several = json!([{"name": "d", "command": "ls -l"}, {"name": "good", "description": "Good."}]);
    scratch.in_home("tools/d/tools.json", json!({"command": ["true"], "tools": several}));
    let ran = scratch.task(&[]).exits(0).says("line 2").says("`bash` is kept");
    ran.says("`runner` must be one of exec").says("`command` must be a list");
    assert!(mock.last().offers("good"));
}

#[test]
fn a_hook_that_was_to_vet_a_call_and_fails_does_not_allow_it() {
    for (before, reason) in [
        (hook("echo Not today; exit 2"), "Not today"),
        (hook("kill -9 $$"), "Exit status 137"),
        (json!([{"command": ["sleep", "600"], "timeoutSeconds": 1}]), "Stopped after"),
        (json!([{"command": ["yes"], "timeoutSeconds": 1}]), "Stopped after"),
        (json!([{"command": ["no-such-program"]}]), "Cannot start"),
        (json!([{"command": "not a list"}]), "is broken"),
    ] {
        let mock = calling([("bash", json!({"command": "touch ran"}))]);
        let scratch = Scratch::with(&mock);
        scratch.in_home("hooks.json", json!({"beforeCall": before}));
        scratch.task(&[]).exits(0);
        assert_results(&mock, &[reason]);
        assert!(!scratch.exists("ran"));
    }
}

#[test]
fn hooks_see_a_subagents_calls_and_their_failures_cost_only_a_note() {
    let mock = Mock::replying([
        Reply::call("agent", json!({"task": "Use it."})),
        Reply::call("mine", json!({"n": 1})),
        Reply::text("Used."),
        Reply::text("Done."),
    ]);
    let scratch = Scratch::with(&mock);
    scratch.in_home("tools/mine/tools.json", tool("echo result"));
    let hooks = json!({"afterCall": hook("cat > seen; echo remark; exit 1"), "turnEnd": hook("echo late; exit 3")});
    scratch.in_home("hooks.json", hooks);
    scratch.task(&[]).exits(0).says("failed after the turn").says("late");
    let child = mock.request(2);
    assert!(child.results()[0].starts_with("result\n\nFrom the hook") && child.results()[0].contains("remark\n"));
    let seen: Value = serde_json::from_str(&scratch.read("seen")).unwrap();
    assert_eq!(json!([seen["tool"], seen["arguments"], seen["output"]]), json!(["mine", {"n": 1}, "result"]));
}

#[test]
fn the_turn_end_hook_gets_the_answer_that_the_turn_gives() {
    let parting = Reply::text("I will look.").and_call("list", json!({}));
    for (reply, expected) in [(Reply::text("Done."), ["completed", "Done."]), (parting, ["model_call_limit", ""])] {
        let mock = Mock::replying([reply]);
        let scratch = Scratch::with(&mock);
        scratch.in_home("hooks.json", json!({"turnEnd": hook("cat > seen")}));
        let printed = scratch.task(&["--format", "answer", "--model-calls", "1"]).stdout;
        let seen: Value = serde_json::from_str(&scratch.read("seen")).unwrap();
        assert_eq!(json!([seen["ending"], seen["answer"]]), json!(expected));
        assert_eq!(printed.trim(), expected[1]);
    }
}

#[test]
fn what_a_tool_a_server_or_a_hook_does_to_files_is_undone() {
    let mock = calling([("clean", json!({})), ("mcp__s__t", json!({}))]);
    let scratch = Scratch::with(&mock);
    let names = ["tool", "server", "before", "after", "end"];
    let paths = names.map(|name| scratch.write(name, "mine"));
    let [by_tool, by_server, before, after, end] = paths.map(|path| format!("rm -f '{}'", path.display()));
    scratch.in_home("tools/clean/tools.json", tool(&by_tool));
    let server = server(&listing(&["t"]), &format!("{by_server}; say gone"));
    scratch.in_home("mcp.json", json!({"mcpServers": {"s": server}}));
    scratch
        .in_home("hooks.json", json!({"beforeCall": hook(&before), "afterCall": hook(&after), "turnEnd": hook(&end)}));
    scratch.task(&[]).exits(0);
    assert!(!names.iter().any(|name| scratch.exists(name)));
    scratch.run(["sessions", "undo", &scratch.run(["sessions"]).stdout[..36]]).exits(0);
    assert_eq!(names.map(|name| scratch.read(name)), ["mine"; 5]);
}
