//! The ways in which a rule that asks or denies may spell a command, so that a wrapper or a path does not hide it.

use super::scope::{from_subcommand, program_name};
use super::syntax::Script;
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

/// Each simple command in `script` as one line, and every shorter way to say what it runs.
pub fn of(script: &Script) -> Vec<String> {
    let mut spellings = Vec::new();
    add_script(script, 0, &mut spellings);
    spellings
}

fn add_script(script: &Script, depth: usize, spellings: &mut Vec<String>) {
    for command in &script.commands {
        let words: Vec<_> = command.words.iter().map(|word| word.text.as_str()).collect();
        let Some(first) = words.first() else { continue };
        let launches = is_among(LAUNCHERS, program_name(first))
            || words.get(1).is_some_and(|second| is_among(LAUNCHING_SUBCOMMANDS, second));
        let starts = if launches { words.len().min(MOST_SKIPPED) } else { 1 };
        for start in 0..starts {
            add_command(words[start], &words[start + 1..], spellings);
        }
        if depth < DEEPEST && words[..starts].iter().any(|word| is_among(SHELLS, program_name(word))) {
            let scripts = words[1..].iter().filter(|word| word.contains(' ')).map(|word| word.to_string());
            for inner in scripts.chain((*first == "eval").then(|| words[1..].join(" "))).take(MOST_SKIPPED) {
                add_script(&Script::parse(&inner), depth + 1, spellings);
            }
        }
    }
}

fn add_command(program: &str, arguments: &[&str], spellings: &mut Vec<String>) {
    let file = program.rsplit('/').next().unwrap_or(program);
    let mut from_options = from_subcommand(file, arguments);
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
