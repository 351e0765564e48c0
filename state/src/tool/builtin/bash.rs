//! `bash`: a command, in the foreground or as a job.

use crate::Text;
use crate::tool::definition::*;

pub(crate) const BUILTIN: Builtin = Builtin {
    name: "bash",
    title: "Bash",
    offered: Offered::InWork,
    description: "Run a command in a fresh bash in the workspace, with no stdin; cd and variables do not carry \
                  over. Long output keeps its head and end, and the rest is saved, so do not pipe to head or tail. \
                  A sandbox may limit writes to the project, temporary folders and build caches.",
    parameters: &[
        required("command", Shape::Text, ""),
        optional("timeout", Shape::Count, "Seconds"),
        optional("background", Shape::Switch, "Start it as a job, such as a server; you are told when it ends"),
        optional("tty", Shape::Switch, "A job on a terminal, which takes input: a REPL, debugger or prompt"),
        optional("until", Shape::Text, "Start a job and wait until its output matches this regex"),
        optional("unsandboxed", Shape::Switch, "Ask the user to lift the sandbox, only after it blocked this"),
    ],
};

/// The arguments of a call of `bash`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Bash {
    pub command: Text,
    /// In seconds.
    pub timeout: Option<u64>,
    background: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tty: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
    pub unsandboxed: bool,
    /// No model can ask for this, as it is no parameter.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_users_shell: bool,
}

impl Tool for Bash {
    fn flaw(&self) -> Option<String> {
        let has_nul = self.command.contains('\0').then(|| "`command` holds a NUL character".into());
        if_blank("command", &self.command).or(has_nul)
    }

    fn access(&self) -> Access {
        let (background, unsandboxed) = (self.is_job(), self.unsandboxed);
        Access::running(Runs::Command { script: self.command.clone(), background, unsandboxed })
    }

    fn heading(&self) -> Heading {
        let detail = Some(Detail::Command { background: self.is_job() });
        Heading { detail, ..Heading::new(ToolKind::Run, &*self.command) }
    }
}

impl Bash {
    /// A call that has no argument but its command.
    pub fn plain(command: Text) -> Self {
        Self { command, ..Self::default() }
    }

    /// A command that the user typed, which runs as it would in their own shell.
    pub(crate) fn of_user(command: Text) -> Self {
        Self { unsandboxed: true, in_users_shell: true, ..Self::plain(command) }
    }

    /// Whether the command goes on after the call has returned.
    pub fn is_job(&self) -> bool {
        self.background || self.tty || self.until.is_some()
    }
}
