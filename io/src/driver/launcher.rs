//! From flags to a running engine: gather the facts of the launch, open the session, hand over to a thread.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc;
use std::{env, thread};

use anyhow::{Context, Result, anyhow, bail};
use crystal_state::front_end::{Event, Report};
use crystal_state::launch::{Budgets, Launch, Opening};
use crystal_state::mode::Mode;
use crystal_state::overrides::Overrides;
use crystal_state::settings::HelperModel;
use crystal_state::text::few_notes;
use crystal_state::{Engine, Input};
use serde_json::Value;

use super::{Clock, Driver, Recorder, Remote, Services, Session, Storage, prompt_history};
use crate::extension::check_prompt_set;
use crate::home::Home;
use crate::mcp::Endpoint;
use crate::path::expand_tilde;
use crate::provider::Providers;
use crate::tool::Toolbox;

/// All that a front end chooses about a session before it starts.
#[derive(Clone)]
pub struct Launcher {
    pub home: Home,
    pub workspace: PathBuf,
    pub overrides: Overrides,
    pub mode: Option<Mode>,
    pub budgets: Budgets,
    pub opening: Opening,
    /// The JSON Schema that answers must fit.
    pub answer_schema: Option<Value>,
    pub record: Option<PathBuf>,
    /// MCP servers that the front end brings, by name.
    pub servers: BTreeMap<String, Endpoint>,
    /// Nobody is there to ask for trust, or to want an input history.
    pub unattended: bool,
}

impl Launcher {
    /// A new session in `workspace`, with the user's own settings and somebody there to ask.
    pub fn new(home: Home, workspace: PathBuf) -> Self {
        Self {
            home,
            workspace,
            overrides: Overrides::default(),
            mode: None,
            budgets: Budgets::default(),
            opening: Opening::Fresh,
            answer_schema: None,
            record: None,
            servers: BTreeMap::new(),
            unattended: false,
        }
    }

    /// Returns once a session is open or the user is being asked something. Nothing is reported before that.
    ///
    /// `observer` is called on the engine's thread, and must return quickly. If no session can be opened, the
    /// error may be a [`LaunchError`](crystal_state::front_end::LaunchError).
    pub fn start(&self, observer: impl FnMut(Report) + Send + 'static) -> Result<Session> {
        let mut notes = Vec::new();
        let (services, launch) = self.gather(&mut notes)?;
        let (secrets, services) = (services.providers.secrets(), Arc::new(services));
        let (sender, inbox) = mpsc::channel();
        let jobs = sender.clone();
        services.toolbox.on_job_end(move |end| drop(jobs.send(Input::JobEnded(end))));

        let mut clock = Clock::default();
        let now = clock.now();
        let recorder = self
            .record
            .as_ref()
            .map(|path| Recorder::create(path, secrets.clone(), now, &launch, sender.clone()))
            .transpose()?;
        let (shared, provider) = (Arc::downgrade(&services), launch.model.id.provider.clone());
        let (engine, effects) = Engine::start(now, launch);
        let mut driver = Driver {
            engine,
            clock,
            inbox,
            sender: sender.clone(),
            timers: Default::default(),
            storage: Storage::new(services.clone(), sender.clone()),
            services,
            workers: Default::default(),
            running: Default::default(),
            recorder,
            reports: Vec::new(),
            session: None,
            closed: None,
        };
        driver.carry_out(effects);
        while !has_opened(&driver.reports)? {
            driver.step();
        }
        few_notes(notes).into_iter().for_each(|note| driver.post(Input::Noticed(note)));
        if !self.unattended {
            // Past prompts are none of the engine's business, and must stay out of recordings.
            let prompts = prompt_history::load(&self.home).unwrap_or_default();
            driver.reports.push(Report::Event(Event::PromptHistoryLoaded(prompts)));
        }
        let driver = thread::spawn(|| driver.run(observer));
        Ok(Session {
            remote: Remote { sender, secrets },
            home: self.home.clone(),
            services: shared,
            provider,
            driver: Some(driver),
        })
    }

    /// Fails as [`start`](Self::start) would for want of a model or its key, and starts nothing.
    pub fn check(&self) -> Result<()> {
        self.gather(&mut Vec::new()).map(drop)
    }

    fn gather(&self, notes: &mut Vec<String>) -> Result<(Services, Launch)> {
        let Self { home, overrides, .. } = self;
        let mut settings = home.settings(notes)?;
        let unsaved_helpers = overrides.unsaved_helpers(&settings);
        overrides.apply(&mut settings).map_err(|problem| anyhow!(problem))?;
        settings.prompt_set.iter().try_for_each(|name| check_prompt_set(home, name))?;
        let providers = Providers::open(home, overrides.base_url.as_deref(), notes)?;
        let secrets = providers.secrets().passing(&settings.pass_environment);
        let toolbox = Toolbox::new(home, &settings, secrets);
        let services = Services {
            home: home.clone(),
            providers,
            toolbox,
            given_servers: self.servers.clone(),
            rules: settings.rules(),
            askers: Default::default(),
        };

        let workspace = services.workspace(&self.workspace, notes)?;
        let add = |folder: &PathBuf| {
            let real = expand_tilde(folder).canonicalize().ok().filter(|real| real.is_dir() && real.to_str().is_some());
            let real = real.with_context(|| format!("--add-dir: there is no directory {}.", folder.display()))?;
            workspace.check_addition(&real).map(|()| real).map_err(|problem| anyhow!(problem))
        };
        let added_folders = overrides.added_folders.iter().map(add).collect::<Result<_>>()?;
        let model = match (&overrides.provider, &overrides.model) {
            (None, Some(model)) => services.providers.select_near(settings.provider.as_deref(), model),
            _ => services.providers.select(settings.provider.as_deref(), settings.model.as_deref()),
        }?;
        overrides.turn_dials(&mut settings, &model).map_err(|problem| anyhow!(problem))?;
        let helper = |helper: &HelperModel| {
            let name = helper.model.as_ref().filter(|_| helper.enabled);
            name.map(|name| services.providers.describe(helper.provider.as_deref(), name, &model.id.provider))
                .transpose()
        };
        let launch = Launch {
            seed: RandomState::new().hash_one(()),
            system: env::consts::OS.into(),
            unattended: self.unattended,
            hides_reasoning: overrides.hides_reasoning,
            unsaved_helpers,
            summariser: helper(&settings.compaction_model).context("The compaction model cannot be used")?,
            reviewer: helper(&settings.approval_model).context("The approval model cannot be used")?,
            temporary_provider: overrides.base_url.as_ref().map(|_| model.id.provider.clone()),
            settings,
            model,
            workspace,
            mode: self.mode,
            approval: overrides.approval,
            added_folders,
            budgets: self.budgets,
            opening: self.opening.clone(),
            answer_schema: self.answer_schema.clone(),
        };
        Ok((services, launch))
    }
}

fn has_opened(reports: &[Report]) -> Result<bool> {
    for report in reports {
        match report {
            Report::Event(Event::LaunchFailed(problem)) => bail!(problem.clone()),
            Report::Event(Event::SessionStarted(_)) | Report::Ask(..) => return Ok(true),
            _ => {}
        }
    }
    Ok(false)
}
