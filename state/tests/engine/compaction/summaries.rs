//! What goes into a summary, what stays beside it, and what happens when it fails.

use std::time::Duration;

use crystal_state::instructions::Instructions;

use super::{TASK, bench, fill, panel, summaries};
use crate::bench::*;

#[test]
fn one_long_turn_keeps_its_messages_its_rules_and_its_trail_through_forgetful_summaries() {
    let mut launch = launch(16_000);
    launch.workspace.instructions = vec![Instructions::new("/project/AGENTS.md", "Use tabs.")];
    let mut bench = Bench::new(launch);
    let todos = json!({ "todos": [{ "content": "Survey", "status": "completed" }, { "content": "Report", "status": "pending" }] });
    bench.turn("An older request.", "Finished.").submit(TASK).write("notes.md", "x").submit("And be quick.");
    bench
        .reply(calls(&[("todowrite", todos)]))
        .reply(calls(&[("bash", json!({ "command": "make serve", "background": true }))]));
    bench.finish(Outcome::success("Started.").with(Fact::JobStarted {
        id: 1,
        command: "make serve".into(),
        sandboxed: true,
    }));

    for number in 1..=3 {
        let asked = texts(&fill(&mut bench).request()).concat();
        assert_eq!(
            asked.contains(&format!("Forgetful {}.", number - 1)),
            number > 1,
            "the earlier summary is folded in"
        );
        let request = bench.reply(text(&format!("Forgetful {number}."))).request();
        let sent = texts(&request);
        assert_eq!(sent[1..3], [TASK, "And be quick."]);
        assert!(request.system.contains("Use tabs.") && sent[0].contains("answered in item 2]\nAn older request."));
        assert_eq!(sent.concat().matches("Forgetful").count(), 1);
        assert!(
            ["notes.md (created)", "- Report", "`recall`"].iter().all(|fact| sent[0].contains(fact)),
            "{}",
            sent[0]
        );
        assert!(!sent[0].contains("Survey"));
        assert_eq!(sent[0].contains("job 1: make serve"), number == 1);
        bench.input(Input::JobEnded(JobEnd {
            id: 1,
            fate: "was stopped".into(),
            last_output: String::new(),
            exit: None,
        }));
    }
    bench.golden("compaction/long_turn");
}

#[test]
fn a_long_list_of_files_folds_into_its_folder() {
    let mut bench = bench();
    bench.submit(TASK);
    for number in 0..400 {
        if bench.is_summarising() {
            bench.reply(text("Summary."));
        }
        bench.write(&format!("src/module_{number}.rs"), "x");
    }
    let summary = &texts(fill(&mut bench).reply(text("Summary.")).request().as_ref())[0];
    assert!(summary.contains("- src/: 400 created\n") && estimate(summary) < 500, "{summary}");
}

#[test]
fn the_summary_request_is_text_with_no_tools_and_short_results() {
    let mut bench = bench();
    bench.submit(TASK).round(&format!("HEAD{}END", words(3_000)));
    let request = fill(&mut bench).request();
    assert_eq!((request.entries.len(), request.max_tokens, &request.thinking), (1, 2_000, &Thinking::Omitted));
    let asked = &texts(&request)[0];
    let result = &asked[asked.find("HEAD").unwrap()..asked.find("END").unwrap() + 3];
    let pointer = "\n[… shortened: recall item 3 for all of it …]\n";
    assert_eq!(result.replace(pointer, "").chars().count(), 2_000);
    assert!(asked.contains(TASK) && asked.ends_with("at most 700 words."));
}

#[test]
fn text_sent_during_a_compaction_waits_and_is_delivered_once() {
    let mut bench = bench();
    fill(bench.submit(TASK)).submit("Meanwhile.");
    assert_eq!((bench.activity, bench.requests.len()), (Activity::Compacting, 1));
    let sent = texts(&bench.reply(text("Summary.")).round("ok").request());
    assert_eq!(sent.iter().filter(|text| *text == "Meanwhile.").count(), 1);
    assert_eq!(panel(&bench), None);
    bench.golden("compaction/queued_text");
}

#[test]
fn a_failed_summary_folds_nothing_and_the_turn_goes_on_until_it_overflows() {
    type Failure = fn(&mut Bench) -> &mut Bench;
    let failures: [(&str, Failure); 4] = [
        ("came back empty", |bench| bench.reply(text(""))),
        ("cut off", |bench| bench.reply(cut_off(text("Half a summ")))),
        ("The provider says no", |bench| bench.refuse(ErrorKind::Refused)),
        ("no shorter", |bench| bench.reply(text(&words(12_000)))),
    ];
    for (why, fail) in failures {
        let mut bench = bench();
        fail(fill(bench.submit(TASK))).says(why);
        while !bench.requests.is_empty() {
            assert!(
                texts(&bench.request())[2].starts_with("shard 1 ")
                    && bench.request().tokens() + bench.request().max_tokens <= 16_000
            );
            bench.round(&words(1_000));
        }
        bench.ends(Ending::ContextOverflow).says("/compact");
        assert_eq!(summaries(&bench), 1);
        fill(bench.submit("Go on.")).reply(text("Summary.")).reply(text("Done.")).ends(Ending::Completed);
        if why == "cut off" {
            bench.golden("compaction/failed");
        }
    }
}

#[test]
fn a_summary_is_retried_like_a_round_and_counts_in_the_total() {
    let mut bench = bench();
    fill(bench.submit(TASK)).refuse(TRANSIENT).wait(Duration::from_secs(3)).reply(counted(text("Summary."), 5_000, 70));
    assert_eq!(bench.usage.session.unwrap().total(), 5_070);
    assert_eq!(bench.usage.context, bench.request().tokens());
    bench.golden("compaction/retried");
}

#[test]
fn an_interrupted_compaction_stores_nothing() {
    let mut bench = bench();
    fill(bench.submit(TASK)).act(Action::Interrupt).ends(Ending::Interrupted);
    bench.input(Input::Replied(RequestId(8), Ok(text("Late."))));
    assert!(bench.requests.is_empty() && bench.status().compactions == 0);
    bench.golden("interrupt/compacting");
}

#[test]
fn a_failure_after_a_turn_does_not_change_its_outcome() {
    let mut bench = bench();
    bench.submit(TASK).round(&words(3_500)).round(&words(3_400)).reply(counted(text("Done."), 13_000, 9));
    bench.refuse(ErrorKind::Refused).ends(Ending::Completed).says("No summary was stored");
    assert_eq!(bench.activity, Activity::Idle);
    bench.golden("compaction/after_a_turn");
}

#[test]
fn the_compaction_after_a_turn_keeps_to_the_turns_time() {
    let mut bench = Bench::new(Launch {
        budgets: Budgets { duration: Some(Duration::from_secs(9)), ..Budgets::default() },
        ..launch(16_000)
    });
    bench.submit(TASK).round(&words(3_500)).round(&words(3_400)).reply(counted(text("Done."), 13_000, 9));
    assert_eq!(bench.wait(Duration::from_secs(8)).activity, Activity::Compacting);
    assert!(bench.wait(Duration::from_secs(1)).ends(Ending::Completed).requests.is_empty());
}

#[test]
fn a_long_summary_is_kept_if_it_is_shorter_than_the_head_and_the_summary_that_it_replaces() {
    for (second, stored) in [(7_000, 2), (11_000, 1)] {
        let mut bench = bench();
        fill(bench.submit(TASK)).reply(text(&words(4_000)));
        assert_eq!(fill(&mut bench).reply(text(&words(second))).status().compactions, stored);
    }
}
