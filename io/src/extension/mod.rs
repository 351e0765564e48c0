//! Finding a workspace's extensions, and running their programs.

mod claude_hooks;
mod discovery;
mod imports;
mod manifest;
mod program;
mod shelf;
mod texts;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, Weak};

use anyhow::{Context, Result};
use crystal_state::Input;
use crystal_state::extension::{Extensions, HookKey, HookRun, Piece, Search, by_name};
use crystal_state::id::SessionId;
use crystal_state::text::few_notes;
use crystal_state::tool::{Execution, ExtensionCall, Fact, Outcome};
pub(crate) use discovery::{Discovery, SHARED_SKILLS};
pub(crate) use manifest::seconds;
pub(crate) use program::Word;
pub(crate) use texts::check_prompt_set;

use self::program::{Program, Runner, check_trust};
use self::texts::SkillFile;
use crate::home::Home;
use crate::mcp::{AskUser, Definition, Endpoint, Server};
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
pub struct Loaded {
    number: u64,
    workspace: PathBuf,
    /// All that the engine is told, but for the servers.
    offered: Extensions,
    skill_files: BTreeMap<String, SkillFile>,
    /// The skills that the user may call, by the names of their commands.
    command_files: BTreeMap<String, SkillFile>,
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
        let mut discovery = Discovery::run(&self.home, &self.secrets, search);
        if !search.unattended {
            discovery.offer_servers();
        }
        let Discovery { mut loaded, skills, commands, agents, mut definitions, notes, .. } = discovery;
        loaded.offered.skills = skills.map(|(skill, _)| Some(skill.clone()));
        loaded.offered.commands = commands.map(|(command, _)| Some(command.clone()));
        loaded.offered.agents = agents.map(|agent| Some(agent.clone()));
        loaded.skill_files = skills.map(|(skill, file)| (!skill.user_only).then(|| file.clone()));
        loaded.command_files = commands.map(|(_, file)| file.clone());
        for (name, endpoint) in given_servers.iter().filter(|_| search.mcp) {
            definitions.insert(name.clone(), Definition::new(endpoint.clone(), search.workspace.clone()));
        }
        Unstarted { loaded, definitions, notes }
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
                Server::start(name.clone(), definition, self.home.clone(), self.secrets.clone(), changed).into()
            });
            loaded.servers.insert(name, server);
        }
        *current = Arc::new(Loaded { number, ..loaded });
        current.announce(notes, engine);
    }

    pub fn load_skill(&self, name: &str, execution: &Execution, cancel: &Cancel) -> Result<Outcome> {
        let loaded = self.loaded();
        let found = by_name(&loaded.skill_files, name);
        let (name, file) =
            found.with_context(|| format!("There is no skill `{name}`. Use a name from the list of skills."))?;
        let text = self.runner(&loaded, &execution.archive.session, cancel).fit(&file.read()?, execution.allowance);
        Ok(Outcome::success(text).with(Fact::SkillLoaded(name.clone())))
    }

    /// The message that the command for a skill or an MCP prompt stands for.
    pub fn fetch_command(&self, name: &str, arguments: &str) -> Result<Vec<Piece>> {
        let loaded = self.loaded();
        if let Some(file) = loaded.command_files.get(name) {
            return Ok(Piece::all_of(&file.read()?, arguments));
        }
        let may_restart = || self.may_restart(&loaded);
        let text = loaded.servers.values().find_map(|server| server.prompt(name, arguments, &may_restart));
        let text = text.with_context(|| format!("The command /{name} is no longer available."))??;
        Ok(vec![Piece::Text(self.secrets.mask(&text).into_owned())])
    }

    fn may_restart(&self, loaded: &Loaded) -> Result<()> {
        if loaded.rests_on_trust { check_trust(&self.home, &loaded.workspace) } else { Ok(()) }
    }

    pub fn call(&self, call: &ExtensionCall, execution: &Execution, cancel: &Cancel, ask: AskUser) -> Result<Outcome> {
        let (loaded, ExtensionCall { name, arguments }) = (self.loaded(), call);
        let runner = self.runner(&loaded, &execution.archive.session, cancel);
        if let Some(program) = loaded.programs.get(&**name) {
            return Ok(runner.run(program, arguments, execution.allowance));
        }
        let blobs = runner.home.blobs(runner.session);
        let may_restart = || self.may_restart(&loaded);
        let outcome =
            loaded.servers.values().find_map(|server| server.call(name, arguments, &blobs, cancel, ask, &may_restart));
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
        let mut commands: BTreeMap<_, _> = self.servers.values().flat_map(|server| server.commands()).collect();
        commands.extend(self.offered.commands.clone());
        let extensions = Extensions { servers, commands, ..self.offered.clone() };
        for input in
            few_notes(notes).into_iter().map(Input::Noticed).chain([Input::Discovered(self.number, extensions.into())])
        {
            let _ = engine.send(input);
        }
    }
}
