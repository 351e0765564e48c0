//! How much of a command a grant may name: the more harm it can do, the less a grant for it covers.

mod danger;
mod git;
mod kinds;
mod options;
mod programs;

pub use self::danger::{changes_only_wording, changes_what_runs};
pub use self::kinds::Coverage;
use self::kinds::named;
use self::options::operands;
pub use self::options::skip as skip_options;
use self::programs::{
    GROUPED_SUBCOMMANDS, INTERPRETERS, NEED_A_SUBCOMMAND, OPAQUE, RUNNERS, TASK_RUNNERS, WITHOUT_SUBCOMMANDS,
};
use super::reading::is_reader;
use super::text::is_among;
use super::word::Word;

pub fn of(words: &[Word]) -> Coverage {
    let texts: Vec<_> = words.iter().map(|word| word.text.as_str()).collect();
    match of_texts(&texts) {
        // A wildcard may turn into any subcommand or file.
        Coverage::Named { name, overwrites }
            if overwrites.iter().chain([&name]).any(|text| text.contains(['*', '?'])) =>
        {
            Coverage::Exact
        }
        coverage => coverage,
    }
}

fn of_texts(words: &[&str]) -> Coverage {
    let Some((&first, arguments)) = words.split_first() else { return Coverage::Exact };
    let program = program_name(first);
    let coverage = match (program, arguments) {
        ("source" | ".", [script]) if script.ends_with("bin/activate") => named(words),
        // A reader that gets here has a flag that writes or runs something.
        _ if is_among(OPAQUE, program) || is_reader(program) => return Coverage::Never,
        _ if first.starts_with('-') => return Coverage::Exact,
        ("git", _) => git::of(arguments).after(first),
        ("cp" | "mv" | "ln" | "tee", _) => file_command(first, arguments),
        ("chmod", ["+x" | "u+x" | "a+x", files @ ..]) if operands(files).count() == files.len() => named(&words[..2]),
        ("swift", ["build" | "test" | "run", ..]) => named(&words[..2]),
        _ if is_among(INTERPRETERS, program) => interpreted(arguments).after(first),
        _ if is_among(RUNNERS, program) => run(program, arguments).after(first),
        _ if is_among(WITHOUT_SUBCOMMANDS, program) => named(&[first]),
        _ if is_among(TASK_RUNNERS, program) => named(&options::tasks(program, arguments)).after(first),
        _ => with_subcommand(program, arguments).after(first),
    };
    match coverage {
        Coverage::Named { name, .. } if program != "git" && danger::is_dangerous(program, &name, arguments) => {
            Coverage::Exact
        }
        coverage => coverage,
    }
}

/// The file's name without a version, so that `/usr/bin/python3.12` is `python`.
pub fn program_name(word: &str) -> &str {
    match word.rsplit('/').next().unwrap_or(word) {
        "." => ".",
        file => file.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
    }
}

fn with_subcommand(program: &str, arguments: &[&str]) -> Coverage {
    let is_subcommand = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_lowercase())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
    };
    match options::skip(program, arguments) {
        [subcommand, rest @ ..] if is_subcommand(subcommand) => {
            let pair = format!("{program}:{subcommand}");
            if is_among(RUNNERS, &pair) {
                run(&pair, rest).after(subcommand)
            } else if *subcommand == "eval" {
                Coverage::Never
            } else if is_among(GROUPED_SUBCOMMANDS, program) || is_among(GROUPED_SUBCOMMANDS, &pair) {
                match options::skip(&pair, rest).first() {
                    Some(inner) if is_subcommand(inner) => named(&[subcommand, inner]),
                    _ => Coverage::Exact,
                }
            } else {
                named(&[subcommand])
            }
        }
        _ if is_among(NEED_A_SUBCOMMAND, program) => Coverage::Exact,
        _ => named(&[]),
    }
}

/// The coverage of what `runner` is told to run.
fn run(runner: &str, arguments: &[&str]) -> Coverage {
    match options::skip(runner, arguments) {
        // This is a script of the package, and not the shell's `test`.
        ["test", ..] => named(&["test"]),
        ["-c" | "--call", ..] => Coverage::Never,
        command => of_texts(command),
    }
}

fn interpreted(arguments: &[&str]) -> Coverage {
    match options::skip("interpreter", arguments) {
        ["-m", module @ ..] => of_texts(module).after("-m"),
        ["--test", ..] => named(&["--test"]),
        ["-jar", archive, ..] => named(&["-jar", archive]),
        [script, ..] if !script.starts_with(['-', '+']) && !script.starts_with("/dev/") => named(&[script]),
        _ => Coverage::Never,
    }
}

/// `cp`, `mv`, `ln` and `tee` lose nothing as long as what they write to is new.
fn file_command(program: &str, arguments: &[&str]) -> Coverage {
    let is_plain_flag = |flag: &str| flag[1..].chars().all(|letter| "aprRsv".contains(letter));
    let mut written: Vec<_> = operands(arguments).map(String::from).collect();
    if !arguments.iter().filter(|word| word.starts_with('-')).all(|flag| is_plain_flag(flag)) {
        return Coverage::Exact;
    }
    if program_name(program) != "tee" {
        written.drain(..written.len().saturating_sub(1));
    }
    Coverage::Named { name: program.to_owned(), overwrites: written }
}
