//! Reading a git repository on Crystal's own behalf. Nothing here writes to one.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::file;

/// The folder that holds the HEAD of the working tree at `root`, if that is one.
pub(crate) fn own_folder(root: &Path) -> Option<PathBuf> {
    let git = root.join(".git");
    if git.metadata().ok()?.is_dir() {
        return Some(git);
    }
    Some(root.join(file::read_text(&git).ok()??.strip_prefix("gitdir:")?.trim()))
}

/// The folder that the working tree at `root`, if that is one, shares with the others of its repository.
pub(crate) fn shared_folder(root: &Path) -> Option<PathBuf> {
    let own = own_folder(root)?;
    match file::read_text(&own.join("commondir")) {
        Ok(Some(shared)) => Some(own.join(shared.trim())),
        _ => Some(own),
    }
}

/// The name of the branch that is checked out, or else the start of the commit's.
pub fn branch(root: &Path) -> Option<String> {
    let head = file::read_text(&own_folder(root)?.join("HEAD")).ok()??;
    match head.trim().strip_prefix("ref: refs/heads/") {
        // A repository that keeps its references in a table has this in their place.
        Some(".invalid") => None,
        Some(name) => Some(name.into()),
        None => Some(format!("detached at {:.10}", head.trim())),
    }
}

/// The [`branch`] of the repository that `folder` is in.
pub fn branch_around(folder: &Path) -> Option<String> {
    branch(folder.ancestors().find(|root| own_folder(root).is_some())?)
}

/// Git in `root`, with none of Crystal's keys, no network, and no locks that the user's own git may need.
pub(crate) fn command(root: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(root).env_clear().stdin(Stdio::null()).stderr(Stdio::null());
    git.envs(["PATH", "HOME", "XDG_CONFIG_HOME"].into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
    // A partial clone would otherwise fetch what it lacks.
    git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "").env("GIT_OPTIONAL_LOCKS", "0");
    git
}
