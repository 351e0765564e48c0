use serde_json::{Value, json};

use super::{Answer, Stream, each, require};
use crate::support::{Item, Kind};

pub fn read(body: &Value) -> Result<Vec<Item>, String> {
    require(body["max_tokens"].is_u64(), "max_tokens: Field required")?;
    let mut items: Vec<_> = each(&body["system"]).map(|block| Item::said(Kind::System, &block["text"])).collect();
    for (message, role) in each(&body["messages"]).zip(["user", "assistant"].into_iter().cycle()) {
        require(message["role"] == role, "roles must alternate, starting with user")?;
        for block in each(&message["content"]) {
            let item = match block["type"].as_str() {
                Some("text") => Item::said(if role == "user" { Kind::User } else { Kind::Assistant }, &block["text"]),
                Some("image") => Item::image(&block["source"]["data"]),
                Some("thinking") => Item::new(Kind::Reasoning, &block["thinking"], &block["signature"]),
                Some("tool_use") => Item::call(&block["id"], &block["name"], &block["input"])?,
                Some("tool_result") => Item::new(Kind::Result, &block["content"][0]["text"], &block["tool_use_id"]),
                kind => return Err(format!("unknown block {kind:?}")),
            };
            require(item.kind != Kind::Reasoning || !item.id.is_empty(), "thinking.signature: Field required")?;
            require(!item.text.trim().is_empty(), "text content blocks must contain non-whitespace text")?;
            items.push(item);
            items.extend(each(&block["content"]).skip(1).map(|image| Item::image(&image["source"]["data"])));
        }
    }
    require(body.to_string().matches("\"cache_control\":").count() <= 4, "at most 4 blocks may have cache_control")?;
    Ok(items)
}

pub fn write(answer: &Answer) -> Stream {
    let Answer { request, reply } = answer;
    let deltas = |kind: &str, field: &str, text| -> Vec<_> {
        reply.pieces(text).into_iter().map(|piece| json!({ "type": kind, field: piece })).collect()
    };
    let mut blocks = Vec::new();
    if !reply.reasoning.is_empty() {
        let mut thinking = deltas("thinking_delta", "thinking", &reply.reasoning);
        thinking.push(json!({ "type": "signature_delta", "signature": request.signature() }));
        blocks.push((json!({ "type": "thinking", "thinking": "", "signature": "" }), thinking));
    }
    if !reply.text.is_empty() {
        blocks.push((json!({ "type": "text", "text": "" }), deltas("text_delta", "text", &reply.text)));
    }
    for (id, name, arguments) in answer.calls() {
        let block = json!({ "type": "tool_use", "id": id, "name": name, "input": {} });
        blocks.push((block, deltas("input_json_delta", "partial_json", arguments)));
    }
    let usage = json!({ "input_tokens": request.tokens - request.cached, "cache_read_input_tokens": request.cached, "output_tokens": 1 });
    let mut events = vec![json!({ "type": "message_start", "message": { "usage": usage } })];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events.push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
        events.extend(
            deltas.iter().map(|delta| json!({ "type": "content_block_delta", "index": index, "delta": delta })),
        );
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    let delta = json!({ "stop_reason": answer.reason(["end_turn", "tool_use", "max_tokens", "refusal"]) });
    let usage = json!({ "input_tokens": null, "output_tokens": request.output });
    (
        events,
        vec![json!({ "type": "message_delta", "delta": delta, "usage": usage }), json!({ "type": "message_stop" })],
    )
}
