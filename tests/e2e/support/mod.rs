//! A scripted model server, and a scratch home and workspace to run Crystal in.
//!
//! ```ignore
//! let mock = Mock::replying([Reply::call("read", json!({"path": "a.txt"})), Reply::text("Done.")]);
//! let scratch = Scratch::with(&mock);
//! scratch.write("a.txt", "hello");
//! scratch.run(["run", "--workspace-trust", "off", "Read a.txt"]).exits(0).says("Done.");
//! assert!(mock.last().results()[0].contains("hello"));
//! ```

pub mod http;
mod mock;
mod reply;
mod request;
mod scratch;
mod wire;

use std::thread;
use std::time::{Duration, Instant};

pub use mock::{MODEL, Mock};
pub use reply::{Ending, Gate, Reply};
pub use request::{Item, Kind, Request};
pub use scratch::{KEY, Ran, Scratch};
pub use serde_json::{Value, json};
pub use wire::Protocol;

/// Long enough for any loaded machine. Only a failing test waits it out.
pub const DEADLINE: Duration = Duration::from_secs(60);

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < DEADLINE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}
