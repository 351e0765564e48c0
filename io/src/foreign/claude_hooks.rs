//! Hooks in Claude Code's form: how they are declared, and what their exit status and output mean.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use crystal_state::extension::ClaudeFilter;
use crystal_state::tool::{Fact, HookWish, Outcome};
use serde_json::Value;

use super::one_or_many;
use crate::file;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
/// The exit status with which a hook objects.
const OBJECTS: i32 = 2;
/// How many lines of a hook's output are tried as the start of its JSON.
const MOST_FALSE_STARTS: usize = 20;
/// From this status on, it is the shell that reports a program as missing, not executable or killed.
const NOT_RUN: i32 = 126;
/// What shells and interpreters print when a script, or something that it needs, cannot be loaded.
const SIGNS_OF_NOT_RUN: [&str; 6] =
    ["command not found", ": not found", "Cannot find module", "ModuleNotFoundError", "LoadError", "SyntaxError"];
const EVENTS: [(&str, Event); 4] = [
    ("PreToolUse", Event::BeforeCall),
    ("PostToolUse", Event::AfterCall),
    ("PostToolUseFailure", Event::AfterCall),
    ("Stop", Event::TurnEnd),
];

/// The moments at which Crystal runs hooks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    BeforeCall,
    AfterCall,
    TurnEnd,
}

/// Which failures of a hook before a call refuse that call. `onFailure` chooses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refuses {
    /// `continue`: only an objection does.
    Never,
    /// Published guards often end in a `grep` that exits with 1 when all is well, so not every failure counts.
    IfNotRun,
    /// `block`: any status but 0 does.
    OnAnyFailure,
}

/// One entry of a `hooks` object.
pub struct Declared {
    pub event: Event,
    pub filter: ClaudeFilter,
    /// A script for the shell, or with `arguments` a program.
    pub command: String,
    pub arguments: Option<Vec<String>>,
    pub timeout: Duration,
    pub refuses: Refuses,
}

/// Whether a file of hooks, which need not be valid JSON, seems to have one that checks calls.
pub fn mentions_guard(file: &Path) -> bool {
    let text = file::read_text(file).ok().flatten().unwrap_or_default().to_lowercase().replace(['_', '-'], "");
    text.contains("beforecall") || text.contains("pretooluse")
}

/// Each hook of a file of settings or of a plugin's `hooks.json`, or why it cannot run, beside the name of its event.
pub fn declared(file: &Value) -> Vec<(&str, Result<Declared>)> {
    let misplaced = EVENTS.iter().filter(|(name, _)| file.get(name).is_some());
    let mut hooks: Vec<_> = misplaced.map(|(name, _)| (*name, Err(anyhow!("it must stand under `hooks`")))).collect();
    for (event, groups) in file["hooks"].as_object().into_iter().flatten() {
        for group in one_or_many(groups) {
            let entries = group.get("hooks").map_or(std::slice::from_ref(group), one_or_many);
            hooks.extend(entries.iter().map(|entry| (event.as_str(), read(event, &group["matcher"], entry))));
        }
    }
    hooks
}

fn read(name: &str, matcher: &Value, entry: &Value) -> Result<Declared> {
    let &(_, event) = EVENTS.iter().find(|(known, _)| *known == name).context("Crystal has no such event")?;
    ensure!(entry["type"].as_str().is_none_or(|kind| kind == "command"), "its `type` is not `command`");
    ensure!(entry["async"] != true && entry["asyncRewake"] != true, "it is meant to run in the background");
    let command = entry["command"].as_str().context("it has no `command`")?.into();
    let matchers: Vec<_> = one_or_many(matcher).iter().filter_map(Value::as_str).collect();
    let filter = read_filter(&matchers.join("|"), &entry["if"], name == "PostToolUseFailure");
    // A guard had better see too many calls than none.
    let filter = if event == Event::BeforeCall { filter.unwrap_or_default() } else { filter? };
    let words =
        |words: &Vec<Value>| words.iter().map(|word| word.as_str().map_or(word.to_string(), String::from)).collect();
    let seconds = entry["timeout"].as_f64().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    Ok(Declared {
        event,
        filter,
        command,
        arguments: entry["args"].as_array().map(words),
        timeout: seconds.map_or(DEFAULT_TIMEOUT, Duration::from_secs_f64),
        refuses: match entry["onFailure"].as_str() {
            Some("continue") => Refuses::Never,
            Some("block") => Refuses::OnAnyFailure,
            _ => Refuses::IfNotRun,
        },
    })
}

fn read_filter(matcher: &str, condition: &Value, sees_failures: bool) -> Result<ClaudeFilter> {
    let condition = condition.as_str().map(str::parse).transpose().map_err(anyhow::Error::msg)?;
    let filter = ClaudeFilter::new(matcher, condition, sees_failures);
    filter.ok().context("its `matcher` is not a regular expression that Crystal can read")
}

/// `script` with quotes around each variable for a folder that has none, so that the folder's name may hold a space.
pub fn with_folders_quoted(script: &str) -> String {
    const FOLDERS: [&str; 4] =
        ["$CLAUDE_PROJECT_DIR/", "${CLAUDE_PROJECT_DIR}/", "$CLAUDE_PLUGIN_ROOT/", "${CLAUDE_PLUGIN_ROOT}/"];
    // In a here-document or a substitution, quotes may be text, or may start afresh.
    if ["<<", "$(", "`"].iter().any(|opening| script.contains(opening)) {
        return script.into();
    }
    let (mut quoted, mut rest, mut open_quote) = (String::new(), script.chars(), None);
    loop {
        if let Some(folder) = FOLDERS.iter().find(|folder| open_quote.is_none() && rest.as_str().starts_with(**folder))
        {
            quoted += &format!("\"{folder}\"");
            rest = rest.as_str()[folder.len()..].chars();
        }
        let Some(character) = rest.next() else { return quoted };
        quoted.push(character);
        match (character, open_quote) {
            ('\\', None | Some('"')) => quoted.extend(rest.next()),
            ('"' | '\'', None) => open_quote = Some(character),
            _ if open_quote == Some(character) => open_quote = None,
            _ => {}
        }
    }
}

/// The JSON object that a hook printed, or null. Other lines may stand around it, such as a shell's greeting.
fn answer_in(stdout: &str) -> Value {
    let starts = stdout.match_indices('{').map(|(at, _)| at).filter(|at| *at == 0 || stdout[..*at].ends_with('\n'));
    let first_value = |at: usize| serde_json::Deserializer::from_str(&stdout[at..]).into_iter().next()?.ok();
    starts.take(MOST_FALSE_STARTS).find_map(first_value).unwrap_or_default()
}

/// What comes of the hook of this `name`, which exited with `status`.
pub fn outcome(name: &str, event: Event, refuses: Refuses, status: i32, stdout: &str, stderr: &str) -> Outcome {
    let said = answer_in(stdout);
    let specific = &said["hookSpecificOutput"];
    let text = |value: &Value| value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(String::from);
    let reason =
        [&specific["permissionDecisionReason"], &said["reason"], &said["stopReason"]].into_iter().find_map(text);
    let reason = reason.unwrap_or_else(|| if stderr.is_empty() { "It gave no reason.".into() } else { stderr.into() });
    let is_halted = said["continue"] == false;
    let objects = status == OBJECTS || said["decision"] == "block" || specific["permissionDecision"] == "deny";
    let has_broken_down = match refuses {
        Refuses::Never => false,
        Refuses::IfNotRun => status >= NOT_RUN || SIGNS_OF_NOT_RUN.iter().any(|sign| stderr.contains(sign)),
        Refuses::OnAnyFailure => status != 0,
    };

    let wishing = |wish| Outcome::success("").with(Fact::Hook(wish));
    let mut outcome = match event {
        Event::BeforeCall if objects || is_halted => Outcome::failure(reason),
        Event::BeforeCall if specific["permissionDecision"] == "ask" => wishing(HookWish::Ask(reason)),
        Event::BeforeCall if has_broken_down => Outcome::failure(format!(
            "It could not check the call (status {status}). Tell the user, who must mend or remove the hook.\n{stderr}"
        )),
        Event::AfterCall if objects || is_halted => Outcome::success(reason),
        Event::TurnEnd if objects && !is_halted => wishing(HookWish::GoOn(reason)),
        _ if status != 0 => wishing(HookWish::Note(format!("The hook `{name}` failed with status {status}. {stderr}"))),
        _ => Outcome::success(""),
    };
    let wishes =
        [text(&said["systemMessage"]).map(HookWish::Note), text(&specific["additionalContext"]).map(HookWish::Context)];
    outcome.facts.extend(wishes.into_iter().flatten().map(Fact::Hook));
    outcome
}

/// The refusal of a call whose `tool_input` a hook wants changed. What was approved is all that may run.
pub fn refusal_of_rewritten(stdout: &str, tool_input: &Value) -> Option<Outcome> {
    let said = answer_in(stdout.trim());
    let wanted = said["hookSpecificOutput"]["updatedInput"].as_object()?;
    let differs = wanted.iter().any(|(key, value)| key != "description" && tool_input[key] != *value);
    differs
        .then(|| Outcome::failure(format!("Make the call again with these arguments: {}", Value::from(wanted.clone()))))
}
