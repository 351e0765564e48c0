//! Which provider and model a launch gets.

use std::net::TcpListener;

use crystal_io::home::Home;
use crystal_io::provider::Providers;

use crate::support::*;

fn answering(protocol: Protocol) -> Mock {
    Mock::new(|_| Reply::text("Done.")).speaking(protocol)
}

/// A port of this machine on which nothing speaks.
fn closed_address() -> String {
    format!("http://{}/v1", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}

#[test]
fn with_nothing_set_up_one_line_says_how() {
    let ran = Scratch::default().task(&[]).exits(1).says("ANTHROPIC_API_KEY").says("--base-url");
    assert_eq!(ran.stderr.lines().count(), 1, "{ran}");
    Scratch::default().run(["models", "claude"]).exits(0).says("anthropic/claude-").never_says("deepseek/");
}

#[test]
fn a_key_in_the_environment_picks_the_provider_and_its_usual_model() {
    let (anthropic, gemini) = (answering(Protocol::Anthropic), answering(Protocol::Gemini).demanding(KEY));
    let at = |mock: &Mock| json!({ "baseUri": mock.url() });
    let scratch = Scratch::default().providers(json!({ "anthropic": at(&anthropic), "gemini": at(&gemini) }));
    let scratch = scratch.env("ANTHROPIC_API_KEY", " ").env("GEMINI_API_KEY", KEY);
    scratch.task(&[]).exits(0);
    assert!(gemini.last().model.starts_with("gemini-") && gemini.lookups().is_empty());
    scratch.task(&["-m", "anthropic/any"]).exits(1).says("Set ANTHROPIC_API_KEY");
    assert!(anthropic.requests().is_empty());
}

#[test]
fn an_address_is_enough() {
    let mock = answering(Protocol::OpenAi);
    for url in [mock.url(), mock.url().replace("/v1", ""), mock.url() + "/chat/completions"] {
        Scratch::default().task(&["--base-url", &url]).exits(0);
        assert_eq!(mock.last().model, MODEL);
    }
    Scratch::default().task(&["--base-url", &mock.url(), "-m", "openai/unlisted"]).exits(0);
    assert_eq!(mock.last().model, "openai/unlisted");
}

#[test]
fn an_ollama_behind_an_address_is_told_its_window() {
    let mock = answering(Protocol::Ollama).window(20_000);
    Scratch::default().task(&["--base-url", &mock.url()]).exits(0);
    assert_eq!(mock.last().body["options"]["num_ctx"], 20_000);
    Scratch::default().run(["models", "--base-url", &mock.url()]).exits(0).says("20000");
}

#[test]
fn a_provider_lends_its_protocol_to_an_address() {
    let mock = answering(Protocol::Anthropic);
    let scratch = Scratch::default().providers(json!({ "anthropic": { "baseUri": closed_address() } }));
    scratch.task(&["--base-url", &mock.url(), "-p", "anthropic"]).exits(0);
    assert!(mock.last().model.starts_with("claude-"));
}

#[test]
fn a_model_is_named_alone_or_with_its_provider() {
    let (mock, other) = (answering(Protocol::OpenAi), answering(Protocol::Responses));
    let only = json!({ "models": { "Theirs": { "contextWindow": 50_000 } } });
    let scratch =
        Scratch::with(&mock).providers(json!({ "other": other.provider() })).providers(json!({ "other": only }));
    for (flags, server, model) in [
        (&["-m", "second"][..], &mock, "second"),
        (&["-m", "other/second"], &other, "second"),
        (&["-m", "theirs"], &other, "Theirs"),
        (&["-m", "mock/unlisted"], &mock, "unlisted"),
        (&["-p", "OTHER", "-m", "scripted"], &other, "scripted"),
    ] {
        scratch.task(flags).exits(0);
        assert_eq!(server.last().model, model, "{flags:?}");
    }
}

#[test]
fn a_switch_from_a_local_server_reaches_a_vendors_name_that_is_set_up_without_a_key() {
    let (mock, gateway) = (answering(Protocol::OpenAi), answering(Protocol::Anthropic));
    let keyless = json!({ "anthropic": { "baseUri": gateway.url(), "requiresApiKey": false } });
    let scratch = Scratch::with(&mock).providers(keyless);
    let providers = Providers::open(&Home::at(scratch.home.clone()), None, &mut Vec::new()).unwrap();
    assert_eq!(providers.describe(None, "anthropic/any", "mock").unwrap().id.provider, "anthropic");
}

#[test]
fn a_bad_choice_says_what_to_do() {
    let scratch = Scratch::default();
    scratch.task(&["-p", "antropic"]).exits(1).says("did you mean `anthropic`");
    scratch.task(&["--base-url", "localhost:1"]).exits(1).says("starts with http://");
    let address = closed_address();
    scratch.task(&["--base-url", &address]).exits(1).says(&format!("Check that {address} is up"));
}

#[test]
fn models_lists_prices_and_asks_only_the_selected_provider() {
    let (mock, other) = (answering(Protocol::OpenAi), answering(Protocol::OpenAi).window(9_000));
    let priced =
        json!({ "price": { "input": 1.5, "output": 12 }, "thinkingEfforts": ["low"], "thinkingCanDisable": true });
    let scratch = Scratch::with(&mock)
        .providers(json!({ "other": other.provider(), "mock": { "models": { "second": priced } } }));
    let expected = "\
MODEL           WINDOW  $/M IN  $/M OUT  THINKING
mock/scripted   200000       -        -  -
mock/second     200000    1.50    12.00  off low
other/scripted    9000       -        -  -
other/second      9000       -        -  -
";
    assert_eq!(scratch.run(["models"]).exits(0).stdout, expected);
    assert_eq!((mock.lookups().len(), other.lookups().len()), (1, 0));
}

#[test]
fn the_first_run_checks_a_key_finds_servers_and_saves_the_choice() {
    let (hosted, local) = (answering(Protocol::Anthropic).demanding(KEY), answering(Protocol::Ollama));
    let [absent, ollama, anthropic] =
        [closed_address(), local.url(), hosted.url()].map(|url| json!({ "baseUri": url }));
    let addresses =
        json!({ "anthropic": anthropic, "ollama": ollama, "llamacpp": absent, "lmstudio": absent, "vllm": absent });
    let scratch = Scratch::default().providers(addresses);
    let providers = Providers::open(&Home::at(scratch.home.clone()), None, &mut Vec::new()).unwrap();

    assert_eq!(providers.find_local().iter().map(|found| &*found.title).collect::<Vec<_>>(), ["Ollama"]);
    let refusal = providers.check_key("anthropic", "a-mistyped-key").unwrap_err().to_string();
    assert!(refusal.contains("401") && !refusal.contains("mistyped"), "{refusal}");
    providers.check_key("anthropic", &format!("{KEY}\n")).unwrap();
    providers.save_key("anthropic", KEY).unwrap();
    providers.save_choice(&providers.hosted()[0].model).unwrap();

    scratch.task(&[]).exits(0).never_says("chmod");
    assert!(hosted.last().model.starts_with("claude-"));
}
