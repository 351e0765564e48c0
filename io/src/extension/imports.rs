//! The MCP servers and hooks that the user has given other agents. They are offered, and run only once imported.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, bail};
use crystal_state::text::few_notes;

use super::discovery::Discovery;

const HOOKS: &str = "hooks";

/// What could be imported and is not.
#[derive(Default)]
pub struct Unimported {
    /// The file of each server, by its name.
    pub servers: BTreeMap<String, PathBuf>,
    /// The files that declare hooks.
    pub hooks: BTreeSet<PathBuf>,
}

impl Discovery<'_> {
    /// Names the servers that have never been offered, and remembers that they now have been.
    pub fn offer_servers(&mut self) {
        let is_new =
            |name: &&String| !self.imports.servers.contains_key(*name) && !self.definitions.contains_key(*name);
        let new: Vec<_> = self.unimported.servers.keys().filter(is_new).cloned().collect();
        if !new.is_empty() {
            let names = new.join(", ");
            self.notes.push(format!(
                "You have MCP servers in other agents: {names}. To use them here, enter /import {}.",
                new.join(" ")
            ));
            // If this cannot be saved, they are only offered again.
            _ = new.iter().try_for_each(|name| self.home.import_server(name, false));
        }
    }

    /// Imports what `words` name, or all with no words. With `none`, it stops using all. It says what it has done.
    pub fn import(&self, words: &[String]) -> Result<String> {
        let mut offered: Vec<&str> = self.unimported.servers.keys().map(String::as_str).collect();
        offered.extend((!self.unimported.hooks.is_empty()).then_some(HOOKS));
        if words == ["none"] {
            let mut servers = self.imports.servers.keys().chain(self.unimported.servers.keys());
            servers.try_for_each(|name| self.home.import_server(name, false))?;
            self.home.import_hooks(false)?;
            return Ok("No MCP server or hook of your other agents is used.".into());
        }
        let chosen: Vec<&str> =
            if words.is_empty() { offered.clone() } else { words.iter().map(String::as_str).collect() };
        match chosen.iter().find(|name| !offered.contains(name)) {
            _ if offered.is_empty() => {
                // A file that could not be read may be why.
                let nothing = "Claude Code and Codex have no MCP servers or hooks left to import.".to_owned();
                return Ok([few_notes(self.notes.clone()), vec![nothing]].concat().join("\n"));
            }
            Some(unknown) => bail!("There is no `{unknown}` to import. Choose from {}.", offered.join(", ")),
            None => {}
        }
        for name in &chosen {
            if *name == HOOKS { self.home.import_hooks(true) } else { self.home.import_server(name, true) }?;
        }
        Ok(format!(
            "Imported {}. They are read from where they are, so later changes there hold here too.",
            chosen.join(", ")
        ))
    }
}
