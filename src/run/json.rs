//! The trace as one JSON object a line.

use crystal_state::change::Gap;
use crystal_state::front_end::{Ending, TurnReport};
use crystal_state::id::SessionId;
use crystal_state::receipt::Receipt;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::trace::TraceItem;
use crate::printable::printable_json;
use crate::words;

pub fn line(at: Timestamp, session: &SessionId, line: &TraceItem) -> String {
    let (kind, fields) = match *line {
        TraceItem::Started => ("step_start", json!({})),
        TraceItem::Reasoning(text) => ("reasoning", json!({ "text": text })),
        TraceItem::Reply(text) => ("text", json!({ "text": text })),
        TraceItem::Note(text) => ("note", json!({ "text": text })),
        TraceItem::Error(text) => ("error", json!({ "text": text })),
        TraceItem::Tool(result) => {
            let call = &result.call.written;
            let arguments = serde_json::from_str(&call.arguments).unwrap_or_else(|_| json!(call.arguments));
            let status = if result.outcome.success { "success" } else { "failure" };
            let output = &result.outcome.text;
            (
                "tool_use",
                json!({ "name": call.name, "callId": call.id, "arguments": arguments, "status": status, "output": output }),
            )
        }
        TraceItem::Retry { attempt, of, delay, error } => (
            "retry",
            json!({ "attempt": attempt, "maximumRetries": of, "delayMs": delay.as_millis() as u64, "text": error }),
        ),
        TraceItem::Finished(turn) => ("step_finish", finished(turn)),
        TraceItem::Stopped { exit, ending } => {
            let reason = if ending == Ending::Completed { json!("denied") } else { json!(ending) };
            ("stopped", json!({ "reason": reason, "exitCode": exit as u8 }))
        }
        TraceItem::Session { saved } => ("session", json!({ "saved": saved })),
    };
    let mut object = json!({ "type": kind, "timestamp": format!("{at:.3}"), "sessionID": session });
    if let (Value::Object(object), Value::Object(fields)) = (&mut object, fields) {
        object.extend(fields);
    }
    printable_json(&object.to_string()) + "\n"
}

fn finished(turn: &TurnReport) -> Value {
    let Receipt { files, gaps, command, duration } = &turn.receipt;
    let files = files.iter().map(|file| {
        let change = words::what_became_of(file);
        json!({ "path": file.path, "change": change, "added": file.diff.added, "removed": file.diff.removed })
    });
    let gaps = gaps.iter().map(|gap| match gap {
        Gap::File { path, reason } => json!({ "path": path, "reason": reason }),
        Gap::Workspace { reason } => json!({ "path": null, "reason": reason }),
    });
    json!({
        "reason": turn.ending,
        "modelCalls": turn.model_calls,
        "toolCalls": turn.tool_calls,
        "usage": turn.usage.turn,
        "files": Value::from_iter(files),
        "notCovered": Value::from_iter(gaps),
        "lastCommand": command.as_ref().map(|command| json!({ "command": command.script, "exitCode": command.status })),
        "durationMs": duration.as_millis() as u64,
    })
}
