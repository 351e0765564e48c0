//! The files of other agents. Each form has one reader, which yields Crystal's own types and writes nothing.

pub mod claude_hooks;
pub mod claude_settings;
pub mod crystal_code;
pub mod plugin;
pub mod servers;
#[cfg(test)]
mod tests;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use crystal_state::settings::document;
use serde_json::Value;

use crate::file;

/// Where Claude Code keeps the user's own files.
pub fn claude_folder() -> Option<PathBuf> {
    users_folder("CLAUDE_CONFIG_DIR", ".claude")
}

/// Where Codex keeps the user's own files.
pub fn codex_folder() -> Option<PathBuf> {
    users_folder("CODEX_HOME", ".codex")
}

fn users_folder(variable: &str, name: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(name)))
}

/// The first file of instructions that the user has given another agent for all projects.
pub fn users_instructions() -> Option<PathBuf> {
    let claude = claude_folder().map(|folder| folder.join("CLAUDE.md"));
    let codex = ["AGENTS.override.md", "AGENTS.md"].map(|name| Some(codex_folder()?.join(name)));
    let opencode = env::home_dir().map(|home| home.join(".config/opencode/AGENTS.md"));
    let mut files = [claude].into_iter().chain(codex).chain([opencode]).flatten();
    files.find(|file| file.metadata().is_ok_and(|metadata| metadata.len() > 0))
}

/// A JSON file as people save it. A missing one reads as `{}`.
pub fn read_json(file: &Path) -> Result<Value> {
    Ok(document::parse(&file::read_text(file)?.unwrap_or_default(), &mut Vec::new())?)
}

/// The items of a list, or the one value that stands for a list of it.
fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}
