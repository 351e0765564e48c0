//! Which of the MCP servers that a file declares are to be started. Talking to them is the job of [`crate::mcp`].

use std::path::Path;

use crate::extension::discovery::{Discovery, Origin, Source};
use crate::extension::program::beside;
use crate::foreign::claude_settings;
use crate::foreign::plugin::JsonPart;
use crate::foreign::servers::{self, Entries};
use crate::mcp::{self, Definition};

impl Discovery<'_> {
    pub fn servers(&mut self, part: &JsonPart, source: Source) {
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
                self.doctor_notes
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
                Ok(None) => self.doctor_notes.push(format!("The MCP server {name} of {} is disabled.", file.display())),
                Err(error) => {
                    self.notes.push(format!("Skipped the MCP server {name} of {}: {error:#}.", file.display()))
                }
            }
        }
    }
}
