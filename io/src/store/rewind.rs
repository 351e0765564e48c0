//! What undo reads from an archive, and what it adds to one after a kill.

use std::sync::Arc;

use anyhow::{Result, bail};
use crystal_state::change::{Change, Changes, Diff};
use crystal_state::conversation::{Author, CallChanges, Item, Record};
use crystal_state::front_end::RewindPoint;
use crystal_state::id::{ItemNumber, SessionId};
use crystal_state::query::SinceMessage;
use crystal_state::session::Snapshot;
use crystal_state::text::preview;

use super::head::ItemKind;
use super::{Store, main_archive};
use crate::checkpoint::states_of;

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
        let Some((offset, Record { item: Item::Message(message), .. })) = archive.item(message)? else {
            bail!("That message is missing from the archive.");
        };
        let (mut changes, mut messages, mut turns) = (Changes::default(), vec![message], 0);
        archive.each(offset, |line| match line.record().map(|record| record.item) {
            Some(Item::Message(later)) if later.author == Author::User => turns += 1,
            Some(Item::Message(later)) if later.author == Author::FollowUp && turns == 1 => messages.push(later),
            Some(item) => {
                let without_hunks =
                    |change: &Change| Change { diff: Diff { hunks: "".into(), ..change.diff }, ..change.clone() };
                changes.files.extend(item.changed_files().into_iter().map(without_hunks));
                if let Item::Changes(item) = item {
                    changes.gaps.extend_from_slice(&item.changes.gaps);
                }
            }
            None => {}
        })?;
        Ok(SinceMessage { messages, current: states_of(&changes), changes })
    }

    /// Adds `changes` to the end of a session that this process has opened, and no engine is working in.
    pub fn add_changes(&self, snapshot: &Snapshot, changes: Changes) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let item = Item::Changes(Arc::new(CallChanges { call: None, changes }));
        let record = Record { number: snapshot.last() + 1, at: snapshot.header.updated, item };
        self.append(&main_archive(&snapshot.header.id), &record)
    }

    /// Whether a session has been deleted, or never came to be written.
    pub fn is_gone(&self, session: &SessionId) -> bool {
        !self.archive_path(&main_archive(session)).exists() && !self.is_saved(session)
    }
}
