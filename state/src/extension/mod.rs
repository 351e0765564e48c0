//! What people add to Crystal: prompts, skills, commands, tools, MCP servers, plugins and hooks.
//!
//! The engine learns what each offers. How one is started or reached may hold a key, and stays outside.

mod loader;
mod offer;
mod on_demand;
mod spec;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub(crate) use loader::Loader;
pub(crate) use offer::Offer;
pub(crate) use on_demand::OnDemand;
use serde::{Deserialize, Serialize};
pub use spec::{check_name, fit_schema, mcp_name};

use crate::Text;
use crate::front_end::Ending;
use crate::id::SessionId;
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extensions {
    pub prompt_sets: BTreeMap<String, Texts>,
    pub attachments: BTreeMap<String, Attachment>,
    pub skills: BTreeMap<String, Skill>,
    pub commands: BTreeMap<String, Command>,
    pub tools: Vec<Tool>,
    pub servers: BTreeMap<String, Server>,
    /// What each says of itself.
    pub plugins: BTreeMap<String, String>,
    pub has_turn_end_hook: bool,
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

pub type Texts = BTreeMap<Purpose, Text>;

/// The name of the built-in texts, among the prompt sets.
pub const DEFAULT_PROMPT_SET: &str = "default";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    pub folder: PathBuf,
    pub enabled: bool,
    pub order: f64,
    pub texts: Texts,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    pub description: String,
    /// Absolute, with links resolved.
    pub folder: PathBuf,
    /// The model is not told of it. It has a command of its name.
    pub user_only: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Command {
    pub arguments: String,
    pub summary: String,
    pub text: Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub spec: ToolSpec,
    /// Its author says that it changes nothing.
    pub in_plan: bool,
    pub in_work: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Server {
    Starting,
    Ready { instructions: String, tools: Vec<Tool> },
    Failed(String),
}

/// What a hook is told when a turn ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnEnd {
    pub session: SessionId,
    pub ending: Ending,
    pub answer: String,
}

impl Extensions {
    /// Whether Plan mode may use the tool of this name.
    pub(crate) fn suits_plan(&self, name: &str) -> bool {
        let mut tools = self.tools.iter().chain(self.servers.values().flat_map(Server::tools));
        tools.find(|tool| *tool.spec.name == *name).is_some_and(|tool| tool.in_plan)
    }
}

impl Server {
    pub fn tools(&self) -> &[Tool] {
        if let Self::Ready { tools, .. } = self { tools } else { &[] }
    }
}

impl Command {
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
