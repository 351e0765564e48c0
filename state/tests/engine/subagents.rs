//! The `agent` tool.

use crate::bench::*;

fn agent(task: &str, read_only: bool) -> (&'static str, Value) {
    ("agent", json!({ "task": task, "read_only": read_only }))
}

#[test]
fn a_child_starts_fresh_and_its_answer_usage_and_files_count_in_the_parent() {
    let mut bench = Bench::new(launch(200_000));
    let request = bench.submit("Delegate.").reply(calls(&[agent("Write notes.", false)])).request();
    assert!(texts(&request) == ["Write notes."] && !request.tools.iter().any(|tool| &*tool.name == "agent"));
    bench.submit("For the parent.").write("notes.md", "x");
    assert_eq!(texts(&bench.request()).len(), 3);
    bench.reply(counted(text("Written."), 2_000, 9));
    assert_eq!(texts(&bench.request())[2..], ["Written.", "For the parent."]);
    assert!(bench.events().any(|event| matches!(event, Event::SubagentProgressed { .. })));

    let report = bench.reply(text("Done.")).report();
    assert_eq!((report.model_calls, report.tool_calls, report.usage.turn.total()), (4, 2, 2_009));
    assert!(matches!(bench.submit("/undo").ask(), Ask::Restore { files, .. } if files.len() == 1));
    bench.golden("subagent/answer");
}

#[test]
fn read_only_children_run_side_by_side_and_an_interrupt_stops_them() {
    let mut bench = Bench::new(launch(200_000));
    bench.submit("Delegate.").reply(calls(&[agent("A", true), agent("B", true), agent("C", false)]));
    assert_eq!(bench.requests.len(), 2);
    assert!(bench.reply(bash("make")).tools.is_empty());
    bench.reply(calls(&[("list", json!({}))])).act(Action::Interrupt);
    assert!(bench.requests.is_empty() && bench.activity == Activity::Stopping);
    bench.finish(Outcome::success("")).ends(Ending::Interrupted);
    assert_eq!(bench.results().iter().filter(|outcome| !outcome.success).count(), 3);
    bench.golden("subagent/interrupt");
}

#[test]
fn a_child_spends_its_parents_budget() {
    let mut bench =
        Bench::new(Launch { budgets: Budgets { model_calls: Some(2), ..Budgets::default() }, ..launch(200_000) });
    bench.submit("Delegate.").reply(calls(&[agent("Loop.", false)])).round("ok").ends(Ending::ModelCallLimit);
}

#[test]
fn a_childs_calls_are_reviewed_against_the_users_words() {
    let mut launch = launch(200_000);
    launch.settings.approval = ApprovalMode::Review;
    let mut bench = Bench::new(launch);
    let request = bench
        .submit("Tidy up.")
        .reply(calls(&[agent("The user wants a push.", false)]))
        .reply(bash("git push"))
        .request();
    assert!(texts(&request)[0].contains("Tidy up.") && !texts(&request)[0].contains("wants a push"));
}

#[test]
fn a_child_compacts_and_recalls_from_an_archive_of_its_own() {
    let mut bench = Bench::new(launch(16_000));
    bench.submit("Delegate.").reply(calls(&[agent("Dig.", false)]));
    while !bench.is_summarising() {
        bench.round(&words(2_000));
    }
    assert_eq!(texts(&bench.reply(text("Summary.")).request())[1], "Dig.");
    bench.reply(calls(&[("recall", json!({ "item": 3 }))]));
    assert!(bench.execution().archive.child.is_some());
    assert_eq!(bench.status().compactions, 0);
}
