//! What a call reads, changes and runs. It is all that approval sees of a call.

use crate::Text;

/// All that a call would touch. The default touches nothing outside the conversation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Access {
    pub targets: Vec<Target>,
    pub runs: Runs,
    /// It reads the saved sessions of the same repository, which lie outside the workspace.
    pub reads_other_sessions: bool,
}

/// A file or folder that a call names.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// As the model spelled it.
    pub path: String,
    pub intent: Intent,
}

/// What a call means to do with a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Read,
    /// It changes only text that it quotes.
    Edit,
    /// It replaces whatever is there, so the model must have seen that.
    Replace,
}

/// What a call sets going.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Runs {
    #[default]
    Nothing,
    /// It starts or stops something, but all that this leads to is judged in its turn.
    Harmless,
    Command {
        script: Text,
        background: bool,
        unsandboxed: bool,
    },
    /// The external or MCP tool of this name.
    Extension(Text),
}

impl Access {
    pub fn to(intent: Intent, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let targets = paths.into_iter().map(|path| Target { path: path.into(), intent });
        Self { targets: targets.collect(), ..Self::default() }
    }

    pub fn running(runs: Runs) -> Self {
        Self { runs, ..Self::default() }
    }

    /// Whether a program runs, whose changes to files only a checkpoint can find.
    pub fn runs_a_program(&self) -> bool {
        matches!(self.runs, Runs::Command { .. } | Runs::Extension(_))
    }
}
