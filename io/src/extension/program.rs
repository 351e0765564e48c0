//! External tools and hooks: programs that read JSON and print text.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use crystal_state::extension::HookKey;
use crystal_state::id::SessionId;
use crystal_state::text::preview;
use crystal_state::tool::{Allowance, Fact, HookWish, Outcome};
use serde::Deserialize;
use serde_json::Value;

use super::discovery::Origin;
use crate::foreign::claude_hooks::{self, Event, Refuses};
use crate::home::{Home, KEEP_PYTHON_TIDY};
use crate::path::expand_tilde;
use crate::process::{self, Exit, Process};
use crate::store::fingerprint;
use crate::tool::Output;
use crate::{Cancel, Secrets};

/// In bytes, for each of the two outputs of a hook in Claude Code's form.
const LONGEST_ANSWER: usize = 4 << 20;

/// The command of an external tool or a hook.
#[derive(Debug, Default)]
pub struct Program {
    /// Never empty.
    pub words: Vec<String>,
    pub timeout: Duration,
    pub needs: Needs,
    pub claude: Option<ClaudeForm>,
}

/// What must hold each time a program starts, as a command may have changed a workspace's since it was trusted.
#[derive(Debug, Default, PartialEq)]
pub enum Needs {
    #[default]
    Nothing,
    Trust,
    /// The hooks in the `.claude` of this folder are as they were approved.
    ApprovalOfHooks(PathBuf),
}

impl From<Origin> for Needs {
    fn from(origin: Origin) -> Self {
        match origin {
            Origin::Home | Origin::OtherAgent => Self::Nothing,
            Origin::Trusted | Origin::Untrusted => Self::Trust,
        }
    }
}

/// What a hook that was written for Claude Code is told in its environment, and what its answer is read by.
#[derive(Debug)]
pub struct ClaudeForm {
    pub name: String,
    pub event: Event,
    pub refuses: Refuses,
    pub project: PathBuf,
    pub plugin: Option<PathBuf>,
}

impl Program {
    /// The start of its command, in which a file is named without its folders.
    pub fn name(&self) -> String {
        let words = self.words.iter().map(|word| match word.rsplit_once('/') {
            Some((_, name)) if Path::new(word).is_file() => name,
            _ => word,
        });
        preview(&words.collect::<Vec<_>>().join(" "), 40)
    }

    /// A hash, since the command itself may hold a key.
    pub fn key(&self) -> HookKey {
        HookKey(fingerprint(format!("{self:?}").as_bytes()).0)
    }
}

/// An argument or the value of a variable, with its spaces. People leave the quotes off a port or a `true`.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
pub struct Word(pub String);

impl TryFrom<Value> for Word {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(text) => Ok(Self(text)),
            Value::Number(_) | Value::Bool(_) => Ok(Self(value.to_string())),
            _ => Err("must hold only text in quotes"),
        }
    }
}

/// Programs run in the workspace, so `./name` is made to reach a file beside the `manifest` that names it.
pub fn beside(manifest: &Path, word: &str) -> String {
    let path = match word.strip_prefix("./") {
        Some(name) => Some(manifest.with_file_name(name)).filter(|path| path.is_file()),
        None => word.starts_with("~/").then(|| expand_tilde(word.as_ref())),
    };
    path.map_or(word.into(), |path| path.display().to_string())
}

pub fn check_trust(home: &Home, workspace: &Path) -> Result<()> {
    ensure!(
        home.still_trusts(workspace),
        "The workspace's extensions have changed, and nothing is started until the user runs /trust grant"
    );
    Ok(())
}

/// Runs programs for one call, or for the end of one turn.
pub struct Runner<'a> {
    pub home: &'a Home,
    pub secrets: &'a Secrets,
    pub workspace: &'a Path,
    pub session: &'a SessionId,
    pub cancel: &'a Cancel,
}

impl Runner<'_> {
    /// It succeeds only if the program exits with 0. Its text is all that the program printed, and why it failed.
    pub fn run(&self, program: &Program, input: &Value, allowance: Allowance) -> Outcome {
        let mut output = self.output();
        let ended = match &program.claude {
            Some(form) => match self.run_claude_hook(program, form, input, allowance) {
                Ok(outcome) => return outcome,
                Err(error) => Err(error),
            },
            None => self.watch(program, input, None, &mut |bytes| _ = output.push(bytes)),
        };
        let status = match ended {
            Ok(Exit::Exited(0)) => String::new(),
            Ok(Exit::Exited(status)) => format!("\n{}", Outcome::exit_line(status)),
            Ok(Exit::TimedOut(limit)) => format!("\n[Stopped after its timeoutSeconds, {}]", limit.as_secs()),
            Ok(Exit::Cancelled) => "\n[Interrupted. It may have partly run.]".into(),
            Err(error) => format!("\n[{error:#}]"),
        };
        output.finish();
        let text = output.take(allowance.room().less(&status)).trim_end().to_owned() + &status;
        Outcome { success: status.is_empty(), ..Outcome::success(text.trim_start_matches('\n')) }
    }

    /// Such a hook answers with its exit status, JSON on stdout and a reason on stderr. If it cannot answer, it fails.
    fn run_claude_hook(
        &self,
        program: &Program,
        form: &ClaudeForm,
        input: &Value,
        allowance: Allowance,
    ) -> Result<Outcome> {
        let (mut stdout, mut log) = (Vec::new(), tempfile::tempfile()?);
        let keep = &mut |bytes: &[u8]| stdout.extend(bytes.iter().take(LONGEST_ANSWER + 1 - stdout.len()));
        let status = match self.watch(program, input, Some(log.try_clone()?), keep)? {
            Exit::Exited(status) => status,
            Exit::TimedOut(limit) => bail!("Stopped after its timeout, {} seconds", limit.as_secs_f64()),
            Exit::Cancelled => bail!("Interrupted"),
        };
        // Half of its JSON would say nothing, and so allow what the hook may have refused.
        ensure!(stdout.len() <= LONGEST_ANSWER, "It printed over the limit of {} MiB", LONGEST_ANSWER >> 20);
        let mut stderr = Vec::new();
        log.rewind()?;
        log.take(LONGEST_ANSWER as u64).read_to_end(&mut stderr)?;
        let [stdout, stderr] = [&stdout, &stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let mut outcome =
            claude_hooks::outcome(&form.name, form.event, form.refuses, status, stdout.trim(), stderr.trim());
        if outcome.success && form.event == Event::BeforeCall {
            outcome = claude_hooks::refusal_of_rewritten(&stdout, &input["tool_input"]).unwrap_or(outcome);
        }
        outcome.text = self.fit(&outcome.text, allowance).into();
        for fact in &mut outcome.facts {
            if let Fact::Hook(
                HookWish::Ask(text) | HookWish::Note(text) | HookWish::Context(text) | HookWish::GoOn(text),
            ) = fact
            {
                *text = self.fit(text.trim_end(), allowance);
            }
        }
        Ok(outcome)
    }

    /// `text` with keys masked, and if it is too long, saved and cut as a command's output is.
    pub fn fit(&self, text: &str, allowance: Allowance) -> String {
        let mut output = self.output();
        for piece in text.as_bytes().chunks(Allowance::BYTES) {
            output.push(piece);
        }
        output.finish();
        output.take(allowance.room())
    }

    fn output(&self) -> Output {
        self.secrets.look_around(self.workspace);
        Output::new(self.secrets.clone(), self.home.output_stem(self.workspace, self.session))
    }

    /// Without a file for its `errors`, they go to `on_output` with the rest.
    fn watch(
        &self,
        program: &Program,
        input: &Value,
        errors: Option<File>,
        on_output: &mut dyn FnMut(&[u8]),
    ) -> Result<Exit> {
        ensure!(!self.cancel.is_cancelled(), "Interrupted");
        let ((stdin, mut feed), (printed, stdout)) = (io::pipe()?, io::pipe()?);
        // The scripts that were approved for a hook are those that its paths lead to from its own project.
        let folder = if let Needs::ApprovalOfHooks(folder) = &program.needs { folder } else { self.workspace };
        let mut command = process::command(&program.words[0], folder, self.secrets);
        command.args(&program.words[1..]).stdin(stdin).stdout(stdout.try_clone()?);
        command.stderr(errors.map_or(Stdio::from(stdout), Stdio::from));
        match &program.needs {
            Needs::Nothing => {}
            Needs::Trust => check_trust(self.home, self.workspace)?,
            Needs::ApprovalOfHooks(folder) => ensure!(
                self.home.approves_claude_hooks(folder),
                "The hooks in .claude have changed, and none is started until the user runs /trust grant"
            ),
        }
        command.envs((program.needs != Needs::Nothing).then_some(KEEP_PYTHON_TIDY));
        if let Some(ClaudeForm { project, plugin, .. }) = &program.claude {
            command.env("CLAUDE_PROJECT_DIR", project).envs(plugin.iter().map(|folder| ("CLAUDE_PLUGIN_ROOT", folder)));
        }
        let line = format!("{input}\n");
        // A program need not read its input, so nothing waits for this.
        thread::Builder::new().spawn(move || feed.write_all(line.as_bytes()))?;
        let process = Process::spawn(command).with_context(|| format!("Cannot start {}", program.words[0]))?;
        Ok(process.watch(printed, Some(program.timeout), self.cancel, on_output)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_loses_its_folders_in_a_programs_name() {
        let words = ["/bin/sh", "-c", "cat >> logs/turns"].map(String::from).into();
        assert_eq!(Program { words, ..Program::default() }.name(), "sh -c cat >> logs/turns");
    }
}
