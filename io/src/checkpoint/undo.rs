//! Undo and redo of files: a journal entry around a restoration.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use crystal_state::id::SessionId;
use crystal_state::undo::{Plan, Restoration, Step};

use super::Checkpoints;
use super::journal::{Entry, Stage, Undo};
use super::kept::Kept;
use super::packs::Packs;
use super::restore;
use crate::file;

impl Checkpoints {
    /// Carries out the plan by which `session` went back to `branch`, and keeps what it overwrites for a redo.
    pub fn undo(&self, root: &Path, session: &SessionId, branch: &SessionId, plan: Plan) -> Result<Restoration> {
        let undo = Undo { session: session.clone(), branch: branch.clone(), steps: plan.steps };
        let entry = Entry::create(&self.tracker(root).store, undo)
            .context("No file was restored, because the undo could not be noted in Crystal's home")?;
        let mut restoration = self.carry_out(root, entry);
        restoration.left.extend(plan.left);
        Ok(restoration)
    }

    /// The branch that `session` went back to in an undo that has not been reversed.
    pub fn branch_of_undo(&self, root: &Path, session: &SessionId) -> Option<SessionId> {
        self.undos(root).find(|entry| entry.undo.session == *session).map(|entry| entry.undo.branch.clone())
    }

    /// Reverses the newest undo that left or made `session`, or failing that, with `or_any`, the newest of all.
    /// Returns the session that it had left, too.
    pub fn redo(&self, root: &Path, session: &SessionId, or_any: bool) -> Result<(Restoration, SessionId)> {
        let own = self.undos(root).find(|Entry { undo, .. }| [&undo.session, &undo.branch].contains(&session));
        let entry = own.or_else(|| self.undos(root).next().filter(|_| or_any));
        let mut entry = entry.context("There is no undo to take back.")?;
        entry.move_to(Stage::Redoing).context("Cannot note the redo in Crystal's home")?;
        let left = entry.undo.session.clone();
        Ok((self.carry_out(root, entry), left))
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

    fn undos(&self, root: &Path) -> impl Iterator<Item = Entry> {
        Entry::find(&self.tracker(root).store, &[Stage::Undone])
    }

    fn carry_out(&self, root: &Path, mut entry: Entry) -> Restoration {
        let mut steps = std::mem::take(&mut entry.undo.steps);
        if entry.stage == Stage::Redoing {
            steps = steps.into_iter().map(Step::reversed).collect();
        }
        let restoration = self.with_contents(root, &entry.undo.session, |kept| restore::carry_out(&steps, kept));
        // A redo that failed in part can be tried again, as nothing else leads to what the undo overwrote.
        let is_spent = entry.stage == Stage::Redoing && !restoration.has_failures();
        // An entry that cannot be moved on is carried out again at the next start, which changes nothing.
        let _ = if is_spent { entry.remove() } else { entry.move_to(Stage::Undone) };
        restoration
    }

    /// Lends `work` every content that the changes of `session` can name.
    pub fn with_contents<T>(&self, root: &Path, session: &SessionId, work: impl FnOnce(&mut Kept) -> T) -> T {
        let tracker = self.tracker(root);
        let stores = file::entries(&self.home.checkpoints()).map(|entry| entry.path());
        let others = stores.filter(|store| *store != tracker.store).map(Packs::new).collect();
        work(&mut Kept { own: &mut tracker.packs(), others, blobs: self.home.blobs(session) })
    }
}
