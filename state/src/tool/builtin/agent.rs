//! `agent`: a task for a subagent.

use crate::Text;
use crate::text::preview;
use crate::tool::definition::*;
use crate::tool::spec::ToolSpec;

pub(crate) const BUILTIN: Builtin = Builtin {
    name: "agent",
    title: "Agent",
    offered: Offered::WhenUseful,
    description: "Hand a self-contained task, such as a wide search, to an agent with a fresh context, and get its \
                  answer. It sees nothing of this conversation: give it all it needs and say what to report.",
    parameters: &[
        required("task", Shape::Text, ""),
        optional("read_only", Shape::Switch, "It changes nothing; several such agents run side by side"),
        optional("subagent_type", Shape::Text, "One of the listed agents"),
    ],
};

/// The arguments of a call of `agent`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub task: Text,
    #[serde(default)]
    pub read_only: bool,
    #[serde(default, rename = "subagent_type", skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

/// The tool as the model is told of it. It has no `subagent_type` while there is no agent to name.
pub(crate) fn spec(has_named_agents: bool) -> ToolSpec {
    let mut spec = BUILTIN.spec();
    if let Some(properties) = spec.parameters["properties"].as_object_mut().filter(|_| !has_named_agents) {
        properties.shift_remove("subagent_type");
    }
    spec
}

impl Tool for Agent {
    fn flaw(&self) -> Option<String> {
        if_blank("task", &self.task)
    }

    fn access(&self) -> Access {
        Access::running(if self.read_only { Runs::Nothing } else { Runs::Harmless })
    }

    fn heading(&self) -> Heading {
        let name = self.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        Heading::new(ToolKind::Delegate, preview(&(name + &self.task), PREVIEW_LENGTH))
    }
}
