//! `/compact` in its forms, the summariser, and `/btw`.

use crystal_state::helper::Helper;
use crystal_state::settings::HelperModel;

use super::{TASK, bench, fill, panel};
use crate::bench::*;

fn thinker(name: &str, window: Tokens, can_disable: bool) -> Model {
    Model {
        thinks: true,
        thinking_efforts: vec!["low".into(), "high".into()],
        thinking_can_disable: can_disable,
        ..model(name, window)
    }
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
        .find(Found::FindModel(thinker("cheap", 8_000, true).into()))
        .submit("/compact thinking low");
    bench.submit("/model other").find(Found::FindModel(thinker("other", 200_000, true).into()));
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
fn turning_the_summariser_on_saves_no_flag_and_shows_the_level_that_is_sent() {
    for (is_only_flagged, saved) in
        [(false, vec![("compactionModel.enabled".into(), Some(json!(true)))]), (true, vec![])]
    {
        let mut launch = launch(200_000);
        let (model, thinking_effort) = (Some("flagged".into()), Some("maximum".into()));
        launch.settings.compaction_model = HelperModel { model, thinking_effort, ..<_>::default() };
        launch.unsaved_helpers.extend(is_only_flagged.then_some(Helper::Summariser));
        let mut bench = Bench::new(launch);
        bench.submit("/compact model on").find(Found::FindModel(thinker("flagged", 8_000, true).into()));
        assert_eq!(bench.says("thinking default").saved_settings(), saved);
    }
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
    bench.turn("One.", &words(20_000)).submit("/model small").find(Found::FindModel(model("small", 16_000).into()));
    assert!(bench.forget().submit("/btw What?").is_summarising());
    assert!(texts(&bench.reply(text("Private.")).request())[0].contains("Private."));
    bench.reply(text("That."));
    assert!(
        !json!(bench.events().collect::<Vec<_>>()).to_string().contains("ompact") && bench.status().compactions == 0
    );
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
    bench.submit("/compact thinking low").find(Found::FindModel(thinker("s", 8_000, true).into()));
    assert_eq!(bench.saved_settings(), [("compactionModel.thinkingEffort".into(), Some(json!("low")))]);
}
