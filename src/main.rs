//! The command line, and the front ends that it starts.

mod acp;
mod chat;
mod cli;
mod completions;
mod models;
mod printable;
mod replay;
mod run;
mod sessions;
mod trust;
mod undo;
mod usage;
mod why;
mod words;

use std::process::ExitCode;

use crate::cli::{Command, Flags};

/// The first is what plain `crystal` does. Help and completions are made from this table too.
fn commands() -> Vec<Command> {
    vec![
        Command::new("", "chat in this directory", |flags: Flags| chat::run(flags.for_chat(false)?)),
        Command::new("run", "do one task and exit; with no task, or a last `-`, read stdin", run::run),
        Command::new("space", "chat in a scratch directory", |flags: Flags| chat::run(flags.for_chat(true)?)),
        Command::new("acp", "serve an editor over the Agent Client Protocol", |flags: Flags| {
            acp::serve(flags.for_editor()?)
        }),
        Command::new("sessions", "list, search, export and delete saved sessions", sessions::sessions),
        Command::new("why", "show the session and the request behind a line of a file", why::why),
        Command::new("usage", "sum tokens and cost by day, model and workspace", usage::usage),
        Command::new("models", "list the models that you can use", |flags| models::models(&flags)),
        Command::new("trust", "trust this directory", trust::trust),
        Command::new("replay", "play a recording", |flags| replay::replay(&flags)),
        Command::new("completions", "print completions for a shell", |flags| completions::print(&flags, commands())),
    ]
}

fn main() -> ExitCode {
    cli::dispatch(&commands(), std::env::args_os().skip(1)).unwrap_or_else(|error| {
        cli::complain(&error);
        ExitCode::FAILURE
    })
}
