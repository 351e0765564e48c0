//! Rounds, batches, the queue, interrupts, budgets, retries and usage.

use std::time::Duration;

use crate::bench::*;

fn bench() -> Bench {
    Bench::new(launch(200_000))
}

fn read(path: &str) -> (&'static str, Value) {
    ("read", json!({ "path": path }))
}

fn delays(bench: &Bench) -> Vec<Duration> {
    bench
        .events()
        .filter_map(|event| if let Event::RetryScheduled { delay, .. } = event { Some(*delay) } else { None })
        .collect()
}

#[test]
fn each_request_extends_the_one_before() {
    let mut bench = bench();
    let first = bench.submit("Fix it.").request();
    let second = bench.round("built").request();
    let third = bench.reply(text("Done.")).submit("Thanks.").request();
    for (earlier, later) in [(&first, &second), (&second, &third)] {
        assert_eq!((&earlier.system, &earlier.tools), (&later.system, &later.tools));
        assert!(later.entries.starts_with(&earlier.entries));
    }
    assert_eq!(texts(&third), ["Fix it.", r#"{"command":"make"}"#, "built", "Done.", "Thanks."]);
    bench.golden("turn/two_turns");
}

#[test]
fn reads_run_side_by_side_and_anything_else_alone_in_order() {
    let mut bench = bench();
    bench.submit("Go.").reply(calls(&[read("a"), read("b"), ("bash", json!({ "command": "make" })), read("c")]));
    assert_eq!(bench.tools.len(), 2);
    let (second, _) = bench.tools.pop_last().unwrap();
    bench.input(Input::Finished(second, Outcome::success("b")));
    assert_eq!(bench.tools.len(), 1, "the command waits for both reads");
    bench.finish(Outcome::success("a"));
    assert!(matches!(bench.execution().operation, Operation::Bash(_)) && bench.tools.len() == 1);
    bench.finish(Outcome::success("made")).finish(Outcome::success("c"));
    assert_eq!(texts(&bench.request())[5..], ["a", "b", "made", "c"]);
    bench.golden("turn/batch");
}

#[test]
fn a_batch_shares_half_the_usable_window_and_no_result_gets_over_a_quarter() {
    let mut bench = Bench::new(launch(32_000));
    assert_eq!(bench.submit("Go.").reply(bash("make")).execution().allowance.tokens, 7_000);
    bench.finish(Outcome::success("")).reply(calls(&["a", "b", "c", "d", "e", "f", "g"].map(read)));
    let allowance = |effect: &Effect| if let Effect::Execute(_, run) = effect { run.allowance.tokens } else { 0 };
    assert_eq!(bench.tools.values().map(allowance).collect::<Vec<_>>(), [2_000; 7]);
}

#[test]
fn a_call_is_archived_before_it_runs() {
    let mut bench = bench();
    bench.submit("Go.").forget().reply(bash("make"));
    let at = |wanted: fn(&Effect) -> bool| bench.effects.iter().position(wanted).unwrap();
    assert!(at(|effect| matches!(effect, Effect::Append(..))) < at(|effect| matches!(effect, Effect::Execute(..))));
}

#[test]
fn calls_that_make_no_sense_go_back_to_the_model() {
    let mut bench = bench();
    bench.submit("Go.").reply(calls(&[("teleport", json!({})), ("read", json!({ "page": 3 })), ("recall", json!({}))]));
    let results = bench.results();
    assert!(results.iter().all(|outcome| !outcome.success) && results.len() == 3 && bench.tools.is_empty());
    assert!(results[0].text.contains("no tool `teleport`") && results[2].text.contains("query"));
    bench.reply(text("Sorry.")).ends(Ending::Completed).golden("turn/bad_calls");
}

#[test]
fn repeated_call_ids_are_made_unique() {
    let same = || Completion {
        parts: vec![Content::Call(Call { id: "call_0".into(), name: "list".into(), arguments: "{}".into() }).into(); 2],
        ..Completion::default()
    };
    let mut bench = bench();
    bench.submit("Go.");
    for _ in 0..2 {
        bench.reply(same()).finish(Outcome::success("")).finish(Outcome::success(""));
    }
    let request = bench.request();
    let ids =
        request.entries.iter().filter_map(Entry::round).flat_map(|round| round.results()).map(|result| &result.call);
    assert_eq!(ids.collect::<std::collections::BTreeSet<_>>().len(), 4);
}

#[test]
fn queued_text_joins_at_the_next_round_or_starts_the_next_turn() {
    let mut bench = bench();
    bench.submit("Go.").submit("Also this.");
    assert!(bench.saw(&Event::QueueChanged(vec!["Also this.".into()])));
    assert_eq!(texts(&bench.round("ok").request()).last().unwrap(), "Also this.");
    bench.submit("And then this.").reply(text("Done."));
    assert_eq!(bench.events().filter(|event| **event == Event::TurnStarted).count(), 2);
    assert_eq!(texts(&bench.request()).last().unwrap(), "And then this.");
    bench.golden("queue/joins_or_starts");
}

#[test]
fn submitting_nothing_sends_the_queue_now_and_an_interrupt_hands_it_back() {
    let mut bench = bench();
    assert_eq!(bench.submit("Go.").submit("").activity, Activity::Requesting);
    bench.submit("No, this.").submit("").ends(Ending::Interrupted);
    assert_eq!(texts(&bench.request()), ["Go.", "No, this."]);
    bench.submit("One.").submit("Two.").act(Action::Interrupt);
    assert!(bench.saw(&Event::DraftReturned("One.\n\nTwo.".into())) && bench.requests.is_empty());
    bench.golden("queue/now_or_back");
}

#[test]
fn an_interrupt_while_streaming_keeps_the_text_and_drops_what_comes_late() {
    let mut bench = bench();
    bench.submit("Go.").stream("Half a").act(Action::Interrupt).ends(Ending::Interrupted);
    bench.input(Input::Streamed(RequestId(1), Delta::Text(" thought".into())));
    bench.input(Input::Replied(RequestId(1), Ok(bash("make"))));
    assert_eq!(texts(&bench.submit("Well?").request()), ["Go.", "Half a", "Well?"]);
    bench.golden("interrupt/streaming");
}

#[test]
fn an_interrupt_while_backing_off_sends_nothing_more() {
    let mut bench = bench();
    bench.submit("Go.").stream("void").refuse(TRANSIENT).act(Action::Interrupt).ends(Ending::Interrupted);
    assert!(bench.wait(Duration::from_secs(60)).requests.is_empty());
    assert_eq!(texts(&bench.submit("Well?").request()), ["Go.", "Well?"]);
    bench.golden("interrupt/backing_off");
}

#[test]
fn an_interrupt_waits_for_a_running_call_and_keeps_its_real_result() {
    let mut bench = bench();
    let make = ("bash", json!({ "command": "make" }));
    bench.submit("Go.").reply(calls(&[make.clone(), make])).act(Action::Interrupt).act(Action::Interrupt);
    assert_eq!(bench.activity, Activity::Stopping);
    bench.finish(Outcome::success("made anyway")).ends(Ending::Interrupted);
    let sent = texts(&bench.submit("Well?").request());
    assert!(sent[3] == "made anyway" && sent[4].contains("did not run"));
    bench.golden("interrupt/running");
}

#[test]
fn an_interrupt_withdraws_an_approval_a_question_or_a_review() {
    let question = calls(&[("question", json!({ "questions": [{ "question": "Which?" }] }))]);
    for (name, approval, reply) in [
        ("approving", ApprovalMode::Default, bash("make")),
        ("questioning", ApprovalMode::Default, question),
        ("reviewing", ApprovalMode::Review, bash("make")),
    ] {
        let mut launch = launch(200_000);
        launch.settings.approval = approval;
        let mut bench = Bench::new(launch);
        bench.submit("Go.").reply(reply);
        assert_eq!(bench.asks.len() + bench.requests.len(), 1);
        bench.act(Action::Interrupt).ends(Ending::Interrupted);
        assert!(bench.asks.is_empty() && bench.requests.is_empty() && !bench.report().denied);
        bench.act(Action::Answer(AskId(1), Answer::Allow(Lasting::Once)));
        assert!(bench.tools.is_empty());
        bench.golden(&format!("interrupt/{name}"));
    }
}

#[test]
fn closing_collects_the_turn_and_saves() {
    let mut bench = bench();
    bench.submit("Go.").reply(bash("make")).act(Action::Close);
    assert!(!bench.events().any(|event| matches!(event, Event::Closed { .. })));
    bench.finish(Outcome::failure("Interrupted.")).ends(Ending::Interrupted);
    assert_eq!(bench.events().last(), Some(&Event::Closed { saved: Some(bench.session.clone()) }));
    assert!(bench.forget().submit("More.").effects.is_empty());
    bench.golden("interrupt/closing");
}

fn with_budgets(budgets: Budgets) -> Bench {
    Bench::new(Launch { budgets, ..launch(200_000) })
}

#[test]
fn the_budget_of_model_calls_ends_a_turn_and_is_fresh_for_the_next() {
    let mut bench = with_budgets(Budgets { model_calls: Some(2), ..Budgets::default() });
    bench.submit("Go.").round("1").round("2").ends(Ending::ModelCallLimit).says("--model-calls");
    assert_eq!((bench.report().model_calls, bench.report().tool_calls), (2, 2));
    bench.submit("Go on.").round("3").reply(text("Done.")).ends(Ending::Completed).golden("budget/model_calls");
}

#[test]
fn the_budget_of_tool_calls_stops_inside_a_batch() {
    let mut bench = with_budgets(Budgets { tool_calls: Some(1), ..Budgets::default() });
    bench.submit("Go.").reply(calls(&[read("a"), read("b")])).finish(Outcome::success("a")).ends(Ending::ToolCallLimit);
    assert_eq!(bench.results().iter().filter(|outcome| outcome.success).count(), 1);
    assert_eq!(bench.results().len(), 2);
    bench.golden("budget/tool_calls");
}

#[test]
fn the_budget_of_time_stops_a_running_command() {
    let mut bench = with_budgets(Budgets { duration: Some(Duration::from_secs(10)), ..Budgets::default() });
    bench.submit("Go.").reply(bash("make")).wait(Duration::from_secs(9));
    assert_eq!(bench.activity, Activity::RunningTools);
    bench.wait(Duration::from_secs(1)).finish(Outcome::failure("Interrupted.")).ends(Ending::DurationLimit);
    bench.golden("budget/duration");
}

#[test]
fn retries_back_off_with_jitter_up_to_a_cap_and_then_give_up() {
    let mut bench = bench();
    bench.submit("Go.");
    for _ in 0..5 {
        bench.refuse(TRANSIENT).wait(Duration::from_secs(30));
    }
    bench.refuse(TRANSIENT).ends(Ending::Failed).says("Gave up after 6 attempts");
    for (delay, base) in delays(&bench).iter().zip([2.0, 4.0, 8.0, 16.0, 30.0]) {
        assert!((base * 0.75..=f64::min(base * 1.25, 30.0)).contains(&delay.as_secs_f64()), "{delay:?} for {base}");
    }
    assert_eq!(bench.report().model_calls, 1);
    bench.golden("retry/backoff");
}

#[test]
fn a_retry_is_never_sooner_than_the_provider_asks() {
    let mut bench = bench();
    bench.submit("Go.").refuse(ErrorKind::Transient { retry_after: Some(Duration::from_secs(600)) });
    assert!(bench.wait(Duration::from_millis(599_999)).requests.is_empty());
    bench.wait(Duration::ZERO).reply(text("Done.")).ends(Ending::Completed);
    let a_week = Some(Duration::from_secs(7 * 86_400));
    bench
        .submit("More.")
        .refuse(ErrorKind::Transient { retry_after: a_week })
        .ends(Ending::Failed)
        .says("10080 minutes");
    bench.golden("retry/retry_after");
}

#[test]
fn an_empty_reply_is_retried_and_a_refusal_is_not() {
    let mut bench = bench();
    bench.submit("Go.").reply(counted(text(" \n"), 100, 1)).wait(Duration::from_secs(3));
    bench.refuse(ErrorKind::Refused).ends(Ending::Failed).says("The provider says no.");
    assert_eq!((delays(&bench).len(), bench.report().usage.turn.input), (1, 100));
    bench.golden("retry/empty_then_refused");

    let mut launch = launch(200_000);
    launch.settings.retry.enabled = false;
    Bench::new(launch).submit("Go.").refuse(TRANSIENT).ends(Ending::Failed);
}

#[test]
fn a_cut_off_call_never_runs_and_smaller_pieces_are_asked_for_twice() {
    let mut bench = bench();
    bench.submit("Go.").reply(cut_off(bash("make"))).reply(cut_off(bash("make")));
    assert!(texts(&bench.request())[2].contains("smaller pieces") && bench.request().entries.len() == 3);
    bench.reply(cut_off(bash("make"))).ends(Ending::OutputLimit);
    assert!(bench.tools.is_empty());
    bench.submit("Talk.").reply(cut_off(text("The answer is"))).ends(Ending::OutputLimit);
    bench.submit("Again.").reply(Completion { finish: Finish::Filtered, ..bash("make") }).ends(Ending::ContentFiltered);
    assert!(bench.tools.is_empty());
    let mut abandoned = bash("make");
    abandoned.parts.extend(text("I will.").parts);
    assert_eq!(&*bench.submit("Last.").reply(cut_off(abandoned)).reply(text("Final.")).report().answer, "Final.");
    bench.golden("retry/cut_off");
}

#[test]
fn usage_adds_up_for_the_turn_and_the_session_but_context_is_never_a_sum() {
    let mut launch = launch(200_000);
    launch.model.price = Some(Price { input: 2.0, output: 10.0, cache_read: Some(0.5), ..Price::default() });
    let mut bench = Bench::new(launch);
    bench.submit("Go.").reply(counted(bash("make"), 10_000, 1_000));
    assert_eq!(bench.usage.context, 11_000);
    bench.finish(Outcome::success(words(500)));
    assert_eq!(bench.usage.context, 11_504);

    let usage = Usage { input: 12_000, cache_read: 10_000, output: 500, ..Usage::default() };
    bench.reply(Completion { usage: Some(usage), ..text("Done.") }).submit("More.");
    assert_eq!((bench.usage.context, bench.usage.percent), (12_500, 6), "it stays put while a round streams");
    let UsageReport { turn, session, .. } = bench.reply(counted(text("Done."), 13_000, 100)).report().usage;
    let session = session.unwrap();
    assert_eq!((turn.input, session.input, session.cache_read, session.output), (13_000, 35_000, 10_000, 1_600));
    assert!((session.cost.unwrap() - 0.071).abs() < 1e-9);
    assert_eq!(bench.status().cache_hit_rate, Some(28));
    bench.golden("usage/totals");
}

#[test]
fn context_is_estimated_for_a_server_that_reports_no_usage() {
    let mut bench = bench();
    let request = bench.submit("Go.").round(&words(900)).request();
    assert_eq!(bench.usage.context, request.tokens());
}

#[test]
fn opaque_state_goes_back_only_to_its_own_model_and_history() {
    let thought = |signed| {
        let opaque = Some(Opaque { state: json!("state"), signed });
        let mut reply = text("Yes.");
        reply.parts.insert(0, Part { content: Content::Reasoning("Hm.".into()), opaque });
        reply
    };
    let kept = |bench: &Bench| -> Vec<bool> {
        let request = bench.request();
        let parts = request.entries.iter().filter_map(Entry::round).flat_map(|round| &round.reply().parts);
        parts.filter_map(|part| Some(part.opaque.as_ref()?.signed)).collect()
    };
    let mut bench = bench();
    bench.submit("1").reply(thought(true)).submit("2").reply(thought(false)).submit("3");
    assert_eq!(kept(&bench), [true, false]);
    assert_eq!(kept(bench.reply(text("Yes.")).act(Action::TogglePlan).submit("4")), [false]);
    bench.reply(thought(true)).submit("/model other").find(Found::FindModel(model("other", 100_000).into()));
    assert_eq!(kept(bench.submit("5")), [false; 0]);

    bench.reply(thought(true)).submit("6").refuse(ErrorKind::StaleReasoning);
    assert_eq!(kept(&bench), [false; 0]);
    bench.refuse(ErrorKind::StaleReasoning).ends(Ending::Failed).golden("retry/stale_reasoning");
}

#[test]
fn only_an_attached_marker_stands_for_an_image() {
    let image =
        Image { blob: Fingerprint("a".into()), media_type: "image/png".into(), width: 1_500, height: 1_000, bytes: 9 };
    let mut bench = bench();
    bench.act(Action::Attach(ImageSource::Clipboard)).find(Found::LoadImage(Ok(image.clone())));
    let request = bench.submit(&format!("[Image #1] {} {MARKER_PREFIX}x", marker(2))).request();
    assert_eq!((texts(&request), request.entries[0].images().count()), (vec!["[Image #1] [Image #2] x".into()], 0));

    let request = bench.reply(text("No.")).submit(&marker(1)).request();
    assert_eq!(request.entries[2].images().collect::<Vec<_>>(), [&image]);
    assert!(request.entries[2].tokens() > 2_000);
    assert!(bench.submit("/clear").saw(&Event::ImageHistoryInvalidated));
    assert_eq!(bench.submit(&marker(1)).request().entries[0].images().count(), 0);
}
