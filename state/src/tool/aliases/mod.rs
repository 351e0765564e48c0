//! The names and arguments that models have learned from other agents, turned into Crystal's.
//!
//! A model that is refused for `file_path` where `path` was declared loses a round, and learns nothing of its task.

mod arguments;
pub(crate) mod claude_code;
mod names;

pub(super) use arguments::{is_harmless, other_names_of, translate};
pub(crate) use names::respell;

/// A name without what varies from one spelling to the next: `oldString` and `old_string` are both `oldstring`.
pub(super) fn bare(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// The names that `table` lists beside `name`.
fn listed(table: &[(&str, &'static str)], name: &str) -> impl Iterator<Item = &'static str> + use<> {
    table.iter().find(|(own, _)| *own == name).map_or("", |(_, others)| others).split_whitespace()
}
