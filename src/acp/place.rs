//! Where an editor wants a session, and the MCP servers that it brings.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crystal_io::jsonrpc::Error;
use crystal_io::mcp::Endpoint;
use serde::Deserialize;
use serde_json::Value;

use super::{invalid, parse};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Place {
    cwd: PathBuf,
    #[serde(default)]
    mcp_servers: Vec<McpServerEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct McpServerEntry {
    name: String,
    r#type: Option<String>,
    command: String,
    args: Vec<String>,
    env: Vec<Pair>,
    url: String,
    headers: Vec<Pair>,
}

#[derive(Deserialize)]
struct Pair {
    name: String,
    value: String,
}

pub fn read(params: &Value) -> Result<(PathBuf, BTreeMap<String, Endpoint>), Error> {
    let Place { cwd, mcp_servers } = parse(params)?;
    if !cwd.is_absolute() {
        return Err(invalid("`cwd` must be an absolute path."));
    }
    Ok((cwd, mcp_servers.into_iter().map(endpoint).collect::<Result<_, _>>()?))
}

fn endpoint(
    McpServerEntry { name, r#type, command, args, env, url, headers }: McpServerEntry,
) -> Result<(String, Endpoint), Error> {
    let map = |pairs: Vec<Pair>| pairs.into_iter().map(|Pair { name, value }| (name, value)).collect();
    let endpoint = match r#type.as_deref() {
        None | Some("stdio") => Endpoint::Command { words: [vec![command], args].concat(), variables: map(env) },
        Some("http") => Endpoint::Http { url, headers: map(headers) },
        Some(other) => return Err(invalid(format!("The MCP server `{name}` uses `{other}`. Use stdio or http."))),
    };
    Ok((name, endpoint))
}
