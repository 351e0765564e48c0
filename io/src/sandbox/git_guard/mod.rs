//! Puts back what a sandboxed command planted for git to run later, outside the sandbox.
//!
//! Landlock cannot close a part of `.git` and leave the rest open, so the guard compares before and after.

mod configuration;
mod snapshot;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use self::snapshot::{Entry, Role, Snapshot};

/// What a command left in place of a guarded file is kept beside it under this ending, which git ignores.
const SET_ASIDE: &str = "blocked";
/// How many of the things put back are named.
const MOST_NAMED: usize = 10;

/// The guard of one repository.
pub struct GitGuard(Arc<Mutex<Guarded>>);

/// The guard's watch over one command.
pub struct GitWatch(Arc<Mutex<Guarded>>);

struct Guarded {
    root: PathBuf,
    /// The git directory of a worktree or submodule.
    outer_folder: Option<PathBuf>,
    /// The files as the user left them.
    accepted: Snapshot,
    /// How many commands are running. While any is, a change may be its doing, and is not accepted by itself.
    watches: usize,
}

impl GitGuard {
    pub fn new(root: &Path, outer_folder: Option<PathBuf>) -> Self {
        let guarded = Guarded { root: root.to_owned(), outer_folder, accepted: Snapshot::default(), watches: 0 };
        Self(Arc::new(Mutex::new(guarded)))
    }

    /// Call it before a command starts.
    pub fn watch(&self) -> GitWatch {
        let mut guarded = self.0.lock().unwrap();
        if guarded.watches == 0 {
            guarded.accepted = guarded.snapshot();
        }
        guarded.watches += 1;
        GitWatch(self.0.clone())
    }

    /// Accepts the files as they are, although commands are running.
    pub fn accept(&self) {
        let mut guarded = self.0.lock().unwrap();
        if guarded.watches > 0 {
            guarded.accepted = guarded.snapshot();
        }
    }
}

impl GitWatch {
    /// Puts back what has been planted, and returns a report of it.
    pub fn end(self) -> Option<String> {
        let mut done = self.0.lock().unwrap().put_back();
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
        self.0.lock().unwrap().watches -= 1;
    }
}

impl Guarded {
    fn snapshot(&self) -> Snapshot {
        Snapshot::take(&self.root, self.outer_folder.as_deref())
    }

    /// Returns a few words on each thing that it put back.
    fn put_back(&self) -> Vec<String> {
        let mut done = Vec::new();
        for (path, role, before, after) in self.accepted.changes_in(&self.snapshot()) {
            let name = path.strip_prefix(&self.root).unwrap_or(path).display();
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
