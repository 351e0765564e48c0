//! Slash commands that belong to no other topic.

use crystal_state::command;
use crystal_state::dial::Dial;
use crystal_state::overrides::{HelperOverride, Overrides};
use crystal_state::settings::Settings;

use crate::bench::*;

fn rich() -> Model {
    Model {
        windows: vec![1_000_000],
        thinks: true,
        thinking_efforts: vec!["low".into(), "high".into()],
        tiers: vec!["flex".into()],
        speeds: vec!["fast".into()],
        ..model("rich", 200_000)
    }
}

#[test]
fn an_unknown_command_suggests_the_nearest_and_a_path_is_a_message() {
    let mut bench = Bench::new(launch(200_000));
    bench.store.directories.insert("/tmp".into(), workspace("/tmp"));
    assert!(
        bench
            .submit("/stauts")
            .says("Did you mean /status?")
            .submit("/help me")
            .says("no argument")
            .requests
            .is_empty()
    );
    assert_eq!(texts(&bench.submit("/tmp is full").request()), ["/tmp is full"]);
    assert_eq!(
        ["/usr/bin/env fails", "/notes.txt", "/ 2", "/Plan on"].map(command::name),
        [None, None, None, Some("Plan")]
    );
}

#[test]
fn dials_reach_the_request_and_each_saves_only_its_own_key() {
    let mut bench = Bench::new(Launch { model: rich(), ..launch(200_000) });
    bench.submit("/thinking HIGH").submit("/context 1m").submit("/tier flex").submit("/speed").answer(Answer::Chose(1));
    bench.submit("/thinking off").says("It offers: default, low, high").submit("/context 2m").says("up to 1000000");
    let request = bench.submit("Go.").request();
    assert_eq!((&request.thinking, request.window), (&Thinking::Effort("high".into()), 1_000_000));
    assert_eq!((request.tier.as_deref(), request.speed.as_deref()), (Some("flex"), Some("fast")));
    bench.submit("/tier default");
    let expected = [
        ("thinkingEffort", Some(json!("high"))),
        ("contextSelections.test.rich", Some(json!(1_000_000))),
        ("tierSelections.test.rich", Some(json!("flex"))),
        ("speedSelections.test.rich", Some(json!("fast"))),
        ("tierSelections.test.rich", None),
    ];
    assert_eq!(bench.saved_settings(), expected.map(|(key, value)| (key.to_owned(), value)));
    bench.golden("command/dials");
}

#[test]
fn a_switch_of_model_takes_effect_at_the_next_round_and_voids_the_count() {
    let mut bench = Bench::new(Launch { model: rich(), ..launch(200_000) });
    bench.submit("/tier flex").submit("Go.").reply(counted(bash("make"), 150_000, 10)).submit("/model");
    bench.find(Found::ListModels(vec![rich(), model("plain", 50_000)]));
    assert!(matches!(bench.ask(), Ask::Choice { current: Some(0), .. }));
    let request = bench.answer(Answer::Chose(1)).finish(Outcome::success("ok")).request();
    assert_eq!((&*request.model.id.name, &request.tier, &request.thinking), ("plain", &None, &Thinking::Omitted));
    assert_eq!(bench.usage.context, request.tokens());
    bench.golden("command/model");
}

#[test]
fn a_message_waits_for_the_switch_before_it_and_a_temporary_provider_is_not_saved() {
    let mut bench = Bench::new(Launch { temporary_provider: Some("test".into()), ..launch(200_000) });
    assert!(bench.submit("/model rich").submit("Go.").requests.is_empty() && bench.activity == Activity::Loading);
    assert_eq!(bench.find(Found::FindModel(rich().into())).request().model.id.name, "rich");
    assert!(bench.saved_settings().is_empty());
}

#[test]
fn the_model_reads_the_output_of_the_users_own_command() {
    let mut bench = Bench::new(launch(200_000));
    assert!(!bench.submit("!git log").execution().sandboxed);
    let sent = texts(&bench.submit("Explain.").finish(Outcome::success("abc123")).request());
    assert_eq!(sent, ["The user ran a command:\n$ git log\nabc123", "Explain."]);
    assert!(bench.submit("!ls").says("cannot run during").tools.is_empty());
    bench.golden("command/shell");
    assert_eq!(texts(&Bench::new(launch(200_000)).act(Action::Enqueue("!/help".into())).request()), ["!/help"]);
}

#[test]
fn the_parts_of_the_window_add_up() {
    let mut bench = Bench::new(launch(200_000));
    let ContextUse { system, tools, summary, messages, free, compacts_at } =
        bench.submit("Go.").reply(counted(text("Hi."), 3_000, 7)).status().context;
    assert_eq!((system + tools + summary + messages, free, compacts_at), (3_007, 196_993, 160_000));
}

#[test]
fn a_message_over_the_limit_is_refused() {
    assert!(Bench::new(launch(200_000)).submit(&"x".repeat(MESSAGE_LIMIT + 1)).says("8 MiB").requests.is_empty());
}

#[test]
fn helper_flags_turn_it_on_by_naming_it_and_need_a_whole_choice() {
    let apply = |enabled, provider: Option<&str>, model: Option<&str>| {
        let summariser = HelperOverride {
            enabled,
            provider: provider.map(Into::into),
            model: model.map(Into::into),
            thinking: None,
        };
        let mut settings = Settings::default();
        Overrides { summariser, ..Overrides::default() }
            .apply(&mut settings)
            .map(|()| settings.compaction_model.enabled)
    };
    assert_eq!(apply(None, Some("p"), Some("m")), Ok(true));
    assert_eq!(apply(None, None, None), Ok(false));
    assert!(apply(Some(true), None, None).unwrap_err().contains("none is chosen"));
    assert!(apply(None, None, Some("m")).unwrap_err().contains("none is chosen"));
    assert!(apply(Some(false), Some("p"), None).unwrap_err().contains("cannot go with"));
}

#[test]
fn a_saved_model_goes_only_with_its_own_provider() {
    let model = |overrides: Overrides| {
        let mut settings = Settings { provider: Some("a".into()), model: Some("saved".into()), ..Settings::default() };
        overrides.apply(&mut settings).unwrap();
        settings.model
    };
    assert_eq!(model(Overrides { provider: Some("A".into()), ..Overrides::default() }).as_deref(), Some("saved"));
    assert_eq!(model(Overrides { provider: Some("b".into()), ..Overrides::default() }), None);
    assert_eq!(model(Overrides { base_url: Some("http://localhost".into()), ..Overrides::default() }), None);
    let unknown_tier = Overrides { dials: vec![(Dial::Tier, "gold".into())], ..Overrides::default() };
    assert!(unknown_tier.turn_dials(&mut Settings::default(), &rich()).is_err());
}
