//! The contract between the engine and a front end.
//!
//! A front end sends [`Action`]s and receives [`Report`]s. It never reads the engine's state.

mod action;
mod ask;
mod call;
mod event;
mod status;

pub use action::{Action, ImageSource, MESSAGE_LIMIT};
pub use ask::{Answer, ApprovalAsk, Ask, Lasting, RewindPoint, Sandboxing, Topic};
pub use call::{Clearance, FinishedCall, IssuedCall};
pub use event::{Activity, CommandInfo, Ending, Event, JobInfo, LaunchError, Replayed, Report, ToolInfo, TurnReport};
pub use status::{ContextUse, HelperStatus, SandboxStatus, Status, StatusBar};
