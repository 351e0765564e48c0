//! Slash commands. Each is declared once, in [`COMMANDS`]; help, completion and dispatch all read that.

mod approval;
mod compact;
mod extension;
mod helper;
mod model;
mod report;

use std::path::PathBuf;

use serde_json::Value;

use crate::dial::Dial;
use crate::effect::Preference;
use crate::engine::{self, SideQuestion};
use crate::extension::Extensions;
use crate::front_end::{CommandInfo, Event, ImageSource};
use crate::query::{Meanings, Query};
use crate::session::{self, Mode};
use crate::settings::Edit;
use crate::text::{nearest, unquoted};
use crate::{Effect, Engine};

/// The error is for the operator.
pub(crate) type Done = Result<(), String>;

struct Command {
    /// The name, then its aliases.
    names: &'static [&'static str],
    arguments: &'static str,
    summary: &'static str,
    when_busy: WhenBusy,
    run: fn(&mut Engine, &str) -> Done,
}

/// What a command does if a turn or a compaction is running.
#[derive(Clone, Copy, PartialEq)]
enum WhenBusy {
    Runs,
    Interrupts,
    Refused,
}

const fn command(
    names: &'static [&'static str],
    arguments: &'static str,
    summary: &'static str,
    when_busy: WhenBusy,
    run: fn(&mut Engine, &str) -> Done,
) -> Command {
    Command { names, arguments, summary, when_busy, run }
}

#[rustfmt::skip]
const COMMANDS: &[Command] = {
    use WhenBusy::{Interrupts, Refused, Runs};
    &[
        command(&["help"], "", "List the commands and keys", Runs, report::help),
        command(&["status"], "", "Show the session, its usage and what fills the window", Runs, report::status),
        command(&["model"], "[provider/model]", "Switch the model", Runs, model::switch),
        command(&["thinking"], "[level]", "Set how hard the model thinks", Runs, |e, word| model::turn(e, Dial::Thinking, word)),
        command(&["context"], "[size]", "Set the model's context window", Runs, |e, word| model::turn(e, Dial::Context, word)),
        command(&["tier"], "[tier]", "Set the model's service tier", Runs, |e, word| model::turn(e, Dial::Tier, word)),
        command(&["speed"], "[speed]", "Set the model's speed", Runs, |e, word| model::turn(e, Dial::Speed, word)),
        command(&["plan"], "[on|off]", "Toggle Plan mode, which changes nothing", Runs, plan),
        command(&["approval"], "[mode|model|thinking]", "Set what needs your approval", Runs, approval::approval),
        command(&["permissions"], "", "List and remove what you have allowed", Runs, approval::permissions),
        command(&["trust"], "[grant|forget]", "Show or change trust in this directory", Runs, session::trust),
        command(&["compact", "summarize"], "[model|thinking|summary|auto|micro]", "Summarise earlier context now", Runs, compact::compact),
        command(&["btw"], "QUESTION", "Ask on the side, without adding to the conversation", Runs, side_question),
        command(&["clear", "new"], "", "Start a new session", Interrupts, session::clear),
        command(&["resume"], "[id|path|all]", "Go on with a saved session", Refused, session::resume),
        command(&["sessions"], "[all]", "List saved sessions", Runs, session::list),
        command(&["fork"], "[id]", "Go on in a copy of this or a saved session", Interrupts, session::fork),
        command(&["undo"], "", "Take back the last turn", Refused, session::undo),
        command(&["rewind"], "", "Go back to an earlier message", Refused, session::rewind),
        command(&["export"], "[markdown|json] [path]", "Write the whole conversation to a file", Runs, session::export),
        command(&["attach"], "[path]", "Attach an image, from a file or the clipboard", Runs, attach),
        command(&["todos"], "", "Show the model's todos", Runs, report::todos),
        command(&["verbose"], "[on|off]", "Show thinking and whole tool output", Runs, verbose),
        command(&["cd"], "PATH", "Work in another directory", Refused, session::change_directory),
        command(&["space"], "", "Work in Crystal's scratch directory", Refused, session::enter_space),
        command(&["promptset"], "[name]", "Choose the prompts that the model is given", Runs, extension::prompt_set),
        command(&["promptattach"], "[name]", "Turn an addition to the prompts on or off", Runs, extension::prompt_attachment),
        command(&["tools"], "[on|off|reload]", "List the model's tools, or switch external ones", Runs, extension::tools),
        command(&["skills"], "[on|off|reload]", "List or switch skills", Runs, extension::skills),
        command(&["mcp"], "[on|off|reload]", "List or switch MCP servers", Runs, extension::mcp),
        command(&["plugins"], "[on|off|reload]", "List or switch plugins", Runs, extension::plugins),
        command(&["quit", "exit"], "", "Save and leave", Runs, quit),
    ]
};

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

fn built_in(name: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.names.contains(&name))
}

pub(crate) fn list(extensions: &Extensions) -> Vec<CommandInfo> {
    let info = |command: &Command| CommandInfo {
        name: command.names[0].into(),
        arguments: command.arguments.into(),
        summary: command.summary.into(),
    };
    let added = extensions.commands.iter().map(|(name, command)| CommandInfo {
        name: name.clone(),
        arguments: command.arguments.clone(),
        summary: command.summary.clone(),
    });
    COMMANDS.iter().map(info).chain(added).collect()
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
        WhenBusy::Interrupts if is_busy(engine) => {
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
    let query = Query::Meanings { word: first_word(&line).0.into(), base: PathBuf::from("/") };
    engine.query(query, move |engine, meanings: Meanings| {
        if meanings.directory.is_some() && !first_word(&line).1.is_empty() {
            engine::enqueue(engine, &line);
            return Ok(());
        }
        let added = engine.cx.setup.extensions.commands.keys().map(String::as_str);
        let names = COMMANDS.iter().flat_map(|command| command.names).copied().chain(added);
        let nearest = nearest(&name, names).unwrap_or("help");
        Err(format!("There is no command /{name}. Did you mean /{nearest}? /help lists them all."))
    })
}

fn is_busy(engine: &Engine) -> bool {
    !engine.work.is_idle() || !engine.errands.is_empty()
}

fn refuse_if_busy(engine: &Engine, name: &str) -> Done {
    match is_busy(engine) {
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

/// Writes one key of `config.json`, or with no value removes it.
fn remember(engine: &mut Engine, key: &[&str], value: Option<impl Into<Value>>) {
    let edit = Edit { key: key.iter().map(|&part| part.into()).collect(), value: value.map(Into::into) };
    engine.cx.effect(Effect::Remember(Preference::Setting(edit)));
}

fn plan(engine: &mut Engine, argument: &str) -> Done {
    let plan = toggle(argument, engine.cx.setup.mode() == Mode::Plan)?;
    engine.set_mode(if plan { Mode::Plan } else { Mode::Work });
    Ok(())
}

fn verbose(engine: &mut Engine, argument: &str) -> Done {
    engine.verbose = toggle(argument, engine.verbose)?;
    engine.cx.note(if engine.verbose { "Verbose output is on." } else { "Verbose output is off." });
    Ok(())
}

fn attach(engine: &mut Engine, path: &str) -> Done {
    let path = unquoted(path);
    engine::attach(engine, if path.is_empty() { ImageSource::Clipboard } else { ImageSource::File(path.into()) })
}

fn side_question(engine: &mut Engine, question: &str) -> Done {
    if question.is_empty() {
        return Err("Put the question after /btw.".into());
    }
    if engine.side_question.is_some() {
        engine.cx.emit(Event::DraftReturned(format!("/btw {question}")));
        return Err("The last side question has not been answered yet.".into());
    }
    engine.side_question = Some(SideQuestion::start(&mut engine.cx, &engine.conversation, question)?);
    Ok(())
}

fn quit(engine: &mut Engine, _: &str) -> Done {
    engine.close();
    Ok(())
}
