//! The user's home and programs, as the environment describes them.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::path::expand_home;

/// The environment that Crystal was started in.
pub struct User {
    variables: BTreeMap<OsString, OsString>,
}

impl User {
    pub fn new(variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        Self { variables: variables.into_iter().collect() }
    }

    /// `path` with a leading `~` replaced by the user's home.
    pub fn expand(&self, path: &str) -> PathBuf {
        expand_home(path.as_ref(), self.path_in("HOME").as_deref())
    }

    /// The value of `variable`, if it is an absolute path.
    pub fn path_in(&self, variable: &str) -> Option<PathBuf> {
        self.paths_in(variable).next()
    }

    /// The absolute paths in a `variable` that lists some, as `PATH` does.
    pub fn paths_in(&self, variable: &str) -> impl Iterator<Item = PathBuf> {
        let list = self.variables.get(OsStr::new(variable));
        list.into_iter().flat_map(env::split_paths).filter(|path| path.is_absolute())
    }

    pub fn has_installed(&self, program: &str) -> bool {
        self.paths_in("PATH").any(|folder| folder.join(program).exists())
    }
}
