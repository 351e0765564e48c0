//! A front end's handle on a running engine.

use std::thread::JoinHandle;

use crossbeam_channel::Sender;
use crystal_state::Input;
use crystal_state::front_end::Action;

use super::prompt_history;
use crate::Secrets;
use crate::home::Home;

pub struct Session {
    pub(super) remote: Remote,
    pub(super) home: Home,
    pub(super) driver: JoinHandle<()>,
}

/// Sends actions from any thread.
#[derive(Clone)]
pub struct Remote {
    pub(super) sender: Sender<Input>,
    pub(super) secrets: Secrets,
}

impl Remote {
    /// A key that the operator pasted goes no further than this.
    pub fn send(&self, mut action: Action) {
        if let Action::Submit(text) | Action::Enqueue(text) = &mut action {
            *text = self.secrets.mask(text).into_owned();
        }
        let _ = self.sender.send(Input::Action(action));
    }
}

impl Session {
    pub fn send(&self, action: Action) {
        self.remote.send(action);
    }

    pub fn remote(&self) -> Remote {
        self.remote.clone()
    }

    /// Adds to the input history of later sessions. It is a convenience, so a failure goes unreported.
    pub fn remember_prompt(&self, text: &str) {
        let _ = prompt_history::append(&self.home, &self.remote.secrets.mask(text));
    }

    /// Waits for the engine to close.
    pub fn join(self) {
        let _ = self.driver.join();
    }
}
