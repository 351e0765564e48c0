//! Brings a snapshot of format 1 up to date. It lacks the user's earlier words, which only its archive still has.

use std::ops::ControlFlow;

use anyhow::Result;
use crystal_state::conversation::Conversation;
use crystal_state::id::SessionId;
use crystal_state::session::Snapshot;

use super::{Store, main_archive, snapshot};

impl Store {
    /// The snapshot of a session in today's format, and how many bytes of its archive it holds.
    pub(super) fn read_snapshot(&self, session: &SessionId) -> Result<(Snapshot, u64)> {
        let path = self.snapshot_path(session);
        let is_format_1 = snapshot::check(&path, session)?.version == 1;
        let (mut snapshot, archived) = snapshot::read(&path, session)?;
        if is_format_1 {
            let mut replayed = Conversation::default();
            self.archive(&main_archive(session))?.lines(0, |line| match line.record() {
                Some(record) if record.number > snapshot.last() => ControlFlow::Break(()),
                Some(record) => {
                    replayed.apply(&record);
                    ControlFlow::Continue(())
                }
                None => ControlFlow::Continue(()),
            })?;
            snapshot.conversation.recover_from(replayed);
        }
        Ok((snapshot, archived))
    }
}
