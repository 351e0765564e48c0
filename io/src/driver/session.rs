//! A front end's handle on a running engine.

use std::sync::Weak;
use std::sync::mpsc::Sender;
use std::thread::{self, JoinHandle};

use crystal_state::Input;
use crystal_state::front_end::Action;
use crystal_state::model::Model;

use super::prompt_history;
use super::services::Services;
use crate::Secrets;
use crate::home::Home;

/// A running engine. Dropping it stops whatever is running, and waits until the session is saved and released.
pub struct Session {
    pub(super) remote: Remote,
    pub(super) home: Home,
    pub(super) services: Weak<Services>,
    /// The one that it started with.
    pub(super) provider: String,
    pub(super) driver: Option<JoinHandle<()>>,
}

/// Sends actions from any thread.
#[derive(Clone)]
pub struct Remote {
    pub(super) sender: Sender<Input>,
    pub(super) secrets: Secrets,
}

impl Remote {
    /// A key that the user pasted goes no further than this.
    pub fn send(&self, mut action: Action) {
        for text in action.typed_text() {
            *text = self.secrets.mask(text).into_owned();
        }
        let _ = self.sender.send(Input::Action(action));
    }
}

impl Session {
    pub fn send(&self, action: Action) {
        self.remote.send(action);
    }

    /// The models that can be chosen. A server is asked only if the catalogue knows none of its models.
    pub fn models(&self) -> Vec<Model> {
        let Some(services) = self.services.upgrade() else { return Vec::new() };
        match services.providers.catalogued(&self.provider) {
            own if own.is_empty() => services.providers.models(&self.provider),
            own => own.into_iter().chain(services.providers.others(&self.provider)).collect(),
        }
    }

    pub fn remote(&self) -> Remote {
        self.remote.clone()
    }

    /// Adds to the input history of later sessions. It is a convenience, so a failure goes unreported.
    pub fn remember_prompt(&self, text: &str) {
        let _ = prompt_history::append(&self.home, &self.remote.secrets.mask(text));
    }

    /// Lets go of an engine that has been told to close and does not, without waiting for it any longer.
    pub fn abandon(mut self) {
        self.driver = None;
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.send(Action::Close);
        // An observer that owns the session drops it on the engine's own thread, which cannot wait for itself.
        if let Some(driver) = self.driver.take().filter(|driver| driver.thread().id() != thread::current().id()) {
            let _ = driver.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_masked_wherever_it_is_typed() {
        use crystal_state::front_end::Answer;
        use crystal_state::id::AskId;

        let typing = |text: &str| {
            let answers = [Answer::Deny(Some(text.into())), Answer::Replies(vec!["a".into(), text.into()])];
            let answers = answers.map(|answer| Action::Answer(AskId(1), answer));
            [Action::Submit(text.into()), Action::Enqueue(text.into())].into_iter().chain(answers)
        };
        let (sender, inputs) = std::sync::mpsc::channel();
        let remote = Remote { sender, secrets: Secrets::new(vec!["sk-0123456789".into()], Vec::new()) };
        typing("sk-0123456789").for_each(|action| remote.send(action));
        assert_eq!(Vec::from_iter(inputs.try_iter()), Vec::from_iter(typing(Secrets::MASK).map(Input::Action)));
    }
}
