//! Blocking threads, started when all are busy and then kept, so that a round pays for none.

use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};
use std::thread;

type Delivery = Box<dyn FnOnce()>;
type Work = Box<dyn FnOnce() -> Delivery + Send>;

/// Work, and the sender that reaches the worker. A worker holds no sender of its own, so it ends with the pool.
struct Assignment(Work, Sender<Assignment>);

/// A pool of threads with no upper bound, as any of them may block for long.
#[derive(Default)]
pub struct Workers {
    /// The most recently used last: its stack and heap are the warmest.
    idle: Arc<Mutex<Vec<Sender<Assignment>>>>,
}

impl Workers {
    /// `work` returns how to report its result. The worker is idle again by then, ready for whatever follows from it.
    pub fn run<R: FnOnce() + 'static>(&self, work: impl FnOnce() -> R + Send + 'static) {
        let worker = self.idle.lock().unwrap().pop().unwrap_or_else(|| self.start_thread());
        let _ = worker.send(Assignment(Box::new(|| Box::new(work())), worker.clone()));
    }

    fn start_thread(&self) -> Sender<Assignment> {
        let (sender, jobs) = mpsc::channel();
        let idle = Arc::downgrade(&self.idle);
        thread::spawn(move || {
            for Assignment(work, own) in jobs {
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
