//! What gateways and the servers of open models send and demand, beyond the protocols as their makers speak them.

use std::sync::Arc;

use crystal_state::catalogue::Protocol::{Anthropic, Gemini, Ollama, OpenAi, Responses};
use crystal_state::conversation::{Content, Entry, Message, Part};
use crystal_state::model::Thinking;
use crystal_state::request::{Completion, ErrorKind, Finish, Request};
use crystal_state::tool::Outcome;
use serde_json::{Value, json};

use super::decoding::{chat, decode, events, frame, outline};
use super::encoding::{ALL, body, body_in, call, encoded, request, round};
use crate::provider::protocol::{Decoder, wire};

/// A request that goes on from a reply of the same model.
fn after(completion: &Completion) -> Request {
    request([round("m", completion.parts.clone(), Outcome::success("ok"))])
}

fn renamed(mut request: Request, name: &str) -> Request {
    Arc::make_mut(&mut request.model).id.name = name.into();
    request
}

#[test]
fn thinking_in_tags_is_told_from_the_answer_wherever_it_is_split() {
    for (text, expected) in [
        ("\n<think>a < b</think>\n\nSo </think>.", &["(a < b)", "So </think>."][..]),
        ("<think>cut </thi", &["(cut </thi)"]),
        ("<thin> ice", &["<thin> ice"]),
        ("<thi", &["<thi"]),
        ("Use <think> and </think>.", &["Use <think> and </think>."]),
    ] {
        for (before, rest) in (0..text.len()).map(|at| text.split_at(at)) {
            assert_eq!(outline(&chat(&[before, rest].map(|piece| json!({ "content": piece })))), expected);
            let lines =
                [json!({ "message": { "content": before } }), json!({ "message": { "content": rest }, "done": true })];
            assert_eq!(outline(&events(Ollama, &lines).unwrap()), expected);
        }
    }
    let tagged = chat(&[json!({ "content": "<think>hm</think>ok" })]);
    assert_eq!(body(OpenAi, &after(&tagged))["messages"][2]["content"], "<think>hm</think>\n\nok");
}

#[test]
fn thinking_that_the_template_opened_is_kept_out_of_the_answer() {
    let read = |text: &str| {
        let mut decoder = Decoder::new(wire(Ollama), 9);
        decoder.push(frame(Ollama, json!({ "message": { "content": text }, "done": true })).as_bytes()).unwrap();
        outline(&decoder.finish(&mut drop).unwrap())
    };
    for text in ["Hm.\n</think>\n\nok", "Hm.</think>ok", "Hm.\n</think>ok", "Hm.</think>\n\nok"] {
        assert_eq!(read(text), ["(Hm.)", "ok"]);
    }
    for text in ["It ends so:\n```\n</think>\n```", "It ends at </think>.", "Match `.*?</think>` there."] {
        assert_eq!(read(text), [text]);
    }
}

#[test]
fn a_whole_reply_may_have_a_blank_delta_and_a_call_a_negative_index() {
    for delta in [json!({}), json!({ "role": "assistant", "content": "" })] {
        let whole = json!({ "choices": [{ "delta": delta, "message": { "content": "ok" }, "finish_reason": "stop" }] });
        assert_eq!(outline(&events(OpenAi, &[whole]).unwrap()), ["ok"]);
    }
    let called = |id| json!({ "tool_calls": [{ "index": -1, "id": id, "function": { "name": "list" } }] });
    assert_eq!(outline(&chat(&["a", "b"].map(called))), ["list {}", "list {}"]);
}

#[test]
fn an_id_may_be_a_number_and_an_index_text() {
    let piece = |index, id, name, arguments| json!({ "tool_calls": [{ "index": index, "id": id, "function": { "name": name, "arguments": arguments } }] });
    let pieces = [piece("0", 7, "read", "{"), piece("1", 8, "list", "{}"), piece("0", 7, "", "}")];
    assert_eq!(outline(&chat(&pieces)), ["read {}", "list {}"]);

    let function = json!({ "name": "list", "arguments": {} });
    let block = json!({ "type": "tool_use", "id": 7, "name": "list" });
    let item = json!({ "type": "function_call", "call_id": 7, "name": "list", "arguments": {} });
    let content = json!({ "parts": [{ "functionCall": { "id": 7, "name": "list" } }] });
    let started = json!({ "type": "content_block_start", "index": "0", "content_block": block });
    for (protocol, sent) in [
        (Anthropic, vec![started, json!({ "type": "message_stop" })]),
        (Responses, vec![json!({ "type": "response.completed", "response": { "output": [item] } })]),
        (Gemini, vec![json!({ "candidates": [{ "content": content, "finishReason": "STOP" }] })]),
        (Ollama, vec![json!({ "message": { "tool_calls": [{ "id": 7, "function": function }] }, "done": true })]),
    ] {
        let completion = events(protocol, &sent).unwrap();
        assert!(matches!(&completion.parts[0].content, Content::Call(call) if &*call.id == "7"), "{protocol:?}");
        assert_eq!(outline(&completion), ["list {}"]);
    }
}

#[test]
fn a_byte_order_mark_a_keep_alive_and_a_bare_control_character_cost_no_reply() {
    let reply = "{\"choices\": [{\"message\": {\"content\": \"a\\\"\tb\"}, \"finish_reason\": \"stop\"}]}";
    for (protocol, sent) in [
        (OpenAi, format!("\u{feff}{reply}")),
        (OpenAi, format!("\u{feff}data: {reply}\n\n")),
        (OpenAi, format!("data: ping\n\ndata: null\n\ndata: {reply}\n\ndata: \"ping\"\n\n")),
        (Ollama, "\u{feff}ping\n{\"message\": {\"content\": \"a\\\"\tb\"}, \"done\": true}".into()),
    ] {
        for size in [1, sent.len()] {
            assert_eq!(outline(&decode(protocol, 999, sent.as_bytes().chunks(size)).unwrap()), ["a\"\tb"], "{sent}");
        }
    }
    let torn = format!("data: lost\"}}}}]}}\n\ndata: {reply}\n\n");
    assert!(decode(OpenAi, 999, [torn.as_bytes()]).is_err());
}

#[test]
fn content_may_be_a_list_and_arguments_an_object() {
    let thinking = json!({ "type": "thinking", "thinking": [{ "type": "text", "text": "hm" }] });
    let text = json!({ "type": "text", "text": "ok" });
    let called = json!({ "tool_calls": [{ "id": "c", "function": { "name": "read", "arguments": { "path": "a" } } }] });
    let completion = chat(&[json!({ "content": [thinking] }), json!({ "content": [text] }), called]);
    assert_eq!(outline(&completion), ["(hm)", "ok", r#"read {"path":"a"}"#]);

    let sent = body_in("mistral", OpenAi, &after(&completion));
    let (reply, result) = (&sent["messages"][2], &sent["messages"][3]);
    assert_eq!((&reply["content"], sent.get("stream_options")), (&json!([thinking, text]), None));
    assert_eq!(reply["tool_calls"][0]["id"], result["tool_call_id"]);
    assert_eq!(result["tool_call_id"].as_str().unwrap().len(), 9);
}

#[test]
fn odd_counts_are_read_as_far_as_they_make_sense() {
    for (usage, expected) in [
        (
            json!({ "prompt_tokens": 12.0, "completion_tokens": "3", "prompt_tokens_details": { "cached_tokens": -1 } }),
            [12, 0, 3],
        ),
        (
            json!({ "prompt_tokens": 12, "completion_tokens": null, "prompt_tokens_details": [], "cached_tokens": 8 }),
            [12, 8, 0],
        ),
        (json!({ "prompt_tokens": 2, "cache_read_input_tokens": 10 }), [12, 10, 0]),
        (
            json!({ "prompt_tokens": 12, "completion_tokens": 3, "total_tokens": 20, "completion_tokens_details": { "reasoning_tokens": 5 } }),
            [12, 0, 8],
        ),
    ] {
        let usage = events(OpenAi, &[json!({ "choices": [{ "finish_reason": "stop" }], "usage": usage })])
            .unwrap()
            .usage
            .unwrap();
        assert_eq!([usage.input, usage.cache_read, usage.output], expected);
    }
    for (protocol, event) in [
        (Ollama, json!({ "done": true, "prompt_eval_count": 12.0, "eval_count": -1 })),
        (Gemini, json!({ "candidates": [{ "finishReason": "STOP" }], "usageMetadata": { "promptTokenCount": "12" } })),
        (Responses, json!({ "type": "response.completed", "response": { "usage": { "input_tokens": 12.0 } } })),
    ] {
        assert_eq!(events(protocol, &[event]).unwrap().usage.unwrap().total(), 12);
    }
}

#[test]
fn a_whole_reply_serves_in_place_of_a_stream() {
    let text = "word ".repeat(2_000);
    let candidates = json!({ "candidates": [{ "content": { "parts": [{ "text": text }] }, "finishReason": "STOP" }] });
    for (protocol, whole) in [
        (OpenAi, json!({ "choices": [{ "message": { "content": text } }] })),
        (Anthropic, json!({ "content": [{ "type": "text", "text": text }], "stop_reason": "end_turn" })),
        (Responses, json!({ "status": "completed", "output": [{ "type": "message", "content": [{ "text": text }] }] })),
        (Gemini, json!([candidates])),
        (Gemini, candidates),
    ] {
        let bytes = format!("{whole:#}").into_bytes();
        assert_eq!(decode(protocol, 9, bytes.chunks(999)).unwrap().text(), text);
        assert_eq!(decode(protocol, 9, [&bytes[..99]]).unwrap_err().kind, ErrorKind::Transient { retry_after: None });
        assert_eq!(decode(protocol, 9, [&br#"{"hello": 1}"#[..]]).unwrap_err().kind, ErrorKind::Refused);
    }
}

#[test]
fn only_a_reason_that_means_success_is_one() {
    let transient = Err(ErrorKind::Transient { retry_after: None });
    let endings = |reason| {
        let anthropic =
            [json!({ "type": "message_delta", "delta": { "stop_reason": reason } }), json!({ "type": "message_stop" })];
        [
            events(OpenAi, &[json!({ "choices": [{ "finish_reason": reason }] })]),
            events(Ollama, &[json!({ "done": true, "done_reason": reason })]),
            events(Anthropic, &anthropic),
        ]
        .map(|ended| ended.map(|completion| completion.finish).map_err(|failure| failure.kind))
    };
    for (reason, expected) in [
        ("STOP", Ok(Finish::Stop)),
        ("eos", Ok(Finish::Stop)),
        ("max_tokens", Ok(Finish::Length)),
        ("sensitive", Ok(Finish::Filtered)),
        ("network_error", transient),
        ("server_timeout", transient),
        ("of_next_year", transient),
    ] {
        assert_eq!(endings(reason), [expected; 3], "{reason}");
    }
    assert_eq!(endings("model_context_window_exceeded")[0], Err(ErrorKind::Overflow { window: None, prompt: None }));
    assert!(events(Responses, &[json!({ "type": "response.completed", "response": { "status": "failed" } })]).is_err());
}

#[test]
fn a_refusal_brings_its_explanation() {
    let delta = json!({ "stop_reason": "refusal", "stop_details": { "explanation": "It looks like malware." } });
    let refused =
        events(Anthropic, &[json!({ "type": "message_delta", "delta": delta }), json!({ "type": "message_stop" })]);
    assert_eq!(refused.unwrap().notes, ["The provider explains: It looks like malware."]);
}

#[test]
fn claudes_notes_between_calls_are_shown_where_its_reasoning_is_not() {
    let mut asked = Request { thinking: Thinking::Default, hides_reasoning: true, ..request([]) };
    assert!(!encoded("", Anthropic, &asked).shows_only_updates);
    Arc::make_mut(&mut asked.model).progress_updates = true;
    let sent = encoded("", Anthropic, &asked);
    assert!(sent.shows_only_updates && sent.headers[0].1.starts_with("thinking-display-updates"));

    let thinking = |text| json!({ "type": "thinking", "thinking": text, "signature": "s" });
    let blocks =
        json!([thinking(""), thinking("Reading it."), { "type": "tool_use", "id": "c", "name": "read", "input": {} }]);
    let mut decoder = Decoder::new(wire(Anthropic), 9).showing_updates(true);
    decoder.push(json!({ "content": blocks }).to_string().as_bytes()).unwrap();
    let completion = decoder.finish(&mut drop).unwrap();
    assert_eq!(completion.text(), "Reading it.");
    assert_eq!(body(Anthropic, &after(&completion))["messages"][1]["content"], blocks);
}

#[test]
fn claude_streams_long_arguments_and_is_cached_over_any_protocol() {
    let request = renamed(request([]), "eu.anthropic.claude-next");
    assert_eq!(body(Anthropic, &request)["tools"][0]["eager_input_streaming"], true);
    for protocol in [Anthropic, OpenAi, Responses] {
        assert!(body(protocol, &request).to_string().contains("cache_control"), "{protocol:?}");
    }
}

#[test]
fn geminis_signature_goes_back_over_chat_completions() {
    let extra = json!({ "google": { "thought_signature": "s" } });
    let signed =
        chat(&[json!({ "tool_calls": [{ "id": "c", "function": { "name": "read" }, "extra_content": extra }] })]);
    let sent =
        |provider, request| body_in(provider, OpenAi, &request)["messages"][2]["tool_calls"][0]["extra_content"].take();
    assert_eq!(sent("", after(&signed)), extra);
    assert_eq!(sent("", renamed(after(&signed), "other")), Value::Null);
    assert_eq!(
        sent("vertex", renamed(after(&signed), "other"))["google"]["thought_signature"],
        "skip_thought_signature_validator"
    );
}

#[test]
fn a_phase_outlasts_the_reasoning_before_it() {
    let output = json!([
        { "type": "reasoning", "id": "rs", "encrypted_content": "x" },
        { "type": "message", "id": "msg", "phase": "commentary", "content": [{ "text": "So." }] },
    ]);
    let shown = json!({ "type": "response.output_text.delta", "delta": "So." });
    let mut completion =
        events(Responses, &[shown, json!({ "type": "response.completed", "response": { "output": output } })]).unwrap();
    completion.parts.iter_mut().for_each(|part| drop(part.opaque.take_if(|opaque| opaque.signed)));
    let message = |phase| json!({ "type": "message", "role": "assistant", "phase": phase, "content": "So." });
    assert_eq!(body(Responses, &after(&completion))["input"][1], message("commentary"));
    assert_eq!(body(Responses, &renamed(after(&completion), "gpt-6"))["input"][1], message("final_answer"));
}

#[test]
fn any_history_takes_turns_and_loses_no_word() {
    let entry = |kind: u32, place: u32| match kind {
        0 => Entry::Message(Arc::new(Message::from_engine(format!("word{place}")))),
        1 => round("m", vec![Part::from(Content::Text(format!("word{place}").into()))], Outcome::default()),
        _ => round("m", vec![call(&format!("word{place}"), "read", "{}")], Outcome::success("ok")),
    };
    for history in 0..3_u32.pow(4) {
        let request = request((0..4).map(|place| entry(history / 3_u32.pow(place) % 3, place)));
        let sent = body(OpenAi, &request);
        let messages = sent["messages"].as_array().unwrap().iter();
        let turns =
            messages.filter(|it| it["role"] == "user" || (it["role"] == "assistant" && it["tool_calls"].is_null()));
        assert!(turns.zip(["user", "assistant"].iter().cycle()).all(|(turn, role)| turn["role"] == *role), "{sent}");
        let protocol = ALL[history as usize % ALL.len()];
        let sent = body(protocol, &request).to_string();
        assert!((0..4).all(|place| sent.contains(&format!("word{place}"))), "{sent}");
    }
}
