//! What each kind of extension offers, as the engine is told of it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Hooks;
use crate::Text;
use crate::tool::ToolSpec;

/// Where to look for extensions, and for which kinds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Search {
    pub workspace: PathBuf,
    /// The directory that trust covers.
    pub root: PathBuf,
    pub trusted: bool,
    pub skills: bool,
    pub external_tools: bool,
    pub mcp: bool,
    pub plugins: bool,
    pub hooks: bool,
}

/// All that one search has found, by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extensions {
    pub prompt_sets: BTreeMap<String, Texts>,
    pub attachments: BTreeMap<String, Attachment>,
    pub skills: BTreeMap<String, Skill>,
    pub commands: BTreeMap<String, CustomCommand>,
    pub tools: Vec<ExtensionTool>,
    pub servers: BTreeMap<String, ServerStatus>,
    /// What each says of itself.
    pub plugins: BTreeMap<String, String>,
    pub hooks: Hooks,
}

/// A built-in text that a prompt set can replace and an attachment can add to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Work,
    Plan,
    Review,
    Compact,
}

/// The files of a prompt set or an attachment.
pub type Texts = BTreeMap<Purpose, Text>;

/// The name of the built-in texts, among the prompt sets.
pub const DEFAULT_PROMPT_SET: &str = "default";

/// Texts that are added to the prompts while it is enabled, in `order` with the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    pub folder: PathBuf,
    pub enabled: bool,
    pub order: f64,
    pub texts: Texts,
}

/// Instructions that the model loads when a task calls for them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    pub description: String,
    /// Absolute, with links resolved.
    pub folder: PathBuf,
    /// The model is not told of it. It has a command of its name.
    pub user_only: bool,
}

/// A slash command that stands for a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CustomCommand {
    pub arguments: String,
    pub summary: String,
    pub text: Text,
}

/// An external or MCP tool, and the modes in which it is offered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExtensionTool {
    pub spec: ToolSpec,
    /// Its author says that it changes nothing.
    pub in_plan: bool,
    pub in_work: bool,
}

/// How far an MCP server has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ServerStatus {
    Starting,
    Ready { instructions: String, tools: Vec<ExtensionTool> },
    Failed(String),
}

impl Extensions {
    /// Whether Plan mode may use the tool of this name.
    pub(crate) fn suits_plan(&self, name: &str) -> bool {
        let mut tools = self.tools.iter().chain(self.servers.values().flat_map(ServerStatus::tools));
        tools.find(|tool| *tool.spec.name == *name).is_some_and(|tool| tool.in_plan)
    }
}

impl ServerStatus {
    pub fn tools(&self) -> &[ExtensionTool] {
        if let Self::Ready { tools, .. } = self { tools } else { &[] }
    }
}

impl CustomCommand {
    const ARGUMENTS: &str = "$ARGUMENTS";

    /// The message that the command stands for.
    pub(crate) fn expand(&self, arguments: &str) -> String {
        if self.text.contains(Self::ARGUMENTS) {
            self.text.replace(Self::ARGUMENTS, arguments)
        } else {
            format!("{}\n\n{arguments}", self.text).trim_end().to_owned()
        }
    }
}
