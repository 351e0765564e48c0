//! Hooks: before a call, after it, and when a turn ends.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use crystal_state::extension::TurnEnd;
use crystal_state::text::preview;
use crystal_state::tool::{Allowance, Execution, Invocation, Outcome};
use globset::{GlobBuilder, GlobSet};
use serde_json::{Value, json};

use super::program::{Program, Runner};

/// For the note about a hook that has failed.
const NOTE: Allowance = Allowance { tokens: 300 };

#[derive(Default)]
pub struct Hooks {
    pub before_call: Vec<Hook>,
    pub after_call: Vec<Hook>,
    pub turn_end: Vec<Hook>,
    /// A file that was to vet calls and cannot be read. Like any guard that fails, it allows nothing.
    pub broken_guard: Option<PathBuf>,
}

pub struct Hook {
    program: Program,
    /// Nothing stands for all.
    tools: Option<GlobSet>,
}

impl Hook {
    pub fn new(program: Program, tools: Option<Vec<String>>) -> Result<Self> {
        let compile = |patterns: Vec<String>| {
            let globs = patterns.iter().map(|pattern| GlobBuilder::new(pattern).case_insensitive(true).build());
            GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)
        };
        Ok(Self { program, tools: tools.map(compile).transpose().context("`tools` must be names or patterns")? })
    }

    fn concerns(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|tools| tools.is_match(tool))
    }

    /// The start of its command, in which a file is named without its folders.
    fn name(&self) -> String {
        let words = self.program.words.iter().map(|word| match word.rsplit_once('/') {
            Some((_, name)) if Path::new(word).is_file() => name,
            _ => word,
        });
        let words: Vec<_> = words.collect();
        preview(&words.join(" "), 40)
    }
}

impl Hooks {
    pub fn has_turn_end(&self) -> bool {
        !self.turn_end.is_empty()
    }

    /// Runs `serve` only if every hook before the call succeeds, and adds what those after it print.
    pub fn around(&self, execution: &Execution, runner: &Runner, serve: impl FnOnce() -> Outcome) -> Outcome {
        if let Some(file) = &self.broken_guard {
            let file = file.display();
            return Outcome::failure(format!(
                "{file} was to vet this call, but is broken. The user must mend it and restart."
            ));
        }
        if self.before_call.is_empty() && self.after_call.is_empty() {
            return serve();
        }
        let (tool, arguments) = as_called(&execution.invocation);
        let mut input = event("beforeCall", runner);
        (input["tool"], input["arguments"]) = (tool.as_str().into(), arguments);
        let allowance = execution.allowance;
        let share = Allowance { tokens: (allowance.tokens / 4).max(NOTE.tokens) };

        for hook in self.before_call.iter().filter(|hook| hook.concerns(&tool)) {
            let verdict = runner.run(&hook.program, &input, share);
            if !verdict.success {
                let text = format!("The hook `{}` did not allow this call.\n{}", hook.name(), verdict.text);
                return Outcome::failure(allowance.fit(&text));
            }
        }
        let outcome = serve();
        input["event"] = "afterCall".into();
        (input["success"], input["output"]) = (outcome.success.into(), (*outcome.text).into());
        let mut text = outcome.text.to_string();
        for hook in self.after_call.iter().filter(|hook| hook.concerns(&tool) && !runner.cancel.is_cancelled()) {
            let addition = runner.run(&hook.program, &input, share).text;
            if !addition.is_empty() {
                text = format!("{}\n\nFrom the hook `{}`:\n{addition}", text.trim_end(), hook.name());
            }
        }
        Outcome { text: allowance.fit(&text).into(), ..outcome }
    }

    /// It fails with a note for the user if any hook does.
    pub fn end_turn(&self, end: &TurnEnd, runner: &Runner) -> Outcome {
        let mut input = event("turnEnd", runner);
        (input["ending"], input["answer"]) = (json!(end.ending), end.answer.as_str().into());
        let failure = |hook: &Hook| {
            let outcome = runner.run(&hook.program, &input, NOTE);
            let fate = if runner.cancel.is_cancelled() { "was stopped" } else { "failed" };
            (!outcome.success).then(|| format!("The hook `{}` {fate} after the turn.\n{}", hook.name(), outcome.text))
        };
        let failures: Vec<_> = self.turn_end.iter().filter_map(failure).collect();
        Outcome { success: failures.is_empty(), ..Outcome::success(failures.join("\n")) }
    }
}

fn event(name: &str, runner: &Runner) -> Value {
    json!({"event": name, "session": runner.session, "workspace": runner.workspace})
}

/// The tool's name and its arguments, as they were understood.
fn as_called(invocation: &Invocation) -> (String, Value) {
    match (invocation, json!(invocation)) {
        (Invocation::Extension { name, arguments }, _) => (name.to_string(), arguments.clone()),
        (_, Value::Object(tagged)) => tagged.into_iter().next().unwrap_or_default(),
        (_, other) => (String::new(), other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_loses_its_folders_in_a_hooks_name() {
        let words = ["/bin/sh", "-c", "cat >> logs/turns"].map(String::from).into();
        let hook = Hook::new(Program { words, timeout: Default::default(), needs_trust: false }, None).unwrap();
        assert_eq!(hook.name(), "sh -c cat >> logs/turns");
    }
}
