//! What a call reads, changes and runs. It is all that approval sees of a call.

use std::fmt;

use crate::Text;

/// All that a call would touch. The default touches nothing outside the conversation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Access {
    pub targets: Vec<Target>,
    pub runs: Runs,
    pub contacts: Option<Site>,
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

/// A web server that a call sends a request to.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    /// In lower case.
    pub host: String,
    /// `None` for the usual port of HTTP or HTTPS. Another port is another server, above all on this machine.
    pub port: Option<u16>,
}

impl fmt::Display for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.port {
            Some(port) => write!(formatter, "{}:{port}", self.host),
            None => self.host.fmt(formatter),
        }
    }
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
    /// It waits for a job, or stops it. The job was judged when it started.
    Job,
    /// It types into a job, which may take that for a command.
    Input {
        job: u64,
        text: Text,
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
        matches!(self.runs, Runs::Command { .. } | Runs::Job | Runs::Input { .. } | Runs::Extension(_))
    }
}
