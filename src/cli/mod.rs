//! Reading the command line. The first word chooses the command; with none, it is the chat.

mod flags;
mod help;
mod values;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{ExitCode, Termination};

use anyhow::{Result, anyhow, bail};
use argh::{ArgsInfo, CommandInfoWithArgs, EarlyExit, FlagInfo, FlagInfoKind, FromArgs};
use crystal_state::text::did_you_mean;
pub use flags::Flags;
pub use values::{choice, positive};

use crate::printable::printable;

/// Reads the arguments after a command's name and runs it. An early exit is for help, or a complaint.
type Run = dyn Fn(&str, &[&str]) -> Result<Result<ExitCode>, EarlyExit>;

pub struct Command {
    pub name: &'static str,
    pub summary: &'static str,
    /// What follows its name, for the help.
    usage: &'static str,
    examples: &'static [&'static str],
    pub flags: fn() -> CommandInfoWithArgs,
    run: Box<Run>,
}

impl Command {
    pub fn new<F: FromArgs + ArgsInfo + 'static, T: Termination + 'static>(
        name: &'static str,
        summary: &'static str,
        run: fn(F) -> Result<T>,
    ) -> Self {
        let run = move |name: &str, arguments: &[&str]| Ok(run(F::from_args(&[name], arguments)?).map(T::report));
        Self { name, summary, usage: "[FLAGS]", examples: &[], flags: F::get_args_info, run: Box::new(run) }
    }

    pub fn used_as(self, usage: &'static str, examples: &'static [&'static str]) -> Self {
        Self { usage, examples, ..self }
    }
}

pub fn dispatch(commands: &[Command], arguments: impl Iterator<Item = OsString>) -> Result<ExitCode> {
    let unicode =
        |argument: OsString| argument.into_string().map_err(|bad| anyhow!("The argument {bad:?} is not valid UTF-8."));
    let mut arguments: Vec<String> = arguments.map(unicode).collect::<Result<_>>()?;
    if arguments.first().is_some_and(|first| first == "help") {
        arguments.remove(0);
        arguments.push("--help".into());
    }
    let (word, rest) = match arguments.split_first() {
        Some((first, _)) if first == "--version" || first == "-V" => {
            print(concat!("crystal ", env!("CARGO_PKG_VERSION")))?;
            return Ok(ExitCode::SUCCESS);
        }
        Some((first, rest)) if !first.starts_with('-') => (first.as_str(), rest),
        _ => ("", &arguments[..]),
    };
    let Some(command) = commands.iter().find(|command| command.name == word) else {
        let suggestion = did_you_mean("crystal ", word, commands[1..].iter().map(|command| command.name));
        bail!("There is no command `{word}`.{suggestion} For a task, use `crystal run TASK`.");
    };

    let name = format!("crystal {word}").trim_end().to_owned();
    match (command.run)(&name, &normalise((command.flags)().flags, rest)?) {
        Ok(status) => status,
        Err(EarlyExit { output, status: Err(()) }) => bail!("{}\nSee `{name} --help`.", output.trim_end()),
        Err(EarlyExit { status: Ok(()), .. }) => {
            print(&help::text(command, commands))?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

/// Rewrites the forms that people type and argh does not know: `--flag=value`, a bare `--resume`, `--fork` or `--economy`, a
/// lone `-`, and a task that starts with a dash and has spaces in it. Positional words all go after a `--`.
fn normalise<'a>(known: &[FlagInfo<'a>], arguments: &'a [String]) -> Result<Vec<&'a str>> {
    let (mut flags, mut words) = (Vec::new(), Vec::new());
    let mut before_task = arguments.iter().take_while(|argument| *argument != "--");
    let names_a_session = before_task.any(|argument| {
        ["-c", "--continue", "-r", "--resume"].contains(&argument.split('=').next().unwrap_or_default())
    });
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
                let longs = known.iter().map(|flag| flag.long.trim_start_matches('-'));
                let suggestion = did_you_mean("--", name.trim_start_matches('-'), longs);
                bail!("There is no flag {name} here.{suggestion} --help lists them all.");
            };
            flags.push(flag.long);
            match (&flag.kind, value) {
                (FlagInfoKind::Switch, Some(_)) => bail!("{name} takes no value."),
                (FlagInfoKind::Switch, None) => {}
                (_, Some(value)) => flags.push(value),
                _ if flag.long == "--resume" => {
                    flags.push(arguments.next_if(|next| !next.starts_with('-')).unwrap_or(""))
                }
                _ if flag.long == "--fork" && names_a_session => flags.push(""),
                _ if flag.long == "--economy" => {
                    flags.push(arguments.next_if(|next| values::switch(next).is_ok()).unwrap_or("on"))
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

/// Says what went wrong, unless it is only that the reader of stdout has had enough.
pub fn complain(error: &anyhow::Error) {
    if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        warn(&format!("crystal: {}", printable(&format!("{error:#}"))));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_arguments_after_two_dashes_are_all_the_task() {
        crystal_fuzz::text(&["-r|--model=a|-p|b|- a task|-|--plan|--duration|unlimited|-h"], |text| {
            let known = Flags::get_args_info().flags;
            let mut words: Vec<String> = text.split('|').map(Into::into).collect();
            let parse = |words: &[String]| Flags::from_args(&["crystal"], &normalise(known, words).ok()?).ok();
            parse(&words);
            words.insert(0, "--".into());
            assert_eq!(parse(&words).unwrap().task, words[1..]);
        });
    }
}
