//! The facts that going back needs, and putting files back as they were.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, bail, ensure};
use crystal_state::change::{Change, Diff, FileState, same_state};
use crystal_state::conversation::{Author, Item, Record};
use crystal_state::front_end::RewindPoint;
use crystal_state::id::{ItemNumber, SessionId};
use crystal_state::query::{Restore, SinceMessage};
use crystal_state::text::preview;

use super::head::ItemKind;
use super::{Store, main_archive};
use crate::checkpoint::{Checkpoints, state_of};
use crate::file;

const PREVIEW_LENGTH: usize = 200;

impl Store {
    pub fn points(&self, session: &SessionId) -> Result<Vec<RewindPoint>> {
        let mut points = Vec::new();
        self.archive(&main_archive(session))?.each(0, |line| {
            if line.head().kind == Some(ItemKind::Message)
                && let Some(Record { number, at, item: Item::Message(message) }) = line.record()
                && message.author == Author::User
            {
                points.push(RewindPoint { item: number, at, preview: preview(&message.text, PREVIEW_LENGTH) });
            }
        })?;
        Ok(points)
    }

    pub fn since_message(&self, session: &SessionId, message: ItemNumber) -> Result<SinceMessage> {
        let archive = self.archive(&main_archive(session))?;
        let Some((offset, Item::Message(message))) = archive.item(message)? else {
            bail!("That message is missing from the archive.");
        };
        let (mut changes, mut messages, mut turns) = (Vec::new(), vec![message], 0);
        archive.each(offset, |line| match line.record().map(|record| record.item) {
            Some(Item::Message(later)) if later.author == Author::User => turns += 1,
            Some(Item::Message(later)) if later.author == Author::FollowUp && turns == 1 => messages.push(later),
            Some(item) => {
                let changed = item.changed_files().into_iter();
                changes.extend(changed.map(|change| Change { diff: Diff::default(), ..change.clone() }));
            }
            None => {}
        })?;
        let paths: BTreeSet<_> = changes.iter().map(|change| &change.path).collect();
        let current = paths.into_iter().filter_map(|path| Some((path.clone(), state_of(path)?))).collect();
        Ok(SinceMessage { messages, changes, current })
    }

    /// Returns a message for each file that was not restored.
    pub fn restore(&self, checkpoints: &Checkpoints, Restore { session, root, changes }: &Restore) -> Vec<String> {
        let restore = |Change { path, before, after, .. }: &Change| -> Result<()> {
            ensure!(same_state(state_of(path).as_ref(), after.as_ref()), "it has changed again since");
            match (before, after) {
                (Some(FileState::Content(content)), _) => {
                    file::replace(path, &self.home.blobs(session).get(content).context("its copy is gone")?)?;
                }
                (Some(FileState::File { content, .. }), _) => {
                    file::replace(path, &checkpoints.content(root, content).context("its copy is gone")?)?;
                }
                (Some(FileState::Folder { .. }), _) => fs::create_dir_all(path)?,
                (Some(FileState::Link { .. }), _) => bail!("it was a link"),
                (None, Some(FileState::Folder { .. })) => fs::remove_dir(path)?,
                (None, _) => fs::remove_file(path)?,
            }
            Ok(())
        };
        let failure =
            |change: &Change| Some(format!("Left {} alone: {:#}.", change.path.display(), restore(change).err()?));
        // A folder is emptied before it is removed.
        changes.iter().rev().filter_map(failure).collect()
    }
}
