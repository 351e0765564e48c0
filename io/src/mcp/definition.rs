//! An entry of `mcpServers`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use crystal_state::settings::document;
use serde::Deserialize;
use serde_json::Value;

use crate::Secrets;
use crate::extension::{Word, seconds};
use crate::path::expand_tilde;
use crate::secrets::{is_distinctive, is_secret_header, is_secret_name};

const REQUEST_TIME: Duration = Duration::from_secs(120);
/// Keys that other programs keep in the same files, and that do no harm by being ignored.
const FOREIGN_KEYS: [&str; 8] =
    ["alwaysAllow", "alwaysLoad", "autoApprove", "description", "note", "timeout", "title", "transportType"];

/// Where an MCP server is, and how it is spoken to.
#[derive(Clone, PartialEq)]
pub enum Endpoint {
    /// A program and its arguments, spoken to on its stdin and stdout.
    Command {
        words: Vec<String>,
        variables: BTreeMap<String, String>,
    },
    Http {
        url: String,
        headers: BTreeMap<String, String>,
    },
}

/// A checked entry of `mcpServers`, with its variables filled in.
#[derive(Clone, PartialEq)]
pub struct Definition {
    pub endpoint: Endpoint,
    pub folder: PathBuf,
    /// How long each request may take.
    pub timeout: Duration,
    pub oauth: OAuthClient,
    /// The file that declares it, unless a front end has brought it.
    pub file: Option<PathBuf>,
    enabled_tools: Option<Vec<String>>,
    disabled_tools: Vec<String>,
    /// The values that replaced each `${NAME}`, except paths. They may be secrets.
    substituted: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    r#type: String,
    command: Option<String>,
    args: Vec<Word>,
    env: BTreeMap<String, Word>,
    cwd: String,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    headers: BTreeMap<String, Word>,
    timeout_seconds: Option<u64>,
    disabled: bool,
    enabled: Option<bool>,
    oauth: OAuthClient,
    enabled_tools: Option<Vec<String>>,
    disabled_tools: Vec<String>,
}

/// What Crystal signs in as. With none of it given, Crystal registers itself with the server.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OAuthClient {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// The address of a document that describes the client, for a server that takes one as a client's id.
    pub client_metadata_url: Option<String>,
    pub callback_port: Option<u16>,
    /// With spaces between them.
    pub scopes: Option<String>,
}

impl Definition {
    pub fn new(endpoint: Endpoint, folder: PathBuf) -> Self {
        let (oauth, file, enabled_tools, disabled_tools, substituted) = Default::default();
        Self { endpoint, folder, timeout: REQUEST_TIME, oauth, file, enabled_tools, disabled_tools, substituted }
    }

    /// Whether the model may have the tool that the server knows by this name.
    pub(super) fn offers(&self, tool: &String) -> bool {
        self.enabled_tools.as_ref().is_none_or(|tools| tools.contains(tool)) && !self.disabled_tools.contains(tool)
    }

    /// Gives `None` if the entry is disabled. `plugin` is the folder of the plugin that declares it, if one does.
    pub fn read(
        mut entry: Value,
        workspace: &Path,
        plugin: Option<&Path>,
        secrets: &Secrets,
        notes: &mut Vec<String>,
    ) -> Result<Option<Self>> {
        if let Some(entry) = entry.as_object_mut() {
            entry.retain(|key, _| !FOREIGN_KEYS.contains(&key.as_str()));
        }
        let entry: Entry = document::read(&entry, notes)?;
        if entry.disabled || entry.enabled == Some(false) {
            return Ok(None);
        }
        ensure!(
            !entry.r#type.eq_ignore_ascii_case("sse"),
            "Crystal does not speak the old `sse` transport. Use the server's streamable HTTP address, often /mcp"
        );
        let substituted = RefCell::new(Vec::new());
        let keep = |value: &Option<String>| {
            substituted.borrow_mut().extend(value.clone().filter(|value| !value.starts_with('/')))
        };
        let fill = |text: &str| {
            fill(text, |name| match (name, plugin) {
                ("CLAUDE_PLUGIN_ROOT" | "PLUGIN_ROOT", Some(folder)) => Ok(Some(folder.display().to_string())),
                ("CLAUDE_PROJECT_DIR" | "workspaceFolder", _) => Ok(Some(workspace.display().to_string())),
                _ => variable(name, secrets).inspect(keep),
            })
        };
        let fill_values = |values: BTreeMap<String, Word>| -> Result<_> {
            values.into_iter().map(|(name, Word(value))| Ok((name, fill(&value)?))).collect()
        };
        let endpoint = match (entry.command.filter(|name| !name.is_empty()), entry.url.filter(|url| !url.is_empty())) {
            (Some(program), None) => {
                let words = [&program].into_iter().chain(entry.args.iter().map(|Word(word)| word));
                let words = words.map(|word| fill(word)).collect::<Result<_>>()?;
                let mut variables: BTreeMap<_, _> = fill_values(entry.env)?;
                variables.extend(plugin.map(|folder| ("CLAUDE_PLUGIN_ROOT".into(), folder.display().to_string())));
                Endpoint::Command { words, variables }
            }
            (None, Some(url)) => Endpoint::Http { url: fill(&url)?, headers: fill_values(entry.headers)? },
            _ => bail!("it needs either `command` or `url`"),
        };
        let folder = workspace.join(expand_tilde(fill(&entry.cwd)?.as_ref())).components().collect();
        let timeout = seconds(entry.timeout_seconds)?.unwrap_or(REQUEST_TIME);
        let Entry { mut oauth, enabled_tools, disabled_tools, .. } = entry;
        for value in [&mut oauth.client_id, &mut oauth.client_secret].into_iter().flatten() {
            *value = fill(value)?;
        }
        let substituted = substituted.into_inner();
        Ok(Some(Self { endpoint, folder, timeout, oauth, file: None, enabled_tools, disabled_tools, substituted }))
    }

    /// The values of the variables and headers that are named as secrets, each without its `Bearer`.
    ///
    /// A password such as `development` is left out, as masking it would garble ordinary text.
    pub(super) fn tokens(&self) -> impl Iterator<Item = &str> {
        let (Endpoint::Command { variables: values, .. } | Endpoint::Http { headers: values, .. }) = &self.endpoint;
        let is_secret = |(name, value): &(&String, &String)| match self.endpoint {
            Endpoint::Command { .. } => is_secret_name(name) && !Path::new(value).exists(),
            Endpoint::Http { .. } => is_secret_header(name, value),
        };
        values
            .iter()
            .filter(is_secret)
            .filter_map(|(_, value)| value.split_whitespace().last())
            .filter(|token| is_distinctive(token))
    }

    /// The values of its variables, headers and substitutions, each word by itself, as a token follows `Bearer`.
    pub(super) fn secrets(&self) -> Secrets {
        let (Endpoint::Command { variables: values, .. } | Endpoint::Http { headers: values, .. }) = &self.endpoint;
        let values = values.values().chain(&self.substituted).chain(&self.oauth.client_secret);
        let words = values.filter(|value| !Path::new(value).is_dir()).flat_map(|value| value.split(' '));
        Secrets::new(words.map(str::to_owned).collect(), Vec::new())
    }
}

fn variable(name: &str, secrets: &Secrets) -> Result<Option<String>> {
    let value = env::var(name).ok();
    let is_key = value.is_some() && secrets.variables().iter().any(|variable| variable == name);
    ensure!(!is_key, "{name} holds a provider's key. To share it, name it in passEnvironment in config.json");
    Ok(value)
}

/// Replaces `${NAME}`, `${env:NAME}` and `${NAME:-fallback}`.
fn fill(mut text: &str, variable: impl Fn(&str) -> Result<Option<String>>) -> Result<String> {
    let mut filled = String::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((inside, after)) = rest.split_once('}')
    {
        let (name, fallback) = inside.split_once(":-").map_or((inside, None), |(name, rest)| (name, Some(rest)));
        let value = variable(name.strip_prefix("env:").unwrap_or(name))?;
        let value = value.as_deref().filter(|value| !value.is_empty() || fallback.is_none()).or(fallback);
        filled.extend([before, value.with_context(|| format!("the variable {name} is not set"))?]);
        text = after;
    }
    Ok(filled + text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_filled_into_an_argument_is_masked() {
        let entry = serde_json::json!({ "command": "serve", "args": ["--token=${CARGO_PKG_DESCRIPTION}"] });
        let definition =
            Definition::read(entry, Path::new("/"), None, &Secrets::default(), &mut Vec::new()).unwrap().unwrap();
        assert_eq!(definition.secrets().mask("bad providers,"), "bad [secret hidden]");
    }

    #[test]
    fn variables_are_filled_in_once() {
        let fill =
            |text| fill(text, |name| Ok((name == "A").then(|| "${B}".into()))).map_err(|error| error.to_string());
        assert_eq!(fill("${A}/${env:A}/${B:-b}/${B:-}/$A/${"), Ok("${B}/${B}/b//$A/${".into()));
        assert_eq!(fill("${B}"), Err("the variable B is not set".into()));
    }

    #[test]
    fn fuzzed_entries_are_refused_or_have_a_program_or_an_address() {
        let samples = [
            r#"{"command": "a", "args": ["${A:-b}", 1], "env": {"B": "${env:C:-}"}, "cwd": "~/c", "timeoutSeconds": 1}"#,
            r#"{"type": "http", "serverUrl": "http://a.test/${A:-}", "headers": {"a": "b c"}, "disabled": false}"#,
        ];
        crystal_fuzz::text(&samples, move |text| {
            let Ok(entry) = serde_json::from_str(text) else { return };
            match Definition::read(entry, Path::new("/"), None, &Secrets::default(), &mut Vec::new()) {
                Ok(Some(Definition { endpoint: Endpoint::Command { words, .. }, .. })) => assert!(!words.is_empty()),
                Ok(_) => {}
                Err(_) => assert!(!samples.contains(&text)),
            }
        });
    }
}
