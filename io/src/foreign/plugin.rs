//! A plugin's folder, in Crystal's layout or in Claude Code's, and a marketplace that holds several.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{one_or_many, read_json};

const MANIFESTS: [&str; 3] = [".claude-plugin/plugin.json", ".codex-plugin/plugin.json", "plugin.json"];
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";
/// What a plugin may bring that Crystal has no use for, by its key and by its usual place.
const UNUSED: [(&str, &str); 4] =
    [("lspServers", ".lsp.json"), ("outputStyles", "output-styles"), ("workflows", "workflows"), ("assembly", "bin")];

/// Where the parts of one plugin are. All lie inside its folder, so whatever covers the folder covers them.
pub struct Plugin {
    /// In lower case.
    pub name: String,
    pub description: String,
    pub folder: PathBuf,
    pub skills: Vec<PathBuf>,
    pub commands: Vec<PathBuf>,
    pub agents: Vec<PathBuf>,
    /// In Claude Code's form.
    pub hooks: Vec<JsonPart>,
    pub servers: Vec<JsonPart>,
    pub unused: Vec<&'static str>,
}

/// JSON that is a file of its own, or stands in a manifest.
pub struct JsonPart {
    pub file: PathBuf,
    inline: Option<Value>,
}

impl JsonPart {
    pub fn of_file(file: PathBuf) -> Self {
        Self { file, inline: None }
    }

    pub fn read(&self) -> Result<Value> {
        self.inline.clone().map_or_else(|| read_json(&self.file), Ok)
    }
}

/// The files that may declare the hooks of the plugin at `folder`, if its manifest is not JSON.
pub fn hooks_behind_broken_manifest(folder: &Path) -> Vec<PathBuf> {
    let is_broken = MANIFESTS.iter().any(|name| read_json(&folder.join(name)).is_err());
    let names = MANIFESTS.iter().chain(&["hooks/hooks.json", "hooks.json"]);
    names.filter(|_| is_broken).map(|name| folder.join(name)).collect()
}

/// The plugin that `folder` is, or those that it holds as a marketplace. It may be neither.
pub fn all_in(folder: &Path) -> Result<Vec<Result<Plugin>>> {
    let marketplace = folder.join(MARKETPLACE);
    let listing = read_json(&marketplace).context(MARKETPLACE)?;
    let base = listing["metadata"]["pluginRoot"].as_str().unwrap_or_default();
    let mut plugins = Vec::new();
    // An entry whose source is an object lives in another repository.
    for (entry, source) in
        one_or_many(&listing["plugins"]).iter().filter_map(|entry| Some((entry, entry["source"].as_str()?)))
    {
        let source = if source.starts_with('.') { source.into() } else { Path::new(base).join(source) };
        let plugin = inside(folder, &source).and_then(|place| read(&place, entry.clone(), &marketplace));
        plugins.push(plugin.with_context(|| format!("its plugin {}", entry["name"])));
    }
    if plugins.is_empty() {
        plugins.extend(at(folder)?.map(Ok));
    }
    Ok(plugins)
}

/// The one plugin that `folder` is. Claude Code needs no manifest, so the usual parts will do.
pub fn at(folder: &Path) -> Result<Option<Plugin>> {
    let mut signs = MANIFESTS.iter().chain(&["skills", "commands", "agents", "hooks/hooks.json", ".mcp.json"]);
    if !signs.any(|name| folder.join(name).exists()) {
        return Ok(None);
    }
    read(folder, json!({}), folder).map(Some)
}

/// `manifest` is what a marketplace says of the plugin, in the file `listed_in`.
fn read(folder: &Path, mut manifest: Value, listed_in: &Path) -> Result<Plugin> {
    ensure!(folder.is_dir(), "{} is not a folder", folder.display());
    let file = MANIFESTS.iter().map(|name| folder.join(name)).find(|file| file.exists());
    if let Some(file) = &file {
        let Value::Object(own) = read_json(file).context("plugin.json")? else {
            anyhow::bail!("plugin.json is no object")
        };
        own.into_iter().for_each(|(key, value)| manifest[key] = value);
    }
    ensure!(manifest["enabled"] != false, "it is not enabled");
    let file = file.as_deref().unwrap_or(listed_in);

    let paths = |key: &str, usual: &[&str]| -> Result<Vec<PathBuf>> {
        let named = one_or_many(&manifest[key]).iter().filter_map(Value::as_str);
        let mut paths = usual.iter().map(|name| folder.join(name)).filter(|path| path.exists()).collect::<Vec<_>>();
        for path in named.map(|name| inside(folder, name.as_ref())) {
            paths.extend(Some(path?).filter(|path| !paths.contains(path)));
        }
        Ok(paths)
    };
    let parts = |key: &str, usual: &[&str]| -> Result<Vec<JsonPart>> {
        let inline = one_or_many(&manifest[key]).iter().filter(|part| part.is_object()).map(|part| JsonPart {
            file: file.into(),
            inline: Some(if part.get(key).is_some() { part.clone() } else { json!({key: part}) }),
        });
        Ok(paths(key, usual)?.into_iter().map(JsonPart::of_file).chain(inline).collect())
    };
    let name = manifest["name"].as_str().map(str::trim).filter(|name| !name.is_empty());
    let name = name.or(folder.file_name().and_then(|name| name.to_str()));
    let unused = UNUSED.iter().filter(|(key, place)| manifest.get(key).is_some() || folder.join(place).exists());
    Ok(Plugin {
        name: name
            .context("it has no name")?
            .to_lowercase()
            .replace(|c: char| c.is_whitespace() || ":/".contains(c), "-"),
        description: manifest["description"].as_str().unwrap_or_default().into(),
        folder: folder.into(),
        skills: paths("skills", &["skills"])?,
        commands: paths("commands", &["commands"])?,
        agents: paths("agents", &["agents"])?,
        hooks: parts("hooks", &["hooks/hooks.json"])?,
        servers: parts("mcpServers", &[".mcp.json", "mcp.json"])?,
        unused: unused.map(|(key, place)| if manifest.get(key).is_some() { *key } else { *place }).collect(),
    })
}

fn inside(folder: &Path, path: &Path) -> Result<PathBuf> {
    let path = path.strip_prefix("${CLAUDE_PLUGIN_ROOT}").unwrap_or(path);
    let stays = path.components().all(|part| matches!(part, Component::CurDir | Component::Normal(_)));
    ensure!(stays, "the path {} leads out of its folder", path.display());
    Ok(folder.join(path).components().collect())
}

/// `text` with the folder of its plugin in place of the variable that stands for it.
pub fn with_root(text: &str, folder: &Path) -> String {
    let variables = ["${CLAUDE_PLUGIN_ROOT}", "$CLAUDE_PLUGIN_ROOT", "${PLUGIN_ROOT}"];
    variables.iter().fold(text.into(), |text, variable| text.replace(variable, &folder.to_string_lossy()))
}
