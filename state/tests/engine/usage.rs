//! What each kind of request adds to the totals, and what becomes of them when the session or the model changes.

use std::time::Duration;

use crate::bench::*;

/// A dollar for a million tokens in, and ten for a million out.
fn priced(window: Tokens) -> Launch {
    let mut launch = launch(window);
    launch.model.price = Some(Price { input: 1.0, output: 10.0, ..Price::default() });
    launch
}

/// The tokens of the turn, the tokens of the session, and the session's cost in millionths of a dollar.
fn totals(bench: &Bench) -> (Tokens, Tokens, u64) {
    let session = bench.usage.session.unwrap();
    (bench.usage.turn.total(), session.total(), (session.cost.unwrap() * 1e6).round() as u64)
}

fn after_one_turn() -> Bench {
    let mut bench = Bench::new(priced(200_000));
    bench.submit("One.").reply(counted(text("1"), 5_000, 100));
    assert_eq!(totals(&bench), (5_100, 5_100, 6_000));
    bench
}

#[test]
fn a_summary_counts_but_is_never_taken_for_the_context() {
    let mut bench = after_one_turn();
    bench.submit("Two.").reply(counted(text("2"), 6_000, 100));
    bench.submit("/compact").reply(counted(text("Summary."), 90_000, 1_000));
    assert_eq!((totals(&bench).1, totals(&bench).2), (102_200, 113_000));
    assert!(bench.usage.context < 6_000);
    bench.golden("usage/summary");
}

#[test]
fn a_review_counts_at_the_reviewers_own_price() {
    let mut launch = priced(200_000);
    launch.reviewer =
        Some(Model { price: Some(Price { input: 0.5, output: 1.0, ..Price::default() }), ..model("small", 32_000) });
    (launch.settings.approval, launch.settings.approval_model.enabled) = (ApprovalMode::Review, true);
    let mut bench = Bench::new(launch);
    bench.submit("Build.").reply(counted(bash("make"), 5_000, 100)).reply(counted(text("ALLOW"), 400, 2));
    assert_eq!((totals(&bench), bench.usage.context), ((5_502, 5_502, 6_202), 5_100));
    assert_eq!(bench.finish(Outcome::success("")).reply(text("Done.")).report().model_calls, 2);
    bench.golden("usage/review");
}

#[test]
fn subagents_and_side_questions_count_and_leave_the_context_alone() {
    let mut bench = Bench::new(priced(200_000));
    let agent = |task| ("agent", json!({ "task": task, "read_only": true }));
    bench.submit("Look.").reply(counted(calls(&[agent("A"), agent("B")]), 5_000, 100));
    bench.reply(counted(text("b"), 20_000, 10)).submit("/btw Why?").reply(counted(text("Because."), 5_000, 10));
    assert_eq!((totals(&bench), bench.usage.context), ((30_120, 30_120, 31_200), 5_100));
    bench.reply(counted(text("a"), 10_000, 10)).reply(counted(text("Done."), 5_200, 10));
    assert_eq!((totals(&bench), bench.usage.context), ((45_340, 45_340, 46_600), 5_210));
    bench.golden("usage/subagents");
}

#[test]
fn an_attempt_that_was_billed_counts_though_it_is_retried() {
    let mut bench = Bench::new(priced(200_000));
    bench.submit("Go.").reply(counted(text(""), 5_000, 50)).wait(Duration::from_secs(60));
    bench.refuse(TRANSIENT).wait(Duration::from_secs(60)).reply(counted(text("Done."), 5_000, 100));
    assert_eq!((totals(&bench), bench.usage.context, bench.report().model_calls), ((10_150, 10_150, 11_500), 5_100, 1));
    bench.golden("usage/retries");
}

#[test]
fn a_resumed_session_adds_to_its_total_and_to_the_rounds_since_its_snapshot() {
    let mut first = after_one_turn();
    first.submit("Two.").reply(counted(bash("make"), 6_000, 100));
    let mut bench = first.relaunch(Opening::Continue);
    assert_eq!(totals(&bench), (0, 11_200, 13_000));
    bench.submit("Three.").reply(counted(text("3"), 7_000, 100));
    assert_eq!(totals(&bench), (7_100, 18_300, 21_000));
    bench.golden("usage/resume");
}

#[test]
fn a_fork_starts_from_its_sources_total_and_adds_nothing_to_it() {
    let mut bench = after_one_turn();
    let source = bench.session.clone();
    assert_eq!((totals(bench.submit("/fork")), bench.usage.context), ((0, 5_100, 6_000), 5_100));
    bench.submit("Two.").reply(counted(text("2"), 6_000, 100));
    assert_eq!(totals(&bench), (6_100, 11_200, 13_000));
    assert_eq!(totals(bench.submit(&format!("/resume {source}"))), (0, 5_100, 6_000));
    bench.golden("usage/fork");
}

#[test]
fn after_a_switch_each_request_costs_what_its_own_model_charges() {
    let mut bench = after_one_turn();
    let dear =
        Model { price: Some(Price { input: 10.0, output: 100.0, ..Price::default() }), ..model("dear", 100_000) };
    bench.submit("Two.").submit("/model dear").find(Found::FindModel(dear.into()));
    bench.reply(counted(bash("make"), 6_000, 100)).finish(Outcome::success(""));
    assert_eq!((totals(&bench).2, bench.usage.window), (13_000, 100_000), "that request went to the first model");
    bench.reply(counted(text("2"), 7_000, 100));
    assert_eq!(totals(&bench), (13_200, 18_300, 93_000));
    bench.golden("usage/model_switch");
}
