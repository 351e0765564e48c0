//! A call's whole life: Inspect, Approve, Before, Run, After, Record.

mod approve;
mod hook_input;
mod hooks;
mod machine;
mod review;
mod run;
mod sequence;

pub use hooks::{at_turn_end, end_job_watch, go_on_if_wished, turn_end_failures};
pub use machine::{ActiveCall, Pace};
pub use sequence::Sequence;
