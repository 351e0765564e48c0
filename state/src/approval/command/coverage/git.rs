//! The uses of git that lose no work, rewrite no history and publish nothing. All others are granted exactly.

use super::kinds::{Coverage, named};
use super::options::{self, operands};
use crate::approval::command::text::{is_among, join};

/// A subcommand that is granted by name, unless it has one of the `dangerous` flags.
struct Subcommand {
    /// One of two words is written with a colon.
    names: &'static str,
    /// `-abc` stands for `-a -b -c`.
    dangerous: &'static str,
}

const SUBCOMMANDS: &[Subcommand] = &[
    Subcommand { names: "add remote:add remote:show stash stash:apply stash:pop stash:push stash:save", dangerous: "" },
    Subcommand { names: "apply", dangerous: "-R --reverse --unsafe-paths" },
    Subcommand { names: "branch", dangerous: "-CDMdfm --delete --force --move" },
    Subcommand {
        names: "checkout",
        dangerous: "-Bfmp --force --merge --ours --patch --pathspec-from-file --theirs --",
    },
    Subcommand { names: "cherry-pick merge revert", dangerous: "-s --abort --skip --strategy" },
    Subcommand { names: "clone", dangerous: "-cu --config --template --upload-pack" },
    Subcommand { names: "commit", dangerous: "--amend" },
    Subcommand {
        names: "fetch ls-remote",
        dangerous: "-Pfu --exec --force --prune-tags --refmap --update-head-ok --upload-pack",
    },
    Subcommand { names: "init", dangerous: "--separate-git-dir --template" },
    Subcommand { names: "mv submodule:add submodule:init submodule:update", dangerous: "-f --force" },
    Subcommand { names: "pull", dangerous: "-frs --force --rebase --strategy --upload-pack" },
    Subcommand { names: "switch", dangerous: "-Cfm --discard-changes --force --force-create --merge" },
    Subcommand { names: "tag", dangerous: "-df --delete --force" },
    Subcommand { names: "worktree:add", dangerous: "-Bf --force" },
];

pub fn of(all: &[&str]) -> Coverage {
    let words = options::skip("git", all);
    let has_subcommands = words.len() > 1 && is_among("remote stash submodule worktree", words[0]);
    let length = if has_subcommands && !words[1].starts_with('-') { 2 } else { 1 };
    let Some((name, arguments)) = words.split_at_checked(length) else { return Coverage::Exact };
    let subcommand = SUBCOMMANDS.iter().find(|subcommand| is_among(subcommand.names, &name.join(":")));
    if subcommand.is_none_or(|subcommand| arguments.iter().any(|word| is_flag_of(subcommand.dangerous, word))) {
        return Coverage::Exact;
    }
    match name[0] {
        // A refspec such as `+main:main` overwrites a local branch.
        "fetch" | "pull" if operands(arguments).skip(1).any(|refspec| refspec.contains([':', '+'])) => Coverage::Exact,
        "checkout" => checkout(&all[..all.len() - words.len()], arguments),
        _ => named(name),
    }
}

/// A checkout of a branch keeps the user's changes, and one of a path discards them.
fn checkout(options: &[&str], arguments: &[&str]) -> Coverage {
    let folders = options.windows(2).filter(|pair| pair[0] == "-C").map(|pair| pair[1]);
    let folder = folders.fold(String::new(), |base, folder| join(&base, folder));
    match operands(arguments).collect::<Vec<_>>()[..] {
        _ if arguments.contains(&"-b") => named(&["checkout"]),
        [] => named(&["checkout"]),
        [branch] if !branch.contains([':', '[', '\\']) => {
            Coverage::Named { name: "checkout".into(), overwrites: vec![join(&folder, branch)] }
        }
        _ => Coverage::Exact,
    }
}

/// Git takes any unambiguous start of a long flag for the whole, and short flags may be clustered.
fn is_flag_of(flags: &str, word: &str) -> bool {
    let name = word.split('=').next().unwrap_or(word);
    flags.split_whitespace().any(|flag| match (flag.starts_with("--"), name.starts_with("--")) {
        (true, true) => flag == name || (name.len() > 2 && flag.starts_with(name)),
        (false, false) => name.starts_with('-') && name[1..].chars().any(|letter| flag[1..].contains(letter)),
        _ => false,
    })
}
