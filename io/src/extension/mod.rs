//! Finding a workspace's extensions, and running their programs.

mod discovery;
mod front_matter;
mod manifest;
mod program;
mod texts;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

use anyhow::{Context, Result};
use crossbeam_channel::Sender;
use crystal_state::Input;
use crystal_state::extension::{Extensions, HookKey, HookRun, Search};
use crystal_state::id::SessionId;
use crystal_state::tool::{Execution, ExtensionCall, Fact, Outcome};
pub(crate) use discovery::SHARED_SKILLS;
pub(crate) use manifest::seconds;
pub(crate) use program::Word;
pub(crate) use texts::check_prompt_set;

use self::discovery::Discovery;
use self::program::{Program, Runner};
use crate::home::Home;
use crate::mcp::{Definition, Endpoint, Server};
use crate::{Cancel, Secrets};

/// The extensions of the workspace in use. Dropping it ends its MCP servers.
pub struct ExtensionHost {
    home: Home,
    secrets: Secrets,
    current: Arc<Mutex<Arc<Loaded>>>,
}

/// What one search has found, before its servers are started.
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
    hooks: BTreeMap<HookKey, Program>,
    /// Some of what runs is the workspace's.
    rests_on_trust: bool,
    servers: BTreeMap<String, Arc<Server>>,
}

impl ExtensionHost {
    pub fn new(home: Home, secrets: Secrets) -> Self {
        Self { home, secrets, current: Arc::default() }
    }

    /// Reads what there is, and starts nothing. The front end's own servers win by name.
    pub fn find(&self, search: &Search, given_servers: &BTreeMap<String, Endpoint>) -> Unstarted {
        let Discovery { loaded, mut definitions, notes, .. } = Discovery::run(&self.home, &self.secrets, search);
        for (name, endpoint) in given_servers.iter().filter(|_| search.mcp) {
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

    pub fn load_skill(&self, name: &str, execution: &Execution, cancel: &Cancel) -> Result<Outcome> {
        let (loaded, name) = (self.loaded(), name.to_lowercase());
        let file = loaded.skill_files.get(&name);
        let file = file.with_context(|| format!("There is no skill `{name}`. Use a name from the list of skills."))?;
        let text = texts::skill(file).with_context(|| format!("Cannot read {}", file.display()))?;
        let text = self.runner(&loaded, &execution.archive.session, cancel).fit(&text, execution.allowance);
        Ok(Outcome::success(text).with(Fact::SkillLoaded(name)))
    }

    pub fn call(&self, call: &ExtensionCall, execution: &Execution, cancel: &Cancel) -> Result<Outcome> {
        let (loaded, ExtensionCall { name, arguments }) = (self.loaded(), call);
        let runner = self.runner(&loaded, &execution.archive.session, cancel);
        if let Some(program) = loaded.programs.get(&**name) {
            return Ok(runner.run(program, arguments, execution.allowance));
        }
        let blobs = runner.home.blobs(runner.session);
        let may_restart = || if loaded.rests_on_trust { runner.check_trust() } else { Ok(()) };
        let outcome =
            loaded.servers.values().find_map(|server| server.call(name, arguments, &blobs, cancel, &may_restart));
        let outcome = outcome.with_context(|| format!("The tool `{name}` is no longer available."))?;
        Ok(Outcome { text: runner.fit(&outcome.text, execution.allowance).into(), ..outcome })
    }

    pub fn run_hook(&self, run: &HookRun, cancel: &Cancel) -> Outcome {
        let loaded = self.loaded();
        match loaded.hooks.get(&run.hook) {
            Some(program) => self.runner(&loaded, &run.session, cancel).run(program, &run.input, run.allowance),
            None => Outcome::failure("[The hook has changed, or been removed, since it was to run]"),
        }
    }

    fn loaded(&self) -> Arc<Loaded> {
        self.current.lock().unwrap().clone()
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
        let extensions = Extensions { servers, ..self.offered.clone() };
        for input in notes.into_iter().map(Input::Noticed).chain([Input::Discovered(self.number, extensions.into())]) {
            let _ = engine.send(input);
        }
    }
}
