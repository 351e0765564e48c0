//! Showing a command's output while it runs, without flooding the engine.

use std::mem;
use std::time::{Duration, Instant};

use crystal_state::text::push_keeping_end;

use crate::tool::context::{Context, Progress};

/// Passes output on a few times a second, and only the newest of it. A quick command shows nothing before its result.
pub struct Throttle<'a> {
    waiting: String,
    sent: Instant,
    report: &'a (dyn Fn(Progress) + Sync),
}

impl<'a> Throttle<'a> {
    const INTERVAL: Duration = Duration::from_millis(80);
    pub const BYTES: usize = 4 * 1024;

    pub fn new(context: &Context<'a>) -> Self {
        Self { waiting: String::new(), sent: Instant::now(), report: context.report }
    }

    pub fn offer(&mut self, text: &str) {
        push_keeping_end(&mut self.waiting, text, Self::BYTES);
        if !self.waiting.is_empty() && self.sent.elapsed() >= Self::INTERVAL {
            (self.report)(Progress::Output(mem::take(&mut self.waiting)));
            self.sent = Instant::now();
        }
    }
}
