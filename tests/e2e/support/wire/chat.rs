use serde_json::{Value, json};

use super::{Answer, Protocol, Stream, each, require};
use crate::support::{Item, Kind, MODEL};

/// Ollama's messages differ from these only in the names of a few fields.
pub fn read(body: &Value, protocol: Protocol) -> Result<Vec<Item>, String> {
    let is_strict = body["truncate"] == false && body["shift"] == false && body["options"]["num_ctx"].is_u64();
    require(protocol != Protocol::Ollama || is_strict, "this prompt could be truncated silently")?;
    // The scripted model has a template like Mistral's. DeepSeek's own models have none that is strict.
    let is_turn = |message: &&Value| {
        message["role"] == "user" || (message["role"] == "assistant" && message["tool_calls"].is_null())
    };
    let mut turns = each(&body["messages"]).filter(is_turn).zip(["user", "assistant"].into_iter().cycle());
    let has_template = body["model"] == MODEL && protocol != Protocol::DeepSeek;
    require(!has_template || turns.all(|(turn, role)| turn["role"] == role), "conversation roles must alternate")?;
    let mut items = Vec::new();
    for message in each(&body["messages"]) {
        let content = &message["content"];
        let text = if content.is_array() { &content[0]["text"] } else { content };
        match message["role"].as_str() {
            Some("system") => items.push(Item::said(Kind::System, text)),
            Some("user") => items.push(Item::said(Kind::User, text)),
            Some("tool") => items.push(Item::new(Kind::Result, text, &message["tool_call_id"])),
            Some("assistant") => {
                let reasoning = &message[if protocol == Protocol::Ollama { "thinking" } else { "reasoning_content" }];
                let may_omit = protocol != Protocol::DeepSeek || body["tools"].is_null();
                require(may_omit || reasoning.is_string(), "The reasoning_content must be passed back to the API.")?;
                require(text != "" || message["tool_calls"].is_array(), "an assistant message is empty")?;
                let said = [Item::said(Kind::Reasoning, reasoning), Item::said(Kind::Assistant, text)];
                items.extend(said.into_iter().filter(|item| !item.text.is_empty()));
                for call in each(&message["tool_calls"]) {
                    let arguments = &call["function"]["arguments"];
                    require(arguments.is_object() == (protocol == Protocol::Ollama), "arguments of the wrong type")?;
                    items.push(Item::call(&call["id"], &call["function"]["name"], arguments)?);
                }
            }
            role => return Err(format!("unknown role {role:?}")),
        }
        let images = each(content).skip(1).map(|part| &part["image_url"]["url"]).chain(each(&message["images"]));
        items.extend(images.map(Item::image));
    }
    Ok(items)
}

pub fn write(answer: &Answer, protocol: Protocol) -> Stream {
    let Answer { request, reply } = answer;
    let chunk = |delta: Value| json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": null }] });
    let mut events = vec![chunk(json!({ "role": "assistant", "content": "" }))];
    for (field, text) in [("reasoning_content", &reply.reasoning), ("content", &reply.text)] {
        events.extend(reply.pieces(text).into_iter().map(|piece| chunk(json!({ field: piece }))));
    }
    for (index, (id, name, arguments)) in answer.calls().enumerate() {
        events.push(chunk(json!({ "tool_calls": [{ "index": index, "id": id, "function": { "name": name } }] })));
        let more = |piece| chunk(json!({ "tool_calls": [{ "index": index, "function": { "arguments": piece } }] }));
        events.extend(reply.pieces(arguments).into_iter().map(more));
    }
    let mut usage = json!({
        "prompt_tokens": request.tokens,
        "completion_tokens": request.output,
        "completion_tokens_details": { "reasoning_tokens": request.reasoning },
    });
    match protocol {
        Protocol::DeepSeek => usage["prompt_cache_hit_tokens"] = request.cached.into(),
        _ => usage["prompt_tokens_details"] = json!({ "cached_tokens": request.cached }),
    }
    let reason = answer.reason(["stop", "tool_calls", "length", "content_filter"]);
    let finish = json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }] });
    (events, vec![finish, json!({ "choices": [], "usage": usage }), json!("[DONE]")])
}
