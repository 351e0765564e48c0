//! `crystal completions`: a script that completes commands and flags.

use anyhow::Result;
use argh::{ArgsInfo, CommandInfoWithArgs, FromArgs, SubCommandInfo};
use argh_complete::Generator;
use argh_complete::bash::Bash;
use argh_complete::fish::Fish;
use argh_complete::zsh::Zsh;

use crate::cli::{self, Command};

type Generate = fn(&str, &CommandInfoWithArgs) -> String;

/// Print completions for a shell.
#[derive(ArgsInfo, FromArgs)]
#[argh(
    example = "source <(crystal completions bash)\ncrystal completions fish > ~/.config/fish/completions/crystal.fish"
)]
pub struct Flags {
    /// bash, zsh or fish
    #[argh(positional, from_str_fn(shell))]
    shell: Generate,
}

fn shell(word: &str) -> Result<Generate, String> {
    cli::choice(word, &[("bash", Bash::generate as Generate), ("zsh", Zsh::generate), ("fish", fish)])
}

/// The generator's `-x` is an error before fish 4, and `-o` works in both.
fn fish(name: &str, command: &CommandInfoWithArgs) -> String {
    Fish::generate(name, command).replace("commandline -xpc", "commandline -opc")
}

pub fn print(flags: &Flags, commands: Vec<Command>) -> Result<()> {
    let subcommand = |Command { name, summary, flags, .. }: &Command| SubCommandInfo {
        name,
        command: CommandInfoWithArgs { name, description: summary, ..flags() },
    };
    let whole =
        CommandInfoWithArgs { commands: commands[1..].iter().map(subcommand).collect(), ..(commands[0].flags)() };
    Ok(cli::print(&(flags.shell)("crystal", &whole))?)
}
