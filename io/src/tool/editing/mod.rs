//! What `write`, `edit` and `apply_patch` share: finding the place of a change, showing it, and making it.

mod comparison;
mod diff;
pub mod hunks;
mod look_alikes;
mod miss;
pub mod proposal;
pub mod replacement;
