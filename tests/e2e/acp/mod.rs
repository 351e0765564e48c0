//! `crystal acp`, as an editor uses it.

mod asking;
pub mod editor;
mod pickers;
mod prompts;
mod sessions;

use editor::Editor;

use crate::support::{Mock, Reply, Scratch};

fn scripted(replies: impl IntoIterator<Item = Reply>) -> (Mock, Scratch) {
    let mock = Mock::replying(replies);
    let scratch = Scratch::with(&mock).trusted();
    (mock, scratch)
}
