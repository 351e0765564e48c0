//! Keeps the extensions in step with the workspace, its trust and the settings, and holds a turn back for them.

use std::sync::Arc;
use std::time::Duration;

use super::{Extensions, Search, Server, TurnEnd};
use crate::context::Context;
use crate::front_end::{Activity, TurnReport};
use crate::id::TaskId;
use crate::setup::Setup;
use crate::workspace::Trust;
use crate::{Effect, Input, Time};

/// How long after a search a turn may still wait for MCP servers.
const PATIENCE: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct Loader {
    search: Option<Search>,
    searches: u64,
    /// The last search has had no answer yet.
    searching: bool,
    /// Set by the first answer that has a server still starting.
    patience: Option<Time>,
    turn_end_hook: Option<TaskId>,
}

impl Loader {
    /// Searches again if anything that decides the result has changed.
    pub fn follow(&mut self, cx: &mut Context) {
        let search = wanted(&cx.setup);
        if self.search.as_ref() != Some(&search) {
            self.searches += 1;
            (self.searching, self.patience) = (true, None);
            cx.effect(Effect::Discover(self.searches, self.search.insert(search).clone()));
        }
    }

    pub fn reload(&mut self) {
        self.search = None;
    }

    pub fn is_searching(&self) -> bool {
        self.searching
    }

    pub fn handle(&mut self, cx: &mut Context, input: &Input) {
        match input {
            Input::Discovered(number, extensions) if *number == self.searches => self.adopt(cx, extensions),
            Input::Finished(id, outcome) if self.turn_end_hook == Some(*id) => {
                self.turn_end_hook = None;
                if !outcome.success {
                    cx.note(&*outcome.text);
                }
            }
            _ => {}
        }
    }

    fn adopt(&mut self, cx: &mut Context, extensions: &Arc<Extensions>) {
        self.searching = false;
        if self.patience.is_none() && starting(extensions).next().is_some() {
            let deadline = *self.patience.insert(cx.now + PATIENCE);
            cx.effect(Effect::Wake(deadline));
        }
        let readable = &mut cx.setup.workspace.places.readable;
        for skill in extensions.skills.values() {
            if !readable.iter().any(|folder| skill.folder.starts_with(folder)) {
                readable.push(skill.folder.clone());
            }
        }
        if cx.setup.extensions != *extensions {
            cx.setup.extensions = extensions.clone();
            cx.setup.rebuild_prompt();
        }
    }

    /// What is being waited for, if nothing else may begin yet.
    pub fn activity(&self, cx: &Context) -> Option<Activity> {
        let is_patient = self.patience.is_some_and(|deadline| cx.now < deadline);
        let loading = self.searching || is_patient && starting(&cx.setup.extensions).next().is_some();
        match self.turn_end_hook {
            Some(_) => Some(Activity::RunningTools),
            None => (loading && !cx.queue.is_empty()).then_some(Activity::Loading),
        }
    }

    pub fn turn_starts(&self, cx: &mut Context) {
        let late = starting(&cx.setup.extensions).collect::<Vec<_>>().join(", ");
        if !late.is_empty() {
            cx.note(format!("This turn goes without the MCP servers that are still starting: {late}."));
        }
    }

    pub fn turn_ended(&mut self, cx: &mut Context, turn: &TurnReport) {
        if cx.setup.extensions.has_turn_end_hook {
            let end = TurnEnd { session: cx.session.clone(), ending: turn.ending, answer: turn.answer.to_string() };
            self.turn_end_hook = Some(cx.start_tool(|id| Effect::EndTurn(id, end)));
        }
    }

    pub fn interrupt(&self, cx: &mut Context) {
        if let Some(id) = self.turn_end_hook {
            cx.effect(Effect::CancelTask(id));
        }
    }
}

fn wanted(Setup { workspace, settings, .. }: &Setup) -> Search {
    Search {
        workspace: workspace.path.clone(),
        root: workspace.root().clone(),
        trusted: workspace.trust == Trust::Trusted,
        skills: settings.skills,
        external_tools: settings.external_tools,
        mcp: settings.mcp,
        plugins: settings.plugins,
        hooks: settings.hooks,
    }
}

fn starting(extensions: &Extensions) -> impl Iterator<Item = &str> {
    extensions.servers.iter().filter(|(_, server)| **server == Server::Starting).map(|(name, _)| name.as_str())
}
