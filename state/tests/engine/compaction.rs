//! Summaries: when they are made, what goes into them, what stays, and what happens when they fail.

use std::time::Duration;

use crystal_state::compaction::Window;
use crystal_state::settings::HelperModel;
use crystal_state::workspace::Instructions;

use crate::bench::*;

const TASK: &str = "Audit every shard. Never touch the ledger folder.";

/// A window of 16,000: 2,000 in reserve, a trigger of 12,800 and a tail of 3,500.
fn bench() -> Bench {
    Bench::new(launch(16_000))
}

/// Runs rounds until the engine asks for a summary.
fn fill(bench: &mut Bench) -> &mut Bench {
    for round in 1..100 {
        if bench.is_summarising() {
            return bench;
        }
        bench.round(&format!("shard {round}{}", words(1_500)));
    }
    panic!("it never compacted");
}

fn summaries(bench: &Bench) -> usize {
    bench
        .effects
        .iter()
        .filter(|effect| matches!(effect, Effect::Request(_, request) if request.tools.is_empty()))
        .count()
}

fn panel(bench: &Bench) -> Option<String> {
    let compacted = |event: &Event| if let Event::Compacted { summary } = event { Some(summary.clone()) } else { None };
    bench.events().rev().find_map(compacted).expect("nothing was compacted").map(|text| text.to_string())
}

#[test]
fn the_reserve_is_capped_and_never_over_half_the_window() {
    let reserve = |size, max_tokens, discovered| {
        Window::new(size, &Model { max_tokens, discovered, ..Model::default() }, 0.8).reserve
    };
    assert_eq!([16_383, 16_384, 16_385].map(|most| reserve(200_000, Some(most), false)), [16_383, 16_384, 16_384]);
    assert_eq!([32_766, 32_768, 32_770].map(|size| reserve(size, None, false)), [16_383, 16_384, 16_384]);
    assert_eq!([3_999, 4_000, 4_001].map(|most| reserve(8_000, Some(most), false)), [3_999, 4_000, 4_000]);
    assert_eq!(reserve(8_192, None, true), 1_024);
}

#[test]
fn the_tail_is_a_quarter_of_the_usable_window_between_a_floor_and_a_ceiling() {
    let tail = |usable: Tokens| {
        Window::new(usable + 1_000, &Model { max_tokens: Some(1_000), ..Model::default() }, 0.8).tail()
    };
    assert_eq!([7_996, 8_000, 8_004].map(tail), [2_000, 2_000, 2_001]);
    assert_eq!([127_996, 128_000, 128_004].map(tail), [31_999, 32_000, 32_000]);
}

#[test]
fn the_trigger_is_the_threshold_or_the_usable_window_whichever_is_less() {
    for (threshold, trigger) in [(0.8, 12_800), (0.95, 14_000)] {
        for (reported, compacts) in [(trigger, false), (trigger + 1, true)] {
            let mut launch = launch(16_000);
            launch.settings.compaction_threshold = threshold;
            let mut bench = Bench::new(launch);
            bench.submit(TASK).round(&words(3_500)).round(&words(3_400)).reply(counted(
                text("Done."),
                reported - 10,
                10,
            ));
            assert_eq!(bench.ends(Ending::Completed).activity == Activity::Compacting, compacts, "{reported}");
        }
    }
}

#[test]
fn the_tail_keeps_whole_rounds_up_to_its_budget() {
    let rounds_kept = |last: Tokens| {
        let mut bench = bench();
        bench.submit(TASK).round(&words(3_000)).round(&words(1_000)).round(&words(last)).act(Action::Interrupt);
        let request = bench.submit("/compact").reply(text("Summary.")).submit("Next.").request();
        let kept = &request.entries[1..request.entries.len() - 1];
        (kept.iter().filter_map(Entry::round).count(), kept.iter().map(Entry::tokens).sum::<Tokens>())
    };
    let exact = 3_500 - (rounds_kept(1_000).1 - 1_000);
    assert_eq!(rounds_kept(exact), (2, 3_500));
    assert_eq!(rounds_kept(exact + 1).0, 1);
}

#[test]
fn one_long_turn_keeps_its_messages_its_rules_and_its_trail_through_forgetful_summaries() {
    let mut launch = launch(16_000);
    launch.workspace.instructions = vec![Instructions { path: "/project/AGENTS.md".into(), text: "Use tabs.".into() }];
    let mut bench = Bench::new(launch);
    let todos = json!({ "todos": [{ "content": "Survey", "status": "completed" }, { "content": "Report", "status": "pending" }] });
    bench.turn("An older request.", "Finished.").submit(TASK).write("notes.md", "x").submit("And be quick.");
    bench
        .reply(calls(&[("todowrite", todos)]))
        .reply(calls(&[("bash", json!({ "command": "make serve", "background": true }))]));
    bench.finish(Outcome::success("Started.").with(Fact::JobStarted { id: 1, command: "make serve".into() }));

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
        assert!(request.system.contains("Use tabs.") && !sent.concat().contains("An older request."));
        assert_eq!(sent.concat().matches("Forgetful").count(), 1);
        assert!(
            ["notes.md (created)", "- Report", "`recall`"].iter().all(|fact| sent[0].contains(fact)),
            "{}",
            sent[0]
        );
        assert!(!sent[0].contains("Survey"));
        assert_eq!(sent[0].contains("job 1: make serve"), number == 1);
        bench.input(Input::JobEnded(1));
    }
    bench.golden("compaction/long_turn");
}

#[test]
fn the_ledger_is_bounded() {
    let mut bench = bench();
    bench.submit(TASK);
    for number in 0..400 {
        if bench.is_summarising() {
            bench.reply(text("Summary."));
        }
        bench.write(&format!("src/module_{number}.rs"), "x");
    }
    let summary = &texts(fill(&mut bench).reply(text("Summary.")).request().as_ref())[0];
    assert!(summary.contains("module_385.rs") && !summary.contains("module_300.rs"));
    assert!(summary.contains("module_399.rs") && summary.contains(" more\n") && estimate(summary) < 500, "{summary}");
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
fn no_summary_is_made_that_would_free_less_than_a_fifth_of_the_trigger() {
    let compacts = |first: Tokens| {
        let mut bench = bench();
        let request = bench.submit(TASK).round(&words(first)).request();
        bench.round(&words(3_400)).reply(counted(text("Done."), 13_000, 9));
        (request.entries[1].tokens(), bench.activity == Activity::Compacting)
    };
    let exact = 2_560 - (compacts(1_000).0 - 1_000);
    assert_eq!([compacts(exact - 1), compacts(exact)], [(2_559, false), (2_560, true)]);
}

#[test]
fn a_small_window_does_not_thrash_and_leaves_out_what_is_optional() {
    let mut bench =
        Bench::new(Launch { budgets: Budgets { model_calls: Some(30), ..Budgets::default() }, ..launch(4_000) });
    bench.says("window is small").submit(TASK);
    assert!(!bench.request().tools.iter().any(|tool| &*tool.name == "agent"));
    let mut last_was_summary = false;
    while !bench.requests.is_empty() {
        assert!(!(last_was_summary && bench.is_summarising()));
        last_was_summary = bench.is_summarising();
        if last_was_summary {
            bench.reply(text("Summary."));
        } else {
            let allowance = bench.reply(calls(&[("read", json!({ "path": "big" }))])).execution().allowance;
            bench.finish(Outcome::success(words(allowance.tokens)));
        }
    }
    bench.ends(Ending::ModelCallLimit);
}

#[test]
fn a_tail_that_cannot_fit_keeps_its_heads_and_ends_and_valid_arguments() {
    let mut bench = bench();
    let content = format!("FIRST{}LAST", words(9_000));
    bench.submit(TASK).reply(calls(&[("write", json!({ "path": "a", "content": content }))]));
    let request = bench.finish(Outcome::success(format!("TOP{}BOTTOM", words(7_000)))).request();
    let sent = texts(&request);
    let arguments: Value = serde_json::from_str(&sent[1]).unwrap();
    let content = arguments["content"].as_str().unwrap();
    assert!(content.starts_with("FIRST") && content.contains("recall item 2") && content.ends_with("LAST"));
    assert!(sent[2].starts_with("TOP") && sent[2].contains("recall item 3") && sent[2].ends_with("BOTTOM"));
    assert!(request.tokens() <= 14_000 && summaries(&bench) == 0);
}

#[test]
fn a_message_that_cannot_fit_stays_out_of_the_transcript() {
    let mut bench = bench();
    let long = words(14_000);
    bench.turn("Hello.", "Hi.").submit(&long).ends(Ending::ContextOverflow).says("was left out");
    assert!(bench.saw(&Event::DraftReturned(long.clone())));
    bench.submit("Go.").submit(&long).round("ok");
    assert_eq!(texts(&bench.request()).len(), 5);
    Bench::new(launch(1_500)).submit("Hello.").ends(Ending::ContextOverflow).says("is too small");
}

#[test]
fn a_refusal_teaches_the_real_window_and_the_round_is_sent_again_once() {
    let overflow = |window, prompt| ErrorKind::Overflow { window, prompt };
    let mut bench = Bench::new(launch(200_000));
    bench.submit(TASK).round(&words(6_000)).round(&words(6_000)).round(&words(1_000));
    bench.refuse(overflow(Some(16_000), Some(16_500))).says("16000 tokens");
    let request = bench.reply(text("Summary.")).request();
    assert!(bench.usage.window == 16_000 && request.tokens() + request.max_tokens <= 16_000);
    bench.refuse(overflow(Some(16_000), None)).ends(Ending::ContextOverflow).says("The provider says no.");
    bench.golden("compaction/overflow");

    let mut bench = Bench::new(launch(200_000));
    let sent = bench.submit(TASK).round(&words(30_000)).round(&words(30_000)).request().tokens();
    assert!(bench.refuse(overflow(None, None)).is_summarising() && bench.usage.window < sent);
}

#[test]
fn a_refusal_of_the_output_limit_lowers_it_without_a_summary() {
    let mut bench = Bench::new(launch(200_000));
    bench.submit(TASK).refuse(ErrorKind::Overflow { window: Some(16_000), prompt: Some(3_000) });
    assert!(!bench.is_summarising() && bench.request().max_tokens <= 13_000);
}

#[test]
fn a_message_that_the_real_window_cannot_hold_is_taken_back() {
    let mut bench = Bench::new(launch(200_000));
    bench
        .submit(&words(30_000))
        .refuse(ErrorKind::Overflow { window: Some(16_000), prompt: None })
        .ends(Ending::ContextOverflow);
    assert_eq!(texts(&bench.says("Shorten it").submit("Hello.").request()), ["Hello."]);
}

#[test]
fn after_a_switch_to_a_smaller_model_all_gives_way_but_the_users_words() {
    let mut bench = Bench::new(launch(1_000_000));
    for number in 0..150 {
        bench.submit(&format!("Request {number}.")).round(&words(200)).reply(text(&words(200)));
    }
    bench.submit("/model small").find(Found::Model(model("small", 8_000).into())).submit(TASK).says("shortened to fit");
    let request = bench.request();
    let asked = &texts(&request)[0];
    assert!(request.tokens() <= 7_000 && asked.contains("left out: the agent can recall them"));
    assert!((0..140).all(|number| asked.contains(&format!("Request {number}."))));
    assert!(bench.reply(text("Summary.")).request().tokens() <= 7_000);
}

#[test]
fn a_summary_request_that_is_refused_as_too_long_is_shrunk() {
    let mut bench = Bench::new(launch(200_000));
    for _ in 0..20 {
        bench.turn("More.", &words(1_000));
    }
    let first = bench.submit("/compact").request().tokens();
    bench.refuse(ErrorKind::Overflow { window: Some(8_000), prompt: Some(first) });
    assert!(first > 19_000 && bench.request().tokens() <= 4_000);
    assert_eq!(bench.reply(text("Summary.")).status().compactions, 1);
}

#[test]
fn a_reply_cut_off_by_a_full_window_carries_on_after_a_summary() {
    let mut bench = bench();
    bench.submit(TASK).round(&words(3_500)).round(&words(3_400)).reply(cut_off(counted(text("So the"), 12_700, 2_000)));
    bench
        .reply(text("Summary."))
        .reply(text(" answer is 4."))
        .ends(Ending::Completed)
        .golden("compaction/cut_off_reply");
}

#[test]
fn compact_summarises_all_before_the_latest_turn_and_shows_it() {
    let mut bench = bench();
    bench
        .submit("/compact")
        .says("Nothing earlier to compact")
        .submit("One.")
        .submit("/compact")
        .says("cannot run during");
    bench.reply(text("1")).forget().submit("/summarize").says("Nothing earlier to compact");
    bench.turn("Two.", "2").submit("/compact").forget().reply(text("Summary."));
    assert!(
        panel(&bench).unwrap().starts_with("Summary.")
            && bench.effects.iter().any(|effect| matches!(effect, Effect::Save(_)))
    );
    assert_eq!(texts(&bench.submit("Three.").request())[1..], ["Two.", "2", "Three."]);
    bench.golden("compaction/manual");
}

#[test]
fn the_two_switches_for_the_panel_are_independent() {
    let mut bench = bench();
    bench.submit("/compact summary off").submit("/compact auto on").turn("One.", "1").turn("Two.", "2");
    assert_eq!(panel(bench.submit("/compact").reply(text("Summary."))), None);
    assert!(panel(fill(bench.submit(TASK)).reply(text("Summary."))).is_some());
}

#[test]
fn compact_settings_write_only_what_differs_from_the_default_and_never_summarise() {
    let mut bench = bench();
    bench.turn("One.", "1").turn("Two.", "2");
    for form in ["summary", "summary on", "auto", "AUTOMATIC off", "micro"] {
        bench.submit(&format!("/compact {form}"));
    }
    assert!(bench.status().micro_compaction.is_some());
    bench
        .submit("/compact micro off")
        .submit("/compact now")
        .says("not `now`")
        .submit("/compact micro maybe")
        .says("`on` or `off`");
    assert!(bench.status().micro_compaction.is_none() && bench.requests.is_empty());
    bench.submit("Three.").submit("/compact micro").says("cannot run during");
    let expected = [
        ("showCompactionSummary", Some(json!(false))),
        ("showCompactionSummary", None),
        ("showAutomaticCompactionSummary", Some(json!(true))),
        ("showAutomaticCompactionSummary", None),
        ("microCompaction.enabled", Some(json!(true))),
        ("microCompaction.enabled", Some(json!(false))),
    ];
    assert_eq!(bench.saved_settings(), expected.map(|(key, value)| (key.to_owned(), value)));
    bench.golden("compaction/settings");
}

fn thinker(name: &str, window: Tokens, can_disable: bool) -> Model {
    Model {
        thinks: true,
        thinking_efforts: vec!["low".into(), "high".into()],
        thinking_can_disable: can_disable,
        ..model(name, window)
    }
}

#[test]
fn the_summarisers_level_maps_to_what_its_model_can_do() {
    let cases = [
        (model("plain", 16_000), Some("high"), Thinking::Omitted),
        (thinker("s", 16_000, true), Some("off"), Thinking::Off),
        (thinker("s", 16_000, false), Some("off"), Thinking::Default),
        (thinker("s", 16_000, true), Some("max"), Thinking::Default),
        (thinker("s", 16_000, true), None, Thinking::Default),
        (thinker("s", 16_000, true), Some("low"), Thinking::Effort("low".into())),
    ];
    for (summariser, level, expected) in cases {
        let mut launch = Launch { summariser: Some(summariser), ..launch(16_000) };
        launch.settings.compaction_model =
            HelperModel { enabled: true, thinking_effort: level.map(Into::into), ..HelperModel::default() };
        let mut bench = Bench::new(launch);
        assert_eq!(bench.turn("One.", "1").turn("Two.", "2").submit("/compact").request().thinking, expected);
        assert!(bench.saved_settings().is_empty());
    }
}

#[test]
fn the_summariser_has_its_own_window_and_outlasts_a_switch_of_model() {
    let mut bench = Bench::new(Launch { model: thinker("main", 200_000, true), ..launch(200_000) });
    bench.submit("/compact model on").says("None has been chosen");
    bench
        .submit("/compact model test/cheap")
        .find(Found::Model(thinker("cheap", 8_000, true).into()))
        .submit("/compact thinking low");
    bench.submit("/model other").find(Found::Model(thinker("other", 200_000, true).into()));
    assert_eq!(bench.status().compaction_model.unwrap().model.name, "cheap");
    let request = bench.turn("One.", &words(9_000)).turn("Two.", "2").submit("/compact").request();
    assert!(request.model.id.name == "cheap" && request.tokens() <= 4_000 && request.max_tokens <= 1_000);
    assert_eq!((bench.usage.window, &request.thinking), (200_000, &Thinking::Effort("low".into())));

    bench.reply(text("Summary.")).forget().submit("/compact model off").turn("Three.", "3").submit("/compact");
    assert_eq!((&*bench.request().model.id.name, &bench.request().thinking), ("other", &Thinking::Omitted));
    assert_eq!(bench.saved_settings(), [("compactionModel.enabled".into(), Some(json!(false)))]);
    assert_eq!(bench.status().compaction_model, None);
}

#[test]
fn a_side_question_runs_beside_a_turn_and_leaves_no_trace() {
    let mut bench = bench();
    bench.submit(TASK).round("one").reply(bash("make")).submit("/btw Why shards?");
    let sent = texts(&bench.request());
    assert!(sent.len() == 4 && sent[3].ends_with("Why shards?"));
    bench.stream("Be").reply(counted(text("Because."), 3_000, 5)).finish(Outcome::success("two"));
    assert!(bench.saw(&Event::SideQuestionAnswered { question: "Why shards?".into(), answer: "Because.".into() }));
    assert!(
        !json!(bench.store.archive(&bench.session)).to_string().contains("Why")
            && !texts(&bench.request()).concat().contains("Why")
    );
    assert_eq!(bench.usage.session.unwrap().total(), 3_005);
    bench.golden("compaction/side_question");
}

#[test]
fn the_summary_for_a_side_question_is_neither_stored_nor_shown() {
    let mut bench = Bench::new(launch(200_000));
    bench.turn("One.", &words(20_000)).submit("/model small").find(Found::Model(model("small", 16_000).into()));
    assert!(bench.forget().submit("/btw What?").is_summarising());
    assert!(texts(&bench.reply(text("Private.")).request())[0].contains("Private."));
    bench.reply(text("That."));
    assert!(
        !json!(bench.events().collect::<Vec<_>>()).to_string().contains("ompact") && bench.status().compactions == 0
    );
}

#[test]
fn messages_that_are_too_much_for_one_summary_are_folded_over_several() {
    let mut bench = Bench::new(launch(200_000));
    for number in 0..3 {
        bench.turn(&format!("Request {number}.{}", words(9_000)), "Done.");
    }
    bench.submit("/model small").find(Found::Model(model("small", 16_000).into())).submit(TASK);
    for number in 0..2 {
        assert!(
            texts(&bench.request())[0].contains(&format!("Request {number}.")) && bench.request().tokens() <= 14_000
        );
        bench.reply(text("Summary."));
    }
    bench.reply(text("Done.")).ends(Ending::Completed);
}

#[test]
fn a_provider_that_counts_twice_the_estimate_refuses_only_once() {
    let mut bench =
        Bench::new(Launch { budgets: Budgets { model_calls: Some(20), ..Budgets::default() }, ..launch(16_000) });
    let (read, mut refusals) = (("read", json!({ "path": "big" })), 0);
    bench.submit(TASK);
    while !bench.requests.is_empty() {
        let prompt = bench.request().tokens() * 2;
        if prompt > 16_000 {
            refusals += 1;
            bench.refuse(ErrorKind::Overflow { window: Some(16_000), prompt: Some(prompt) });
        } else if bench.is_summarising() {
            bench.reply(text("Summary."));
        } else {
            bench.reply(counted(calls(&[read.clone(), read.clone()]), prompt, 40));
            while !bench.tools.is_empty() {
                bench.finish(Outcome::success(words(bench.execution().allowance.tokens)));
            }
        }
    }
    assert_eq!((refusals, bench.ends(Ending::ModelCallLimit).usage.window), (1, 16_000));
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
fn a_side_question_learns_the_window_too() {
    let mut bench = Bench::new(launch(200_000));
    bench
        .turn("One.", &words(20_000))
        .submit("/btw What?")
        .refuse(ErrorKind::Overflow { window: Some(16_000), prompt: None });
    assert!(bench.reply(text("Private.")).request().tokens() < 16_000);
}

#[test]
fn the_level_of_a_summariser_that_is_off_can_be_set() {
    let mut launch = launch(16_000);
    launch.settings.compaction_model =
        HelperModel { provider: Some("test".into()), model: Some("s".into()), ..HelperModel::default() };
    let mut bench = Bench::new(launch);
    bench.submit("/compact thinking low").find(Found::Model(thinker("s", 8_000, true).into()));
    assert_eq!(bench.saved_settings(), [("compactionModel.thinkingEffort".into(), Some(json!("low")))]);
}

#[test]
fn a_tail_that_is_still_too_large_after_a_summary_is_shortened() {
    let mut bench = bench();
    bench.submit(TASK).round(&words(3_000)).round(&words(13_000));
    let request = bench.reply(text("Summary.")).request();
    assert!(!request.tools.is_empty() && request.tokens() <= 14_000 && texts(&request)[3].contains("recall item 5"));
}

#[test]
fn a_long_summary_is_kept_if_it_is_shorter_than_the_head_and_the_summary_that_it_replaces() {
    for (second, stored) in [(7_000, 2), (11_000, 1)] {
        let mut bench = bench();
        fill(bench.submit(TASK)).reply(text(&words(4_000)));
        assert_eq!(fill(&mut bench).reply(text(&words(second))).status().compactions, stored);
    }
}

#[test]
fn a_note_says_when_the_history_was_squeezed_and_only_then() {
    for (said, squeezed) in [(5_000, false), (9_000, true)] {
        let mut bench = Bench::new(launch(200_000));
        bench.turn("One.", &words(said)).turn("Two.", "2").submit("/context 16k").submit("/compact");
        assert_eq!(json!(bench.effects).to_string().contains("shortened to fit"), squeezed);
    }
}

#[test]
fn reasoning_is_shown_to_the_summariser_and_is_the_first_to_give_way() {
    for (thought, shown) in [(100, true), (9_000, false)] {
        let mut reply = text(&format!("{}MIDDLE{}", words(2_000), words(2_000)));
        reply.parts.insert(0, Content::Reasoning(format!("THOUGHT{}", words(thought)).into()).into());
        let mut bench = Bench::new(launch(200_000));
        bench.submit("!make").finish(Outcome::success(words(9_000))).submit("One.").reply(reply).turn("Two.", "2");
        let asked = texts(&bench.submit("/context 16k").submit("/compact").request()).concat();
        assert!(asked.contains("THOUGHT") == shown && asked.contains("MIDDLE") && asked.contains("[item 1: notice]"));
    }
}

#[test]
fn a_refusal_that_names_nothing_leaves_three_quarters_of_what_was_sent() {
    let mut bench = Bench::new(launch(200_000));
    let sent = bench.submit(TASK).round(&words(30_000)).round(&words(30_000)).request().tokens();
    assert_eq!(bench.refuse(ErrorKind::Overflow { window: Some(0), prompt: None }).usage.window, sent / 4 * 3);
}

#[test]
fn a_summary_request_is_shrunk_three_times_and_no_more() {
    let mut bench = Bench::new(launch(200_000));
    for _ in 0..80 {
        bench.turn("More.", &words(1_000));
    }
    bench.submit("/compact");
    for _ in 0..3 {
        let sent = bench.request().tokens();
        let smaller =
            bench.refuse(ErrorKind::Overflow { window: Some(200_000), prompt: Some(sent) }).request().tokens();
        assert!((sent / 4..=sent / 4 * 3).contains(&smaller), "{smaller} after {sent}");
    }
    assert!(bench.refuse(ErrorKind::TooLarge).says("No summary was stored").requests.is_empty());
}

#[test]
fn a_summary_request_stays_inside_the_usable_window_at_every_size() {
    for said in (6_500..7_600).step_by(20) {
        let mut bench = Bench::new(launch(200_000));
        bench.turn("One.", &words(said)).turn("Two.", "2").submit("/context 16k").submit("/compact");
        assert!(bench.request().tokens() <= 8_000, "{said}");
    }
}

#[test]
fn the_tail_is_shortened_no_more_than_it_must_be_and_as_far_as_it_can_be() {
    let request = bench().submit(TASK).round(&words(15_000)).request();
    assert!((8_000..=14_000).contains(&request.tokens()), "{}", request.tokens());

    let mut bench = bench();
    bench.submit(&words(12_000)).reply(calls(&vec![("list", json!({})); 12]));
    while !bench.tools.is_empty() {
        bench.finish(Outcome::success(words(500)));
    }
    assert!(texts(&bench.request()).last().unwrap().chars().count() < 160);
}
