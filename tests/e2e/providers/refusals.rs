//! A server that refuses one part of a request costs the user that part, and never the session.

use crate::support::*;

/// Runs two rounds with a `model` whose server refuses, in these `words`, every body that `is_bad`.
fn past(protocol: Protocol, model: &str, (status, words): (u16, &'static str), is_bad: fn(&Request) -> bool) -> Ran {
    let mock = Mock::new(move |request| match request.results().len() {
        _ if is_bad(request) => Reply::raw(status, json!({ "error": { "message": words } })),
        0 => Reply::bash("true"),
        _ => Reply::text("Done."),
    });
    let mock = mock.speaking(protocol);
    let scratch =
        Scratch::with(&mock).providers(json!({ "mock": { "models": { model: { "contextWindow": 150_000 } } } }));
    let ran = scratch.task(&["-m", model]).exits(0).says("Done.");
    assert_eq!(mock.requests().iter().filter(|request| is_bad(request)).count(), 1, "the server is asked once");
    ran
}

fn has(request: &Request, field: &str) -> bool {
    request.body.to_string().contains(&format!("\"{field}\":"))
}

#[test]
fn a_refused_field_is_left_out() {
    let words = (400, "Your organization must be verified to generate reasoning summaries.");
    past(Protocol::Responses, "gpt-5.4", words, |request| {
        assert!(has(request, "effort"));
        request.body["reasoning"]["summary"].is_string()
    })
    .says("refuses the field `summary`");
    let words = (422, "body.stream_options: Extra inputs are not permitted");
    past(Protocol::OpenAi, "any", words, |request| has(request, "stream_options")).says("`stream_options`");
    let words = (400, "tools.0.custom.eager_input_streaming: Extra inputs are not permitted");
    past(Protocol::Anthropic, "claude-next", words, |request| has(request, "eager_input_streaming"));
    let words = (400, "Unknown name \"cacheControl\": cannot find field.");
    past(Protocol::OpenAi, "claude-next", words, |request| has(request, "cache_control"));
}

#[test]
fn a_refused_schema_costs_only_its_tool() {
    let words = (400, "Invalid schema for function 'grep': array schema missing items.");
    past(Protocol::OpenAi, "any", words, |request| request.offers("grep")).says("the tool `grep`");
    let words = (400, "tools.0.custom.input_schema.properties: Property keys should match pattern");
    past(Protocol::Anthropic, "any", words, |request| request.offers("read")).says("the tool `read`");
}

#[test]
fn the_limit_of_a_reply_yields_to_a_balance_a_rate_limit_or_a_cap() {
    let is_high = |request: &Request| request.body["max_tokens"].as_u64() > Some(8_192);
    for words in [
        (402, "This request requires more credits, or fewer max_tokens. You can only afford 8000."),
        (413, "Request too large on tokens per minute (TPM): Limit 10000, Requested 19000, please reduce it."),
        (400, "Range of max_tokens should be [1, 8192]"),
    ] {
        past(Protocol::OpenAi, "any", words, is_high).says("replies are limited to");
    }
    let words = (400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.");
    past(Protocol::OpenAi, "any", words, |request| has(request, "max_tokens"));
}

#[test]
fn a_templates_demand_for_short_ids_is_met() {
    let words = (500, "Jinja Exception: Tool call IDs should be alphanumeric strings with length 9!");
    past(Protocol::OpenAi, "any", words, |request| {
        request.items.iter().any(|it| it.kind == Kind::Call && it.id.len() != 9)
    });
}

#[test]
fn a_wrong_guess_is_not_kept_and_the_error_is_shown() {
    let mock = Mock::new(|_| Reply::error(400, "invalid_request_error", "stream_options is fine, but you are not."));
    Scratch::with(&mock).task(&[]).exits(2).says("but you are not").never_says("refuses the field");
    assert_eq!(mock.requests().len(), 2);
}
