//! The command line, and the front ends that it starts.

mod chat;
mod cli;
mod models;
mod printable;
mod replay;
mod run;
mod sessions;
mod trust;

use std::process::ExitCode;

use anyhow::Result;

use crate::cli::Command;
use crate::printable::printable;

fn main() -> ExitCode {
    dispatch().unwrap_or_else(|error| {
        if !cli::is_closed_pipe(&error) {
            cli::warn(&format!("crystal: {}", printable(&format!("{error:#}"))));
        }
        ExitCode::FAILURE
    })
}

fn dispatch() -> Result<ExitCode> {
    match cli::parse(std::env::args_os().skip(1))? {
        Command::Print(text) => cli::print(&text)?,
        Command::Chat { flags, in_space } => return chat::run(flags.for_chat(in_space)?),
        Command::Run(flags) => return run::run(*flags),
        Command::Replay(flags) => replay::replay(&flags)?,
        Command::Sessions(flags) => sessions::sessions(flags)?,
        Command::Models(flags) => models::models(&flags)?,
        Command::Trust(flags) => trust::trust(flags)?,
    }
    Ok(ExitCode::SUCCESS)
}
