use std::sync::Arc;

use crystal_state::catalogue::Catalogue;
use crystal_state::catalogue::Protocol::{self, Anthropic, DeepSeek, Gemini, Ollama, OpenAi, Responses};
use crystal_state::change::Fingerprint;
use crystal_state::conversation::{Call, Content, Entry, Message, Opaque, Part, Reply, Round};
use crystal_state::id::SessionId;
use crystal_state::image::Image;
use crystal_state::model::{CacheSeconds, Model, ModelId, Thinking};
use crystal_state::request::Request;
use crystal_state::tool::{Outcome, ToolSpec};
use serde_json::{Value, json};

use crate::provider::protocol::{Encoded, Outline, Recipient, wire};

pub const ALL: [Protocol; 6] = [OpenAi, DeepSeek, Responses, Anthropic, Gemini, Ollama];

fn id(name: &str) -> ModelId {
    ModelId { provider: "p".into(), name: name.into() }
}

/// A request to the model `m`, of one user message and then these entries.
pub fn request(entries: impl IntoIterator<Item = Entry>) -> Request {
    let task = Entry::Message(Arc::new(Message { text: "task".into(), ..Message::default() }));
    Request {
        model: Arc::new(Model {
            id: id("m"),
            image_input: true,
            thinking_efforts: vec!["high".into()],
            ..Model::default()
        }),
        session: SessionId("session".into()),
        system: "system".into(),
        tools: [ToolSpec { name: "read".into(), description: "".into(), parameters: json!({ "type": "object" }) }]
            .into(),
        entries: [task].into_iter().chain(entries).collect(),
        window: 8192,
        max_tokens: 4096,
        thinking: Thinking::Omitted,
        hides_reasoning: false,
        tier: None,
        speed: None,
        long_cache: false,
        cache_edges: Vec::new(),
    }
}

pub fn round(model: &str, parts: Vec<Part>, outcome: Outcome) -> Entry {
    Entry::Round(Arc::new(Round::new(Arc::new(Reply { model: id(model), parts, usage: None }), |_| outcome.clone())))
}

pub fn call(id: &str, name: &str, arguments: &str) -> Part {
    Content::Call(Call { id: id.into(), name: name.into(), arguments: arguments.into() }).into()
}

/// The request as a built-in `provider` is sent it. `""` stands for a remote server with no dialect.
pub fn encoded(provider: &str, protocol: Protocol, request: &Request) -> Encoded {
    let entry = Catalogue::parse("", &mut Vec::new()).unwrap().providers.remove(provider).unwrap_or_default();
    let is_local = entry.base_uri.is_some_and(|address| address.starts_with("http:"));
    let recipient = Recipient { wire: wire(protocol), dialect: &entry.dialect, is_local };
    let load = |blob: &Fingerprint| (blob.0 == "kept").then(|| b"pixels".to_vec());
    (recipient.wire.encode)(&Outline::new(request, recipient, &load))
}

pub fn body_in(provider: &str, protocol: Protocol, request: &Request) -> Value {
    serde_json::from_slice(&encoded(provider, protocol, request).body).unwrap()
}

pub fn body(protocol: Protocol, request: &Request) -> Value {
    body_in("", protocol, request)
}

#[test]
fn a_broken_call_encodes_like_an_empty_one() {
    let history = |name, arguments| request([round("m", vec![call("c", name, arguments)], Outcome::failure("no"))]);
    for protocol in ALL {
        for arguments in ["{\"path\": \"a", "", "[1]", "{} {}", r#"{"a": "\ud83d"}"#] {
            assert_eq!(
                body(protocol, &history("read", arguments)),
                body(protocol, &history("read", "{}")),
                "{arguments}"
            );
        }
        assert_eq!(body(protocol, &history("read <file>", "{}")), body(protocol, &history("invalid_name", "{}")));
    }
}

#[test]
fn another_model_s_reasoning_and_odd_ids_are_never_sent() {
    let state = json!({ "field": "reasoning", "signature": "sealed", "thoughtSignature": "sealed", "item": { "id": "sealed" } });
    let parts = [Content::Reasoning("private".into()).into(), call("functions.read:0", "read", "{}")];
    let parts = parts.map(|part: Part| Part { opaque: Some(Opaque { state: state.clone(), signed: true }), ..part });
    for protocol in ALL {
        let sent = |model| body(protocol, &request([round(model, parts.to_vec(), Outcome::success("ok"))])).to_string();
        let (own, foreign) = (sent("m"), sent("other"));
        assert!(own.contains("functions.read:0") && (own.contains("private") || own.contains("sealed")), "{own}");
        assert!(["functions.read:0", "private", "sealed"].iter().all(|text| !foreign.contains(text)), "{foreign}");
    }
}

#[test]
fn a_reply_with_nothing_to_say_is_left_out() {
    let parts = vec![Content::Reasoning("hm".into()).into(), Content::Text("\n".into()).into()];
    for protocol in ALL {
        assert_eq!(
            body(protocol, &request([round("m", parts.clone(), Outcome::default())])),
            body(protocol, &request([]))
        );
    }
}

#[test]
fn an_image_is_sent_or_its_absence_explained() {
    let image = |blob: &str| Image {
        blob: Fingerprint(blob.into()),
        media_type: "image/png".into(),
        width: 1,
        height: 1,
        bytes: 6,
    };
    let outcome = Outcome { images: vec![image("kept"), image("lost")], ..Outcome::success("") };
    let mut request = request([round("m", vec![call("c", "read", "{}")], outcome)]);
    for (sees, present, absent) in [(true, "cGl4ZWxz", "not set up"), (false, "not set up", "cGl4ZWxz")] {
        Arc::make_mut(&mut request.model).image_input = sees;
        for sent in ALL.map(|protocol| body(protocol, &request).to_string()) {
            assert!(
                sent.contains(present) && !sent.contains(absent) && sent.contains("copy is gone") == sees,
                "{sent}"
            );
        }
    }
}

#[test]
fn each_protocol_has_its_words_for_thinking() {
    let adaptive = json!({ "type": "adaptive", "display": "summarized" });
    let shown = json!({ "includeThoughts": true });
    // For the provider's default, for off, and for the level `high`.
    for (protocol, provider, pointer, expected) in [
        (OpenAi, "", "/reasoning_effort", json!([null, "none", "high"])),
        (OpenAi, "vllm", "/chat_template_kwargs/enable_thinking", json!([true, false, true])),
        (
            OpenAi,
            "openrouter",
            "/reasoning",
            json!([{ "enabled": true }, { "effort": "none" }, { "enabled": true, "effort": "high" }]),
        ),
        (OpenAi, "qwen", "/enable_thinking", json!([true, false, true])),
        (OpenAi, "together", "/reasoning/enabled", json!([true, false, true])),
        (OpenAi, "zai", "/thinking/type", json!(["enabled", "disabled", "enabled"])),
        (DeepSeek, "", "/thinking/type", json!(["enabled", "disabled", "enabled"])),
        (Responses, "", "/reasoning/effort", json!([null, "none", "high"])),
        (Anthropic, "", "/thinking", json!([adaptive, { "type": "disabled" }, adaptive])),
        (Anthropic, "", "/output_config/effort", json!([null, null, "high"])),
        (
            Gemini,
            "",
            "/generationConfig/thinkingConfig",
            json!([shown, { "thinkingBudget": 0 }, { "includeThoughts": true, "thinkingLevel": "HIGH" }]),
        ),
        (Ollama, "", "/think", json!([true, false, "high"])),
    ] {
        let said =
            |thinking| body_in(provider, protocol, &Request { thinking, ..request([]) }).pointer(pointer).cloned();
        assert_eq!(said(Thinking::Omitted), None, "{pointer}");
        assert_eq!(json!([Thinking::Default, Thinking::Off, Thinking::Effort("high".into())].map(said)), expected);
    }
}

#[test]
fn an_older_claude_gets_a_budget_unless_its_turn_began_without_thinking() {
    let thinking = |entries: Vec<Entry>| {
        let mut request = Request { thinking: Thinking::Default, ..request(entries) };
        Arc::make_mut(&mut request.model).thinking_efforts.clear();
        body(Anthropic, &request)["thinking"].take()
    };
    assert_eq!(thinking(Vec::new()), json!({ "type": "enabled", "budget_tokens": 2048 }));
    assert_eq!(thinking(vec![round("m", vec![call("c", "read", "{}")], Outcome::success("ok"))]), Value::Null);
}

#[test]
fn anthropic_marks_the_system_prompt_and_the_last_two_user_messages() {
    let rounds = ["a", "b"].map(|id| round("m", vec![call(id, "read", "{}")], Outcome::success("ok")));
    let sent = body(Anthropic, &request(rounds.clone()));
    let is_marked = |blocks: &Value| blocks[0]["cache_control"] == json!({ "type": "ephemeral" });
    let marks: Vec<_> =
        sent["messages"].as_array().unwrap().iter().map(|message| is_marked(&message["content"])).collect();
    assert_eq!((is_marked(&sent["system"]), marks), (true, vec![false, false, true, false, true]));
    assert!(!body(Anthropic, &Request { tools: [].into(), ..request(rounds) }).to_string().contains("cache_control"));
}

#[test]
fn the_longer_cache_and_the_cleared_edges_are_marked_as_each_vendor_reads_them() {
    let line = || Entry::Message(Arc::new(Message::from_engine("line")));
    let [a, b] = ["a", "b"].map(|id| round("m", vec![call(id, "read", "{}")], Outcome::success("ok")));
    let mut request = Request { long_cache: true, cache_edges: vec![1, 3], ..request([line(), line(), line(), a, b]) };
    let model = Arc::make_mut(&mut request.model);
    (model.id.name, model.cache_seconds) = ("anthropic/claude".into(), Some(CacheSeconds { short: 1, long: 2 }));
    let hour = json!({ "type": "ephemeral", "ttl": "1h" });

    let sent = body(Anthropic, &request);
    let marks = [0, 1, 2, 3].map(|block| sent["messages"][0]["content"][block]["cache_control"] == hour);
    assert_eq!((marks, sent.to_string().matches("cache_control").count()), ([false, true, false, true], 4));
    let sent = body_in("openrouter", OpenAi, &request);
    let marked = (0..9).filter(|index| sent["messages"][index]["content"][0]["cache_control"] == hour);
    assert_eq!(Vec::from_iter(marked), [2, 4, 6, 8]);
    assert_eq!(body(Responses, &request)["cache_control"], hour);
    let model = Arc::make_mut(&mut request.model);
    (model.id.name, model.proprietary) = ("gpt".into(), true);
    let sent = body(Responses, &request);
    assert_eq!(sent["prompt_cache_options"], json!({ "ttl": "12h" }));
    assert_eq!(sent["input"][3]["content"][0]["prompt_cache_breakpoint"], json!({ "mode": "explicit" }));
    assert!(!body(OpenAi, &request).to_string().contains("cache"));
}

#[test]
fn tiers_speeds_and_cache_keys_go_where_each_vendor_reads_them() {
    let request = Request { tier: Some("flex".into()), ..request([]) };
    for (protocol, key) in [(OpenAi, "service_tier"), (Responses, "service_tier"), (Gemini, "serviceTier")] {
        assert_eq!(body(protocol, &request)[key], "flex");
    }
    assert_eq!(body(Responses, &request)["prompt_cache_key"], "session");
    assert_eq!(body(OpenAi, &request)["prompt_cache_key"], Value::Null);
    let official = body_in("openai", OpenAi, &request);
    assert_eq!((&official["prompt_cache_key"], &official["max_completion_tokens"]), (&json!("session"), &json!(4096)));

    let fast = Request { speed: Some("fast".into()), ..request };
    assert_eq!(body(Anthropic, &fast)["speed"], "fast");
    assert_eq!(encoded("", Anthropic, &fast).headers[0].0, "anthropic-beta");
}
