//! The archives of subagents. Each stays among the files of the session that started it, where its branches read it too.

use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;

use crystal_state::id::{ItemNumber, SessionId};
use crystal_state::tool::builtin::recall::SUBAGENT_PREFIX;

use super::Store;
use super::archive::Archive;
use crate::file;

/// The archive of one subagent.
pub struct Subagent {
    /// The session that started it.
    pub origin: SessionId,
    /// The latest item of that session at the time.
    pub after: ItemNumber,
    /// The name of its file, which is what `recall` takes as `source`.
    pub name: String,
    pub path: PathBuf,
}

impl Subagent {
    pub fn archive(&self) -> io::Result<Archive> {
        Archive::open(Vec::new(), &self.path)
    }
}

impl Store {
    /// The subagents that were started in the course of a session's `archive`, oldest first.
    pub(super) fn subagents(&self, archive: &Archive) -> io::Result<Vec<Subagent>> {
        let (mut all, mut end) = (Vec::new(), 0);
        for (index, segment) in archive.segments.iter().enumerate() {
            end += segment.length;
            let mut started = self.subagents_started_by(&segment.origin);
            // The session that this one was branched from may have gone on, with subagents that are not ours.
            if !started.is_empty() && index + 1 < archive.segments.len() {
                let last = last_number_before(archive, end)?;
                started.retain(|subagent| subagent.after <= last);
            }
            all.extend(started);
        }
        Ok(all)
    }

    pub(super) fn subagents_started_by(&self, session: &SessionId) -> Vec<Subagent> {
        let parse = |path: PathBuf| {
            let name = path.file_name()?.to_str()?.strip_suffix(".jsonl")?.to_owned();
            let after = name.strip_prefix(SUBAGENT_PREFIX)?.split('-').next()?.parse().ok()?;
            Some(Subagent { origin: session.clone(), after, name, path })
        };
        let files = file::entries(&self.home.session_files(session));
        let mut subagents: Vec<_> = files.filter_map(|entry| parse(entry.path())).collect();
        subagents.sort_by(|a, b| (a.after, &a.name).cmp(&(b.after, &b.name)));
        subagents
    }
}

/// The number of the last item before `offset`.
fn last_number_before(archive: &Archive, offset: u64) -> io::Result<ItemNumber> {
    if let Some(next) = archive.lines(offset, |line| ControlFlow::Break(line.head().number))?.flatten() {
        return Ok(next.saturating_sub(1));
    }
    // A branch in which nothing has been said yet has no next item.
    let mut last = 0;
    archive.each(0, |line| last = line.head().number.filter(|_| line.offset < offset).unwrap_or(last))?;
    Ok(last)
}
