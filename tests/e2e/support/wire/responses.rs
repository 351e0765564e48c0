use serde_json::{Value, json};

use super::{Answer, Stream, each, require};
use crate::support::{Item, Kind};

pub fn read(body: &Value) -> Result<Vec<Item>, String> {
    let mut items = Vec::from_iter(body.get("instructions").map(|text| Item::said(Kind::System, text)));
    let input: Vec<_> = each(&body["input"]).collect();
    for (place, entry) in input.iter().enumerate() {
        let content = entry.get("content").unwrap_or(&entry["output"]);
        let text = if content.is_array() { &content[0]["text"] } else { content };
        items.push(match entry["type"].as_str() {
            Some("message") if entry["role"] == "user" => Item::said(Kind::User, text),
            Some("message") => Item::said(Kind::Assistant, text),
            Some("function_call") => Item::call(&entry["call_id"], &entry["name"], &entry["arguments"])?,
            Some("custom_tool_call") => {
                Item::call(&entry["call_id"], &entry["name"], &json!({ "input": entry["input"] }).to_string().into())?
            }
            Some("function_call_output" | "custom_tool_call_output") => {
                Item::new(Kind::Result, text, &entry["call_id"])
            }
            Some("reasoning") => {
                let is_followed = input.get(place + 1).is_some_and(|next| next["id"].is_string());
                require(is_followed, "Item of type 'reasoning' was provided without its required following item.")?;
                require(entry["encrypted_content"].is_string(), "Item with id 'rs_' not found.")?;
                Item::new(Kind::Reasoning, &entry["summary"][0]["text"], &entry["encrypted_content"])
            }
            kind => return Err(format!("unknown item {kind:?}")),
        });
        items.extend(each(content).skip(1).map(|part| Item::image(&part["image_url"])));
    }
    Ok(items)
}

pub fn write(answer: &Answer) -> Stream {
    let Answer { request, reply } = answer;
    let (mut events, mut output) = (vec![json!({ "type": "response.created", "response": {} })], Vec::new());
    let mut add = |mut item: Value, prefix: &str, streams_as: &str, text: &str| {
        item["id"] = format!("{prefix}_{}_{}", request.number, output.len()).into();
        item["status"] = "completed".into();
        let opening =
            json!({ "type": item["type"], "id": item["id"], "call_id": item["call_id"], "name": item["name"] });
        events.push(json!({ "type": "response.output_item.added", "item": opening }));
        let delta =
            |piece| json!({ "type": format!("response.{streams_as}.delta"), "item_id": item["id"], "delta": piece });
        events.extend(reply.pieces(text).into_iter().map(delta));
        events.push(json!({ "type": "response.output_item.done", "item": item }));
        output.push(item);
    };
    if !reply.reasoning.is_empty() {
        let summary = json!([{ "type": "summary_text", "text": reply.reasoning }]);
        let item = json!({ "type": "reasoning", "summary": summary, "encrypted_content": request.signature() });
        add(item, "rs", "reasoning_summary_text", &reply.reasoning);
    }
    if !reply.text.is_empty() {
        let content = json!([{ "type": "output_text", "text": reply.text, "annotations": [] }]);
        add(json!({ "type": "message", "role": "assistant", "content": content }), "msg", "output_text", &reply.text);
    }
    for (id, name, arguments) in answer.calls() {
        let item = json!({ "type": "function_call", "call_id": id, "name": name, "arguments": arguments });
        add(item, "fc", "function_call_arguments", arguments);
    }
    let usage = json!({
        "input_tokens": request.tokens,
        "input_tokens_details": { "cached_tokens": request.cached },
        "output_tokens": request.output,
        "output_tokens_details": { "reasoning_tokens": request.reasoning },
    });
    let (end, details) = match answer.reason(["", "", "max_output_tokens", "content_filter"]) {
        "" => ("response.completed", Value::Null),
        reason => ("response.incomplete", json!({ "reason": reason })),
    };
    (
        events,
        vec![json!({ "type": end, "response": { "output": output, "usage": usage, "incomplete_details": details } })],
    )
}
