//! Sums what every saved session was billed.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use crystal_state::Time;
use crystal_state::id::SessionId;
use crystal_state::model::ModelId;
use crystal_state::usage::Usage;

use super::archive::{Archive, Segment};
use super::head::ItemKind;
use super::parallel::share_out;
use super::{Store, main_archive};

/// What a sum of usage is for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct UsageKey<Day> {
    pub day: Day,
    pub model: ModelId,
    pub workspace: PathBuf,
}

impl Store {
    /// Every request in the archives, each counted once however many branches share it.
    pub fn usage<Day: Ord + Send>(
        &self,
        day_of: impl Fn(Time) -> Day + Sync,
    ) -> io::Result<BTreeMap<UsageKey<Day>, Usage>> {
        let found = share_out(&self.billed_segments(), BTreeMap::<_, Usage>::new, |sums, (segment, workspace)| {
            let read = Archive { segments: vec![segment.clone()] }.each(0, |line| {
                let may_be_billed = matches!(line.head().kind, Some(ItemKind::Reply | ItemKind::Charge));
                let Some(record) = may_be_billed.then(|| line.record()).flatten() else { return };
                if let Some((model, usage)) = record.item.billed() {
                    let key = UsageKey { day: day_of(record.at), model: model.clone(), workspace: workspace.clone() };
                    sums.entry(key).or_default().add(usage);
                }
            });
            read.map_err(|error| io::Error::other(format!("Cannot read {}: {error}", segment.path.display())))
        })?;
        let mut all = BTreeMap::<_, Usage>::new();
        found.into_iter().flatten().for_each(|(key, usage)| all.entry(key).or_default().add(&usage));
        Ok(all)
    }

    /// Each archive file with its workspace. Of a deleted session, it has as much as a branch still reads.
    fn billed_segments(&self) -> Vec<(Segment, PathBuf)> {
        let mut billed = BTreeMap::<(SessionId, Option<String>), (Segment, PathBuf)>::new();
        // A source comes before its branches, so its own workspace stands.
        let mut headers = self.list(None);
        headers.sort_by(|a, b| a.id.cmp(&b.id));
        for header in headers {
            let Ok(archive) = self.archive(&main_archive(&header.id)) else { continue };
            let of_subagents = self.subagents(&archive).unwrap_or_default().into_iter().filter_map(|subagent| {
                let segment = subagent.archive().ok()?.segments.pop()?;
                Some(((subagent.origin, Some(subagent.name)), segment))
            });
            let own = archive.segments.into_iter().map(|segment| ((segment.origin.clone(), None), segment));
            for (key, segment) in own.chain(of_subagents) {
                if billed.get(&key).is_none_or(|(known, _)| known.length < segment.length) {
                    billed.insert(key, (segment, header.workspace.clone()));
                }
            }
        }
        billed.into_values().collect()
    }
}
