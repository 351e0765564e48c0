//! Whether a call may run, and who must say so.

mod case;
mod command;
mod grant;
mod mode;
mod path_set;
mod places;
mod policy;
mod rule;
mod rules;
mod verdict;

pub use case::Case;
pub(crate) use command::Analysis;
pub use grant::Grant;
pub use mode::ApprovalMode;
pub use path_set::PathSet;
pub use places::Places;
pub use policy::{Policy, Terms};
pub use rule::{Anchors, Rule};
pub use rules::{RuleList, Rules};
pub use verdict::{Concern, Verdict};
