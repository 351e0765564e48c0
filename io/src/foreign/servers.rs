//! The MCP servers that other programs' files declare, each as an entry of Crystal's `mcpServers`.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{claude_folder, codex_folder};
use crate::file;

/// Claude Code keeps its history beside its servers, so the file grows with the years.
const LARGEST_CLAUDE_FILE: u64 = 256 << 20;

/// By name.
pub type Entries = Map<String, Value>;

/// The entries of an `mcp.json`: under `mcpServers`, `servers` or `mcp_servers`, or with no key around them.
pub fn of_file(file: Value) -> Result<Entries> {
    let key = key_of_list(&file).cloned();
    let Value::Object(mut members) = file else { anyhow::bail!("it must be an object in {{ }}") };
    let Some(key) = key else {
        members.retain(|_, entry| entry.is_object());
        return Ok(members);
    };
    let entries: Option<_> = serde_json::from_value(members[&key].take())
        .ok()
        .with_context(|| format!("`{key}` must be an object in {{ }}"))?;
    Ok(entries.unwrap_or_default())
}

/// The key under which a `file` lists its servers, as it spells that.
pub fn key_of_list(file: &Value) -> Option<&String> {
    file.as_object()?
        .keys()
        .find(|key| ["mcpservers", "servers", "mcp_servers"].contains(&key.trim().to_lowercase().as_str()))
}

/// Those that the user has given Codex and Claude Code, for all projects and for these `folders`, by file.
pub fn of_user(folders: &[&Path]) -> Vec<(PathBuf, Result<Entries>)> {
    let codex = codex_folder().map(|folder| folder.join("config.toml")).filter(|file| file.exists());
    let mut places = [claude_folder(), env::home_dir()].into_iter().flatten().map(|folder| folder.join(".claude.json"));
    let codex = codex.map(|file| (file.clone(), of_codex(&file)));
    let claude = places.find(|file| file.exists()).map(|file| (file.clone(), of_claude(&file, folders)));
    codex.into_iter().chain(claude).collect()
}

fn of_claude(file: &Path, folders: &[&Path]) -> Result<Entries> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Scope {
        mcp_servers: Entries,
        disabled_mcp_servers: Vec<String>,
        projects: BTreeMap<PathBuf, Scope>,
    }

    let bytes = file::read(file, LARGEST_CLAUDE_FILE)?;
    let Scope { mut mcp_servers, mut projects, .. } = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)?;
    for project in folders.iter().filter_map(|folder| projects.remove(*folder)) {
        mcp_servers.extend(project.mcp_servers);
        mcp_servers.retain(|name, _| !project.disabled_mcp_servers.contains(name));
    }
    Ok(mcp_servers)
}

fn of_codex(file: &Path) -> Result<Entries> {
    // The whole error would quote a line, which may hold a key.
    let settings = toml::from_str::<Value>(&file::read_text(file)?.unwrap_or_default());
    let settings = settings.map_err(|error| anyhow::anyhow!("it is not TOML: {}", error.message()))?;
    let servers = settings["mcp_servers"].as_object().into_iter().flatten();
    Ok(servers.map(|(name, server)| (name.clone(), entry_of_codex(server))).collect())
}

fn entry_of_codex(server: &Value) -> Value {
    let mut headers = server["http_headers"].as_object().cloned().unwrap_or_default();
    for (header, variable) in server["env_http_headers"].as_object().into_iter().flatten() {
        headers.insert(header.clone(), format!("${{{}}}", variable.as_str().unwrap_or_default()).into());
    }
    if let Some(variable) = server["bearer_token_env_var"].as_str() {
        headers.insert("Authorization".into(), format!("Bearer ${{{variable}}}").into());
    }
    json!({
        "command": server["command"],
        "args": server["args"],
        "env": server["env"],
        "cwd": server["cwd"],
        "url": server["url"],
        "headers": headers,
        "timeoutSeconds": server["tool_timeout_sec"].as_f64().map(f64::ceil),
        "enabledTools": server["enabled_tools"],
        "disabledTools": server["disabled_tools"],
        "disabled": server["enabled"] == false,
    })
}
