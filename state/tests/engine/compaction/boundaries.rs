//! The reserve, the trigger and the tail, a token either side.

use crystal_state::window::Window;

use super::{TASK, bench};
use crate::bench::*;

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
