//! How the engine moves from one session, or one directory, to another.

mod directory;
mod export;
mod fork;
mod history;
mod resume;
mod rewind;
mod switch;

pub use directory::{add_directory, change_directory, enter_space, trust, with_trust};
pub use export::export;
pub use fork::{fork, fork_newest};
pub use history::replay;
pub use resume::{list, resume, resume_newest};
pub use rewind::{redo, rewind, undo};
pub use switch::{archive_charges, clear, name, save, start_fresh};
