//! `bash`: a command, in the foreground or as a job.

use crate::Text;
use crate::tool::definition::*;

pub(crate) const BUILTIN: Builtin = Builtin {
    name: "bash",
    title: "Bash",
    offered: Offered::InWork,
    description: "Run a command in a fresh bash in the workspace, with no stdin or terminal; cd and variables \
                  do not carry over. Use it to build, test and run git, and the file tools for files. Long \
                  output keeps its head and end, and the rest is saved, so do not pipe to head or tail. \
                  A sandbox may limit writes to the workspace, temporary folders and build caches.",
    parameters: &[
        required("command", Shape::Text, ""),
        optional("timeout", Shape::Count, "Seconds"),
        optional("background", Shape::Switch, "Return at once with a job id; for servers and watchers"),
        optional("unsandboxed", Shape::Switch, "Ask the user to lift the sandbox, only after it blocked this"),
    ],
};

/// The arguments of a call of `bash`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bash {
    pub command: Text,
    /// In seconds.
    pub timeout: Option<u64>,
    #[serde(default)]
    pub background: bool,
    #[serde(default)]
    pub unsandboxed: bool,
}

impl Tool for Bash {
    fn flaw(&self) -> Option<&'static str> {
        if self.command.trim().is_empty() {
            Some("`command` is empty")
        } else if self.command.contains('\0') {
            Some("`command` holds a NUL character")
        } else {
            None
        }
    }

    fn access(&self) -> Access {
        let Self { background, unsandboxed, .. } = *self;
        Access::running(Runs::Command { script: self.command.clone(), background, unsandboxed })
    }

    fn heading(&self) -> Heading {
        let detail = Some(Detail::Command { background: self.background });
        Heading { detail, ..Heading::new(ToolKind::Run, &*self.command) }
    }
}

impl Bash {
    /// A command that the user typed, which runs as it would in their own shell.
    pub(crate) fn of_user(command: Text) -> Self {
        Self { command, timeout: None, background: false, unsandboxed: true }
    }
}
