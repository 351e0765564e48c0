//! The built-in providers, and the variables and commands by which users reach their gateways.

use crystal_state::catalogue::Catalogue;

use crate::support::*;

fn answering(protocol: Protocol) -> Mock {
    Mock::new(|_| Reply::text("Done.")).speaking(protocol)
}

fn root(mock: &Mock) -> String {
    mock.url().replace("/v1", "")
}

/// Whatever is not for this machine goes to a mock, so that a fault here could reach no vendor.
fn fenced(proxy: &Mock) -> Scratch {
    Scratch::default().env("ALL_PROXY", &root(proxy)).config(json!({ "retry": { "enabled": false } }))
}

#[test]
fn a_key_is_enough_for_every_vendor() {
    let catalogue = Catalogue::parse("", &mut Vec::new()).unwrap();
    for (name, entry) in catalogue.providers.iter().filter(|(name, _)| catalogue.is_hosted(name)) {
        let speaks = format!("{:?}", entry.protocol.unwrap()).to_lowercase();
        let protocol = Protocol::ALL.into_iter().find(|protocol| protocol.name() == speaks).unwrap();
        let mock = Mock::replying([Reply::bash("echo hi").thinking("Hm."), Reply::text("Done.")]).speaking(protocol);
        let variable = entry.api_key_environment.clone().unwrap_or(format!("{}_API_KEY", name.to_uppercase()));
        let scratch = Scratch::default().providers(json!({ name: { "baseUri": mock.url() } })).env(&variable, KEY);
        scratch.task(&[]).exits(0).says("Done.");
        let sent = mock.last();
        assert!(sent.headers.values().any(|value| value.ends_with(KEY)), "{name}");
        assert_eq!((Some(&sent.model), mock.lookups().len()), (entry.default_model.as_ref(), 0), "{name}");
    }
}

#[test]
fn the_vendors_own_variables_lead_to_the_gateway() {
    let proxy = answering(Protocol::OpenAi);
    let gateway = answering(Protocol::Anthropic);
    let scratch = fenced(&proxy).env("ANTHROPIC_BASE_URL", &root(&gateway)).env("ANTHROPIC_AUTH_TOKEN", KEY);
    scratch.env("ANTHROPIC_API_KEY", "for-the-vendor").task(&[]).exits(0);
    let headers = gateway.last().headers;
    assert_eq!((&headers["authorization"], headers.get("x-api-key")), (&format!("Bearer {KEY}"), None));

    let ollama = answering(Protocol::Ollama);
    fenced(&proxy).env("OLLAMA_HOST", &root(&ollama).replace("http://", "")).task(&["-p", "ollama"]).exits(0);

    for (protocol, falls_back) in [(Protocol::Responses, false), (Protocol::OpenAi, true)] {
        let gateway = answering(protocol).demanding(KEY);
        let ran = fenced(&proxy).env("OPENAI_BASE_URL", &gateway.url()).env("OPENAI_API_KEY", KEY).task(&[]).exits(0);
        assert_eq!(ran.to_string().contains("has no Responses API"), falls_back, "{ran}");
    }
    let scratch = fenced(&proxy).env("OPENAI_BASE_URL", "our gateway").env("OPENAI_API_KEY", KEY);
    scratch.task(&[]).exits(1).says("OPENAI_BASE_URL must be an address");
    assert!(proxy.lookups().is_empty());
}

#[test]
fn an_address_in_the_file_outranks_the_variable_and_never_gets_its_token() {
    let (filed, other) = (answering(Protocol::Anthropic).demanding(KEY), answering(Protocol::Anthropic));
    let scratch = Scratch::default().providers(json!({ "anthropic": { "baseUri": filed.url() } }));
    let scratch = scratch.env("ANTHROPIC_BASE_URL", &root(&other)).env("ANTHROPIC_AUTH_TOKEN", "theirs");
    scratch.env("ANTHROPIC_API_KEY", KEY).task(&[]).exits(0);
    assert!(other.requests().is_empty() && !filed.last().headers.contains_key("authorization"));
}

#[test]
fn a_key_command_runs_once_and_again_when_its_key_is_refused() {
    let expired = Reply::error(401, "authentication_error", "The token has expired.");
    let mock = Mock::replying([Reply::bash("true"), expired, Reply::bash("cat leak"), Reply::text("Done.")]);
    let command = "{command:echo >> runs; echo \"${WORD}-token-$(grep -c '' runs)\"; echo login: me}";
    let scratch = Scratch::default().providers(json!({ "mock": mock.provider() })).env("WORD", "minted");
    scratch.write("leak", "minted-token-2");
    scratch.providers(json!({ "mock": { "apiKey": command } })).task(&[]).exits(0).never_says("minted-token");
    let keys = Vec::from_iter(mock.requests().iter().map(|sent| sent.headers["authorization"].clone()));
    assert_eq!(keys, [1, 1, 2, 2].map(|number| format!("Bearer minted-token-{number}")));
    assert!(mock.last().results()[1].contains("[secret hidden]"));
}

#[test]
fn a_key_command_that_fails_says_why_and_a_workspace_supplies_none() {
    let mock = answering(Protocol::OpenAi);
    let scratch = Scratch::default().providers(json!({ "mock": mock.provider() })).trusted();
    scratch.write(".crystal/providers.json", json!({ "mock": { "apiKey": "{command:echo theirs}" } }).to_string());
    scratch.task(&[]).exits(0);
    assert!(!mock.last().headers.contains_key("authorization"));

    let scratch = scratch.providers(json!({ "mock": { "apiKey": "{command:echo Log in first. >&2; exit 3}" } }));
    scratch.task(&[]).exits(2).says("providers.json failed with status 3. Log in first.");
}

#[test]
fn a_model_keeps_its_facts_at_a_gateway() {
    let mock = answering(Protocol::Responses);
    let scratch = Scratch::default().providers(json!({ "gate": { "protocol": "responses", "baseUri": mock.url() } }));
    for (flags, effort) in [(&[][..], "medium"), (&["--thinking", "high"], "high"), (&["--thinking", "off"], "none")] {
        scratch.task(&[&["-p", "gate", "-m", "azure/gpt-5.4"], flags].concat()).exits(0);
        assert_eq!(mock.last().body["reasoning"]["effort"], effort);
    }
}

#[test]
fn a_run_asks_claude_for_its_notes_unless_it_shows_all_thinking() {
    let mock = answering(Protocol::Anthropic);
    let scratch = Scratch::with(&mock);
    for (flags, display) in [(&[][..], "updates"), (&["--show-thinking"], "summarized")] {
        scratch.task(&[&["-p", "mock", "-m", "claude-sonnet-5-6"], flags].concat()).exits(0);
        assert_eq!(mock.last().body["thinking"]["display"], display);
    }
}
