//! The commands that only send a message: `/review` and `/init`.

use crate::engine::message;
use crate::engine::state::{Done, Engine};

/// Whether the built-in command of this name starts a turn, as one of the user's own does.
pub fn is_prompt(name: &str) -> bool {
    ["review", "init"].contains(&name)
}

pub fn review(engine: &mut Engine, subject: &str) -> Done {
    const USUAL: &str = "the uncommitted changes, or if there are none, this branch against the one that it came from";
    let subject = if subject.is_empty() { USUAL } else { subject };
    message::enqueue_with_files(engine, &format!("Review {subject}.\n\n{}", include_str!("review.md").trim_end()));
    Ok(())
}

pub fn init(engine: &mut Engine, wishes: &str) -> Done {
    message::enqueue_with_files(engine, format!("{}\n{wishes}", include_str!("init.md")).trim_end());
    Ok(())
}
