//! What confines a command, unless the user lets it out.

mod caches;
mod credentials;
mod denied;
mod git_guard;
mod hint;
mod places;
mod user;

#[cfg(target_os = "linux")]
mod file_rules;
#[cfg(target_os = "linux")]
mod linux;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use crystal_state::approval::Places;
use crystal_state::tool::Execution;

use self::git_guard::{GitGuards, GitWatch};
#[cfg(target_os = "linux")]
pub use self::linux::Sandbox;
pub use self::places::PlaceFinder;
#[cfg(not(target_os = "linux"))]
pub use self::unavailable::Sandbox;

/// The places and the sandbox of each workspace. Each is made when it is first needed.
pub struct Sandboxes {
    pub finder: PlaceFinder,
    network: bool,
    places: Mutex<BTreeMap<PathBuf, Arc<Places>>>,
    made: Mutex<BTreeMap<PathBuf, Sandbox>>,
    guards: GitGuards,
}

/// What goes with one command in the sandbox, from its start to its end.
pub struct Confinement {
    git: Option<GitWatch>,
    /// What the guard put back, until the model has been told.
    put_back: Option<String>,
    network: bool,
}

impl Sandboxes {
    pub fn new(finder: PlaceFinder, network: bool) -> Self {
        Self { finder, network, places: Mutex::default(), made: Mutex::default(), guards: GitGuards::default() }
    }

    pub fn places(&self, workspace: &Path) -> Arc<Places> {
        let mut places = self.places.lock().unwrap();
        places.entry(workspace.to_owned()).or_insert_with(|| self.finder.places(workspace).into()).clone()
    }

    /// Makes `command`, which runs `script` for `execution`, enter the sandbox as it starts.
    pub fn confine(&self, command: &mut Command, script: &str, execution: &Execution) -> io::Result<Confinement> {
        let Execution { workspace, root, bounds, .. } = execution;
        let mut places = Places { added: bounds.added.clone(), ..Places::clone(&self.places(workspace)) };
        places.secret.extend(denied::paths(bounds, root, &places));
        let places = &places;

        let mut made = self.made.lock().unwrap();
        let is_current = made.get(workspace).is_some_and(|sandbox| sandbox.is_current(places));
        if !is_current || caches::is_wrapper_named_in(script) {
            self.finder.prepare(workspace, script);
            match made.entry(workspace.to_owned()) {
                Entry::Occupied(entry) => entry.into_mut().renew(places)?,
                Entry::Vacant(entry) => {
                    entry.insert(Sandbox::new(places, self.network)?);
                }
            }
        }
        made[workspace].confine(command);
        command.envs(self.finder.stand_ins());
        Ok(Confinement { git: Some(self.guards.watch(script, root, bounds)), put_back: None, network: self.network })
    }

    /// Takes git's hooks and configuration as they are now for the user's own. It follows every call outside the
    /// sandbox, so that the end of a job does not undo what the user approved while the job ran.
    pub fn accept_git_changes(&self) {
        self.guards.accept();
    }
}

impl Confinement {
    /// Puts back what the command, which has ended, planted in git's hooks and configuration.
    pub fn end(&mut self) {
        self.put_back = self.git.take().and_then(GitWatch::end);
    }

    /// What the model is to be told along with this `output` of the command.
    pub fn notes(&mut self, output: &str) -> Vec<String> {
        self.put_back.take().into_iter().chain(hint::for_output(output, self.network)).collect()
    }
}

#[cfg(not(target_os = "linux"))]
mod unavailable {
    use std::io;
    use std::process::Command;

    use crystal_state::approval::Places;

    /// Stands in for the sandbox on a system that has none.
    pub struct Sandbox;

    impl Sandbox {
        pub fn is_available() -> bool {
            false
        }

        pub fn new(_: &Places, _network: bool) -> io::Result<Self> {
            Err(io::ErrorKind::Unsupported.into())
        }

        pub fn is_current(&self, _: &Places) -> bool {
            false
        }

        pub fn renew(&mut self, _: &Places) -> io::Result<()> {
            Err(io::ErrorKind::Unsupported.into())
        }

        pub fn confine(&self, _: &mut Command) {
            unreachable!("no sandbox is ever made on this system")
        }
    }
}
