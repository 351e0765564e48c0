//! Where a key comes from, and the only place it goes.

use crate::support::*;

fn answering() -> Mock {
    Mock::new(|_| Reply::text("Done."))
}

fn sent_key(mock: &Mock) -> Option<String> {
    mock.last().headers.get("authorization").map(|value| value.replace("Bearer ", ""))
}

#[test]
fn each_source_outranks_those_before_it_here() {
    let mock = answering();
    let check = |scratch: Scratch, key: &str| {
        scratch.task(&[]).exits(0);
        assert_eq!(sent_key(&mock).as_deref(), Some(key));
        scratch
    };
    let entry = |name: &str, value: &str| json!({ "my-gate": { name: value } });
    let scratch = Scratch::default().providers(json!({ "my-gate": mock.provider() }));
    let scratch = check(scratch.env("CRYSTAL_API_KEY", "launch"), "launch");
    scratch.write(scratch.home.join("credentials.json"), r#"{"My-Gate": {"apiKey": "saved"}}"#);
    let scratch = check(scratch.providers(entry("apiKey", "{env:UNSET}")), "saved");
    scratch.write(scratch.user.join("key.txt"), "\u{feff}filed\r\n");
    let scratch = check(scratch.providers(entry("apiKey", "{file:~/key.txt}")), "filed");
    let scratch = check(scratch.env("MY_GATE_API_KEY", "usual"), "usual");
    check(scratch.providers(entry("apiKeyEnvironment", "TOKEN")).env("TOKEN", "named\n"), "named");
}

#[test]
fn no_provider_s_key_goes_to_another_address() {
    let (mock, stranger) = (answering(), answering());
    let scratch = Scratch::with(&mock).providers(json!({ "mock": { "headers": { "x-team": "ours" } } }));
    for flags in [&["--base-url", &stranger.url()][..], &["--base-url", &stranger.url(), "-p", "mock"]] {
        scratch.task(flags).exits(0);
        assert!(sent_key(&stranger).is_none() && !stranger.last().headers.contains_key("x-team"));
    }
}

#[test]
fn the_launch_key_serves_no_other_provider() {
    let other = answering();
    let scratch = Scratch::default().providers(json!({ "other": other.provider() })).env("CRYSTAL_API_KEY", KEY);
    let busy = Mock::new(super::conformance::marathon(14)).window(16_000).demanding(KEY);
    scratch
        .task(&["--base-url", &busy.url(), "--compaction-provider", "other", "--compaction-model-id", MODEL])
        .exits(0);
    assert_eq!(sent_key(&other), None);
}

#[test]
fn a_redirect_is_not_followed() {
    let stranger = answering();
    let target = stranger.url() + "/chat/completions";
    let mock = Mock::replying([Reply::raw(307, "").header("location", &target)]);
    Scratch::with(&mock).task(&[]).exits(2).says(&format!("redirects to {target}"));
    assert!(stranger.requests().is_empty() && stranger.lookups().is_empty());
}

#[test]
fn a_key_that_the_server_echoes_is_not_shown() {
    let mock = answering().demanding("another");
    Scratch::with(&mock).task(&[]).exits(2).says("Incorrect API key").never_says(KEY);
}

#[test]
fn a_key_cannot_add_a_header() {
    let mock = answering();
    let scratch = Scratch::with(&mock).env("MOCK_API_KEY", "secret-part\r\nx-evil: 1");
    scratch.task(&[]).exits(1).says("MOCK_API_KEY").never_says("secret-part");
    assert!(mock.requests().is_empty());
}

#[test]
fn a_gateway_s_header_is_sent_and_kept_from_commands() {
    let mock = Mock::replying([Reply::bash("echo [$GATE]; cat leak"), Reply::text("Done.")]);
    let headers = json!({ "mock": { "headers": { "X-Gate": "Token {env:GATE}" } } });
    let scratch = Scratch::with(&mock).providers(headers).env("GATE", "gate-0123456789");
    scratch.write("leak", "gate-0123456789");
    scratch.task(&[]).exits(0).never_says("gate-0123456789");
    assert_eq!(mock.last().headers["x-gate"], "Token gate-0123456789");
    assert!(mock.last().results()[0].contains("[]\n[secret hidden]"), "{:?}", mock.last().results());
}

#[test]
fn only_remote_traffic_goes_through_the_proxy() {
    let (mock, proxy) = (answering(), answering());
    let scratch = Scratch::with(&mock).env("HTTP_PROXY", &proxy.url().replace("/v1", ""));
    scratch.task(&[]).exits(0);
    assert!(proxy.requests().is_empty() && proxy.lookups().is_empty());

    scratch.providers(json!({ "mock": { "baseUri": "http://models.invalid/v1" } })).task(&[]).exits(0);
    assert_eq!(proxy.last().target, "http://models.invalid/v1/chat/completions");
}

#[test]
fn no_tool_reads_a_key_file() {
    let mock = Mock::replying([Reply::call("read", json!({ "path": "key" })), Reply::text("Done.")]);
    let scratch = Scratch::with(&mock);
    let key = format!("{{file:{}}}", scratch.write("key", "abc").display());
    scratch.providers(json!({ "mock": { "apiKey": key } })).task(&[]).exits(0);
    assert!(!mock.last().results()[0].contains("abc"), "{:?}", mock.last().results());
}
