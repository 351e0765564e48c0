//! Sorts what can go wrong with a request into what the engine can do about it.

use std::io;
use std::time::{Duration, SystemTime};

use crystal_state::request::ErrorKind;
use crystal_state::tokens::Tokens;
use serde_json::Value;
use ureq::http::HeaderMap;

const TRANSIENT: ErrorKind = ErrorKind::Transient { retry_after: None };

// Each list is matched against a whole error in lower case: its message, type, code and details.
const SPENT: [&str; 7] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "billing_not_active",
    "billing_error",
    "spend_limit",
    "credit balance is too low",
    "specified api usage limits",
];
const OVERFLOW: [&str; 26] = [
    "prompt is too long",
    "context_length_exceeded",
    "exceed_context_size",
    "maximum context length",
    "maximum prompt length",
    "exceeds the context",
    "exceeds the available context",
    "exceed context limit",
    "exceed the configured limit",
    "exceeded model token limit",
    "greater than the context length",
    "exceeds the maximum number of tokens",
    "is too long for requested model",
    "too long; exceeded",
    "prompt too long",
    "prompt exceeds max length",
    "context window exceeds limit",
    "context window exceeded",
    "context_window_exceeded",
    "context length exceeded",
    "range of input length",
    "longer than the model's context length",
    "reduce the length of the messages",
    "maximum allowed input length",
    "prompt token count of",
    "but the configured context size",
];
const STALE_REASONING: [&str; 9] = [
    "invalid_encrypted_content",
    "bound to a different conversation",
    "`signature` in `thinking`",
    "`redacted_thinking`",
    "thought signature",
    "thought_signature",
    "of type 'reasoning' was provided without",
    "required 'reasoning' item",
    "item with id 'rs_",
];
const BAD_KEY: [&str; 3] = ["authentication_error", "invalid_api_key", "api_key_invalid"];
/// Inside a stream there is no status, and these stand for a 4xx.
const BAD_REQUEST: [&str; 5] = ["invalid_request", "invalid_prompt", "permission_error", "not_found", "_policy"];

/// The words that a server's window follows, and those that the size of the prompt follows.
const BEFORE_WINDOW: [&str; 15] = [
    "context length is ",
    "context length of ",
    "prompt length is ",
    "configured limit of ",
    "token limit: ",
    "context size (",
    "tokens allowed (",
    "tokens allowed ",
    "should be [1, ",
    "context length (",
    "allowed input length of ",
    "exceeds the limit of ",
    "too large for model with ",
    "context size is ",
    " > ",
];
const BEFORE_PROMPT: [&str; 14] = [
    "resulted in ",
    "too long: ",
    "context limit: ",
    "token count (",
    "request (",
    "request has ",
    "request contains ",
    "the input (",
    "input length ",
    "token count of ",
    "prompt contains ",
    "prompt has ",
    "(requested: ",
    " tokens (",
];

/// Why a request failed. Its message may still quote a key, so it is masked before anyone sees it.
#[derive(Debug)]
pub struct Failure {
    pub kind: ErrorKind,
    pub message: String,
    pub remedy: Remedy,
    /// The whole of the server's error in lower case, with its type, code and details.
    pub text: String,
}

/// What the user should look at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remedy {
    None,
    Key,
    Billing,
    Model,
    Address,
    Reach,
    Certificate,
}

impl Failure {
    pub fn transient(message: impl Into<String>) -> Self {
        Self { kind: TRANSIENT, message: message.into(), remedy: Remedy::None, text: String::new() }
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Refused, ..Self::transient(message) }
    }

    /// Whether the server's error holds any of these `phrases`, which are in lower case.
    pub fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.text.contains(phrase))
    }

    pub fn cut_short() -> Self {
        Self::transient("the stream ended before the reply was complete")
    }

    /// The server ended the reply for a `reason` that another attempt may not meet.
    pub fn gave_up(reason: &str) -> Self {
        Self::transient(format!("it gave up on the reply ({reason})"))
    }

    /// The server ended the reply because the window was full.
    pub fn out_of_room(reason: &str) -> Self {
        Self { kind: ErrorKind::Overflow { window: None, prompt: None }, ..Self::gave_up(reason) }
    }

    /// A successful answer that is not of this protocol, such as a web page.
    pub fn foreign(body: &[u8]) -> Self {
        if serde_json::from_slice::<Value>(body).is_ok_and(|body| !body["error"].is_null()) {
            return Self::in_stream(body);
        }
        let message = format!("the answer is not what a model server sends: {}", said(&Value::Null, body));
        Self { remedy: Remedy::Address, ..Self::refused(message) }
    }

    /// An error that arrives after a 200.
    pub fn in_stream(event: &[u8]) -> Self {
        Self::reported(None, &HeaderMap::new(), event)
    }

    pub fn reported(status: Option<u16>, headers: &HeaderMap, body: &[u8]) -> Self {
        let parsed: Value = serde_json::from_slice(body).unwrap_or_default();
        let error = error_in(parsed.get(0).unwrap_or(&parsed));
        let said = said(error, body);
        let text = format!("{error} {}", if parsed.is_null() { &said } else { "" }).to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let retry_after = retry_after(header("retry-after-ms"), header("retry-after"), &error["details"]);
        let code =
            error["code"].as_u64().and_then(|code| code.try_into().ok()).filter(|code| (400..600).contains(code));

        let (kind, remedy) = match status.or(code) {
            _ if mentions(&SPENT) => (ErrorKind::Refused, Remedy::Billing),
            Some(402) if retry_after.is_none() => (ErrorKind::Refused, Remedy::Billing),
            Some(429) if text.contains("perday") => (ErrorKind::Refused, Remedy::Billing),
            Some(429) if text.contains("request too large") => (ErrorKind::TooLarge, Remedy::None),
            Some(429) => (ErrorKind::Transient { retry_after }, Remedy::None),
            _ if mentions(&OVERFLOW) => (overflow(&text), Remedy::None),
            Some(413) => (ErrorKind::TooLarge, Remedy::None),
            Some(400 | 404) | None if mentions(&STALE_REASONING) => (ErrorKind::StaleReasoning, Remedy::None),
            Some(401 | 403) => (ErrorKind::Refused, Remedy::Key),
            _ if mentions(&BAD_KEY) => (ErrorKind::Refused, Remedy::Key),
            Some(402 | 408 | 409 | 500..) => (ErrorKind::Transient { retry_after }, Remedy::None),
            Some(404) => (ErrorKind::Refused, Remedy::Model),
            Some(300..400 | 405) => (ErrorKind::Refused, Remedy::Address),
            None if !mentions(&BAD_REQUEST) => (ErrorKind::Transient { retry_after }, Remedy::None),
            _ => (ErrorKind::Refused, Remedy::None),
        };
        let kind = match (header("x-should-retry"), kind, remedy) {
            (Some("false"), ErrorKind::Transient { .. }, _) => ErrorKind::Refused,
            (Some("true"), ErrorKind::Refused, Remedy::None) => ErrorKind::Transient { retry_after },
            _ => kind,
        };
        let message = match status {
            Some(status @ 300..400) => {
                let target = header("location").and_then(|url| url.split('?').next()).unwrap_or("another address");
                format!("it redirects to {target} (HTTP {status}), and Crystal follows no redirect")
            }
            Some(status) => format!("{} (HTTP {status})", said.trim_end_matches('.')).trim_start().into(),
            None => said,
        };
        Self { kind, message, remedy, text }
    }
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        let reach = |message: String| Self { remedy: Remedy::Reach, ..Self::transient(message) };
        match error {
            ureq::Error::Timeout(_) => reach("it did not answer in time".into()),
            ureq::Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => Self::cut_short(),
            error @ (ureq::Error::Io(_) | ureq::Error::Rustls(_)) if error.to_string().contains("certificate") => {
                Self { remedy: Remedy::Certificate, ..Self::refused(error.to_string()) }
            }
            // TLS reports a server that speaks plain HTTP this way.
            ureq::Error::Io(error) if error.to_string().contains("InvalidContentType") => Self {
                remedy: Remedy::Address,
                ..Self::refused("it does not speak TLS, so its address may start with http://")
            },
            ureq::Error::Io(error) => reach(error.to_string()),
            error @ (ureq::Error::Http(_) | ureq::Error::BadUri(_) | ureq::Error::Rustls(_)) => {
                Self { remedy: Remedy::Address, ..Self::refused(error.to_string()) }
            }
            error => reach(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        if error.to_string().starts_with("recursion limit") {
            return Self::refused("an event of the stream is nested more than 128 deep");
        }
        Self::transient(format!("the stream has an event that cannot be read: {error}"))
    }
}

/// The part of a body that is the error. The rest may repeat the prompt, whose words must not be taken for it.
fn error_in(body: &Value) -> &Value {
    if let Some(response) = body.get("response") {
        return &response["error"];
    }
    let nested = [&body["error"], &body["choices"][0]["error"]];
    nested.into_iter().find(|error| error.is_object()).unwrap_or(body)
}

/// The server's own words: an error's message, a page's title, or else the body.
fn said(error: &Value, body: &[u8]) -> String {
    let message = [error, &error["message"], &error["detail"], &error["error"]].into_iter().find_map(Value::as_str);
    if let Some(message) = message {
        // OpenRouter's own message is only "Provider returned error".
        return error["metadata"]["raw"].as_str().map_or(message.into(), |raw| format!("{message}: {raw}"));
    }
    let body = String::from_utf8_lossy(body);
    let title = body.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>"));
    title.map_or(&*body, |(title, _)| title).trim().into()
}

fn overflow(text: &str) -> ErrorKind {
    let number_after = |words: &&str| {
        let digits = text.split_once(words)?.1.chars().take_while(|next| matches!(next, '0'..='9' | ','));
        digits.filter(char::is_ascii_digit).collect::<String>().parse().ok().filter(|count: &Tokens| *count > 0)
    };
    ErrorKind::Overflow {
        window: BEFORE_WINDOW.iter().find_map(number_after),
        prompt: BEFORE_PROMPT.iter().find_map(number_after),
    }
}

fn retry_after(milliseconds: Option<&str>, header: Option<&str>, details: &Value) -> Option<Duration> {
    let span = |text: &str, unit: f64| Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? * unit).ok();
    let until =
        |date| Some(httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    let detailed = || details.as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str()?.strip_suffix('s'));
    milliseconds
        .and_then(|text| span(text, 0.001))
        .or_else(|| header.and_then(|text| span(text, 1.0).or_else(|| until(text))))
        .or_else(|| span(detailed()?, 1.0))
}

#[cfg(test)]
mod tests;
