//! Reading the command line. The first word chooses the command; with none, it is the chat.

mod flags;
mod values;

use std::ffi::OsString;
use std::io::{self, Write};

use anyhow::{Result, anyhow, bail};
use argh::{ArgsInfo, EarlyExit, FlagInfoKind, FromArgs};
use crystal_state::text::nearest;
pub use flags::Flags;
pub use values::choice;

use crate::{models, replay, sessions, trust};

pub enum Command {
    /// Help, or the version.
    Print(String),
    Chat {
        flags: Box<Flags>,
        in_space: bool,
    },
    Run(Box<Flags>),
    Replay(replay::Flags),
    Sessions(sessions::Flags),
    Models(models::Flags),
    Trust(trust::Flags),
}

const COMMANDS: [&str; 7] = ["run", "space", "sessions", "models", "trust", "replay", "help"];

pub fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Command> {
    let unicode =
        |argument: OsString| argument.into_string().map_err(|bad| anyhow!("The argument {bad:?} is not valid UTF-8."));
    let arguments: Vec<String> = arguments.map(unicode).collect::<Result<_>>()?;
    let (first, rest) = arguments.split_first().map_or(("", &[][..]), |(first, rest)| (first.as_str(), rest));
    match first {
        "--version" | "-V" => Ok(Command::Print(format!("crystal {}", env!("CARGO_PKG_VERSION")))),
        "help" => parse(rest.iter().map(OsString::from).chain(["--help".into()])),
        "run" => read("crystal run", rest, |flags| Command::Run(Box::new(flags))),
        "space" => read("crystal space", rest, |flags| Command::Chat { flags: Box::new(flags), in_space: true }),
        "replay" => read("crystal replay", rest, Command::Replay),
        "sessions" => read("crystal sessions", rest, Command::Sessions),
        "models" => read("crystal models", rest, Command::Models),
        "trust" => read("crystal trust", rest, Command::Trust),
        _ if first.is_empty() || first.starts_with('-') => {
            read("crystal", &arguments, |flags| Command::Chat { flags: Box::new(flags), in_space: false })
        }
        _ => bail!(
            "There is no command `{first}`. Did you mean `crystal {}`? For a task, use `crystal run TASK`.",
            nearest(first, COMMANDS).unwrap_or_default()
        ),
    }
}

fn read<F: FromArgs + ArgsInfo>(
    name: &str,
    arguments: &[String],
    command: impl FnOnce(F) -> Command,
) -> Result<Command> {
    match F::from_args(&[name], &normalise::<F>(arguments)?) {
        Ok(flags) => Ok(command(flags)),
        Err(EarlyExit { output, status: Ok(()) }) => Ok(Command::Print(output)),
        Err(EarlyExit { output, .. }) => bail!("{}\nSee `{name} --help`.", output.trim_end()),
    }
}

/// Rewrites the forms that people type and argh does not know: `--flag=value`, a bare `--resume`, a lone `-`, and a
/// task that starts with a dash and has spaces in it. Positional words all go after a `--`.
fn normalise<F: ArgsInfo>(arguments: &[String]) -> Result<Vec<&str>> {
    let known = F::get_args_info().flags;
    let (mut flags, mut words) = (Vec::new(), Vec::new());
    let mut arguments = arguments.iter().map(String::as_str).peekable();
    while let Some(argument) = arguments.next() {
        let (name, value) = argument.split_once('=').map_or((argument, None), |(name, value)| (name, Some(value)));
        if argument == "--" {
            words.extend(&mut arguments);
        } else if !name.starts_with('-') || name == "-" || name.contains(char::is_whitespace) {
            words.push(argument);
        } else if name == "-h" {
            flags.push("--help");
        } else {
            let is_short = |short: char| name.chars().eq(['-', short]);
            let Some(flag) = known.iter().find(|flag| flag.long == name || flag.short.is_some_and(is_short)) else {
                let nearest = nearest(name, known.iter().map(|flag| flag.long)).unwrap_or_default();
                bail!("There is no flag {name} here. Did you mean {nearest}? --help lists them all.");
            };
            flags.push(flag.long);
            match (&flag.kind, value) {
                (FlagInfoKind::Switch, Some(_)) => bail!("{name} takes no value."),
                (FlagInfoKind::Switch, None) => {}
                (_, Some(value)) => flags.push(value),
                _ if flag.long == "--resume" => {
                    flags.push(arguments.next_if(|next| !next.starts_with('-')).unwrap_or(""))
                }
                _ => flags.push(arguments.next().ok_or_else(|| anyhow!("{name} needs a value after it."))?),
            }
        }
    }
    Ok(flags.into_iter().chain((!words.is_empty()).then_some("--")).chain(words).collect())
}

/// Unlike `println!`, these two do not panic when the reader has gone.
pub fn print(text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{}", text.trim_end())
}

pub fn warn(text: &str) {
    let _ = writeln!(io::stderr(), "{}", text.trim_end());
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
