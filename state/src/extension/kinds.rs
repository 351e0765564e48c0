//! What each kind of extension offers, as the engine is told of it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{CustomCommand, Hooks, NamedAgent};
use crate::Text;
use crate::settings::Settings;
use crate::tool::ToolSpec;
use crate::workspace::{Trust, Workspace};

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
    /// Nobody is there to be offered what other agents have.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unattended: bool,
}

impl Search {
    pub fn new(workspace: &Workspace, settings: &Settings) -> Self {
        Self {
            workspace: workspace.path.clone(),
            root: workspace.root().clone(),
            trusted: workspace.trust == Trust::Trusted,
            skills: settings.skills,
            external_tools: settings.external_tools,
            mcp: settings.mcp,
            plugins: settings.plugins,
            hooks: settings.hooks,
            unattended: false,
        }
    }
}

/// All that one search has found, by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extensions {
    pub prompt_sets: BTreeMap<String, Texts>,
    pub attachments: BTreeMap<String, Attachment>,
    pub skills: BTreeMap<String, Skill>,
    pub commands: BTreeMap<String, CustomCommand>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub agents: BTreeMap<String, NamedAgent>,
    /// The folders of the user's plugins, whose texts may refer to any of their files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub readable: Vec<PathBuf>,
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
    /// The model is not told of it. Only the user can call it, as a command.
    pub user_only: bool,
}

/// An external or MCP tool, and the modes in which it is offered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExtensionTool {
    pub spec: ToolSpec,
    /// If its name had to be changed for the model, the names that people write in rules and hooks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub written_names: Vec<String>,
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
    /// The external tools, and those of the MCP servers that are ready.
    pub(crate) fn all_tools(&self) -> impl Iterator<Item = &ExtensionTool> {
        self.tools.iter().chain(self.servers.values().flat_map(ServerStatus::tools))
    }

    /// Whether Plan mode may use the tool of this name.
    pub(crate) fn suits_plan(&self, name: &str) -> bool {
        self.tool(name).is_some_and(|tool| tool.in_plan)
    }

    /// Every name under which a rule, a hook or an agent's file may speak of the tool that the model knows by `name`.
    pub(crate) fn names_of<'a>(&'a self, name: &'a str) -> Vec<&'a str> {
        let written = self.tool(name).into_iter().flat_map(|tool| &tool.written_names);
        written.map(String::as_str).chain([name]).collect()
    }

    fn tool(&self, name: &str) -> Option<&ExtensionTool> {
        self.all_tools().find(|tool| *tool.spec.name == *name)
    }
}

impl ServerStatus {
    pub fn tools(&self) -> &[ExtensionTool] {
        if let Self::Ready { tools, .. } = self { tools } else { &[] }
    }
}

/// What `name` stands for, and its own name. `PLUGIN:NAME` also finds what is listed under its short name.
pub fn by_name<'a, T>(listed: &'a BTreeMap<String, T>, name: &str) -> Option<(&'a String, &'a T)> {
    let name = name.trim_start_matches('/').to_lowercase();
    listed.get_key_value(&name).or_else(|| listed.get_key_value(name.split_once(':')?.1))
}
