use serde_json::{Value, json};

use super::{Answer, Stream, each, require};
use crate::support::{Item, Kind};

/// The signatures that are accepted: the one it gives, and the documented stand-in.
const SIGNATURES: [&str; 2] = ["c2lnbmVk", "skip_thought_signature_validator"];

pub fn model(target: &str) -> Option<&str> {
    target.strip_prefix("/v1/models/")?.strip_suffix(":streamGenerateContent?alt=sse")
}

pub fn read(body: &Value) -> Result<Vec<Item>, String> {
    let system = each(&body["systemInstruction"]["parts"]);
    let mut items: Vec<_> = system.map(|part| Item::said(Kind::System, &part["text"])).collect();
    for content in each(&body["contents"]) {
        require(each(&content["parts"]).next().is_some(), "contents.parts must not be empty")?;
        let first_call = each(&content["parts"]).find(|part| part["functionCall"].is_object());
        let is_signed = first_call.is_none_or(|part| SIGNATURES.iter().any(|valid| part["thoughtSignature"] == *valid));
        require(is_signed, "Function call is missing a thought_signature")?;
        for part in each(&content["parts"]) {
            items.push(if let Some(call) = part.get("functionCall") {
                Item::call(&call["id"], &call["name"], &call["args"])?
            } else if let Some(result) = part.get("functionResponse") {
                let response = &result["response"];
                Item::new(Kind::Result, response.get("output").unwrap_or(&response["error"]), &result["id"])
            } else if let Some(image) = part.get("inlineData") {
                Item::image(&image["data"])
            } else {
                Item::said(if content["role"] == "user" { Kind::User } else { Kind::Assistant }, &part["text"])
            });
        }
    }
    Ok(items)
}

pub fn write(answer: &Answer) -> Stream {
    let Answer { request, reply } = answer;
    let mut parts = Vec::new();
    for (thought, text) in [(true, &reply.reasoning), (false, &reply.text)] {
        parts.extend(reply.pieces(text).into_iter().map(|piece| json!({ "text": piece, "thought": thought })));
    }
    for (index, (_, name, args)) in answer.parsed_calls().enumerate() {
        let signature = (index == 0).then_some(SIGNATURES[0]);
        parts.push(json!({ "functionCall": { "name": name, "args": args }, "thoughtSignature": signature }));
    }
    let last = json!({
        "candidates": [{ "finishReason": answer.reason(["STOP", "STOP", "MAX_TOKENS", "SAFETY"]) }],
        "usageMetadata": {
            "promptTokenCount": request.tokens,
            "cachedContentTokenCount": request.cached,
            "candidatesTokenCount": request.output - request.reasoning,
            "thoughtsTokenCount": request.reasoning,
        },
    });
    let chunk = |part| json!({ "candidates": [{ "content": { "role": "model", "parts": [part] } }] });
    (parts.iter().map(chunk).collect(), vec![last])
}
