//! What the model must have seen before it replaces a file, and what it may not put into one.

use crystal_state::change::Fingerprint;
use crystal_state::tool::{Outcome, Seen, marker};
use serde_json::json;

use crate::bench::*;

/// A turn in a workspace whose file `a` holds `now`.
fn turn() -> Bench {
    let mut bench = Bench::new(launch(200_000));
    bench.files.insert("/project/a".into(), Fingerprint("now".into()));
    bench.submit("Go.");
    bench
}

fn show(bench: &mut Bench, text: &str, content: &str, seen: Option<Seen>) {
    bench.reply(calls(&[("read", json!({ "path": "a" }))])).finish(Outcome::success(text).with(reading(
        "/project/a",
        content,
        seen,
    )));
}

/// Why the write was refused, or an empty text if it ran.
fn refusal(bench: &mut Bench, path: &str, content: &str) -> String {
    bench.forget().reply(calls(&[("write", json!({ "path": path, "content": content }))]));
    bench.results().first().map(|outcome| outcome.text.to_string()).unwrap_or_default()
}

#[test]
fn write_replaces_only_what_the_model_has_seen_whole_as_it_is() {
    let lines = |first, next| Some(Seen::Lines { first, next });
    let (all, edit_of_old) = (Some(Seen::ALL), Some(Seen::EditOf(Fingerprint("old".into()))));
    for (readings, expected) in [
        (vec![], "have not read it"),
        (vec![("now", all.clone())], ""),
        (vec![("old", all.clone())], "has changed since"),
        (vec![("now", None)], "from line 1 on"),
        (vec![("now", lines(1, Some(5)))], "from line 5 on"),
        (vec![("now", lines(1, Some(5))), ("now", lines(6, None))], "from line 5 on"),
        (vec![("now", lines(4, None)), ("now", lines(1, Some(5)))], ""),
        (vec![("old", lines(1, Some(5))), ("now", lines(5, None))], "from line 1 on"),
        (vec![("now", edit_of_old.clone())], "from line 1 on"),
        (vec![("older", all.clone()), ("now", edit_of_old.clone())], "from line 1 on"),
        (vec![("old", all), ("now", edit_of_old)], ""),
    ] {
        let mut bench = turn();
        readings.iter().for_each(|(content, seen)| show(&mut bench, "text", content, seen.clone()));
        let refusal = refusal(&mut bench, "a", "new");
        assert!(refusal.contains(expected) && refusal.is_empty() == expected.is_empty(), "{readings:?}: {refusal}");
    }
}

#[test]
fn a_reading_that_was_folded_away_or_is_a_subagents_does_not_count() {
    let mut bench = turn();
    show(&mut bench, "text", "now", Some(Seen::ALL));
    bench.reply(text("Done.")).turn("Two.", "2").turn("Three.", "3").submit("/compact").reply(text("Summary."));
    assert!(refusal(bench.submit("Go on."), "a", "new").contains("no longer in your context"));

    let mut bench = turn();
    show(bench.reply(calls(&[("agent", json!({ "task": "Read it." }))])), "text", "now", Some(Seen::ALL));
    assert!(refusal(bench.reply(text("I have read it.")), "a", "new").contains("have not read it"));
}

#[test]
fn a_marker_is_refused_if_it_stood_for_something_else() {
    for marker in [marker::MASK, marker::REPLACEMENT, marker::LINE_CUT, " bytes left out]"] {
        let line = format!("1\tbefore {marker}\n");
        assert_eq!(refusal(&mut turn(), "b", &line), "", "the model thought of it by itself");
        for (seen, is_refused) in [(None, true), (Some(Seen::ALL), false)] {
            let mut bench = turn();
            show(&mut bench, &line, "now", seen);
            assert_eq!(refusal(&mut bench, "b", &line).contains("Crystal's mark"), is_refused, "{marker}");
        }
    }
}
