//! The external tools that a `tools.json` declares.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Error, Result};
use crystal_state::extension::{ExtensionTool, check_name, fit_schema};
use crystal_state::settings::document;
use crystal_state::tool::ToolSpec;
use serde::Deserialize;
use serde_json::Value;

use super::{program, seconds};
use crate::extension::discovery::{Discovery, Origin};
use crate::extension::program::Word;

const TOOL_TIME: Duration = Duration::from_secs(120);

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

impl Discovery<'_> {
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
}
