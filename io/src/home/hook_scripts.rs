//! The scripts that the command of a hook in Claude Code's form names, which the user's approval must cover.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::file;
use crate::foreign::claude_hooks::Declared;

/// The scripts in `folder` that the command of a hook names.
pub fn scripts_of(hook: &Declared, folder: &Path) -> Vec<PathBuf> {
    const ENDINGS: [&str; 16] =
        ["sh", "bash", "zsh", "ps1", "py", "js", "mjs", "cjs", "ts", "mts", "rb", "pl", "php", "go", "lua", "awk"];
    // Whole words may hold spaces, and their pieces are what stands in `bash -c '…'` or in `a.sh||b.sh`.
    let mut words = shlex::split(&hook.command).unwrap_or_default();
    words.extend(hook.arguments.clone().unwrap_or_default());
    let pieces = words.iter().chain([&hook.command]).flat_map(|word| word.split(|c| " \t\r\n\"'`;&|()<>=".contains(c)));
    let pieces: Vec<_> = pieces.filter(|piece| !piece.is_empty()).collect();
    let entered = pieces.windows(2).filter(|pair| pair[0] == "cd").flat_map(|pair| possible_paths(pair[1]));
    let bases: BTreeSet<_> = entered.map(|path| folder.join(path)).chain([folder.into()]).collect();
    let named = words.iter().map(String::as_str).chain(pieces.iter().copied()).flat_map(possible_paths);
    let paths = named.flat_map(|path| bases.iter().map(move |base| base.join(path)));
    let is_script = |path: &PathBuf| {
        file::mode_of(path) & 0o111 != 0
            || path.extension().is_some_and(|end| ENDINGS.iter().any(|known| end == *known))
    };
    paths.filter(|path| path.starts_with(folder) && path.is_file() && is_script(path)).collect()
}

/// A word, and what follows each `/` in it, as a variable or a command may stand for the project at its start.
fn possible_paths(word: &str) -> impl Iterator<Item = &str> {
    word.match_indices('/').map(|(at, _)| &word[at + 1..]).chain([word])
}
