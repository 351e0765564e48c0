//! A thread that does slow things in order, so that the engine's thread never waits for a lock or a disk.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

type Chore = Box<dyn FnOnce() + Send>;

/// Its thread starts with the first chore, and ends when the lane is dropped and all is done.
#[derive(Default)]
pub struct Lane(OnceLock<Sender<Chore>>);

impl Lane {
    pub fn push(&self, chore: impl FnOnce() + Send + 'static) {
        let sender = self.0.get_or_init(|| {
            let (sender, chores) = mpsc::channel::<Chore>();
            thread::spawn(move || chores.into_iter().for_each(|chore| chore()));
            sender
        });
        let _ = sender.send(Box::new(chore));
    }

    /// A channel that closes once all that has been pushed so far is done.
    pub fn caught_up(&self) -> Receiver<()> {
        let (sender, receiver) = mpsc::sync_channel(0);
        if self.0.get().is_some() {
            self.push(move || drop(sender));
        }
        receiver
    }
}
