//! From a line to the command that it names.

use std::path::PathBuf;

use super::custom;
use super::prompts::is_prompt;
use super::table::{COMMANDS, WhenBusy, built_in};
use super::words::{first_word, name};
use crate::engine::message;
use crate::engine::state::{Done, Engine};
use crate::extension::by_name;
use crate::query::{self, NameMatches};
use crate::text::did_you_mean;

/// Whether this is the name of one of Crystal's own commands, which no extension can take.
pub fn is_built_in(name: &str) -> bool {
    built_in(name).is_some_and(|command| !command.gives_way)
}

/// Whether `line` has the shape of a command, or could name one that an extension adds, such as `/v2.ship`.
pub fn is_command(engine: &Engine, line: &str) -> bool {
    let word = first_word(line).0.strip_prefix('/').filter(|word| !word.is_empty() && !word.contains('/'));
    let is_added =
        |word| engine.loader.is_searching() || by_name(&engine.shared.setup.extensions.commands, word).is_some();
    name(line).is_some() || word.is_some_and(is_added)
}

/// Whether `/name` can be a task for a script: it is a built-in prompt, or free to be one of the user's commands.
pub fn starts_a_turn(name: &str) -> bool {
    built_in(name).is_none() || is_prompt(name)
}

pub fn run(engine: &mut Engine, line: &str) {
    dispatch(engine, line).unwrap_or_else(|problem| engine.shared.error(problem));
}

fn dispatch(engine: &mut Engine, line: &str) -> Done {
    let (word, arguments) = first_word(line);
    let name = word.trim_start_matches('/').to_lowercase();
    let may_be_users = engine.loader.is_searching() || engine.shared.setup.extensions.commands.contains_key(&name);
    let Some(command) = built_in(&name).filter(|command| !(command.gives_way && may_be_users)) else {
        let extensions = engine.shared.setup.extensions.clone();
        let added = by_name(&extensions.commands, &name);
        // A server that is still starting may have a prompt of that name.
        let is_early = engine.loader.is_searching() || (added.is_none() && engine.loader.holds_turns(&engine.shared));
        match added {
            _ if is_early && engine.deferred.is_none() => engine.deferred = Some(line.into()),
            Some((name, command)) => return custom::run(engine, name.clone(), command, line, arguments),
            None if self::name(line).is_none() => message::enqueue(engine, line),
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
