//! `imports.json`: what the user has said of the programs that they have given other agents.

use std::collections::BTreeMap;

use anyhow::Result;
use crystal_state::settings::Edit;
use serde::Deserialize;

use super::Home;

const IMPORTS: &str = "imports.json";

/// The user's answers. What has no answer has not been offered yet.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Imports {
    /// By name, whether each MCP server is used.
    pub servers: BTreeMap<String, bool>,
    /// Whether the hooks of Claude Code's settings and of its plugins run.
    pub hooks: Option<bool>,
}

impl Home {
    pub(crate) fn imports(&self) -> Result<Imports> {
        self.file(IMPORTS).read(&mut Vec::new())
    }

    pub(crate) fn import_server(&self, name: &str, is_used: bool) -> Result<()> {
        self.file(IMPORTS).edit(&Edit::set(&["servers", name], is_used))
    }

    pub(crate) fn import_hooks(&self, are_run: bool) -> Result<()> {
        self.file(IMPORTS).edit(&Edit::set(&["hooks"], are_run))
    }
}
