//! The ways in which a rule that asks or denies may spell a command, so that a wrapper or a path does not hide it.

use super::coverage::{program_name, skip_options};
use super::syntax::{Script, Simple};
use super::text::is_among;

/// These run a command that starts at one of their later words.
const LAUNCHERS: &str = "builtin bunx chrt command doas env exec find flock ionice nice nohup npx parallel setsid \
    stdbuf strace sudo taskset time timeout uvx watch xargs";
/// So do these subcommands.
const LAUNCHING_SUBCOMMANDS: &str = "-m dlx exec run";
/// These take a script as an argument.
const SHELLS: &str = "bash dash eval fish ksh sh su zsh";
/// How far scripts within scripts are followed, and how many words a launcher may have before its command.
const DEEPEST: usize = 4;
const MOST_SKIPPED: usize = 12;

/// The scripts that `script` hands to a shell, as in `bash -c '…'`, and those that they hand on in turn.
pub fn inner_scripts(script: &Script) -> Vec<Script> {
    let mut scripts = Vec::new();
    add_inner_scripts(script, 1, &mut scripts);
    scripts
}

fn add_inner_scripts(script: &Script, depth: usize, scripts: &mut Vec<Script>) {
    let (mut sources, mut has_shell) = (Vec::new(), false);
    for words in script.commands.iter().map(Simple::texts) {
        if words[..possible_programs(&words)].iter().any(|word| is_among(SHELLS, program_name(word))) {
            has_shell = true;
            let arguments = words[1..].iter().filter(|word| word.contains(' ')).map(|word| word.to_string());
            sources.extend(arguments.chain((words[0] == "eval").then(|| words[1..].join(" "))).take(MOST_SKIPPED));
        }
    }
    for source in sources.iter().chain(script.documents.iter().filter(|_| has_shell)) {
        let inner = Script::parse(source);
        if depth < DEEPEST {
            add_inner_scripts(&inner, depth + 1, scripts);
        }
        scripts.push(inner);
    }
}

/// Each simple command in `script` as one line, and every shorter way to say what it runs.
pub fn of(script: &Script) -> Vec<String> {
    let mut spellings = Vec::new();
    for words in script.commands.iter().map(Simple::texts) {
        for start in 0..possible_programs(&words) {
            add_command(words[start], &words[start + 1..], &mut spellings);
        }
    }
    spellings
}

/// How many of the first `words` of a command may name a program that it runs.
fn possible_programs(words: &[&str]) -> usize {
    let launches = words.first().is_some_and(|first| is_among(LAUNCHERS, program_name(first)))
        || words.get(1).is_some_and(|second| is_among(LAUNCHING_SUBCOMMANDS, second));
    words.len().min(if launches { MOST_SKIPPED } else { 1 })
}

fn add_command(program: &str, arguments: &[&str], spellings: &mut Vec<String>) {
    let file = program.rsplit('/').next().unwrap_or(program);
    let mut from_options = skip_options(file, arguments);
    // Git's other options, such as `-c NAME=value`, hide its subcommand as well.
    while let ("git", [option, rest @ ..]) = (file, from_options)
        && option.starts_with('-')
    {
        let takes_a_value = is_among("-C -c --git-dir --namespace --work-tree", option);
        from_options = rest.get(usize::from(takes_a_value)..).unwrap_or_default();
    }
    for (program, arguments) in [(program, arguments), (file, arguments), (file, from_options)] {
        spellings.push([&[program], arguments].concat().join(" "));
    }
    spellings.dedup();
}
