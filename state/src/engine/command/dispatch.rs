//! From a line to the command that it names.

use std::path::PathBuf;

use super::prompts::is_prompt;
use super::table::{COMMANDS, WhenBusy, built_in};
use super::words::{first_word, name};
use crate::engine::message;
use crate::engine::state::{Done, Engine};
use crate::query::{self, NameMatches};
use crate::text::did_you_mean;

/// Whether an extension may add a command of this name.
pub fn check_name(word: &str) -> Result<(), String> {
    match name(&format!("/{word}")) {
        _ if built_in(word).is_some_and(|command| !command.gives_way) => {
            Err(format!("/{word} is one of Crystal's own commands"))
        }
        Some(name) if name == word => Ok(()),
        _ => Err("its name must be a letter and then letters, digits, _, - or :".into()),
    }
}

/// Whether `/name` can be a task for a script: it is a built-in prompt, or free to be one of the user's commands.
pub fn starts_a_turn(name: &str) -> bool {
    built_in(name).is_none() || is_prompt(name)
}

pub fn run(engine: &mut Engine, line: &str) {
    dispatch(engine, line).unwrap_or_else(|problem| engine.shared.error(problem));
}

fn dispatch(engine: &mut Engine, line: &str) -> Done {
    let (name, arguments) = (name(line).unwrap_or_default().to_lowercase(), first_word(line).1);
    let may_be_users = engine.loader.is_searching() || engine.shared.setup.extensions.commands.contains_key(&name);
    let Some(command) = built_in(&name).filter(|command| !(command.gives_way && may_be_users)) else {
        match engine.shared.setup.extensions.commands.get(&name).map(|command| command.expand(arguments)) {
            _ if engine.loader.is_searching() && engine.deferred.is_none() => engine.deferred = Some(line.into()),
            Some(text) => message::enqueue(engine, &text),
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
        WhenBusy::Refused => engine.refuse_if_busy(&name)?,
        WhenBusy::Interrupts | WhenBusy::Runs => {}
    }
    (command.run)(engine, arguments)
}

/// `/tmp is full` is a message; anything else that names no command is a slip.
fn unknown(engine: &mut Engine, name: String, line: String) -> Done {
    let query = query::MatchName { word: first_word(&line).0.into(), base: PathBuf::from("/") };
    engine.query(query, move |engine, matches: NameMatches| {
        if matches.directory.is_some() && !first_word(&line).1.is_empty() {
            message::enqueue(engine, &line);
            return Ok(());
        }
        let added = engine.shared.setup.extensions.commands.keys().map(String::as_str);
        let names = COMMANDS.iter().flat_map(|command| command.names).copied().chain(added);
        Err(format!("There is no command /{name}.{} /help lists them all.", did_you_mean("/", &name, names)))
    })
}
