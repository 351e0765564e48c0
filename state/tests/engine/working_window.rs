//! A large model starts with less than its whole window, and takes more only when it has to.

use crate::bench::*;

/// The sizes are a tenth of the real ones, which keeps the tests quick.
fn working() -> Launch {
    let mut launch = launch(20_000);
    (launch.model.windows, launch.model.is_working_window) = (vec![27_000, 100_000], true);
    launch
}

#[test]
fn a_long_task_compacts_within_the_working_window() {
    let mut bench = Bench::new(working());
    bench.submit("Go.");
    while !bench.is_summarising() {
        bench.round(&words(2_000));
    }
    assert_eq!(bench.reply(text("Summary.")).request().window, 20_000);
}

#[test]
fn a_message_that_cannot_fit_moves_it_up_by_as_little_as_it_needs() {
    for (tokens, window) in [(18_000, 27_000), (40_000, 100_000)] {
        let mut bench = Bench::new(working());
        bench.submit(&words(tokens)).says(&format!("the window is now {window} tokens"));
        assert_eq!((bench.request().window, bench.usage.window), (window, window));
        assert_eq!(bench.reply(text("Read.")).submit("/clear").usage.window, 20_000);
    }
}

#[test]
fn it_moves_up_before_a_result_is_shortened_or_a_turn_overflows() {
    let mut bench = Bench::new(working());
    let output = words(4_000);
    bench.submit(&words(12_500)).round(&output).says("the window is now 27000");
    assert!(texts(&bench.request()).contains(&output));
}

#[test]
fn it_stays_if_it_was_selected_or_if_no_window_would_do() {
    let mut bench = Bench::new(working());
    assert_eq!(bench.submit(&words(120_000)).ends(Ending::ContextOverflow).usage.window, 20_000);
    bench.submit("/context 20k").submit(&words(40_000)).ends(Ending::ContextOverflow);
    assert_eq!(bench.submit("/context 100k").usage.window, 100_000);
}

#[test]
fn a_session_that_was_saved_with_more_keeps_the_larger_window() {
    let mut first = Bench::new(launch(100_000));
    first.submit("Go.");
    (0..4).for_each(|_| _ = first.round(&words(10_000)));
    first.reply(text("Done."));
    first.launch = working();
    let mut bench = first.relaunch(Opening::Continue);
    assert!(!bench.says("the window is now 100000").submit("More.").is_summarising());
    bench.reply(text("Done.")).submit("/context default");
    assert!(bench.submit("More.").is_summarising());
}

#[test]
fn a_session_that_only_outgrew_the_working_window_is_compacted() {
    let mut first = Bench::new(Launch { budgets: Budgets { model_calls: Some(4), ..Budgets::default() }, ..working() });
    first.submit("Go.");
    (0..4).for_each(|_| _ = first.round(&words(4_300)));
    let mut bench = first.ends(Ending::ModelCallLimit).relaunch(Opening::Continue);
    assert!(bench.submit("More.").is_summarising() && bench.usage.window == 20_000);
}
