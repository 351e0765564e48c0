use serde_json::json;

use super::*;
use crate::provider::protocol::tests::capture;

fn reported(status: u16, headers: &[(&'static str, &str)], body: impl ToString) -> Failure {
    let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
    Failure::reported(Some(status), &headers, body.to_string().as_bytes())
}

fn error(message: &str) -> Value {
    json!({ "error": { "message": message } })
}

fn wait(milliseconds: u64) -> ErrorKind {
    ErrorKind::Transient { retry_after: Some(Duration::from_millis(milliseconds)) }
}

#[test]
fn an_overflow_gives_the_figures_that_its_server_names() {
    for (message, window, prompt) in [
        ("Your input exceeds the context window of this model.", None, None),
        (
            "Input tokens exceed the configured limit of 272,000 tokens. Your messages resulted in 300,000 tokens.",
            Some(272_000),
            Some(300_000),
        ),
        (
            "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens (7000 in the messages, 2000 in the completion).",
            Some(8192),
            Some(7000),
        ),
        (
            "This endpoint's maximum context length is 8192 tokens. However, you requested about 9000 tokens (8500 of text input, 500 in the output).",
            Some(8192),
            Some(8500),
        ),
        ("prompt is too long: 210000 tokens > 200000 maximum", Some(200_000), Some(210_000)),
        ("input length and `max_tokens` exceed context limit: 190000 + 16384 > 200000", Some(200_000), Some(190_000)),
        (
            "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
            Some(1_048_576),
            Some(1_200_000),
        ),
        ("The number of tokens to keep from the initial prompt is greater than the context length", None, None),
        ("prompt too long; exceeded max context length by 100 tokens", None, None),
        ("Input exceeds the model's maximum context length of 4096 tokens", Some(4096), None),
        ("Prompt too long", None, None),
        ("Prompt exceeds max length", None, None),
        ("invalid params, context window exceeds limit", None, None),
        ("Please reduce the length of the messages or completion.", None, None),
        ("litellm.ContextWindowExceededError: Context Window exceeded for given call.", None, None),
        ("Range of input length should be [1, 12000]", Some(12_000), None),
        (
            "The input (15000 tokens) is longer than the model's context length (12000 tokens).",
            Some(12_000),
            Some(15_000),
        ),
        ("Input length 15000 exceeds the maximum allowed input length of 12000 tokens.", Some(12_000), Some(15_000)),
        ("prompt token count of 15000 exceeds the limit of 12000", Some(12_000), Some(15_000)),
        (
            "Prompt contains 15000 tokens, too large for model with 12000 maximum context length",
            Some(12_000),
            Some(15_000),
        ),
        ("Your request exceeded model token limit: 12000 (requested: 15000)", Some(12_000), Some(15_000)),
    ] {
        assert_eq!(reported(400, &[], error(message)).kind, ErrorKind::Overflow { window, prompt }, "{message}");
    }
}

#[test]
fn real_overflows_are_recognised() {
    let kind = |name| Failure::reported(Some(400), &HeaderMap::new(), &capture(name)).kind;
    for name in ["llamacpp-chat-overflow.json", "llamacpp-responses-overflow.json", "llamacpp-messages-overflow.json"] {
        assert_eq!(kind(name), ErrorKind::Overflow { window: Some(2048), prompt: Some(3010) });
    }
    assert_eq!(kind("ollama-chat-overflow-strict.json"), ErrorKind::Overflow { window: None, prompt: None });
}

#[test]
fn a_spent_quota_is_told_from_a_rate_limit() {
    let gemini = |quota| {
        let details = json!([{ "violations": [{ "quotaId": quota }] }, { "retryDelay": "36s" }]);
        json!([{ "error": { "code": 429, "message": "You exceeded your current quota", "details": details } }])
    };
    for (status, body, kind) in [
        (429, json!({ "error": { "code": "insufficient_quota" } }), ErrorKind::Refused),
        (429, json!({ "error": { "details": { "error_code": "org_spend_limit_reached" } } }), ErrorKind::Refused),
        (402, error("Insufficient Balance"), ErrorKind::Refused),
        (429, gemini("GenerateRequestsPerDayPerProject"), ErrorKind::Refused),
        (429, gemini("GenerateRequestsPerMinutePerProject"), wait(36_000)),
        (429, error("Rate limit: it exceeds the maximum number of tokens a minute"), TRANSIENT),
        (429, error("Request too large for the model on tokens per min"), ErrorKind::TooLarge),
    ] {
        assert_eq!(reported(status, &[], &body).kind, kind, "{body}");
    }
    assert_eq!(reported(402, &[("retry-after", "1")], error("Credit is held by other requests")).kind, wait(1000));
}

#[test]
fn a_status_decides_where_the_body_does_not() {
    for (statuses, kind, remedy) in [
        (&[408, 409, 429, 500, 502, 503, 529][..], TRANSIENT, Remedy::None),
        (&[400, 422], ErrorKind::Refused, Remedy::None),
        (&[401, 403], ErrorKind::Refused, Remedy::Key),
        (&[404], ErrorKind::Refused, Remedy::Model),
        (&[301, 307, 405], ErrorKind::Refused, Remedy::Address),
        (&[413], ErrorKind::TooLarge, Remedy::None),
    ] {
        for failure in statuses.iter().map(|status| reported(*status, &[], "")) {
            assert_eq!((failure.kind, failure.remedy), (kind, remedy), "{}", failure.message);
        }
    }
}

#[test]
fn headers_say_whether_and_when_to_retry() {
    for (status, headers, kind) in [
        (429, &[("retry-after", "1.5")][..], wait(1500)),
        (429, &[("retry-after", "2"), ("retry-after-ms", "250")], wait(250)),
        (429, &[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")], wait(0)),
        (429, &[("retry-after", "-1"), ("retry-after-ms", "1e400")], TRANSIENT),
        (500, &[("x-should-retry", "false")], ErrorKind::Refused),
        (400, &[("x-should-retry", "true")], TRANSIENT),
    ] {
        assert_eq!(reported(status, headers, "").kind, kind, "{headers:?}");
    }
}

#[test]
fn refused_reasoning_is_recognised() {
    for body in [
        json!({ "error": { "code": "invalid_encrypted_content" } }),
        error("messages.1.content.0: Invalid `signature` in `thinking` block"),
        error("The block is bound to a different conversation"),
        error("Corrupted thought signature."),
    ] {
        assert_eq!(reported(400, &[], &body).kind, ErrorKind::StaleReasoning, "{body}");
    }
}

#[test]
fn an_error_inside_a_stream_is_sorted_like_any_other() {
    let overflow = ErrorKind::Overflow { window: None, prompt: None };
    for (event, kind) in [
        (json!({ "type": "error", "error": { "type": "overloaded_error" } }), TRANSIENT),
        (json!({ "type": "error", "error": { "type": "invalid_request_error" } }), ErrorKind::Refused),
        (json!({ "type": "error", "code": "context_length_exceeded", "message": "" }), overflow),
        (json!({ "response": { "error": { "code": "insufficient_quota" } } }), ErrorKind::Refused),
        (json!({ "response": { "instructions": "maximum context length", "error": null } }), TRANSIENT),
        (json!({ "error": { "code": 400, "message": "no" } }), ErrorKind::Refused),
        (json!({ "choices": [{ "error": { "code": 502 }, "finish_reason": "error" }] }), TRANSIENT),
        (json!({ "error": "the runner stopped" }), TRANSIENT),
    ] {
        assert_eq!(Failure::in_stream(event.to_string().as_bytes()).kind, kind, "{event}");
    }
}

#[test]
fn the_message_is_the_server_s_own() {
    for (body, message) in [
        (r#"{"error": {"message": "No such model."}}"#, "No such model (HTTP 500)"),
        (r#"{"error": "out of memory"}"#, "out of memory (HTTP 500)"),
        (r#"{"error": "Bad Request", "message": "too hot"}"#, "too hot (HTTP 500)"),
        (r#"{"detail": "Not Found"}"#, "Not Found (HTTP 500)"),
        (r#"{"error": {"message": "Provider failed", "metadata": {"raw": "why"}}}"#, "Provider failed: why (HTTP 500)"),
        ("<html><title>Bad Gateway</title><body>…", "Bad Gateway (HTTP 500)"),
    ] {
        assert_eq!(reported(500, &[], body).message, message);
    }
}

#[test]
fn fuzzed_errors_never_teach_a_window_of_nothing() {
    let delayed = json!([{ "error": { "code": 429, "message": "Slow", "details": [{ "retryDelay": "1.5s" }] } }]);
    let samples = [capture("llamacpp-chat-overflow.json"), delayed.to_string().into(), b"<title>a</title>".into()];
    crystal_fuzz::bytes(&samples, |body| {
        for failure in [Failure::reported(Some(400), &HeaderMap::new(), body), Failure::in_stream(body)] {
            assert!(!matches!(failure.kind, ErrorKind::Overflow { window: Some(0), .. }));
        }
    });
}
