//! The one declaration of each slash command. Help, completion and dispatch all read it.

use super::{approval, compact, control, copy, diff, extension, jobs, model, prompts, report};
use crate::dial::Dial;
use crate::engine::session;
use crate::engine::state::{Done, Engine};
use crate::extension::Extensions;
use crate::front_end::{CommandInfo, Event};

#[rustfmt::skip]
pub const COMMANDS: &[Command] = {
    use WhenBusy::{Interrupts, Refused, Runs};
    &[
        command(&["help"], "", "List the commands and keys", Runs, help),
        command(&["status"], "", "Show the session, its usage and what fills the window", Runs, report::status),
        command(&["model"], "[provider/model]", "Switch the model", Runs, model::switch),
        command(&["thinking"], "[level]", "Set how hard the model thinks", Runs, |e, word| model::turn(e, Dial::Thinking, word)),
        command(&["context"], "[size]", "Set the model's context window", Runs, |e, word| model::turn(e, Dial::Context, word)),
        command(&["tier"], "[tier]", "Set the model's service tier", Runs, |e, word| model::turn(e, Dial::Tier, word)),
        command(&["speed"], "[speed]", "Set the model's speed", Runs, |e, word| model::turn(e, Dial::Speed, word)),
        command(&["plan"], "[on|off]", "Toggle Plan mode, which changes nothing", Runs, control::plan),
        command(&["approval"], "[mode|model|thinking]", "Set what needs your approval", Runs, approval::approval),
        command(&["permissions"], "", "List and remove what you have allowed", Runs, approval::permissions),
        command(&["trust"], "[grant|forget]", "Show or change trust in this directory", Runs, session::trust),
        command(&["compact", "summarize"], "[model|thinking|summary|auto|micro]", "Summarise earlier context now", Runs, compact::compact),
        command(&["economy"], "[on|off]", "Toggle clearing old calls, which lowers the bill", Runs, compact::economy),
        command(&["btw"], "QUESTION", "Ask on the side, without adding to the conversation", Runs, control::side_question),
        command(&["review"], "[what]", "Have the model review your changes", Runs, prompts::review).giving_way(),
        command(&["init"], "[wishes]", "Have the model write an AGENTS.md for this project", Runs, prompts::init).giving_way(),
        command(&["copy"], "[block]", "Copy the last answer, or one of its code blocks", Runs, copy::copy).giving_way().unlisted_in_editors(),
        command(&["jobs"], "[stop N|all]", "List or stop background jobs", Runs, jobs::jobs).giving_way(),
        command(&["name"], "[name]", "Name this session", Runs, session::name).giving_way(),
        command(&["clear", "new"], "", "Start a new session", Interrupts, session::clear).unlisted_in_editors(),
        command(&["resume"], "[id|name|path|all]", "Go on with a saved session", Refused, session::resume).unlisted_in_editors(),
        command(&["sessions"], "[all]", "List saved sessions", Runs, session::list).unlisted_in_editors(),
        command(&["fork"], "[id]", "Go on in a copy of this or a saved session", Interrupts, session::fork).unlisted_in_editors(),
        command(&["diff"], "[turn]", "Show what the session, or its last turn, did to files", Runs, diff::diff),
        command(&["undo"], "", "Take back the last turn, and what it did to files", Refused, session::undo),
        command(&["redo"], "", "Reverse the last undo or rewind", Refused, session::redo),
        command(&["rewind"], "", "Go back to an earlier message", Refused, session::rewind),
        command(&["export"], "[markdown|json] [path]", "Write the whole conversation to a file", Runs, session::export),
        command(&["attach"], "[path]", "Attach an image, from a file or the clipboard", Runs, control::attach).unlisted_in_editors(),
        command(&["todos"], "", "Show the model's todos", Runs, report::todos),
        command(&["verbose"], "[on|off]", "Show thinking and whole tool output", Runs, control::verbose).unlisted_in_editors(),
        command(&["cd"], "PATH", "Work in another directory", Refused, session::change_directory).unlisted_in_editors(),
        command(&["add-dir"], "[path]", "Let the model work in another folder too", Runs, session::add_directory),
        command(&["space"], "", "Work in Crystal's scratch directory", Refused, session::enter_space).unlisted_in_editors(),
        command(&["promptset"], "[name]", "Choose the prompts that the model is given", Runs, extension::prompt_set),
        command(&["promptattach"], "[name]", "Turn an addition to the prompts on or off", Runs, extension::prompt_attachment),
        command(&["tools"], "[on|off|reload]", "List the model's tools, or switch external ones", Runs, extension::tools),
        command(&["skills"], "[on|off|reload]", "List or switch skills", Runs, extension::skills),
        command(&["mcp"], "[on|off|reload]", "List or switch MCP servers", Runs, extension::mcp),
        command(&["plugins"], "[on|off|reload]", "List or switch plugins", Runs, extension::plugins),
        command(&["agents"], "", "List the named agents", Runs, extension::agents),
        command(&["import"], "[name...|none]", "Use your MCP servers and hooks from other agents", Runs, extension::import),
        command(&["quit", "exit"], "", "Save and leave", Runs, jobs::quit).unlisted_in_editors(),
    ]
};

/// A row of the table.
pub struct Command {
    /// The name, then its aliases.
    pub names: &'static [&'static str],
    pub arguments: &'static str,
    summary: &'static str,
    pub when_busy: WhenBusy,
    listed_in_editors: bool,
    /// A command of the user's own with the same name takes its place.
    pub gives_way: bool,
    pub run: fn(&mut Engine, &str) -> Done,
}

/// What a command does if a turn or a compaction is running.
#[derive(Clone, Copy, PartialEq)]
pub enum WhenBusy {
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
    Command { names, arguments, summary, when_busy, listed_in_editors: true, gives_way: false, run }
}

impl Command {
    const fn giving_way(self) -> Self {
        Self { gives_way: true, ..self }
    }

    /// An editor has its own way to do it, or could not follow it.
    const fn unlisted_in_editors(self) -> Self {
        Self { listed_in_editors: false, ..self }
    }
}

fn help(engine: &mut Engine, _: &str) -> Done {
    engine.shared.emit(Event::HelpRequested(list(&engine.shared.setup.extensions)));
    Ok(())
}

pub fn built_in(name: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.names.contains(&name))
}

pub fn list(extensions: &Extensions) -> Vec<CommandInfo> {
    let info = |command: &Command| CommandInfo {
        name: command.names[0].into(),
        arguments: command.arguments.into(),
        summary: command.summary.into(),
        listed_in_editors: command.listed_in_editors,
    };
    let added = extensions.commands.iter().map(|(name, command)| CommandInfo {
        name: name.clone(),
        arguments: command.arguments.clone(),
        summary: command.summary.clone(),
        listed_in_editors: true,
    });
    let is_in_force = |command: &&Command| !extensions.commands.contains_key(command.names[0]);
    COMMANDS.iter().filter(is_in_force).map(info).chain(added).collect()
}
