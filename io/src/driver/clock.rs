use std::time::{Duration, Instant, SystemTime};

use crystal_state::Time;

/// The time of day, except that it never runs backwards.
pub struct Clock {
    started: Instant,
    /// The time of day at `started`. It moves up when the machine has slept or its clock was set forward.
    origin: Duration,
}

impl Default for Clock {
    fn default() -> Self {
        Self { started: Instant::now(), origin: Duration::ZERO }
    }
}

impl Clock {
    pub fn now(&mut self) -> Time {
        let (wall, elapsed) = (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), self.started.elapsed());
        self.origin = self.origin.max(wall.saturating_sub(elapsed));
        Time(0) + (self.origin + elapsed)
    }
}
