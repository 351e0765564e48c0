//! Slash commands: from a line to the command in the [`table`], and what their handlers share.

mod approval;
mod compact;
mod control;
mod extension;
mod helper;
mod model;
mod report;
mod table;

use std::path::PathBuf;

use serde_json::Value;
pub(crate) use table::list;
use table::{COMMANDS, WhenBusy, built_in};

use crate::effect::Preference;
use crate::query::{NameMatches, Query};
use crate::settings::Edit;
use crate::text::nearest;
use crate::{Engine, engine};

/// The error is for the user.
pub(crate) type Done = Result<(), String>;

/// The name in a line that has the shape of a command, which `/usr/bin/env` and `/notes.txt` have not.
pub fn name(line: &str) -> Option<&str> {
    let name = first_word(line).0.strip_prefix('/')?;
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c));
    (plain && name.starts_with(|c: char| c.is_ascii_alphabetic())).then_some(name)
}

/// Whether an extension may add a command of this name.
pub fn check_name(word: &str) -> Result<(), String> {
    match name(&format!("/{word}")) {
        _ if built_in(word).is_some() => Err(format!("/{word} is one of Crystal's own commands")),
        Some(name) if name == word => Ok(()),
        _ => Err("its name must be a letter and then letters, digits, _, - or :".into()),
    }
}

pub(crate) fn run(engine: &mut Engine, line: &str) {
    dispatch(engine, line).unwrap_or_else(|problem| engine.cx.error(problem));
}

fn dispatch(engine: &mut Engine, line: &str) -> Done {
    let (name, arguments) = (name(line).unwrap_or_default().to_lowercase(), first_word(line).1);
    let Some(command) = built_in(&name) else {
        match engine.cx.setup.extensions.commands.get(&name).map(|command| command.expand(arguments)) {
            _ if engine.loader.is_searching() && engine.deferred.is_none() => engine.deferred = Some(line.into()),
            Some(message) => engine::enqueue(engine, &message),
            None => return unknown(engine, name, line.into()),
        }
        return Ok(());
    };
    if command.arguments.is_empty() && !arguments.is_empty() {
        return Err(format!("/{name} takes no argument."));
    }
    match command.when_busy {
        WhenBusy::Interrupts if engine.is_busy() => {
            engine.interrupt();
            engine.deferred = Some(line.into());
            return Ok(());
        }
        WhenBusy::Refused => refuse_if_busy(engine, &name)?,
        WhenBusy::Interrupts | WhenBusy::Runs => {}
    }
    (command.run)(engine, arguments)
}

/// `/tmp is full` is a message; anything else that names no command is a slip.
fn unknown(engine: &mut Engine, name: String, line: String) -> Done {
    let query = Query::NameMatches { word: first_word(&line).0.into(), base: PathBuf::from("/") };
    engine.query(query, move |engine, matches: NameMatches| {
        if matches.directory.is_some() && !first_word(&line).1.is_empty() {
            engine::enqueue(engine, &line);
            return Ok(());
        }
        let added = engine.cx.setup.extensions.commands.keys().map(String::as_str);
        let names = COMMANDS.iter().flat_map(|command| command.names).copied().chain(added);
        let nearest = nearest(&name, names).unwrap_or("help");
        Err(format!("There is no command /{name}. Did you mean /{nearest}? /help lists them all."))
    })
}

fn refuse_if_busy(engine: &Engine, name: &str) -> Done {
    match engine.is_busy() {
        true => Err(format!("/{name} cannot run during a turn or a compaction. Wait for it, or interrupt it.")),
        false => Ok(()),
    }
}

/// The first word, and the rest without the space around it.
pub(crate) fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// `on` or `off`; with neither, the opposite of what it is `now`.
fn toggle(argument: &str, now: bool) -> Result<bool, String> {
    match argument.to_lowercase().as_str() {
        "" => Ok(!now),
        "on" => Ok(true),
        "off" => Ok(false),
        _ => Err(format!("Expected `on` or `off`, not `{argument}`.")),
    }
}

fn on_or_off(on: bool) -> &'static str {
    if on { "on" } else { "off" }
}

/// Writes one key of `config.json`, or with no value removes it.
fn remember(engine: &mut Engine, key: &[&str], value: Option<impl Into<Value>>) {
    let edit = value.map_or_else(|| Edit::remove(key), |value| Edit::set(key, value));
    engine.cx.remember(Preference::Setting(edit));
}
