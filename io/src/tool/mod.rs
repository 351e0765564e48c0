//! The tools that work on files and run commands.

mod bash;
mod change;
mod diff;
mod edit;
mod grep;
mod inspect;
mod job;
mod listing;
mod miss;
mod output;
mod read;
mod text_file;
mod walk;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context as _, Result, bail, ensure};
use crystal_state::approval::Places;
use crystal_state::settings::Settings;
use crystal_state::tool::{Execution, Invocation, Outcome};
use crystal_state::workspace::Workspace;

use self::job::Jobs;
pub(crate) use self::output::Output;
use crate::home::Home;
use crate::path::resolve;
use crate::sandbox::{PlaceFinder, Sandbox};
use crate::{Cancel, Secrets};

/// Dropping it ends all background jobs.
pub struct Toolbox {
    home: Home,
    secrets: Secrets,
    place_finder: PlaceFinder,
    network: bool,
    /// By workspace, as are the sandboxes. Each is made when first needed.
    places: Mutex<BTreeMap<PathBuf, Arc<Places>>>,
    sandboxes: Mutex<BTreeMap<PathBuf, Sandbox>>,
    jobs: Jobs,
}

/// What a tool has to hand while it serves one call.
struct Context<'a> {
    toolbox: &'a Toolbox,
    execution: &'a Execution,
    cancel: &'a Cancel,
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
        Self {
            home: home.clone(),
            place_finder: PlaceFinder::new(
                home.clone(),
                settings.sandbox.writable.clone(),
                secrets.files().into(),
                variables,
            ),
            secrets,
            network: settings.sandbox.network,
            places: Mutex::default(),
            sandboxes: Mutex::default(),
            jobs: Jobs::default(),
        }
    }

    pub fn places(&self, workspace: &Workspace) -> Places {
        Places::clone(&self.places_of(&workspace.path))
    }

    /// Carries out a call, and blocks until it is done or cancelled. `progress` gets some of a command's output.
    pub fn run(&self, execution: &Execution, cancel: &Cancel, progress: &mut dyn FnMut(&str)) -> Outcome {
        let context = Context { toolbox: self, execution, cancel };
        let mut outcome = context.serve(progress).unwrap_or_else(|error| Outcome::failure(self.explain(&error)));
        if let Cow::Owned(masked) = self.secrets.mask(&outcome.text) {
            outcome.text = masked.into();
        }
        if let Cow::Owned(fitted) = execution.allowance.fit(&outcome.text) {
            outcome.text = fitted.into();
        }
        outcome
    }

    /// `ended` is called, on another thread, with the id of each background job as it ends. Set it once.
    pub fn on_job_end(&self, ended: impl Fn(u64) + Send + Sync + 'static) {
        self.jobs.on_end(ended);
    }

    /// Ends all background jobs, and waits for that.
    pub fn stop_jobs(&self) {
        self.jobs.stop_all();
    }

    fn places_of(&self, workspace: &Path) -> Arc<Places> {
        let mut places = self.places.lock().unwrap();
        places.entry(workspace.to_owned()).or_insert_with(|| self.place_finder.places(workspace).into()).clone()
    }

    /// Where a path that the model wrote really leads.
    fn locate(&self, workspace: &Path, path: &str) -> Result<PathBuf> {
        resolve(workspace, &self.place_finder.expand(path)).with_context(|| format!("Cannot follow {path}"))
    }

    /// As `locate`, for a path that is about to be opened.
    fn reach(&self, workspace: &Path, name: &str) -> Result<PathBuf> {
        let path = self.locate(workspace, name)?;
        let is_secret = self.places_of(workspace).is_secret(&path) && !Places::is_public(&path);
        ensure!(!is_secret, "Refused: {name} holds credentials or private keys, which no tool may touch.");
        Ok(path)
    }

    fn explain(&self, error: &anyhow::Error) -> String {
        self.secrets.mask(&format!("{error:#}")).into_owned()
    }
}

impl Context<'_> {
    fn serve(&self, progress: &mut dyn FnMut(&str)) -> Result<Outcome> {
        self.go_on()?;
        match &self.execution.invocation {
            Invocation::Read { path, offset, limit } => read::read(self, path, *offset, *limit),
            Invocation::List { path } => listing::list(self, path.as_deref()),
            Invocation::Glob { pattern, path } => listing::glob(self, pattern, path.as_deref()),
            Invocation::Grep { pattern, path, glob } => grep::grep(self, pattern, path.as_deref(), glob.as_deref()),
            Invocation::Write { .. } | Invocation::Edit { .. } => change::apply(self),
            Invocation::Bash { command, timeout, background: false, .. } => {
                bash::run(self, command, *timeout, progress)
            }
            Invocation::Bash { command, timeout, .. } => self.toolbox.jobs.start(self, command, *timeout),
            Invocation::Job { id, stop } => self.toolbox.jobs.report(*id, *stop, self.execution.allowance),
            Invocation::TodoWrite { .. }
            | Invocation::Question { .. }
            | Invocation::Recall { .. }
            | Invocation::Agent { .. }
            | Invocation::Skill { .. }
            | Invocation::Extension { .. } => bail!("The engine or an extension serves this tool."),
        }
    }

    fn go_on(&self) -> Result<()> {
        if self.cancel.is_cancelled() { bail!("Interrupted.") } else { Ok(()) }
    }

    /// Another process may have changed a link while somebody was deciding.
    fn reach(&self, name: &str) -> Result<PathBuf> {
        let Execution { workspace, judged, .. } = self.execution;
        let path = self.toolbox.reach(workspace, name)?;
        ensure!(
            judged.first().is_none_or(|judged| *judged == path),
            "{name} leads somewhere else than when this call was approved, so it did not run. Make the call again."
        );
        Ok(path)
    }

    /// `path` as the model would write it.
    fn shorten<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.execution.workspace).unwrap_or(path)
    }
}
