//! The facts that going back needs, and putting files back as they were.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use crystal_state::change::{Change, Diff, FileState, Fingerprint};
use crystal_state::conversation::{Author, Item, Record};
use crystal_state::front_end::RewindPoint;
use crystal_state::id::{ItemNumber, SessionId};
use crystal_state::query::Aftermath;
use crystal_state::text::preview;
use crystal_state::tool::Fact;

use super::{Store, fingerprint, main_archive};
use crate::file;

const PREVIEW_LENGTH: usize = 200;
/// No larger file can have been left as it is by `write` or `edit`.
const LARGEST_FILE: u64 = 128 << 20;

impl Store {
    pub fn points(&self, session: &SessionId) -> Result<Vec<RewindPoint>> {
        let mut points = Vec::new();
        self.archive(&main_archive(session))?.each(0, |line| {
            if line.begins_with(br#""item":{"message""#)
                && let Some(Record { number, at, item: Item::Message(message) }) = line.record()
                && message.author == Author::User
            {
                points.push(RewindPoint { item: number, at, preview: preview(&message.text, PREVIEW_LENGTH) });
            }
        })?;
        Ok(points)
    }

    pub fn aftermath(&self, session: &SessionId, message: ItemNumber) -> Result<Aftermath> {
        let archive = self.archive(&main_archive(session))?;
        let Some((offset, Item::Message(message))) = archive.item(message)? else {
            bail!("That message is missing from the archive.");
        };
        let (mut changes, mut messages, mut turns) = (Vec::new(), vec![message], 0);
        archive.each(offset, |line| match line.record().map(|record| record.item) {
            Some(Item::Message(later)) if later.author == Author::User => turns += 1,
            Some(Item::Message(later)) if later.author == Author::FollowUp && turns == 1 => messages.push(later),
            Some(Item::Result(result)) => {
                for fact in &result.outcome.facts {
                    if let Fact::Changed(change) = fact {
                        changes.push(Change { diff: Diff::default(), ..change.clone() });
                    }
                }
            }
            _ => {}
        })?;
        let paths: BTreeSet<_> = changes.iter().map(|change| &change.path).collect();
        let current = paths.into_iter().filter_map(|path| Some((path.clone(), content(path)?))).collect();
        Ok(Aftermath { messages, changes, current })
    }

    /// Returns a message for each file that was not restored.
    pub fn restore(&self, session: &SessionId, changes: &[Change]) -> Vec<String> {
        let restore = |Change { path, before, after, .. }: &Change| -> Result<()> {
            ensure!(
                content(path).as_ref() == after.as_ref().and_then(FileState::content),
                "it has changed again since"
            );
            match before.as_ref().and_then(FileState::content) {
                Some(before) => {
                    file::replace(path, &self.home.blobs(session).get(before).context("its copy is gone")?)?
                }
                None => fs::remove_file(path)?,
            }
            Ok(())
        };
        let failure =
            |change: &Change| Some(format!("Left {} alone: {:#}.", change.path.display(), restore(change).err()?));
        changes.iter().filter_map(failure).collect()
    }
}

fn content(path: &Path) -> Option<Fingerprint> {
    file::read(path, LARGEST_FILE).ok().map(|bytes| fingerprint(&bytes))
}
