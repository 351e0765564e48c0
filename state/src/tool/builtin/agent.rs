//! `agent`: a task for a subagent.

use crate::Text;
use crate::text::preview;
use crate::tool::definition::*;

pub(crate) const BUILTIN: Builtin = Builtin {
    name: "agent",
    title: "Agent",
    offered: Offered::WhenUseful,
    description: "Hand a self-contained task, such as a wide search, to an agent with a fresh context, and get its \
                  answer. It sees nothing of this conversation: give it all it needs and say what to report.",
    parameters: &[
        required("task", Shape::Text, ""),
        optional("read_only", Shape::Switch, "It changes nothing; several such agents run side by side"),
    ],
};

/// The arguments of a call of `agent`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub task: Text,
    #[serde(default)]
    pub read_only: bool,
}

impl Tool for Agent {
    fn flaw(&self) -> Option<String> {
        if_blank("task", &self.task)
    }

    fn access(&self) -> Access {
        Access::running(if self.read_only { Runs::Nothing } else { Runs::Harmless })
    }

    fn heading(&self) -> Heading {
        Heading::new(ToolKind::Delegate, preview(&self.task, PREVIEW_LENGTH))
    }
}
