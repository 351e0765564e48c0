//! Undo and redo of files: a journal entry around a restoration.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result};
use crystal_state::change::Fingerprint;
use crystal_state::id::SessionId;
use crystal_state::undo::{Restoration, Step};

use super::Checkpoints;
use super::hash::Hash;
use super::journal::{Entry, Stage, Undo};
use super::packs::Packs;
use super::restore::{self, Contents};
use crate::file;
use crate::store::Blobs;

/// No change to a larger file is ever recorded.
const LARGEST_FILE: u64 = 128 << 20;

impl Checkpoints {
    /// Carries out the steps by which `session` went back to `branch`, and keeps what they overwrite for a redo.
    pub fn undo(&self, root: &Path, session: &SessionId, branch: &SessionId, steps: Vec<Step>) -> Result<Restoration> {
        let undo = Undo { session: session.clone(), branch: branch.clone(), steps };
        let entry = Entry::create(&self.tracker(root).store, undo)
            .context("No file was restored, because the undo could not be noted in Crystal's home")?;
        Ok(self.carry_out(root, entry))
    }

    /// The session that the newest undo left. With `of`, only an undo that left or made that session counts.
    pub fn undone(&self, root: &Path, of: Option<&SessionId>) -> Option<SessionId> {
        self.newest_undo(root, of).map(|entry| entry.undo.session.clone())
    }

    /// Reverses the newest undo that left or made `session`.
    pub fn redo(&self, root: &Path, session: &SessionId) -> Result<Restoration> {
        let mut entry = self.newest_undo(root, Some(session)).context("There is no undo to take back.")?;
        entry.move_to(Stage::Redoing).context("Cannot note the redo in Crystal's home")?;
        Ok(self.carry_out(root, entry))
    }

    /// Finishes each undo and redo in this workspace that a kill cut short.
    pub fn finish_interrupted(&self, root: &Path) -> Vec<Restoration> {
        let finish = |entry: Entry| {
            let folders: BTreeSet<_> = entry.undo.steps.iter().filter_map(|step| step.path.parent()).collect();
            folders.into_iter().for_each(file::sweep_drafts);
            self.carry_out(root, entry)
        };
        Entry::find(&self.tracker(root).store, &[Stage::Undoing, Stage::Redoing]).map(finish).collect()
    }

    fn newest_undo(&self, root: &Path, of: Option<&SessionId>) -> Option<Entry> {
        Entry::find(&self.tracker(root).store, &[Stage::Undone])
            .find(|Entry { undo, .. }| of.is_none_or(|session| [&undo.session, &undo.branch].contains(&session)))
    }

    fn carry_out(&self, root: &Path, mut entry: Entry) -> Restoration {
        let mut steps = std::mem::take(&mut entry.undo.steps);
        if entry.stage == Stage::Redoing {
            steps = steps.into_iter().map(Step::reversed).collect();
        }
        let restoration = self.with_contents(root, &entry.undo.session, |kept| restore::carry_out(&steps, kept));
        // An entry that cannot be moved on is carried out again at the next start, which changes nothing.
        let _ = if entry.stage == Stage::Redoing { entry.remove() } else { entry.move_to(Stage::Undone) };
        restoration
    }

    /// Lends `work` every content that the changes of `session` can name.
    pub(super) fn with_contents<T>(&self, root: &Path, session: &SessionId, work: impl FnOnce(&mut Kept) -> T) -> T {
        let tracker = self.tracker(root);
        let stores = file::entries(&self.home.checkpoints()).map(|entry| entry.path());
        let others = stores.filter(|store| *store != tracker.store).map(Packs::new).collect();
        work(&mut Kept { own: &mut tracker.packs(), others, blobs: self.home.blobs(session) })
    }
}

/// The places where a content may be.
pub(super) struct Kept<'a> {
    own: &'a mut Packs,
    /// A session of format 1 kept its contents itself.
    blobs: Blobs,
    /// A session may have worked in other workspaces, or under another root.
    others: Vec<Packs>,
}

impl Contents for Kept<'_> {
    fn keep(&mut self, path: &Path) -> io::Result<()> {
        self.own.put(&file::read(path, LARGEST_FILE)?)?;
        self.own.flush()
    }

    fn get(&mut self, content: &Fingerprint) -> io::Result<Vec<u8>> {
        let hash = Hash::parse(content).ok_or(ErrorKind::InvalidData)?;
        self.own.get(&hash).or_else(|error| {
            let in_others = || self.others.iter_mut().find_map(|packs| packs.loaded().get(&hash).ok());
            self.blobs.get(content).ok().or_else(in_others).ok_or(error)
        })
    }
}
