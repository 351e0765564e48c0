//! Reading a session a stretch at a time, for a pager. Time and memory do not depend on the archive's size.

use std::ops::{ControlFlow, Range};

use anyhow::Result;
use crystal_state::conversation::{Item, Record};
use crystal_state::front_end::{FinishedCall, Replayed};
use crystal_state::id::SessionId;
use crystal_state::tool::{Fact, Outcome};

use super::archive::{Archive, RawRecord};
use super::head::ItemKind;
use super::{Store, main_archive};
use crate::{Cancel, file};

/// A stretch is about this long, or as much longer as its rounds need in order to be whole.
const STRETCH_BYTES: u64 = 32 << 10;
const LARGEST_OUTPUT: u64 = 32 << 20;

/// Which stretch is wanted, by the offset in the archive at which it ends or starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edge {
    Before(u64),
    From(u64),
}

/// Whole rounds that follow each other in an archive. A command among them has all of its output.
#[derive(Debug, Default)]
pub struct Stretch {
    pub range: Range<u64>,
    pub ends_archive: bool,
    pub items: Vec<Replayed>,
}

impl Stretch {
    /// Where the next stretch is, if there is one in the direction that this `edge` goes in.
    fn next(&self, edge: Edge) -> Option<Edge> {
        match edge {
            Edge::Before(_) => (self.range.start > 0).then_some(Edge::Before(self.range.start)),
            Edge::From(_) => (!self.ends_archive).then_some(Edge::From(self.range.end)),
        }
    }
}

impl Store {
    /// The nearest stretch from `edge` on that `is_wanted`, unless there is none or the search is cancelled.
    pub fn stretch(
        &self,
        session: &SessionId,
        mut edge: Edge,
        is_wanted: impl Fn(&Stretch) -> bool,
        cancel: &Cancel,
    ) -> Result<Option<Stretch>> {
        let archive = self.archive(&main_archive(session))?;
        while !cancel.is_cancelled() {
            let stretch = Self::read_stretch(&archive, edge)?;
            if is_wanted(&stretch) {
                return Ok(Some(stretch));
            }
            let Some(next) = stretch.next(edge) else { break };
            edge = next;
        }
        Ok(None)
    }

    fn read_stretch(archive: &Archive, edge: Edge) -> Result<Stretch> {
        let (start, limit) = match edge {
            Edge::From(start) => (start, start.saturating_add(STRETCH_BYTES)),
            Edge::Before(end) => (start_before(archive, end.min(archive.length()))?, end),
        };
        let mut items = Vec::new();
        let end = archive.lines(start, |line| {
            if line.offset >= limit && begins_a_group(&line) {
                return ControlFlow::Break(line.offset);
            }
            items.extend(line.record().map(|Record { item, .. }| item));
            ControlFlow::Continue(())
        })?;
        items.retain(|item| !matches!(item, Item::Charge(_)));
        let mut items = crystal_state::replay(&items);
        for item in &mut items {
            if let Replayed::Call(FinishedCall { outcome, .. }) | Replayed::Command(FinishedCall { outcome, .. }) = item
            {
                Self::restore_output(outcome);
            }
        }
        Ok(Stretch { range: start..end.unwrap_or(archive.length()), ends_archive: end.is_none(), items })
    }

    /// The head and end that the model was given stay if the whole has expired, and follow it if it lacks its end.
    fn restore_output(outcome: &mut Outcome) {
        let saved =
            outcome.facts.iter().find_map(|fact| if let Fact::WholeOutput(path) = fact { Some(path) } else { None });
        let Some(whole) = saved.and_then(|path| file::read(path, LARGEST_OUTPUT).ok()) else { return };
        let whole = String::from_utf8_lossy(&whole);
        let is_all = whole.lines().next_back().is_some_and(|last| {
            outcome.text.contains(&last[last.floor_char_boundary(last.len().saturating_sub(200))..])
        });
        outcome.text = if is_all { whole.into() } else { format!("{whole}\n⋮\n{}", outcome.text).into() };
    }
}

/// Results and changes belong with the reply before them.
fn begins_a_group(line: &RawRecord) -> bool {
    matches!(line.head().kind, Some(ItemKind::Message | ItemKind::Reply | ItemKind::Command | ItemKind::Summary))
}

/// An archive is read forwards, so each try starts further back.
fn start_before(archive: &Archive, end: u64) -> Result<u64> {
    let mut reach = STRETCH_BYTES;
    while reach < end {
        let first = archive.lines(end - reach, |line| match line.offset {
            offset if offset >= end || begins_a_group(&line) => ControlFlow::Break(offset),
            _ => ControlFlow::Continue(()),
        })?;
        if let Some(start) = first.filter(|start| *start < end) {
            return Ok(start);
        }
        reach = reach.saturating_mul(4);
    }
    Ok(0)
}
