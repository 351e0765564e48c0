//! What `list`, `glob` and `grep` share: walking a folder, choosing files by name, and keeping what is found.

pub mod matches;
mod name_filter;
pub mod walk;
