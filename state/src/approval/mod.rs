//! Whether a call may run, and who must say so.

mod case;
mod command;
mod grant;
mod mode;
mod places;
mod policy;
mod verdict;

pub use case::Case;
pub use grant::Grant;
pub use mode::ApprovalMode;
pub use places::Places;
pub use policy::Policy;
pub use verdict::{Concern, Verdict};
