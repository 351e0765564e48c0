//! A turn: a message, then rounds until the model answers without a call or is stopped.

mod asking;
mod batch;
mod budget;
mod machine;
mod overflow;
mod repeats;
mod reply;
mod stop;
mod subagent;
mod team;
mod truncation;
mod written_call;

pub use asking::{Asking, Compacts};
pub(crate) use budget::check_cost;
pub use stop::Stop;
pub use team::Team;
