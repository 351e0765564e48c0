//! Finding a workspace's extensions, and serving the calls that go to them or that hooks must see.

mod discovery;
mod front_matter;
mod hook;
mod manifest;
mod program;
mod texts;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

use anyhow::{Context, Result};
use crossbeam_channel::Sender;
use crystal_state::Input;
use crystal_state::extension::{Extensions, Search, TurnEnd};
use crystal_state::id::SessionId;
use crystal_state::tool::{Execution, Fact, Invocation, Outcome};
pub(crate) use discovery::SHARED_SKILLS;
pub(crate) use manifest::seconds;
pub(crate) use program::Word;
use serde_json::Value;
pub(crate) use texts::check_prompt_set;

use self::discovery::Discovery;
use self::hook::Hooks;
use self::program::{Program, Runner};
use crate::home::Home;
use crate::mcp::{Definition, Endpoint, Server};
use crate::{Cancel, Secrets};

/// Dropping it ends its MCP servers.
pub struct ExtensionHost {
    home: Home,
    secrets: Secrets,
    /// The front end's own, which win by name.
    given_servers: BTreeMap<String, Endpoint>,
    current: Arc<Mutex<Arc<Loaded>>>,
}

pub struct Unstarted {
    loaded: Loaded,
    definitions: BTreeMap<String, Definition>,
    notes: Vec<String>,
}

/// The extensions in force.
#[derive(Default)]
struct Loaded {
    number: u64,
    workspace: PathBuf,
    /// All that the engine is told, but for the servers.
    offered: Extensions,
    skill_files: BTreeMap<String, PathBuf>,
    programs: BTreeMap<String, Program>,
    hooks: Hooks,
    /// Some of what runs is the workspace's.
    rests_on_trust: bool,
    servers: BTreeMap<String, Arc<Server>>,
}

impl ExtensionHost {
    pub fn new(home: Home, secrets: Secrets, given_servers: BTreeMap<String, Endpoint>) -> Self {
        Self { home, secrets, given_servers, current: Arc::default() }
    }

    /// Reads what there is, and starts nothing.
    pub fn find(&self, search: &Search) -> Unstarted {
        let Discovery { loaded, mut definitions, notes, .. } = Discovery::run(&self.home, &self.secrets, search);
        for (name, endpoint) in self.given_servers.iter().filter(|_| search.mcp) {
            definitions.insert(name.clone(), Definition::new(endpoint.clone(), search.workspace.clone()));
        }
        Unstarted { loaded: Loaded { workspace: search.workspace.clone(), ..loaded }, definitions, notes }
    }

    /// Tells `engine` what there is, now and whenever a server changes. A server that is still wanted keeps running.
    pub fn adopt(&self, number: u64, Unstarted { mut loaded, definitions, notes }: Unstarted, engine: &Sender<Input>) {
        let mut current = self.current.lock().unwrap();
        if current.number > number {
            return;
        }
        for (name, definition) in definitions {
            let running = current.servers.get(&name).filter(|server| server.serves(&definition)).cloned();
            let server = running.unwrap_or_else(|| {
                let (current, engine) = (Arc::downgrade(&self.current), engine.clone());
                let changed = move |notes| announce_change(&current, notes, &engine);
                Server::start(name.clone(), definition, self.secrets.clone(), changed).into()
            });
            loaded.servers.insert(name, server);
        }
        *current = Arc::new(Loaded { number, ..loaded });
        current.announce(notes, engine);
    }

    /// Carries out a call between its hooks. `built_in` does so for any that is not an extension's.
    pub fn run(&self, execution: &Execution, cancel: &Cancel, built_in: impl FnOnce() -> Outcome) -> Outcome {
        let loaded = self.current.lock().unwrap().clone();
        let runner = self.runner(&loaded, &execution.session, cancel);
        let serve = || {
            let served = match &execution.invocation {
                Invocation::Skill { name } => loaded.load_skill(name, &runner, execution),
                Invocation::Extension { name, arguments } => loaded.call(name, arguments, &runner, execution),
                _ => return built_in(),
            };
            served.unwrap_or_else(|error| Outcome::failure(runner.fit(&format!("{error:#}"), execution.allowance)))
        };
        if execution.hooked { loaded.hooks.around(execution, &runner, serve) } else { serve() }
    }

    pub fn end_turn(&self, end: &TurnEnd, cancel: &Cancel) -> Outcome {
        let loaded = self.current.lock().unwrap().clone();
        loaded.hooks.end_turn(end, &self.runner(&loaded, &end.session, cancel))
    }

    fn runner<'a>(&'a self, loaded: &'a Loaded, session: &'a SessionId, cancel: &'a Cancel) -> Runner<'a> {
        Runner { home: &self.home, secrets: &self.secrets, workspace: &loaded.workspace, session, cancel }
    }
}

fn announce_change(current: &Weak<Mutex<Arc<Loaded>>>, notes: Vec<String>, engine: &Sender<Input>) {
    if let Some(current) = current.upgrade() {
        current.lock().unwrap().announce(notes, engine);
    }
}

impl Loaded {
    /// Called under the lock, so that an older state never overtakes a newer one.
    fn announce(&self, notes: Vec<String>, engine: &Sender<Input>) {
        let servers = self.servers.iter().map(|(name, server)| (name.clone(), server.status())).collect();
        let extensions = Extensions { servers, has_turn_end_hook: self.hooks.has_turn_end(), ..self.offered.clone() };
        for input in notes.into_iter().map(Input::Noticed).chain([Input::Discovered(self.number, extensions.into())]) {
            let _ = engine.send(input);
        }
    }

    fn load_skill(&self, name: &str, runner: &Runner, execution: &Execution) -> Result<Outcome> {
        let name = name.to_lowercase();
        let file = self.skill_files.get(&name);
        let file = file.with_context(|| format!("There is no skill `{name}`. Use a name from the list of skills."))?;
        let text = texts::skill(file).with_context(|| format!("Cannot read {}", file.display()))?;
        Ok(Outcome::success(runner.fit(&text, execution.allowance)).with(Fact::SkillLoaded(name)))
    }

    fn call(&self, name: &str, arguments: &Value, runner: &Runner, execution: &Execution) -> Result<Outcome> {
        if let Some(program) = self.programs.get(name) {
            return Ok(runner.run(program, arguments, execution.allowance));
        }
        let blobs = runner.home.blobs(runner.session);
        let may_restart = || if self.rests_on_trust { runner.check_trust() } else { Ok(()) };
        let call = |server: &Arc<Server>| server.call(name, arguments, &blobs, runner.cancel, &may_restart);
        let outcome = self.servers.values().find_map(call);
        let outcome = outcome.with_context(|| format!("The tool `{name}` is no longer available."))?;
        Ok(Outcome { text: runner.fit(&outcome.text, execution.allowance).into(), ..outcome })
    }
}
