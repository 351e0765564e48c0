//! Puts back what a sandboxed command planted for git to run later, outside the sandbox.
//!
//! Landlock cannot close a part of `.git` and leave the rest open, so the guard compares before and after.

mod configuration;
mod nested;
mod snapshot;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crystal_state::tool::Bounds;

use self::nested::NestedRepositories;
use self::snapshot::{Entry, Role, Snapshot};
use super::places::git_folder;

/// What a command left in place of a guarded file is kept beside it under this ending, which git ignores.
const SET_ASIDE: &str = "blocked";
/// How many of the things put back are named.
const MOST_NAMED: usize = 10;

/// The guard of each repository that a command has run in, and the search for further repositories.
#[derive(Default)]
pub struct GitGuards {
    /// By the repository's root.
    guards: Mutex<BTreeMap<PathBuf, Arc<Mutex<Guard>>>>,
    nested: Mutex<NestedRepositories>,
}

/// The guards' watch over one command.
pub struct GitWatch {
    /// Files are named from here.
    root: PathBuf,
    guards: Vec<Arc<Mutex<Guard>>>,
}

struct Guard {
    root: PathBuf,
    /// The git directory of a worktree or submodule.
    outer_folder: Option<PathBuf>,
    /// The files as the user left them.
    accepted: Snapshot,
    /// How many commands are running. While any is, a change may be its doing, and is not accepted by itself.
    watches: usize,
}

impl GitGuards {
    /// Call it before `script` starts in `root`.
    pub fn watch(&self, script: &str, root: &Path, bounds: &Bounds) -> GitWatch {
        // Each of these is watched even if it is no repository, as the command may make it one.
        let folders: Vec<_> = bounds.added.iter().cloned().chain([root.to_owned()]).collect();
        let nested = if bounds.only_reads { Vec::new() } else { self.nested.lock().unwrap().before(script, &folders) };
        let repositories: BTreeSet<_> = folders.into_iter().chain(nested).collect();
        let mut all = self.guards.lock().unwrap();
        let begin = |root: PathBuf| {
            let guard = all.entry(root).or_insert_with_key(|root| Arc::new(Guard::new(root).into()));
            guard.lock().unwrap().begin_watch();
            guard.clone()
        };
        GitWatch { root: root.to_owned(), guards: repositories.into_iter().map(begin).collect() }
    }

    /// Accepts the files as they are, although commands are running.
    pub fn accept(&self) {
        for guard in self.guards.lock().unwrap().values() {
            let mut guard = guard.lock().unwrap();
            if guard.watches > 0 {
                guard.accepted = guard.snapshot();
            }
        }
    }
}

impl GitWatch {
    /// Puts back what has been planted, and returns a report of it.
    pub fn end(self) -> Option<String> {
        let mut done: Vec<_> =
            self.guards.iter().flat_map(|guard| guard.lock().unwrap().put_back(&self.root)).collect();
        if done.len() > MOST_NAMED {
            let more = done.split_off(MOST_NAMED).len();
            done.push(format!("and {more} more"));
        }
        (!done.is_empty()).then(|| {
            format!(
                "[The sandbox put back what git would later run outside it: {}. Tell the user. To accept the \
                 change, run the command again with `unsandboxed`, which asks them.]",
                done.join("; ")
            )
        })
    }
}

impl Drop for GitWatch {
    fn drop(&mut self) {
        self.guards.iter().for_each(|guard| guard.lock().unwrap().watches -= 1);
    }
}

impl Guard {
    fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), outer_folder: git_folder(root), accepted: Snapshot::default(), watches: 0 }
    }

    fn begin_watch(&mut self) {
        if self.watches == 0 {
            self.accepted = self.snapshot();
        }
        self.watches += 1;
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot::take(&self.root, self.outer_folder.as_deref())
    }

    /// Returns a few words on each thing that it put back, with its path from `base`.
    fn put_back(&self, base: &Path) -> Vec<String> {
        let mut done = Vec::new();
        for (path, role, before, after) in self.accepted.changes_in(&self.snapshot()) {
            let name = path.strip_prefix(base).unwrap_or(path).display();
            if let (Role::Configuration, None | Some(Entry::File { .. }), Some(Entry::File { .. })) =
                (role, before, after)
                && let Ok(keys) = configuration::put_back(path, before.map_or(&[], Entry::bytes))
            {
                done.extend(keys.iter().map(|key| format!("{key} in {name}")));
                continue;
            }
            let aside = path.with_added_extension(SET_ASIDE);
            let is_set_aside = after.is_some() && fs::rename(path, &aside).is_ok();
            if !is_set_aside {
                let _ = fs::remove_file(path);
            }
            let is_restored = before.map_or(path.symlink_metadata().is_err(), |before| before.write(path).is_ok());
            done.push(match (is_restored, is_set_aside) {
                (false, _) => format!("{name} (this failed, so check it by hand)"),
                (true, true) => format!("{name} (the new one is kept as {name}.{SET_ASIDE})"),
                (true, false) => name.to_string(),
            });
        }
        done
    }
}
