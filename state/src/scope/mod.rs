//! What a machine may touch: the state that a session's conversations share, and one of those conversations.

mod account;
mod billing;
mod conversation;
mod job_watch;
mod jobs;
mod request;
mod shared;

pub use account::{Account, TurnAccount};
pub use conversation::{Owner, Scope};
pub use job_watch::{JobWatch, Look};
pub use jobs::Jobs;
pub use shared::{Assignment, Delegation, Shared};
