//! The command line, and the front ends that it starts.

mod acp;
mod chat;
mod cli;
mod completions;
mod doctor;
mod mcp;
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

/// Every command, starting with what plain `crystal` does. Help and completions are made from this table too.
fn commands() -> Vec<Command> {
    vec![
        Command::new("", "chat in this directory", |flags: Flags| chat::run(flags.for_chat(false)?)).used_as(
            "[COMMAND] [FLAGS]",
            &["crystal --continue", "crystal --base-url http://localhost:8080/v1", "crystal run --help"],
        ),
        Command::new("run", "do one task and exit; what is piped in is added to the task", run::run).used_as(
            "[FLAGS] [TASK] [-]",
            &[
                r#"crystal run --approval edit "Rename Config to Settings""#,
                r#"git diff | crystal run --plan --format answer "Review this change""#,
                r#"make test 2>&1 | crystal run "Explain the failure" -    # `-` waits for a slow pipe"#,
            ],
        ),
        Command::new("space", "chat in a scratch directory", |flags: Flags| chat::run(flags.for_chat(true)?)),
        Command::new("acp", "serve an editor over the Agent Client Protocol", |flags: Flags| {
            acp::serve(flags.for_editor()?)
        }),
        Command::new("sessions", "list, search, export, undo and delete saved sessions", sessions::sessions)
            .used_as("[all | [all] search WORDS | export ID | undo ID | redo ID | delete ID] [FLAGS]", &[]),
        Command::new("why", "show the session and the request behind a line of a file", why::why)
            .used_as("FILE[:LINE] [FLAGS]", &[]),
        Command::new("usage", "sum tokens and cost by day, model and workspace", usage::usage),
        Command::new("models", "list the models that you can use", |flags| models::models(&flags)),
        Command::new("doctor", "list what is found and left out here, and try the key and servers", doctor::doctor),
        Command::new("mcp", "add, list and remove MCP servers, and sign in to them", mcp::mcp),
        Command::new("import", "use your MCP servers and hooks from Claude Code and Codex", mcp::import),
        Command::new("trust", "trust this directory", trust::trust),
        Command::new("replay", "play a recording", |flags| replay::replay(&flags)).used_as("FILE [FLAGS]", &[]),
        Command::new("completions", "print completions for a shell", |flags| completions::print(&flags, commands()))
            .used_as("SHELL", &[]),
    ]
}

fn main() -> ExitCode {
    cli::dispatch(&commands(), std::env::args_os().skip(1)).unwrap_or_else(|error| {
        cli::complain(&error);
        ExitCode::FAILURE
    })
}
