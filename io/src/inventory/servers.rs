//! Adding, removing, trying out and signing in to MCP servers.

use std::sync::mpsc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use crystal_state::extension::ServerStatus;
use crystal_state::settings::Edit;
use crystal_state::text::count;
use serde_json::Value;

use super::Inventory;
use super::checks::Check;
use crate::foreign::{read_json, servers};
use crate::mcp::{self, Definition, Server};

const SERVERS: &str = "mcp.json";

impl Inventory {
    /// Starts all the servers side by side, and waits until each has listed its tools or has failed.
    pub fn check_servers(&self) -> Vec<Check> {
        let start = |(name, definition): (String, Definition)| {
            let (sender, changes) = mpsc::sync_channel(1);
            let changed = move |_| _ = sender.try_send(());
            (name.clone(), Server::start(name, definition, self.home.clone(), self.secrets.clone(), changed), changes)
        };
        let started: Vec<_> = self.discover().definitions.into_iter().map(start).collect();
        let checks = started.iter().map(|(name, server, changes)| {
            _ = changes.recv();
            let result = match server.status() {
                ServerStatus::Failed(reason) => Err(anyhow!(reason)),
                status => {
                    Ok(format!("{}, {}", count(status.tools().len(), "tool"), count(server.commands().len(), "prompt")))
                }
            };
            Check { subject: format!("MCP server {name}"), result }
        });
        checks.collect()
    }

    /// Adds an `entry` to the `mcp.json` in Crystal's home.
    pub fn add_server(&self, name: &str, entry: Value) -> Result<()> {
        let is_plain =
            !name.is_empty() && !name.contains(|letter: char| letter.is_whitespace() || "/:".contains(letter));
        ensure!(is_plain, "A server's name comes first, and has no space, slash or colon in it.");
        let (key, entries) = self.own_servers(name)?;
        ensure!(
            !entries.contains_key(name),
            "There is a server {name} already. `crystal mcp remove {name}` removes it."
        );
        self.home.file(SERVERS).edit(&Edit { key, value: Some(entry) })
    }

    /// Removes a server from the `mcp.json` in Crystal's home, or stops using one that was imported.
    pub fn remove_server(&self, name: &str) -> Result<()> {
        let ((key, entries), definition) = (self.own_servers(name)?, self.definition(name));
        if entries.contains_key(name) {
            self.home.file(SERVERS).edit(&Edit { key, value: None })?;
        } else if self.home.imports()?.servers.get(name) == Some(&true) {
            self.home.import_server(name, false)?;
        } else {
            bail!("{name} is declared in {}, so remove it there.", definition?.file.unwrap_or_default().display());
        }
        definition.map_or(Ok(()), |definition| mcp::sign_out(&definition, &self.home))
    }

    /// `visit` sends the user to an address.
    pub fn sign_in(&self, name: &str, visit: &dyn Fn(&str)) -> Result<()> {
        mcp::sign_in(&self.definition(name)?, &self.home, &self.secrets, visit)
            .with_context(|| format!("Cannot sign in to {name}"))
    }

    pub fn sign_out(&self, name: &str) -> Result<()> {
        mcp::sign_out(&self.definition(name)?, &self.home)
    }

    /// The key at which the server of this `name` stands or would stand in the home's file, and that file's entries.
    fn own_servers(&self, name: &str) -> Result<(Vec<String>, servers::Entries)> {
        let path = self.home.path().join(SERVERS);
        let file = read_json(&path).with_context(|| path.display().to_string())?;
        let (list, entries) = (servers::key_of_list(&file).cloned(), servers::of_file(file.clone())?);
        let list = list.or(entries.is_empty().then(|| "mcpServers".into()));
        Ok((list.into_iter().chain([name.into()]).collect(), entries))
    }

    fn definition(&self, name: &str) -> Result<Definition> {
        let mut discovery = self.discover();
        let is_unimported = discovery.unimported.servers.contains_key(name);
        discovery.definitions.remove(name).with_context(|| match is_unimported {
            true => format!("{name} is another agent's server. `crystal import {name}` uses it here."),
            false => format!("There is no MCP server {name}. `crystal mcp list` shows those that there are."),
        })
    }
}
