//! The effects that write to the home. Only an append is carried out on the engine's thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;

use anyhow::Result;
use crystal_state::Input;
use crystal_state::conversation::Record;
use crystal_state::effect::Preference;
use crystal_state::id::{ArchiveId, SessionId};
use crystal_state::session::Snapshot;

use super::lane::Lane;
use super::services::Services;

/// Writes in the order asked, and tells the engine of failures.
pub struct Storage {
    services: Arc<Services>,
    failures: WriteFailures,
    sessions: Lane,
    /// Apart from the sessions, as another process may hold the lock on the settings for long.
    preferences: Lane,
}

/// Whether writing the session is failing. The user is told when that begins, so a full disk costs one message.
#[derive(Clone)]
struct WriteFailures {
    is_failing: Arc<AtomicBool>,
    engine: Sender<Input>,
}

impl Storage {
    pub fn new(services: Arc<Services>, engine: Sender<Input>) -> Self {
        let failures = WriteFailures { is_failing: Arc::default(), engine };
        Self { services, failures, sessions: Lane::default(), preferences: Lane::default() }
    }

    pub fn append(&self, archive: &ArchiveId, record: &Record) {
        // Only a whole save shows that the trouble is over.
        if let Err(error) = self.services.store().append(archive, record) {
            self.failures.follow(Err(error));
        }
    }

    pub fn save(&self, snapshot: Snapshot) {
        let (pending, failures) = (self.services.store().begin_save(snapshot), self.failures.clone());
        self.sessions.push(move || failures.follow(pending.and_then(|pending| pending.write())));
    }

    pub fn release(&self, session: SessionId) {
        let services = self.services.clone();
        self.sessions.push(move || services.store().release(&session));
    }

    pub fn remember(&self, preference: Preference) {
        let (services, engine) = (self.services.clone(), self.failures.engine.clone());
        self.preferences.push(move || {
            if let Err(error) = services.remember(&preference) {
                let _ = engine.send(Input::Failed(format!("{error:#}\nThe choice holds for now, but was not saved.")));
            }
        });
    }

    /// Returns a function that blocks until all that has been asked for so far is written.
    pub fn barrier(&self) -> impl FnOnce() + Send + use<> {
        let lanes = [self.sessions.caught_up(), self.preferences.caught_up()];
        move || {
            for lane in lanes {
                let _ = lane.recv();
            }
        }
    }

    /// Whether all of this session is on the disk. It holds only after a [`barrier`](Self::barrier).
    pub fn has_all_of(&self, session: &SessionId) -> bool {
        !self.failures.is_failing.load(Ordering::Relaxed) && self.services.store().is_saved(session)
    }
}

impl WriteFailures {
    fn follow(&self, result: Result<()>) {
        let was_failing = self.is_failing.swap(result.is_err(), Ordering::Relaxed);
        if let (Err(error), false) = (result, was_failing) {
            let _ = self.engine.send(Input::Failed(format!(
                "{error:#}. The session goes on, but what is said from here is lost if you leave it before there is \
                 room or permission."
            )));
        }
    }
}
