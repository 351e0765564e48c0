//! The task: from the arguments, from stdin, or from both.

use std::io::{self, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use crystal_state::command;
use crystal_state::front_end::MESSAGE_LIMIT;
use crystal_state::image::MARKER_PREFIX;

const NO_TASK: &str = "There is no task. Give one as an argument or on stdin: crystal run \"Fix the failing test\"";

pub fn read(mut words: Vec<String>) -> Result<String> {
    let asked_for_stdin = words.pop_if(|word| word == "-").is_some();
    ensure!(asked_for_stdin || !words.is_empty() || !io::stdin().is_terminal(), NO_TASK);
    let mut task = words.join(" ");
    if asked_for_stdin || words.is_empty() {
        task = format!("{task}\n\n{}", stdin()?);
    }
    let task = task.replace(MARKER_PREFIX, "").trim().to_owned();
    ensure!(!task.is_empty(), NO_TASK);
    ensure!(task.len() <= MESSAGE_LIMIT, too_long());
    if let Some(name) = command::name(&task).filter(|name| !Path::new("/").join(name).exists()) {
        bail!("`crystal run` takes a task, not a slash command such as /{name}. Use the chat, or a flag from --help.");
    }
    Ok(task)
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
