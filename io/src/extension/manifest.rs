//! The extensions that JSON files declare: external tools, MCP servers and hooks.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Error, Result, bail, ensure};
use crystal_state::extension::{ExtensionTool, Hook, check_name, fit_schema};
use crystal_state::settings::document;
use crystal_state::tool::ToolSpec;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::discovery::{Discovery, Origin, Source};
use super::program::{Program, Word, beside};
use crate::file::read_text;
use crate::foreign::claude_settings;
use crate::foreign::plugin::Part;
use crate::foreign::servers::{self, Entries};
use crate::mcp::{self, Definition};

const TOOL_TIME: Duration = Duration::from_secs(120);
const HOOK_TIME: Duration = Duration::from_secs(30);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ToolEntry {
    name: Option<String>,
    #[serde(rename = "runner")]
    _runner: Option<RunnerKind>,
    description: Option<String>,
    schema: Value,
    command: Option<Vec<Word>>,
    timeout_seconds: Option<u64>,
    catalogs: Option<Vec<Catalog>>,
    /// Each takes the `command`, `timeoutSeconds` and `catalogs` around it, unless it has its own.
    tools: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum RunnerKind {
    Exec,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Catalog {
    Plan,
    Work,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct HooksFile {
    before_call: Vec<HookEntry>,
    after_call: Vec<HookEntry>,
    turn_end: Vec<HookEntry>,
    /// Those in Claude Code's form.
    hooks: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HookEntry {
    command: Vec<Word>,
    tools: Option<Vec<String>>,
    timeout_seconds: Option<u64>,
}

impl Discovery<'_> {
    /// A missing file reads as an empty one.
    pub fn read<T: DeserializeOwned>(&mut self, file: &Path) -> Result<T> {
        let text = read_text(file)?.unwrap_or_default();
        self.noting(file, |notes| Ok(document::parse(&text, notes)?))
    }

    fn noting<T>(&mut self, file: &Path, read: impl FnOnce(&mut Vec<String>) -> Result<T>) -> Result<T> {
        let mut notes = Vec::new();
        let read = read(&mut notes);
        self.notes.extend(notes.iter().map(|note| format!("{}: {note}", file.display())));
        read
    }

    pub fn tools(&mut self, file: &Path, origin: Origin) -> Result<()> {
        let mut outer: ToolEntry = self.read(file)?;
        if outer.tools.is_empty() {
            let folder_name = file.parent().and_then(Path::file_name).map(|name| name.to_string_lossy().into());
            outer.name = outer.name.or(folder_name);
            return self.tool(outer, file, origin);
        }
        for (index, inner) in outer.tools.iter().enumerate() {
            let mut add = || {
                let inner: ToolEntry = self.noting(file, |notes| Ok(document::read(inner, notes)?))?;
                let entry = ToolEntry {
                    command: inner.command.or(outer.command.clone()),
                    timeout_seconds: inner.timeout_seconds.or(outer.timeout_seconds),
                    catalogs: inner.catalogs.or(outer.catalogs.clone()),
                    ..inner
                };
                self.tool(entry, file, origin)
            };
            if let Err(error) = add() {
                self.notes.push(format!("Skipped tool {} of {}: {error:#}.", index + 1, file.display()));
            }
        }
        Ok(())
    }

    fn tool(&mut self, mut entry: ToolEntry, file: &Path, origin: Origin) -> Result<()> {
        let name = entry.name.context("it needs the key `name`")?;
        check_name(&name).map_err(Error::msg)?;
        fit_schema(&mut entry.schema).map_err(Error::msg)?;
        let description = entry.description.context("it needs the key `description`")?;
        let timeout = seconds(entry.timeout_seconds)?.unwrap_or(TOOL_TIME);
        let program = program(entry.command.unwrap_or_default(), timeout, file, origin)?;
        let catalogs = entry.catalogs.unwrap_or(vec![Catalog::Work]);

        let tools = &mut self.loaded.offered.tools;
        tools.retain(|tool| *tool.spec.name != name);
        tools.push(ExtensionTool {
            spec: ToolSpec { name: name.as_str().into(), description: description.into(), parameters: entry.schema },
            written_names: Vec::new(),
            in_plan: catalogs.contains(&Catalog::Plan),
            in_work: catalogs.contains(&Catalog::Work),
        });
        self.others.push(("External tools", name.clone(), file.into()));
        self.loaded.programs.insert(name, program);
        Ok(())
    }

    pub fn hooks(&mut self, file: &Path, source: Source) -> Result<()> {
        self.read_hooks(file, source).inspect_err(|_| self.note_broken_hooks(file, source.origin))
    }

    fn read_hooks(&mut self, file: &Path, source: Source) -> Result<()> {
        let HooksFile { before_call, after_call, turn_end, hooks: in_claude_form } = self.read(file)?;
        let mut programs = Vec::new();
        let mut read = |entries: Vec<HookEntry>| -> Result<Vec<Hook>> {
            let hooks = entries.into_iter().map(|entry| {
                let timeout = seconds(entry.timeout_seconds)?.unwrap_or(HOOK_TIME);
                let program = program(entry.command, timeout, file, source.origin)?;
                let name = self.secrets.mask(&program.name()).into();
                let hook = Hook::new(program.key(), name, entry.tools).context("`tools` must be names or patterns")?;
                programs.push((hook.key.clone(), program));
                Ok(hook)
            });
            hooks.collect()
        };
        let (before_call, after_call, turn_end) = (read(before_call)?, read(after_call)?, read(turn_end)?);
        let all = before_call.iter().chain(&after_call).chain(&turn_end);
        self.others.extend(all.map(|hook| ("Hooks", hook.name.clone(), file.into())));
        self.loaded.hooks.extend(programs);
        let hooks = &mut self.loaded.offered.hooks;
        hooks.before_call.extend(before_call);
        hooks.after_call.extend(after_call);
        hooks.turn_end.extend(turn_end);
        if !in_claude_form.is_null() {
            self.claude_hooks(&Part::of_file(file.into()), source, None);
        }
        Ok(())
    }

    pub fn servers(&mut self, part: &Part, source: Source) {
        if self.search.mcp && source.origin != Origin::Untrusted {
            let entries = part.read().and_then(servers::of_file);
            self.attempt(&part.file, |discovery| {
                entries.map(|entries| discovery.add_servers(&part.file, entries, source))
            });
        }
    }

    pub fn add_servers(&mut self, file: &Path, entries: Entries, source: Source) {
        let (secrets, workspace) = (self.secrets, &self.search.workspace);
        let plugin = source.plugin.map(|plugin| plugin.folder.as_path());
        for (name, entry) in entries {
            if source.origin == Origin::OtherAgent && self.imports.servers.get(&name) != Some(&true) {
                self.unimported.servers.extend((entry["disabled"] != true).then(|| (name, file.into())));
                continue;
            }
            let project = file.parent().filter(|_| plugin.is_none() && file.ends_with(".mcp.json"));
            if project.is_some_and(|folder| claude_settings::rejects_server(folder, &name)) {
                self.remarks
                    .push(format!("The MCP server {name} of {} is in `disabledMcpjsonServers`.", file.display()));
                continue;
            }
            self.definitions.remove(&name);
            match self.noting(file, |notes| Definition::read(entry, workspace, plugin, secrets, notes)) {
                Ok(Some(mut definition)) => {
                    if let mcp::Endpoint::Command { words, .. } = &mut definition.endpoint {
                        words.iter_mut().for_each(|word| *word = beside(file, word));
                    }
                    definition.file = Some(file.into());
                    self.definitions.insert(name, definition);
                }
                Ok(None) => self.remarks.push(format!("The MCP server {name} of {} is disabled.", file.display())),
                Err(error) => {
                    self.notes.push(format!("Skipped the MCP server {name} of {}: {error:#}.", file.display()))
                }
            }
        }
    }
}

fn program(command: Vec<Word>, timeout: Duration, file: &Path, origin: Origin) -> Result<Program> {
    ensure!(!command.is_empty(), "it needs a `command`: a list of the program and its arguments");
    let words = command.iter().map(|Word(word)| beside(file, word)).collect();
    Ok(Program { words, timeout, needs: origin.into(), ..Program::default() })
}

pub fn seconds(seconds: Option<u64>) -> Result<Option<Duration>> {
    if seconds == Some(0) {
        bail!("`timeoutSeconds` must be 1 or more");
    }
    Ok(seconds.map(Duration::from_secs))
}
