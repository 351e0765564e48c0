//! Changes that a session's archive does not hold yet, noted so that a kill cannot hide them from undo.
//!
//! A session has these files in `checkpoints/unrecorded/`, each only for as long as it is needed:
//!
//! - `ID.STORE.window` says that a program is running in that store's root. The supervisor adds a line break to it if
//!   Crystal dies.
//! - `ID.STORE.tree` is that root as it was before that program.
//! - `ID.changes` has a line for each set of changes that is on its way to the archive.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crystal_state::change::Changes;
use crystal_state::id::SessionId;
use serde::{Deserialize, Serialize};

use super::tree::Node;
use crate::file::{self, private};
use crate::home::Home;
use crate::process;

/// Where and when a program's changes start.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Start {
    pub root: PathBuf,
    pub at: SystemTime,
    /// For each repository under `root`, how long the log of its HEAD was.
    pub git_logs: Vec<(PathBuf, u64)>,
}

/// A program that was running when Crystal was killed.
pub(super) struct Interrupted {
    pub start: Start,
    pub tree: Node,
    /// `None` if the supervisor died as well, as it does in a power cut.
    pub killed_at: Option<SystemTime>,
}

/// One session's notes.
pub(super) struct Unrecorded {
    folder: PathBuf,
    session: SessionId,
    changes: PathBuf,
}

/// Those of a session's notes that stand while programs run under one root.
pub(super) struct WindowNotes {
    window: PathBuf,
    tree: PathBuf,
}

fn folder(home: &Home) -> PathBuf {
    home.checkpoints().join("unrecorded")
}

/// The sessions that have notes, be they running or killed.
pub(super) fn sessions(home: &Home) -> BTreeSet<SessionId> {
    file::entries(&folder(home)).filter_map(|entry| session_of(&entry.path())).collect()
}

fn session_of(note: &Path) -> Option<SessionId> {
    Some(SessionId(note.file_prefix()?.to_str()?.into()))
}

impl Unrecorded {
    pub fn of(home: &Home, session: &SessionId) -> Self {
        let folder = folder(home);
        Self { changes: folder.join(format!("{session}.changes")), folder, session: session.clone() }
    }

    pub fn window(&self, store: &Path) -> WindowNotes {
        let store = store.file_name().unwrap_or_default().display();
        WindowNotes::at(self.folder.join(format!("{}.{store}.window", self.session)))
    }

    pub fn interrupted(&self) -> impl Iterator<Item = Interrupted> {
        let windows = self.files().filter(|path| path.extension().is_some_and(|extension| extension == "window"));
        windows.filter_map(|window| WindowNotes::at(window).interrupted())
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let paths = file::entries(&self.folder).map(|entry| entry.path());
        paths.filter(|path| session_of(path).as_ref() == Some(&self.session))
    }

    pub fn add(&self, changes: &Changes) -> io::Result<()> {
        let mut line = serde_json::to_vec(changes)?;
        line.push(b'\n');
        create(&self.changes, true)?.write_all(&line)
    }

    pub fn changes(&self) -> Changes {
        let lines = fs::read(&self.changes).unwrap_or_default();
        lines.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }

    pub fn forget_changes(&self) {
        let _ = fs::remove_file(&self.changes);
    }

    pub fn forget_all(&self) {
        for path in self.files() {
            let _ = fs::remove_file(path);
        }
    }
}

impl WindowNotes {
    fn at(window: PathBuf) -> Self {
        Self { tree: window.with_extension("tree"), window }
    }

    pub fn open(&self, start: &Start, tree: &Node) -> io::Result<()> {
        let mut file = BufWriter::with_capacity(64 << 10, create(&self.tree, false)?);
        postcard::to_io(tree, &mut file).map_err(io::Error::other)?;
        file.flush()?;
        create(&self.window, false)?.write_all(&serde_json::to_vec(start)?)?;
        process::note_death_in(&self.window)
    }

    /// The tree moves to `cache`, where it spares the next process from reading every file.
    pub fn close(&self, cache: &Path) {
        // What cannot be removed now is swept with the notes of killed sessions.
        let _ = fs::remove_file(&self.window);
        // Renaming over an old file would make some file systems write the new one out at once.
        let _ = fs::remove_file(cache);
        let _ = fs::rename(&self.tree, cache).or_else(|_| fs::remove_file(&self.tree));
    }

    fn interrupted(&self) -> Option<Interrupted> {
        let note = fs::read(&self.window).ok()?;
        let written = fs::metadata(&self.window).and_then(|file| file.modified()).ok();
        Some(Interrupted {
            start: serde_json::from_slice(&note).ok()?,
            tree: read_tree(&self.tree)?,
            killed_at: written.filter(|_| note.ends_with(b"\n")),
        })
    }
}

pub(super) fn read_tree(path: &Path) -> Option<Node> {
    postcard::from_bytes(&fs::read(path).ok()?).ok()
}

fn create(path: &Path, append: bool) -> io::Result<fs::File> {
    private::create_folder(path.parent().unwrap_or(path))?;
    private::options().create(true).write(true).append(append).truncate(!append).open(path)
}
