//! What the engine does for a model's calls beyond carrying them out: names, jobs, sites, loops and the overview.

use crystal_state::approval::Grant;
use crystal_state::overview::Overview;

use crate::bench::*;
use crate::store::Store;

fn asking() -> Bench {
    let mut launch = launch(200_000);
    launch.settings.approval = ApprovalMode::Default;
    Bench::new(launch)
}

fn call(name: &str, arguments: Value) -> Completion {
    calls(&[(name, arguments)])
}

fn started(id: u64, sandboxed: bool) -> Outcome {
    Outcome::success("Running.").with(Fact::JobStarted { id, command: "python3".into(), sandboxed })
}

fn ended(id: u64) -> Input {
    Input::JobEnded(JobEnd {
        id,
        fate: "exited with status 42".into(),
        last_output: "Boom.\n".into(),
        exit: Some(Fact::Exited(42)),
    })
}

fn last_text(bench: &Bench) -> String {
    texts(&bench.request()).pop().unwrap()
}

fn offered(bench: &Bench) -> Vec<String> {
    bench.request().tools.iter().map(|tool| tool.name.to_string()).collect()
}

#[track_caller]
fn approval(bench: &Bench) -> &ApprovalAsk {
    let Ask::Approval(ask) = bench.ask() else { panic!("no approval is asked for") };
    ask
}

#[test]
fn another_agents_name_for_a_tool_becomes_crystals() {
    for (name, arguments, meant) in [
        ("Read", json!({"file_path": "a"}), "read"),
        ("functions.run_shell_command", json!({"command": "make"}), "bash"),
        ("str_replace_based_edit_tool", json!({"command": "view", "path": "a"}), "read"),
        ("KillShell", json!({"shell_id": "1"}), "job"),
        ("WebFetch", json!({"url": "https://a.test", "prompt": "Sum up"}), "fetch"),
    ] {
        let mut bench = Bench::new(launch(200_000));
        bench.submit("Go.").reply(call(name, arguments));
        assert!(!matches!(&bench.execution().operation, Operation::Job(job) if !job.stop));
        bench.finish(Outcome::success("Done."));
        assert_eq!(&*bench.finished_calls()[0].call.written.name, meant);
        assert_eq!(last_text(&bench).contains("Ignored"), meant == "fetch");
    }
}

#[test]
fn openais_models_are_offered_apply_patch_in_place_of_edit() {
    for (name, editor) in [("openai/gpt-5.2", "apply_patch"), ("gpt-oss-20b", "edit"), ("claude-opus-5", "edit")] {
        let mut bench = Bench::new(Launch { model: model(name, 200_000), ..launch(200_000) });
        let editors =
            offered(bench.submit("Go.")).into_iter().filter(|tool| ["edit", "apply_patch"].contains(&&**tool));
        assert_eq!(editors.collect::<Vec<_>>(), [editor]);
        let request = bench.request();
        let tools = request.tools.iter().map(|tool| estimate(&tool.declaration())).sum::<Tokens>();
        assert!(estimate(&request.system) + tools <= 2_500, "{}", estimate(&request.system) + tools);
    }
}

#[test]
fn plan_runs_a_command_only_if_it_is_proven_to_read() {
    let mut bench = Bench::new(launch(200_000));
    bench.act(Action::SetMode(Mode::Plan)).submit("Who wrote it?");
    assert!(offered(&bench).contains(&"look".into()) && !offered(&bench).contains(&"bash".into()));
    bench.reply(bash("git blame a.py | head"));
    assert!(matches!(bench.execution().operation, Operation::Look(_)));
    bench.finish(Outcome::success("Ann"));
    for command in ["git log > log", "make", "git branch new"] {
        assert!(
            last_text(bench.reply(call("look", json!({ "command": command })))).contains("not proven to only read")
        );
    }
    assert!(last_text(bench.reply(call("apply_patch", json!({})))).starts_with("There is no tool"));
}

#[test]
fn a_hook_on_edit_write_or_bash_sees_the_calls_that_do_the_same() {
    let patch = "*** Begin Patch\n*** Update File: a\n-1\n+2\n@@\n-3\n*** Delete File: b\n*** End Patch";
    let edits = json!([{"old_string": "1", "new_string": "2"}, {"old_string": "3", "new_string": ""}]);
    for (mode, name, arguments, seen) in [
        (
            Mode::Work,
            "apply_patch",
            json!({ "input": patch }),
            "before edit a 1, before edit a 3, before write b , after edit a 1",
        ),
        (Mode::Work, "edit", json!({"path": "a", "edits": edits}), "before edit a 1, before edit a 3, after edit a 1"),
        (Mode::Plan, "look", json!({"command": "ls"}), "before bash  , after bash  "),
    ] {
        let hooks = vec![hook("guard", Some("Edit|Write|Bash"))];
        let hooks = Hooks { before_call: hooks.clone(), after_call: hooks, ..Hooks::default() };
        let mut store = Store::default();
        store.extensions = Extensions { hooks, ..Extensions::default() }.into();
        let mut bench = Bench::with_store(launch(200_000), store);
        bench.act(Action::SetMode(mode)).submit("Go.").reply(call(name, arguments));
        let mut runs = Vec::new();
        while let Some(task) = bench.tools.values().next() {
            if let Effect::RunHook(_, run) = task {
                let fields = ["/event", "/tool", "/arguments/path", "/arguments/old_string"];
                let fields = fields.map(|field| run.input.pointer(field).and_then(Value::as_str).unwrap_or_default());
                runs.push(fields.join(" ").replace("Call", ""));
            }
            bench.finish(Outcome::success(""));
        }
        assert_eq!(runs.join(", "), seen);
    }
}

#[test]
fn the_model_and_the_user_are_told_once_that_a_job_has_ended() {
    let mut bench = Bench::new(launch(200_000));
    bench.submit("Go.").reply(bash("serve")).finish(started(1, true)).reply(bash("make"));
    bench.input(ended(1)).says("Job 1 (`python3`) exited with status 42.").finish(Outcome::success("Made."));
    assert!(last_text(&bench).contains("exited with status 42") && last_text(&bench).ends_with("\nBoom."));
    assert_eq!(last_text(bench.round("Again.")), "Again.");

    // The end may be reported before the result that starts the job, and before or after one that tells of it.
    bench.reply(bash("serve")).input(ended(2)).finish(started(2, true));
    assert!(last_text(&bench).starts_with("[Job 2"));
    for (id, is_first) in [(3, true), (4, false)] {
        bench
            .reply(bash(&format!("serve {id}")))
            .finish(started(id, true))
            .reply(call("job", json!({"id": id, "wait": 9})));
        if is_first {
            bench.input(ended(id));
        }
        bench.finish(Outcome::failure("Over.").with(Fact::JobOver(id))).input(ended(id));
        assert_eq!(last_text(&bench), "Over.");
    }
}

#[test]
fn input_to_a_job_is_approved_however_harmless_it_would_be_as_a_command() {
    let input = |id: u64, text: &str| call("job", json!({"id": id, "input": text}));
    let mut launch = asking().launch;
    launch.settings.deny = vec!["Bash(git push:*)".parse().unwrap()];
    let mut bench = Bench::new(launch);
    bench.submit("Go.").reply(bash("python3")).answer(Answer::Allow(Lasting::Session)).finish(started(1, true));
    assert_eq!(approval(bench.reply(input(1, "ls"))).concern.grants, [Grant::Input("python3".into())]);
    bench.answer(Answer::Allow(Lasting::Session)).finish(Outcome::success(">>>"));
    bench.reply(input(1, "2 + 2")).finish(Outcome::success("4"));
    assert!(last_text(bench.reply(input(1, "git push"))).contains("denies this"));
    assert!(last_text(bench.reply(input(2, "y"))).contains("not running"));

    // No grant covers a job outside the sandbox.
    bench.reply(bash("ls")).finish(started(2, false)).reply(input(2, "1"));
    assert!(approval(&bench).concern.grants.is_empty());
}

#[test]
fn a_fetch_is_approved_by_site_and_again_after_a_redirect_to_another() {
    let fetch = |url: &str| call("fetch", json!({ "url": url }));
    let redirect = |url: &str| Outcome::failure("Redirected.").with(Fact::Redirected(url.into()));
    let mut bench = asking();
    bench.act(Action::SetMode(Mode::Plan)).submit("Go.").reply(fetch("https://Docs.test./a"));
    assert_eq!(approval(&bench).concern.grants, [Grant::Site("docs.test".into())]);
    bench.answer(Answer::Allow(Lasting::Session)).finish(redirect("http://docs.test:8080/b"));
    assert_eq!(approval(&bench).call.heading.subject, "http://docs.test:8080/b");
    bench.answer(Answer::Allow(Lasting::Once)).finish(Outcome::success("Page."));
    assert_eq!(last_text(&bench), "[Redirected to http://docs.test:8080/b]\nPage.");

    bench.reply(fetch("http://docs.test/c"));
    while !bench.tools.is_empty() {
        bench.finish(redirect("https://docs.test/round"));
    }
    assert!(last_text(&bench).ends_with("Redirected."));
}

#[test]
fn a_rule_or_the_network_setting_stops_a_fetch() {
    let mut denying = launch(200_000);
    denying.settings.deny = vec!["WebFetch(domain:*.test)".parse().unwrap()];
    let mut offline = launch(200_000);
    offline.settings.sandbox.network = false;
    for (launch, reason) in [(denying, "denies this"), (offline, "switched the network off")] {
        let mut bench = Bench::new(launch);
        assert!(
            last_text(bench.submit("Go.").reply(call("fetch", json!({"url": "http://a.test:81"})))).contains(reason)
        );
    }
}

#[test]
fn a_call_written_as_text_is_asked_for_once_more() {
    let written = || text(r#"<tool_call>{"name": "Bash", "arguments": {"command": "make"}}</tool_call>"#);
    let mut bench = Bench::new(launch(200_000));
    assert!(last_text(bench.submit("Go.").reply(written())).contains("nothing ran"));
    bench.round("Made.").reply(written()).reply(written()).ends(Ending::Failed).says("as text twice");
    assert_eq!((&*bench.report().answer, bench.report().tool_calls), ("", 1));
}

#[test]
fn a_call_that_keeps_failing_is_warned_of_and_then_ends_the_turn() {
    let mut bench = Bench::new(launch(200_000));
    bench.submit("Go.");
    for round in 1..=6 {
        // Reading other things meanwhile is no progress, and neither is a different time in the result.
        bench.reply(call("read", json!({"path": format!("file{round}")}))).finish(Outcome::success("Text."));
        bench.reply(bash("make")).finish(Outcome::failure(format!("Failed in {round} s")));
        assert_eq!(bench.results().pop().unwrap().text.contains("same result 3 times"), round == 3);
    }
    bench.ends(Ending::RepeatedFailure).says("failed 6 times");
}

#[test]
fn work_between_failures_and_waiting_for_a_job_are_no_loop() {
    let mut bench = Bench::new(launch(200_000));
    bench.submit("Go.");
    for round in 0..10 {
        bench.write(&format!("file{round}"), "Text.").reply(bash("make")).finish(Outcome::failure("Failed."));
    }
    for left in (1..10).rev() {
        bench.reply(bash("sleep 60; gh pr checks")).finish(Outcome::failure(format!("{left} pending checks")));
    }
    for _ in 0..10 {
        bench.reply(call("job", json!({"id": 1, "wait": 60}))).finish(Outcome::success("Running."));
    }
    assert!(!texts(&bench.request()).concat().contains("same result"));
    for _ in 0..10 {
        bench.reply(call("job", json!({"id": 1}))).finish(Outcome::success("Running."));
    }
    assert_eq!(texts(&bench.request()).concat().matches("same result").count(), 1);
}

#[test]
fn the_overview_goes_with_the_first_message_and_nowhere_else() {
    let mut store = Store::default();
    store.overview = Overview { date: "Monday 2027-01-04".into(), branch: Some("fix".into()), ..Overview::default() };
    let mut bench = Bench::with_store(launch(200_000), store);
    let request = bench.turn("First.", "Yes.").submit("Second.").request();
    let sent: Vec<_> = request.entries.iter().filter_map(Entry::message).map(Message::whole).collect();
    assert!(sent[0].contains("2027-01-04\nBranch: fix") && sent[0].ends_with("</overview>\n\nFirst."));
    assert!(sent[1] == "Second." && !request.system.contains("2027") && texts(&request)[0] == "First.");
}
