//! All that executors share for as long as the process lives.

use std::borrow::Cow;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result};
use crystal_state::approval::{Anchors, Places, Rule, RuleList, Rules};
use crystal_state::settings::Settings;
use crystal_state::tool::{Execution, JobEnd, Outcome};
use crystal_state::workspace::Workspace;

use super::builtin::executor;
use super::context::{Context, Progress};
use super::jobs::Jobs;
use super::web::Web;
use crate::checkpoint::Checkpoints;
use crate::extension::ExtensionHost;
use crate::home::Home;
use crate::instructions::Reader;
use crate::path::{repository_root, resolve};
use crate::sandbox::{PlaceFinder, Sandboxes};
use crate::store::Store;
use crate::{Cancel, Secrets, rule_paths};

/// Inspects and carries out calls, from any thread. Dropping it ends all background jobs and MCP servers.
pub struct Toolbox {
    pub(crate) store: Store,
    pub(crate) checkpoints: Checkpoints,
    pub(crate) extensions: ExtensionHost,
    pub(super) home: Home,
    pub(super) secrets: Secrets,
    pub(super) sandboxes: Sandboxes,
    pub(super) jobs: Jobs,
    pub(super) web: Web,
    /// The user's `allow` rules, which can let a project's instructions lead outside it.
    allow: Vec<Rule>,
}

impl Toolbox {
    pub fn new(home: &Home, settings: &Settings, secrets: Secrets) -> Self {
        Self::with_variables(home, settings, secrets, env::vars_os())
    }

    /// A toolbox that finds the user's home, caches and keys from these variables.
    pub fn with_variables(
        home: &Home,
        settings: &Settings,
        secrets: Secrets,
        variables: impl IntoIterator<Item = (OsString, OsString)>,
    ) -> Self {
        let variables: Vec<_> = variables.into_iter().collect();
        let secrets = secrets.for_tools(variables.clone());
        let finder = PlaceFinder::new(home.clone(), settings.sandbox.clone(), secrets.files().into(), variables);
        Self {
            store: Store::new(home.clone()),
            checkpoints: Checkpoints::new(home.clone()),
            extensions: ExtensionHost::new(home.clone(), secrets.clone()),
            home: home.clone(),
            secrets,
            sandboxes: Sandboxes::new(finder, settings.sandbox.network),
            jobs: Jobs::default(),
            web: Web::default(),
            allow: settings.allow.clone(),
        }
    }

    pub fn places(&self, workspace: &Workspace) -> Places {
        Places::clone(&self.places_of(&workspace.path))
    }

    /// `workspace` with its places and its instructions. `rules` are the user's own.
    pub(crate) fn furnish(&self, workspace: Workspace, rules: &Rules, notes: &mut Vec<String>) -> Workspace {
        let mut workspace = Workspace { places: self.places(&workspace), ..workspace };
        rule_paths::add_rules_for_targets(&mut workspace, rules);
        let instructions = self.with_reader(&workspace.path, &workspace.guarded_paths(rules), |mut reader| {
            reader.read_down_to(&self.home, &workspace.path);
            notes.extend(reader.notes);
            reader.found
        });
        Workspace { instructions, ..workspace }
    }

    /// Lends out a reader of the instructions in and around `workspace`.
    pub(crate) fn with_reader<T>(&self, workspace: &Path, guarded: &[String], read: impl FnOnce(Reader) -> T) -> T {
        let places = self.places_of(workspace);
        let root = repository_root(workspace, places.fenced.first().map(PathBuf::as_path));
        let root = root.filter(|_| !self.home.is_space(workspace)).unwrap_or(workspace);
        let allowed = RuleList::new(&self.allow, Anchors::new(workspace, root, &places)).reading_globs();
        read(Reader::new(root, &places, guarded, &allowed, &self.secrets))
    }

    /// Carries out a call, and blocks until it is done or cancelled.
    pub fn run(&self, execution: &Execution, cancel: &Cancel, report: &(dyn Fn(Progress) + Sync)) -> Outcome {
        let context = Context { toolbox: self, execution, cancel, report };
        for folder in [&execution.workspace].into_iter().chain(&execution.bounds.added) {
            self.secrets.look_around(folder);
        }
        let served = context.check_cancelled().and_then(|()| executor(&execution.operation).run(&context));
        let mut outcome = served.unwrap_or_else(|error| Outcome::failure(self.explain(&error)));
        if let Cow::Owned(masked) = self.secrets.mask(&outcome.text) {
            outcome.abridge(masked);
        }
        if let Cow::Owned(fitted) = execution.allowance.fit(&outcome.text) {
            outcome.abridge(fitted);
        }
        outcome
    }

    /// `ended` is called, on another thread, as each background job ends. Set it once.
    pub fn on_job_end(&self, ended: impl Fn(JobEnd) + Send + Sync + 'static) {
        self.jobs.on_end(ended);
    }

    /// Tells one background job to end, and returns at once.
    pub fn cancel_job(&self, id: u64) {
        self.jobs.get(id).iter().for_each(|job| job.cancel());
    }

    pub fn newest_output_of_job(&self, id: u64) -> String {
        self.jobs.get(id).map(|job| job.newest_output()).unwrap_or_default()
    }

    /// Tells all background jobs to end, and returns at once.
    pub fn cancel_jobs(&self) {
        self.jobs.cancel_all();
    }

    /// Ends all background jobs, and waits for that.
    pub fn stop_jobs(&self) {
        self.jobs.stop_all();
    }

    pub(super) fn places_of(&self, workspace: &Path) -> Arc<Places> {
        self.sandboxes.places(workspace)
    }

    /// Where a path that the model wrote really leads.
    pub(super) fn locate(&self, workspace: &Path, path: &str) -> Result<PathBuf> {
        resolve(workspace, &self.sandboxes.finder.expand(path)).with_context(|| format!("Cannot follow {path}"))
    }

    pub(super) fn explain(&self, error: &anyhow::Error) -> String {
        self.secrets.mask(&format!("{error:#}")).into_owned()
    }
}
