//! Blocking threads, started when all are busy and then kept, so that a round pays for none.

use std::sync::{Arc, Mutex};
use std::thread;

use crossbeam_channel::Sender;

type Report = Box<dyn FnOnce()>;
type Work = Box<dyn FnOnce() -> Report + Send>;

#[derive(Default)]
pub struct Workers {
    /// The most recently used last: its stack and heap are the warmest.
    idle: Arc<Mutex<Vec<Sender<Work>>>>,
}

impl Workers {
    /// `work` returns how to report its result. The worker is idle again by then, ready for whatever follows from it.
    pub fn run<R: FnOnce() + 'static>(&self, work: impl FnOnce() -> R + Send + 'static) {
        let worker = self.idle.lock().unwrap().pop().unwrap_or_else(|| self.hire());
        let _ = worker.send(Box::new(|| Box::new(work())));
    }

    fn hire(&self) -> Sender<Work> {
        let (sender, tasks) = crossbeam_channel::bounded::<Work>(1);
        let (idle, own) = (self.idle.clone(), sender.clone());
        thread::spawn(move || {
            for work in tasks {
                let report = work();
                idle.lock().unwrap().push(own.clone());
                report();
            }
        });
        sender
    }
}
