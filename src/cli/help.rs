//! What `--help` prints: the commands first, and then the flags in groups, each with its value.

use std::fmt::Write;

use argh::{FlagInfo, FlagInfoKind};

use super::Command;
use super::flags::{GROUPS, refused_by};

const WIDTH: usize = 100;
/// Where the text beside a flag or a command starts.
const COLUMN: usize = 32;

/// The help of `command`. That of the first of the `commands` lists them all.
pub fn text(command: &Command, commands: &[Command]) -> String {
    let info = (command.flags)();
    let is_first = command.name == commands[0].name;
    let shares_flags = info.description == (commands[0].flags)().description;
    let about = if shares_flags && !is_first { sentence(command.summary) } else { info.description.to_owned() };
    let name = format!("crystal {}", command.name);
    let mut text = format!("{}\nUsage: {} {}\n", wrapped(String::new(), &about, 0), name.trim_end(), command.usage);
    if is_first {
        text += "\nCommands:\n";
        text.extend(commands.iter().map(|command| row(&format!("crystal {}", command.name), command.summary)));
    }
    if !command.examples.is_empty() || !info.examples.is_empty() {
        text += "\nExamples:\n";
        let examples = command.examples.iter().copied().chain(info.examples.iter().flat_map(|lines| lines.lines()));
        text.extend(examples.map(|example| format!("  {example}\n")));
    }
    if !shares_flags && info.positionals.iter().any(|positional| !positional.description.is_empty()) {
        text += "\nArguments:\n";
        text.extend(info.positionals.iter().map(|it| row(&it.name.to_uppercase(), it.description)));
    }

    let (refused, mut heading) = (refused_by(command.name), Some("Flags"));
    for flag in info.flags.iter().filter(|flag| flag.long != "--help") {
        let group = GROUPS.iter().find(|(_, first)| shares_flags && *first == flag.long);
        heading = group.map(|(heading, _)| *heading).or(heading);
        if !refused.contains(&flag.long) {
            if let Some(heading) = heading.take() {
                let _ = writeln!(text, "\n{heading}:");
            }
            text += &row(&spelled(flag), flag.description);
        }
    }
    text.extend(info.notes.iter().map(|note| format!("\n{}", wrapped(String::new(), note, 0))));
    text
}

fn sentence(summary: &str) -> String {
    let (first, rest) = summary.split_at(summary.ceil_char_boundary(1));
    format!("{}{rest}.", first.to_uppercase())
}

fn spelled(flag: &FlagInfo) -> String {
    let short = flag.short.map(|letter| format!("-{letter}, ")).unwrap_or_default();
    match flag.kind {
        FlagInfoKind::Switch => format!("{short}{}", flag.long),
        FlagInfoKind::Option { arg_name } => format!("{short}{} {arg_name}", flag.long),
    }
}

fn row(name: &str, text: &str) -> String {
    wrapped(format!("  {name:<0$} ", COLUMN - 3), text, COLUMN)
}

/// `text` after `line`, in rows that go on at `indent`.
fn wrapped(mut line: String, text: &str, indent: usize) -> String {
    let mut rows = String::new();
    for word in text.split_whitespace() {
        if line.len() + word.len() > WIDTH {
            let _ = writeln!(rows, "{}", std::mem::replace(&mut line, " ".repeat(indent)).trim_end());
        }
        line.extend([word, " "]);
    }
    rows + line.trim_end() + "\n"
}
