//! External tools and hooks: programs that read JSON and print text.

use std::io::{self, Write};
use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crystal_state::extension::HookKey;
use crystal_state::id::SessionId;
use crystal_state::text::preview;
use crystal_state::tool::{Allowance, Outcome};
use serde::Deserialize;
use serde_json::Value;

use crate::home::{Home, KEEP_PYTHON_TIDY};
use crate::path::expand_tilde;
use crate::process::{self, Exit, Process};
use crate::store::fingerprint;
use crate::tool::Output;
use crate::{Cancel, Secrets};

/// The command of an external tool or a hook.
#[derive(Debug)]
pub struct Program {
    /// Never empty.
    pub words: Vec<String>,
    pub timeout: Duration,
    /// It is the workspace's, which a command may have changed since it was trusted.
    pub needs_trust: bool,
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

/// What is to hand during one call, or at the end of one turn.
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
        let status = match self.watch(program, input, &mut output) {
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

    /// `text` with keys masked, and if it is too long, saved and cut as a command's output is.
    pub fn fit(&self, text: &str, allowance: Allowance) -> String {
        let mut output = self.output();
        for piece in text.as_bytes().chunks(Allowance::BYTES) {
            output.push(piece);
        }
        output.finish();
        output.take(allowance.room())
    }

    pub fn check_trust(&self) -> Result<()> {
        ensure!(
            self.home.still_trusts(self.workspace),
            "The workspace's extensions have changed, and nothing is started until the user runs /trust grant"
        );
        Ok(())
    }

    fn output(&self) -> Output {
        self.secrets.look_around(self.workspace);
        Output::new(self.secrets.clone(), self.home.output_stem(self.workspace, self.session))
    }

    fn watch(&self, program: &Program, input: &Value, output: &mut Output) -> Result<Exit> {
        ensure!(!self.cancel.is_cancelled(), "Interrupted");
        let ((stdin, mut feed), (printed, stdout)) = (io::pipe()?, io::pipe()?);
        let mut command = process::command(&program.words[0], self.workspace, self.secrets);
        command.args(&program.words[1..]).stdin(stdin).stdout(stdout.try_clone()?).stderr(stdout);
        if program.needs_trust {
            self.check_trust()?;
            command.envs([KEEP_PYTHON_TIDY]);
        }
        let line = format!("{input}\n");
        // A program need not read its input, so nothing waits for this.
        thread::Builder::new().spawn(move || feed.write_all(line.as_bytes()))?;
        let process = Process::spawn(command).with_context(|| format!("Cannot start {}", program.words[0]))?;
        Ok(process.watch(printed, Some(program.timeout), self.cancel, &mut |bytes| _ = output.push(bytes))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_loses_its_folders_in_a_programs_name() {
        let words = ["/bin/sh", "-c", "cat >> logs/turns"].map(String::from).into();
        assert_eq!(Program { words, timeout: Duration::ZERO, needs_trust: false }.name(), "sh -c cat >> logs/turns");
    }
}
