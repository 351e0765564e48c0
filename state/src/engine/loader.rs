//! Keeps the extensions in step with the workspace, its trust and the settings, and holds a turn back for them.

use std::sync::Arc;
use std::time::Duration;

use super::idle_patterns;
use crate::extension::{Extensions, Search, ServerStatus};
use crate::scope::Shared;
use crate::setup::Setup;
use crate::{Effect, Time};

/// How long after a search a turn of a chat may still wait for MCP servers.
const LONGEST_WAIT: Duration = Duration::from_secs(4);

/// The latest search for extensions, and how far it has come.
#[derive(Default)]
pub struct Loader {
    search: Option<Search>,
    searches: u64,
    /// The last search has had no answer yet.
    searching: bool,
    /// When turns stop waiting for servers. It is set by the first answer in which one is still starting.
    wait_ends: Option<Time>,
}

impl Loader {
    /// Searches again if anything that decides the result has changed.
    pub fn follow(&mut self, shared: &mut Shared) {
        let search = wanted(&shared.setup);
        if self.search.as_ref() != Some(&search) {
            self.searches += 1;
            (self.searching, self.wait_ends) = (true, None);
            shared.effect(Effect::Discover(self.searches, self.search.insert(search).clone()));
        }
    }

    pub fn reload(&mut self) {
        self.search = None;
    }

    pub fn is_searching(&self) -> bool {
        self.searching
    }

    /// Adopts what the search of this `number` has found, unless a later one has begun.
    pub fn discovered(&mut self, shared: &mut Shared, number: u64, extensions: Arc<Extensions>) {
        if number != self.searches {
            return;
        }
        self.searching = false;
        if self.wait_ends.is_none() && starting(&extensions).next().is_some() {
            let deadline = *self.wait_ends.insert(shared.now + LONGEST_WAIT);
            shared.effect(Effect::Wake(deadline));
        }
        for folder in extensions.readable.iter().chain(extensions.skills.values().map(|skill| &skill.folder)) {
            if !shared.setup.workspace.places.readable.iter().any(|readable| folder.starts_with(readable)) {
                shared.setup.change().workspace.places.readable.push(folder.clone());
            }
        }
        if shared.setup.extensions != extensions {
            shared.setup.change().extensions = extensions;
        }
        shared.note_once(idle_patterns::notes(&shared.setup));
    }

    /// Whether a turn should wait for the extensions.
    pub fn holds_turns(&self, shared: &Shared) -> bool {
        // A run has one turn, so a server that it did not wait for would never be used. Each has its own time limit.
        let may_wait = shared.setup.unattended || self.wait_ends.is_some_and(|deadline| shared.now < deadline);
        self.searching || (may_wait && starting(&shared.setup.extensions).next().is_some())
    }

    pub fn turn_starts(&self, shared: &mut Shared) {
        let late = starting(&shared.setup.extensions).collect::<Vec<_>>().join(", ");
        if !late.is_empty() {
            shared.note(format!("This turn goes without the MCP servers that are still starting: {late}."));
        }
    }
}

fn wanted(Setup { workspace, settings, unattended, .. }: &Setup) -> Search {
    Search { unattended: *unattended, ..Search::new(workspace, settings) }
}

fn starting(extensions: &Extensions) -> impl Iterator<Item = &str> {
    extensions.servers.iter().filter(|(_, server)| **server == ServerStatus::Starting).map(|(name, _)| name.as_str())
}
