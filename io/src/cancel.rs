//! How the driver stops a worker's thread.

use std::sync::{Arc, Mutex};

/// Tells a worker to stop, and frees it from whatever it is blocked on.
#[derive(Clone, Default)]
pub struct Cancel(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    cancelled: bool,
    detached: bool,
    unblock: Option<Box<dyn FnOnce() + Send>>,
}

impl Cancel {
    pub fn cancel(&self) {
        self.signal(|state| state.cancelled = true);
    }

    /// Tells a worker that runs a command to return at once, and to leave the command running.
    pub fn detach(&self) {
        self.signal(|state| state.detached = true);
    }

    pub fn is_detached(&self) -> bool {
        self.0.lock().unwrap().detached
    }

    fn signal(&self, mark: fn(&mut State)) {
        let mut state = self.0.lock().unwrap();
        mark(&mut state);
        if let Some(unblock) = state.unblock.take() {
            drop(state);
            unblock();
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.lock().unwrap().cancelled
    }

    /// Runs `unblock` on cancelling, or now if that has happened. It replaces any earlier one, and must not block.
    pub fn on_cancel(&self, unblock: impl FnOnce() + Send + 'static) {
        let mut state = self.0.lock().unwrap();
        if state.cancelled {
            drop(state);
            unblock();
        } else {
            state.unblock = Some(Box::new(unblock));
        }
    }
}
