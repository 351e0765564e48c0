//! Blocking threads, started when all are busy and then kept, so that a round pays for none.

use std::sync::{Arc, Mutex};
use std::thread;

use crossbeam_channel::Sender;

type Report = Box<dyn FnOnce()>;
type Work = Box<dyn FnOnce() -> Report + Send>;

/// Work comes with the only way to reach its worker, so a worker ends once nobody can hire it again.
struct Job(Work, Sender<Job>);

#[derive(Default)]
pub struct Workers {
    /// The most recently used last: its stack and heap are the warmest.
    idle: Arc<Mutex<Vec<Sender<Job>>>>,
}

impl Workers {
    /// `work` returns how to report its result. The worker is idle again by then, ready for whatever follows from it.
    pub fn run<R: FnOnce() + 'static>(&self, work: impl FnOnce() -> R + Send + 'static) {
        let worker = self.idle.lock().unwrap().pop().unwrap_or_else(|| self.hire());
        let _ = worker.send(Job(Box::new(|| Box::new(work())), worker.clone()));
    }

    fn hire(&self) -> Sender<Job> {
        let (sender, jobs) = crossbeam_channel::bounded(1);
        let idle = Arc::downgrade(&self.idle);
        thread::spawn(move || {
            for Job(work, own) in jobs {
                let report = work();
                if let Some(idle) = idle.upgrade() {
                    idle.lock().unwrap().push(own);
                }
                report();
            }
        });
        sender
    }
}
