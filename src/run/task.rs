//! The task: from the arguments, from stdin, or from both.

use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use crystal_io::standard_input::{self, Source};
use crystal_state::command;
use crystal_state::front_end::{Action, MESSAGE_LIMIT};
use crystal_state::image::MARKER_PREFIX;

const NO_TASK: &str = "There is no task. Give one as an argument or on stdin: crystal run \"Fix the failing test\"";
/// Many programs leave the stdin of what they start open and never write to it.
pub const STDIN_WAIT: Duration = Duration::from_secs(3);

pub struct Task {
    pub text: String,
    /// The task without what is piped in beside it, which is data.
    own_words: String,
    /// The name that `--command` gives. The text is then that command's arguments.
    command: Option<String>,
    /// Stdin is a pipe that gave nothing in time, and may yet.
    pub has_left_stdin: bool,
}

impl Task {
    pub fn read(mut words: Vec<String>, command: Option<String>) -> Result<Self> {
        let command = command.map(|name| name.trim_start_matches('/').to_lowercase());
        if let Some(name) = &command {
            ensure!(
                !name.is_empty()
                    && !name.contains(char::is_whitespace)
                    && !name.contains('/')
                    && command::starts_a_turn(name),
                "--command takes the name of one of your own commands, review or init, and /{name} is none of those."
            );
        }
        let asked_for_stdin = words.pop_if(|word| word == "-").is_some();
        let needs_stdin = words.is_empty() && command.is_none();
        ensure!(asked_for_stdin || !needs_stdin || !io::stdin().is_terminal(), NO_TASK);
        let source = standard_input::source();
        let reads_stdin = asked_for_stdin
            || needs_stdin
            || source == Source::UnreadFile
            || (source == Source::Pipe && standard_input::wait(Some(STDIN_WAIT)));

        let text = format!("{}\n\n{}", words.join(" "), if reads_stdin { stdin()? } else { String::new() });
        let text = text.replace(MARKER_PREFIX, "").trim().to_owned();
        ensure!(!text.is_empty() || command.is_some(), NO_TASK);
        ensure!(text.len() <= MESSAGE_LIMIT, too_long());
        if let Some(name) = command::name(&text).filter(|name| command.is_none() && !Path::new("/").join(name).exists())
        {
            bail!(
                "`crystal run` takes a task, not a slash command such as /{name}. For one of your own, use --command."
            );
        }
        let own_words = if needs_stdin { text.clone() } else { words.join(" ").replace(MARKER_PREFIX, "") };
        Ok(Self { text, own_words, command, has_left_stdin: source == Source::Pipe && !reads_stdin })
    }

    pub fn into_action(self) -> Action {
        match self.command {
            Some(name) => Action::submit(format!("/{name} {}", self.text), &self.own_words),
            // `Submit` would take it for a command.
            None if self.text.starts_with(['/', '!']) => Action::Enqueue(self.text),
            None => Action::submit(self.text, &self.own_words),
        }
    }
}

fn stdin() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(MESSAGE_LIMIT as u64 + 1).read_to_end(&mut bytes).context("Cannot read stdin")?;
    ensure!(bytes.len() <= MESSAGE_LIMIT, too_long());
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn too_long() -> String {
    format!("A task can be {} MiB at most. Put it in a file, and name that in the task.", MESSAGE_LIMIT >> 20)
}
