use serde_json::{Value, json};

use super::{Answer, Stream};

pub fn write(answer: &Answer) -> Stream {
    let Answer { request, reply } = answer;
    let line = |message: Value| json!({ "message": message, "done": false });
    let mut events = Vec::new();
    for (field, text) in [("thinking", &reply.reasoning), ("content", &reply.text)] {
        events.extend(reply.pieces(text).into_iter().map(|piece| line(json!({ field: piece }))));
    }
    let call = |(id, name, arguments)| json!({ "id": id, "function": { "name": name, "arguments": arguments } });
    events.extend(answer.parsed_calls().map(|parsed| line(json!({ "tool_calls": [call(parsed)] }))));
    let last = json!({
        "message": { "role": "assistant", "content": "" },
        "done": true,
        "done_reason": answer.reason(["stop", "stop", "length", "stop"]),
        "prompt_eval_count": request.tokens,
        "prompt_eval_cached_count": request.cached,
        "eval_count": request.output,
    });
    (events, vec![last])
}
