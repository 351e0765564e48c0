use std::time::Instant;

use crystal_state::catalogue::Protocol::{self, Anthropic, Gemini, Ollama, OpenAi, Responses};
use crystal_state::conversation::{Content, Part};
use crystal_state::request::{Completion, Delta, ErrorKind, Finish};
use serde_json::{Value, json};

use super::capture;
use crate::provider::failure::Failure;
use crate::provider::protocol::{Decoder, wire};

pub fn decode<'a>(
    protocol: Protocol,
    limit: u64,
    reads: impl IntoIterator<Item = &'a [u8]>,
) -> Result<Completion, Failure> {
    let (mut decoder, mut shown) = (Decoder::new(wire(protocol), limit), String::new());
    let mut show = |delta| shown.extend(if let Delta::Text(text) = delta { Some(text) } else { None });
    for read in reads {
        decoder.push(read)?;
        decoder.deltas().for_each(&mut show);
    }
    let completion = decoder.finish(&mut show)?;
    assert_eq!(
        shown,
        completion.parts.iter().filter_map(Part::text).collect::<String>(),
        "what was shown is the reply"
    );
    Ok(completion)
}

pub fn frame(protocol: Protocol, event: impl std::fmt::Display) -> String {
    if protocol == Ollama { format!("{event}\n") } else { format!("data: {event}\n\n") }
}

pub fn events(protocol: Protocol, events: &[Value]) -> Result<Completion, Failure> {
    decode(protocol, 999, [events.iter().map(|event| frame(protocol, event)).collect::<String>().as_bytes()])
}

/// Chat deltas, and a last chunk that ends them with `stop`.
pub fn chat(deltas: &[Value]) -> Completion {
    let chunks = deltas.iter().map(|delta| json!({ "choices": [{ "delta": delta }] }));
    events(OpenAi, &chunks.chain([json!({ "choices": [{ "finish_reason": "stop" }] })]).collect::<Vec<_>>()).unwrap()
}

pub fn outline(completion: &Completion) -> Vec<String> {
    let line = |part: &Part| match &part.content {
        Content::Text(text) => text.to_string(),
        Content::Reasoning(text) => format!("({text})"),
        Content::Call(call) => format!("{} {}", call.name, call.arguments),
    };
    completion.parts.iter().map(line).collect()
}

pub fn states(completion: &Completion) -> Value {
    completion.parts.iter().map(|part| part.opaque.as_ref().map(|opaque| opaque.state.clone())).collect()
}

/// A captured stream, its request's output limit, and its reply: text, finish, and input, cached and output tokens.
type Capture = (Protocol, &'static str, u64, &'static str, Finish, [u64; 3]);

#[rustfmt::skip]
const CAPTURES: [Capture; 18] = [
    (OpenAi, "llamacpp-chat-text.sse", 999, "Hello!", Finish::Stop, [11, 1, 3]),
    (OpenAi, "llamacpp-chat-tool-truncated.sse", 18, "read_file {\"path", Finish::Length, [132, 1, 18]),
    (OpenAi, "llamacpp-chat-tool.sse", 999, "read_file {\"path\": \"README.md\"}", Finish::Stop, [132, 1, 32]),
    (OpenAi, "llamacpp-chat-truncated.sse", 4, "Once upon a time", Finish::Length, [14, 1, 4]),
    (Anthropic, "llamacpp-messages-text.sse", 999, "Hello!", Finish::Stop, [11, 10, 3]),
    (Anthropic, "llamacpp-messages-tool-truncated.sse", 18, "read_file {\"path", Finish::Length, [132, 131, 18]),
    (Anthropic, "llamacpp-messages-tool.sse", 999, "read_file {\"path\": \"README.md\"}", Finish::Stop, [132, 131, 32]),
    (Anthropic, "llamacpp-messages-truncated.sse", 4, "Once upon a time", Finish::Length, [14, 13, 4]),
    (Responses, "llamacpp-responses-text.sse", 999, "Hello!", Finish::Stop, [11, 10, 3]),
    (Responses, "llamacpp-responses-tool-truncated.sse", 18, "read_file {\"path", Finish::Length, [132, 131, 18]),
    (Responses, "llamacpp-responses-tool.sse", 999, "read_file {\"path\": \"README.md\"}", Finish::Stop, [132, 131, 32]),
    (Responses, "llamacpp-responses-truncated.sse", 4, "Once upon a time", Finish::Length, [14, 13, 4]),
    (Ollama, "ollama-chat-overflow-default.ndjson", 999, "", Finish::Stop, [2048, 0, 1]),
    (Ollama, "ollama-chat-overflow-history.ndjson", 4, "Once upon a time", Finish::Length, [21, 0, 4]),
    (Ollama, "ollama-chat-text.ndjson", 999, "I'm glad you're enjoying the new series. I hope you found it informative and engaging. If you have any questions or need further assistance, feel free to ask. Let's keep the conversation going!", Finish::Stop, [11, 0, 42]),
    (Ollama, "ollama-chat-tool-truncated.ndjson", 18, "", Finish::Length, [166, 0, 18]),
    (Ollama, "ollama-chat-tool.ndjson", 999, "read_file {\"path\":\"README.md\"}", Finish::Stop, [166, 0, 31]),
    (Ollama, "ollama-chat-truncated.ndjson", 4, "Once upon a time", Finish::Length, [14, 0, 4]),
];

#[test]
fn real_streams_decode_alike_wherever_they_are_split() {
    for (protocol, name, limit, reply, finish, counts) in CAPTURES {
        let bytes = capture(name);
        let whole = decode(protocol, limit, [&bytes[..]]).unwrap();
        let usage = whole.usage.unwrap();
        let found = (&*outline(&whole).concat(), whole.finish, [usage.input, usage.cache_read, usage.output]);
        assert_eq!(found, (reply, finish, counts), "{name}");
        assert_eq!(decode(protocol, limit, bytes.chunks(1)).unwrap(), whole, "{name}");
        for (before, after) in (0..bytes.len()).map(|offset| bytes.split_at(offset)) {
            assert_eq!(decode(protocol, limit, [before, after]).unwrap(), whole, "{name} split at {}", before.len());
        }
    }
}

#[test]
fn a_stream_that_breaks_off_is_retried_and_never_passes_for_a_shorter_reply() {
    for (protocol, name, limit, reply, ..) in CAPTURES {
        let bytes = capture(name);
        for length in (0..bytes.len() - 2).step_by(7) {
            match decode(protocol, limit, [&bytes[..length]]) {
                Ok(completion) => assert_eq!((protocol, &*outline(&completion).concat()), (OpenAi, reply), "{name}"),
                Err(failure) => assert_eq!(failure.kind, ErrorKind::Transient { retry_after: None }, "{name}"),
            }
        }
    }
    let dropped = "data: {\"choices\": [{\"delta\": {\"content\": \"Half\"}}]}\n\ndata: [DONE]\n\n";
    assert!(decode(OpenAi, 9, [dropped.as_bytes()]).is_err());
}

#[test]
fn fuzzed_streams_decode_alike_however_they_are_split() {
    const PROTOCOLS: [Protocol; 5] = [OpenAi, Responses, Anthropic, Gemini, Ollama];
    let parts = json!([{ "text": "a", "thought": true }, { "functionCall": { "name": "b", "args": {} }, "thoughtSignature": "s" }]);
    let details = json!([{ "type": "reasoning.text", "index": 0, "text": "a", "signature": "s" }]);
    let mut streams = Vec::from_iter(CAPTURES.map(|(protocol, name, ..)| (protocol, capture(name))));
    for (protocol, event) in [
        (Gemini, json!({ "candidates": [{ "content": { "parts": parts }, "finishReason": "STOP" }] })),
        (OpenAi, json!({ "choices": [{ "delta": { "reasoning": "a", "reasoning_details": details } }] })),
        (
            Anthropic,
            json!({ "type": "content_block_start", "content_block": { "type": "thinking", "signature": "s" } }),
        ),
    ] {
        streams.push((protocol, frame(protocol, event).repeat(2).into()));
    }
    let sample = |(protocol, stream): &(_, Vec<u8>)| {
        [&[PROTOCOLS.iter().position(|known| known == protocol).unwrap() as u8], &stream[..]].concat()
    };
    crystal_fuzz::bytes(&Vec::from_iter(streams.iter().map(sample)), |bytes| {
        let [choice, stream @ ..] = bytes else { return };
        let in_reads_of = |length| {
            let mut decoder = Decoder::new(wire(PROTOCOLS[usize::from(*choice) % PROTOCOLS.len()]), 18);
            stream
                .chunks(length)
                .try_for_each(|read| decoder.push(read))
                .and_then(|()| decoder.finish(&mut drop))
                .map_err(|it| it.kind)
        };
        assert_eq!(in_reads_of(7), in_reads_of(usize::MAX));
    });
}

#[test]
fn what_is_not_a_stream_is_named_and_not_retried() {
    for protocol in [OpenAi, Ollama] {
        let failure = decode(protocol, 9, [&b"<html>\n<title>Sign in</title>\n"[..]]).unwrap_err();
        assert_eq!((failure.kind, failure.message.ends_with("Sign in")), (ErrorKind::Refused, true));
    }
    let failure = decode(OpenAi, 9, [&br#"{"error": {"code": 401, "message": "No key"}}"#[..]]).unwrap_err();
    assert_eq!((failure.kind, &*failure.message), (ErrorKind::Refused, "No key"));
}

#[test]
fn an_event_and_a_reply_have_limits() {
    let megabyte = "x".repeat(1 << 20);
    for (protocol, opening) in [(OpenAi, "data: "), (OpenAi, ""), (Ollama, "{")] {
        let endless = [opening.as_bytes()].into_iter().chain(std::iter::repeat(megabyte.as_bytes()));
        assert!(decode(protocol, 9, endless).unwrap_err().message.contains("16 MiB"));
    }
    let deep = frame(Responses, format!(r#"{{"item": {}{}}}"#, "[".repeat(200), "]".repeat(200)));
    assert_eq!(decode(Responses, 9, [deep.as_bytes()]).unwrap_err().kind, ErrorKind::Refused);
    let event = frame(Ollama, json!({ "message": { "thinking": megabyte } }));
    assert!(decode(Ollama, 9, std::iter::repeat(event.as_bytes())).unwrap_err().message.contains("64 MiB"));
}

#[test]
fn an_emoji_split_between_events_is_rejoined() {
    let pieces = [r#"{"message": {"content": "a\ud83d"}}"#, r#"{"message": {"content": "\ude00b"}, "done": true}"#];
    let lines = pieces.map(|piece| frame(Ollama, piece));
    assert_eq!(outline(&decode(Ollama, 9, lines.iter().map(String::as_bytes)).unwrap()), ["a😀b"]);
}

#[test]
fn chat_calls_are_told_apart_by_index_or_else_by_id() {
    let piece = |index: Option<u8>, id: &str, name: &str, arguments: &str| json!({ "tool_calls": [{ "index": index, "id": id, "function": { "name": name, "arguments": arguments } }] });
    let interleaved =
        [piece(Some(0), "a", "read", "{\"x\""), piece(Some(1), "b", "list", ""), piece(Some(0), "", "", ":1}")];
    let unindexed = [piece(None, "a", "read", "{\"x\""), piece(None, "a", "read", ":1}"), piece(None, "b", "list", "")];
    for deltas in [interleaved, unindexed] {
        assert_eq!(outline(&chat(&deltas)), ["read {\"x\":1}", "list {}"]);
    }
}

#[test]
fn chat_reasoning_is_taken_once_and_its_details_are_kept() {
    let both =
        chat(&[json!({ "reasoning": "hm", "reasoning_content": "hm", "content": null }), json!({ "content": "ok" })]);
    assert_eq!(outline(&both), ["(hm)", "ok"]);

    let text = |text: &str, signature: &str| json!({ "type": "reasoning.text", "index": 0, "text": text, "signature": signature });
    let sealed = json!({ "type": "reasoning.encrypted", "index": 0, "data": "x" });
    let routed = chat(&[
        json!({ "reasoning": "a", "reasoning_details": [text("a", "")] }),
        json!({ "reasoning": "b", "reasoning_details": [text("b", "s"), sealed, sealed] }),
    ]);
    assert_eq!(
        states(&routed),
        json!([{ "field": "reasoning", "reasoning_details": [text("ab", "s"), sealed, sealed] }])
    );
}

#[test]
fn anthropic_keeps_hidden_thinking_and_adds_up_its_input() {
    let start =
        |index: u8, block: Value| json!({ "type": "content_block_start", "index": index, "content_block": block });
    let usage = json!({ "input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300 });
    let completion = events(
        Anthropic,
        &[
            json!({ "type": "message_start", "message": { "usage": usage } }),
            start(0, json!({ "type": "thinking", "thinking": "" })),
            json!({ "type": "content_block_delta", "index": 0, "delta": { "signature": "s" } }),
            start(1, json!({ "type": "redacted_thinking", "data": "r" })),
            start(2, json!({ "type": "of_next_year" })),
            json!({ "type": "content_block_delta", "index": 2, "delta": { "text": "not for us" } }),
            json!({ "type": "message_delta", "delta": {}, "usage": { "input_tokens": 2, "output_tokens": 7 } }),
            json!({ "type": "message_stop" }),
        ],
    )
    .unwrap();
    assert_eq!(states(&completion), json!([{ "signature": "s" }, { "redacted": "r" }]));
    let usage = completion.usage.unwrap();
    assert_eq!([usage.input, usage.cache_read, usage.cache_write, usage.output], [322, 20, 300, 7]);
}

#[test]
fn responses_prefers_the_items_of_its_last_event() {
    let reasoning =
        |sealed: Option<&str>| json!({ "type": "reasoning", "id": "rs", "summary": [], "encrypted_content": sealed });
    let done = json!({ "type": "response.output_item.done", "item": reasoning(None) });
    let end = |output| json!({ "type": "response.completed", "response": { "output": output } });
    let sealed = events(Responses, &[done.clone(), end(vec![reasoning(Some("x"))])]).unwrap();
    assert_eq!(states(&sealed), json!([{ "item": { "id": "rs", "summary": [], "encrypted_content": "x" } }]));
    assert_eq!(states(&events(Responses, &[done, end(Vec::new())]).unwrap()), json!([null]));
}

#[test]
fn gemini_keeps_a_signature_on_its_own_part_and_knows_its_endings() {
    let parts = json!([{ "text": "a" }, { "text": "b" }, { "text": "", "thoughtSignature": "s" }]);
    let ending = |reason| {
        events(Gemini, &[json!({ "candidates": [{ "content": { "parts": parts }, "finishReason": reason }] })])
    };
    let stopped = ending("STOP").unwrap();
    assert_eq!(
        (outline(&stopped), states(&stopped)),
        (vec!["ab".into(), "".into()], json!([null, { "thoughtSignature": "s" }]))
    );
    assert_eq!(ending("MALFORMED_FUNCTION_CALL").unwrap_err().kind, ErrorKind::Transient { retry_after: None });
    assert_eq!(ending("MISSING_THOUGHT_SIGNATURE").unwrap_err().kind, ErrorKind::StaleReasoning);
    assert_eq!(
        events(Gemini, &[json!({ "promptFeedback": { "blockReason": "OTHER" } })]).unwrap().finish,
        Finish::Filtered
    );
}

#[test]
#[ignore = "a benchmark: cargo test --release -p crystal-io decoding_speed -- --ignored --nocapture"]
fn decoding_speed() {
    let gemini = r#"data: {"candidates": [{"content": {"parts": [{"text": " upon"}],"role": "model"},"index": 0}],"usageMetadata": {"promptTokenCount": 14,"candidatesTokenCount": 2,"totalTokenCount": 16},"modelVersion": "gemini","responseId": "ilpkH907RvPlllwU5SjxGH"}"#;
    let captured = |name, separator| {
        let text = String::from_utf8(capture(name)).unwrap();
        text.split_inclusive(separator).find(|event| event.contains("\" upon\"")).unwrap().to_owned()
    };
    for (protocol, event) in [
        (OpenAi, captured("llamacpp-chat-truncated.sse", "\n\n")),
        (Responses, captured("llamacpp-responses-truncated.sse", "\n\n")),
        (Anthropic, captured("llamacpp-messages-truncated.sse", "\n\n")),
        (Gemini, format!("{gemini}\r\n\r\n")),
        (Ollama, captured("ollama-chat-truncated.ndjson", "\n")),
    ] {
        let start = json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "text" } });
        let stream = frame(protocol, start) + &event.repeat(50_000);
        let pass = |_| {
            let (began, mut decoder) = (Instant::now(), Decoder::new(wire(protocol), 0));
            for read in stream.as_bytes().chunks(64 << 10) {
                decoder.push(read).unwrap();
                decoder.deltas().for_each(drop);
            }
            assert!(decoder.size() >= 50_000 * " upon".len());
            began.elapsed()
        };
        let best = (0..15).map(pass).min().unwrap();
        println!(
            "{protocol:?}: {best:.1?} for 50,000 deltas, {:.2} ns a byte",
            best.as_nanos() as f64 / stream.len() as f64
        );
    }
}
