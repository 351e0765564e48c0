//! What a hook reads on stdin, in Crystal's form or in Claude Code's.

use serde_json::{Value, json};

use crate::extension::Hook;
use crate::front_end::{Ending, TurnReport};
use crate::mode::Mode;
use crate::scope::Shared;
use crate::tool::{Equivalent, Outcome, claude_code};

/// When a hook sees a call.
#[derive(Clone, Copy)]
pub enum Stage {
    Before,
    After,
}

pub fn of_call(shared: &Shared, hook: &Hook, stage: Stage, id: &str, call: &Equivalent) -> Value {
    let Some(filter) = &hook.claude else {
        let mut input = event(if let Stage::Before = stage { "beforeCall" } else { "afterCall" }, shared);
        (input["tool"], input["arguments"]) = (call.tool.as_str().into(), call.arguments.clone());
        return input;
    };
    let name = match stage {
        Stage::Before => "PreToolUse",
        Stage::After if filter.sees_failures => "PostToolUseFailure",
        Stage::After => "PostToolUse",
    };
    let (mut input, workspace) = (claude_event(name, shared), &shared.setup.workspace);
    let home = workspace.places.fenced.first().map(|home| home.as_path());
    let matched = shared.setup.extensions.names_of(&call.tool).into_iter().find_map(|name| filter.name_of(name));
    input["tool_name"] = matched.unwrap_or_else(|| claude_code::names(&call.tool)[0].into()).into();
    input["tool_input"] = claude_code::tool_input(&call.tool, &call.arguments, &workspace.path, home);
    input["tool_use_id"] = id.into();
    input
}

/// The `input` of a hook after a call, with what came of the call. `None` if the hook does not see such an outcome.
pub fn with_outcome(hook: &Hook, mut input: Value, outcome: &Outcome) -> Option<Value> {
    let Outcome { success, text, .. } = outcome;
    match &hook.claude {
        None => (input["success"], input["output"]) = (json!(success), json!(text)),
        Some(filter) if filter.sees_failures == *success => return None,
        Some(_) if !success => input["error"] = json!(text),
        Some(_) if input["tool_name"] == "Bash" => {
            input["tool_response"] = json!({"stdout": text, "stderr": "", "interrupted": false});
        }
        Some(_) => {
            let path = input["tool_input"]["file_path"].clone();
            input["tool_response"] = json!({"filePath": path, "success": true, "content": text});
        }
    }
    Some(input)
}

/// `None` if the hook does not see a turn that ended in this way.
pub fn of_turn_end(shared: &Shared, hook: &Hook, turn: &TurnReport) -> Option<Value> {
    if hook.claude.is_none() {
        let mut input = event("turnEnd", shared);
        (input["ending"], input["answer"]) = (json!(turn.ending), json!(turn.answer));
        return Some(input);
    }
    let mut input = claude_event("Stop", shared);
    (input["stop_hook_active"], input["last_assistant_message"]) = (json!(shared.hooked_turns > 0), json!(turn.answer));
    (turn.ending == Ending::Completed).then_some(input)
}

fn event(name: &str, shared: &Shared) -> Value {
    json!({"event": name, "session": shared.session, "workspace": shared.setup.workspace.path})
}

/// Crystal has no transcript in Claude Code's format, so a hook that opens `transcript_path` finds an empty one.
fn claude_event(name: &str, Shared { session, setup, .. }: &Shared) -> Value {
    json!({
        "session_id": session,
        "transcript_path": "/dev/null",
        "cwd": setup.workspace.path,
        "permission_mode": if setup.mode() == Mode::Plan { "plan" } else { "default" },
        "hook_event_name": name,
    })
}
