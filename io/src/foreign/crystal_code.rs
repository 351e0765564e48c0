//! The files of Crystal Code, the C# program that keeps its settings in the same home.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use crystal_state::catalogue::ProviderEntry;
use crystal_state::extension::NamedAgent;
use crystal_state::model::ModelId;
use crystal_state::settings::document;
use serde_json::{Map, Value};

use super::{one_or_many, read_json};
use crate::file;
use crate::home::{CONFIG, PROVIDERS};

/// Its keys of `config.json` that Crystal has no use for, beside all those that start with `verbose`.
const OWN_SETTINGS: [&str; 13] = [
    "agents",
    "approvalRetry",
    "backgroundBashTimeoutSeconds",
    "customStatusLine",
    "estimatedTokens",
    "executionBudget",
    "exportDirectory",
    "externalToolApproval",
    "imageModel",
    "providers",
    "reservedOutputTokens",
    "ruleFiles",
    "statusLine",
];
/// What stands for its `unlimited`: a year.
const LONGEST_SECONDS: u64 = 365 * 86_400;

pub fn is_own_setting(key: &str) -> bool {
    key.starts_with("verbose") || OWN_SETTINGS.iter().any(|own| own.eq_ignore_ascii_case(key))
}

/// Rewrites what `config.json` holds in its forms, and drops what is only for it.
pub fn translate_settings(settings: &mut Value) {
    let Some(members) = settings.as_object_mut() else { return };
    members.retain(|key, _| !is_own_setting(key));
    if let Some(timeout) = members.get_mut("bashTimeoutSeconds").filter(|timeout| is_word(timeout, "unlimited")) {
        *timeout = LONGEST_SECONDS.into();
    }
    if let Some(Value::Object(selections)) = members.get_mut("contextSelections") {
        nest(selections);
    }
    for key in ["/thinkingEffort", "/approvalModel/thinkingEffort", "/compactionModel/thinkingEffort"] {
        if let Some(effort) = settings.pointer_mut(key).filter(|effort| is_word(effort, "none")) {
            *effort = "off".into();
        }
    }
}

fn is_word(value: &Value, word: &str) -> bool {
    value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case(word))
}

/// Files `{"provider/model": size}` under its provider, unless there is a newer choice there.
fn nest(selections: &mut Map<String, Value>) {
    for (key, size) in selections.clone().into_iter().filter(|(_, size)| size.is_number()) {
        let Some((provider, model)) = key.split_once('/') else { continue };
        selections.shift_remove(&key);
        if let Value::Object(models) = selections.entry(provider).or_insert(Map::new().into()) {
            models.entry(model).or_insert(size);
        }
    }
}

/// Takes the list of trusted directories out of the members of `trusted.json`.
pub fn take_trusted(members: &mut Map<String, Value>) -> Vec<String> {
    let key = members.keys().find(|key| key.eq_ignore_ascii_case("directories")).cloned();
    let directories = key.and_then(|key| members.shift_remove(&key)).unwrap_or_default();
    one_or_many(&directories).iter().filter_map(Value::as_str).map(|path| path.trim_end_matches('/').into()).collect()
}

/// A model whose provider is a list of endpoints, and that is not served at the first of them.
pub struct Route {
    pub model: ModelId,
    pub endpoint: ProviderEntry,
}

/// The entries of `providers.json` and of the files under `providers/`, or with none of those, of `config.json`.
pub fn providers(home: &Path) -> Result<(Map<String, Value>, Vec<Route>)> {
    let inside = |folder: &Path| file::named_entries(folder).into_values();
    let split = inside(&home.join("providers")).flat_map(|path| inside(&path).chain([path]));
    let files = [home.join(PROVIDERS)].into_iter().chain(split);
    let files: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|end| end == "json") && file.exists()).collect();
    let mut all = Map::new();
    for file in &files {
        let entries = read_json(file).and_then(|entries| Ok(document::read::<Map<_, _>>(&entries, &mut Vec::new())?));
        for (name, entry) in entries.with_context(|| file.display().to_string())? {
            ensure!(!all.contains_key(&name), "{}: another file has the provider `{name}` too.", file.display());
            all.insert(name, entry);
        }
    }
    if files.is_empty() {
        all = read_json(&home.join(CONFIG)).unwrap_or_default()["providers"].as_object().cloned().unwrap_or_default();
    }
    let mut routes = Vec::new();
    for (name, entry) in &mut all {
        if let Value::Array(endpoints) = entry {
            *entry = joined(name, endpoints, &mut routes).with_context(|| format!("The provider `{name}`"))?;
        }
        drop_own_keys(entry);
    }
    Ok((all, routes))
}

/// The first of a provider's `endpoints`, with the models of all.
fn joined(provider: &str, endpoints: &[Value], routes: &mut Vec<Route>) -> Result<Value> {
    let (first, rest) = endpoints
        .split_first()
        .filter(|_| endpoints.iter().all(Value::is_object))
        .context("it must be an object in { }, or a list of them")?;
    let mut models = first["models"].as_object().cloned().unwrap_or_default();
    for further in rest {
        let endpoint: ProviderEntry = document::read(further, &mut Vec::new())?;
        for (name, entry) in further["models"].as_object().into_iter().flatten() {
            models.insert(name.clone(), entry.clone());
            let model = ModelId { provider: provider.to_lowercase(), name: name.clone() };
            routes.push(Route { model, endpoint: endpoint.clone() });
        }
    }
    let mut entry = first.clone();
    entry["models"] = models.into();
    Ok(entry)
}

/// Crystal works out for itself what these keys say, or has no use for it.
fn drop_own_keys(provider: &mut Value) {
    let Value::Object(members) = provider else { return };
    members.retain(|key, _| !["options", "replayReasoningContent", "tokenLimit"].contains(&key.as_str()));
    for (key, header) in [("organization", "OpenAI-Organization"), ("project", "OpenAI-Project")] {
        if let Some(value) = members.shift_remove(key)
            && let Value::Object(headers) = members.entry("headers").or_insert(Map::new().into())
        {
            headers.insert(header.into(), value);
        }
    }
    let models = members.get_mut("models").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut);
    for model in models.filter_map(Value::as_object_mut) {
        model.retain(|key, _| key != "audioInput" && key != "videoInput");
    }
}

/// The agent that an `agent.json` and the `prompt.md` beside it describe.
pub fn agent(manifest: &Path) -> Result<NamedAgent> {
    let said = read_json(manifest)?;
    ensure!(said["enabled"] == true, "it is not enabled");
    let text = |key: &str| said[key].as_str().map(String::from);
    let names = |tools: &Vec<Value>| tools.iter().filter_map(Value::as_str).map(String::from).collect();
    Ok(NamedAgent {
        description: text("description").unwrap_or_default(),
        prompt: file::read_markdown(&manifest.with_file_name("prompt.md")).context("prompt.md")?.into(),
        tools: said["tools"].as_array().map(names),
        disallowed_tools: Vec::new(),
        read_only: false,
        model: text("model")
            .map(|model| text("provider").map_or(model.clone(), |provider| format!("{provider}/{model}"))),
    })
}
