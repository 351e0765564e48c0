//! The terminal chat. The [`view`] is pure; the loop in [`app`] feeds it, paints it and runs its effects.

mod app;
mod composer;
mod dashboard;
mod feed;
mod first_run;
mod layout;
mod listing;
mod markdown;
mod pager;
mod plan;
mod post;
mod prompt;
mod syntax;
mod syntax_warmer;
mod theme;
mod view;

use std::path::{Path, PathBuf};

pub use app::run;
use crystal_io::terminal::Size;
use crystal_state::Time;
use crystal_state::front_end::Action;
use crystal_state::id::SessionId;

use crate::words;

/// On a narrower screen than this, rows are cut rather than laid out.
const NARROWEST: usize = 16;

/// What the view knows of the world outside it.
#[derive(Clone, Default)]
struct Viewport {
    now: Time,
    size: Size,
    /// The user's home folder, and not Crystal's.
    home: Option<PathBuf>,
}

impl Viewport {
    fn width(&self) -> usize {
        self.size.columns.max(NARROWEST)
    }

    fn path(&self, path: &Path) -> String {
        words::path(path, self.home.as_deref())
    }
}

/// What the view needs done.
#[derive(Debug, PartialEq)]
enum ViewEffect {
    Send(Action),
    Remember(String),
    FindFiles(String),
    /// Look for these words in what was said in these sessions.
    SearchSessions(String, Vec<SessionId>),
    /// Attach the image at `path` if there is one; otherwise the paste was only `text`.
    AttachOrInsert {
        path: PathBuf,
        text: String,
    },
    Edit(String),
    Copy(String),
    Title(Option<String>),
    /// Look which branch is checked out now.
    ReadBranch,
    /// Read this for the pager, or with `None` stop reading.
    ReadHistory(Option<pager::Request>),
    Complain(String),
    ClearScreen,
    Suspend,
    /// The session is closed, and saved under this id if there was anything to save.
    Leave(Option<SessionId>),
    Fail(String),
}

impl From<Action> for ViewEffect {
    fn from(action: Action) -> Self {
        Self::Send(action)
    }
}
