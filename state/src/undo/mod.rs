//! Taking back changes to files: what an undo will do, and how the user is told.

mod plan;
mod report;

pub use plan::{Left, Plan, Reason, Restoration, Step, plan};
pub use report::{Action, Listed, left_sentences, listed};
