//! What the model must not learn, and how it is masked in text.
//!
//! Masking guards against accidents, such as `cat .env`. A command that encodes a secret gets past it.

mod assignments;
mod private_keys;
mod scanner;
mod shapes;
mod sources;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use crystal_state::tool::marker;

use self::scanner::{Known, Scanner};
use self::sources::Sources;
pub(crate) use self::values::{is_distinctive, is_secret_header, is_secret_name};

/// Local servers take placeholders such as `none` or `ollama`. Masking those would garble ordinary text.
const SHORTEST_KEY: usize = 10;

type SharedScanner = Mutex<Arc<Scanner>>;

/// The secrets that are masked in text and kept from child processes. Clones share all that they learn.
///
/// A new one knows only the keys that it is given. Only [`Secrets::for_tools`] looks for the user's other secrets.
#[derive(Clone, Default)]
pub struct Secrets {
    scanner: Arc<SharedScanner>,
    /// The scanners of the copies for tools, which must learn of every later key.
    followers: Arc<Mutex<Vec<Weak<SharedScanner>>>>,
    sources: Option<Arc<Mutex<Sources>>>,
    variables: Arc<[String]>,
    files: Arc<[PathBuf]>,
}

impl Secrets {
    /// What stands in for a secret.
    pub const MASK: &str = marker::MASK;

    /// `keys` are masked in text; `variables` are removed from the environment of children.
    pub fn new(keys: Vec<String>, variables: Vec<String>) -> Self {
        let secrets = Self { variables: variables.into(), ..Self::default() };
        secrets.learn(keys.iter().filter(|key| key.len() >= SHORTEST_KEY).map(|key| Known::anywhere(key)).collect());
        secrets
    }

    /// Masks one more key from now on, here and in every copy for tools.
    pub(crate) fn add_key(&self, key: &str) {
        let followers = self.followers.lock().unwrap();
        let scanners = followers.iter().filter_map(Weak::upgrade).chain([self.scanner.clone()]);
        for scanner in scanners.filter(|_| key.len() >= SHORTEST_KEY) {
            let mut scanner = scanner.lock().unwrap();
            *scanner = scanner.with(vec![Known::anywhere(key)]).into();
        }
    }

    /// Adds the files that keys were read from, which no tool may touch.
    pub fn kept_in(self, files: Vec<PathBuf>) -> Self {
        Self { files: files.into(), ..self }
    }

    /// Lets children see the variables that `passEnvironment` names. Their values stay masked.
    pub fn passing(self, passed: &[String]) -> Self {
        let variables = self.variables.iter().filter(|variable| !passed.contains(variable)).cloned().collect();
        Self { variables, ..self }
    }

    /// A copy for what tools return. It also masks tokens of well-known shapes and, after [`Secrets::look_around`],
    /// the secrets in this `environment` and in the user's files.
    pub fn for_tools(&self, environment: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let mut followers = self.followers.lock().unwrap();
        let scanner = Arc::new(Mutex::new(self.scanner().with_shapes().into()));
        followers.push(Arc::downgrade(&scanner));
        Self { scanner, sources: Some(Arc::new(Mutex::new(Sources::new(environment)))), ..self.clone() }
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub fn variables(&self) -> &[String] {
        &self.variables
    }

    /// Learns the secrets that have appeared in and around `workspace` since the last look. None is ever forgotten.
    pub fn look_around(&self, workspace: &Path) {
        self.learn_from(|sources| sources.look_around(workspace));
    }

    /// Learns the secrets of `file`, if its name says that it holds some.
    pub fn look_at(&self, file: &Path) {
        if sources::Kind::of(file).is_some() {
            self.learn_from(|sources| sources.look_at(file));
        }
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        hide(text, &self.scanner().find(text))
    }

    /// Masks the start of a stream. The second part may be the beginning of a secret, and must wait for more.
    pub fn mask_start<'a>(&self, text: &'a str) -> (Cow<'a, str>, &'a str) {
        let scanner = self.scanner();
        let (mut found, mut end) = (scanner.find(text), scanner.unfinished_from(text));
        while let Some(last) = found.pop_if(|last| last.end > end) {
            end = end.min(last.start);
        }
        (hide(&text[..end], &found), &text[end..])
    }

    /// Masks single lines of `file`, which out of their context may not look like secrets.
    pub fn lines_of<'a>(&'a self, file: &'a Path) -> LineMask<'a> {
        LineMask { secrets: self, file, has_looked: false, private_keys: None }
    }

    fn scanner(&self) -> Arc<Scanner> {
        self.scanner.lock().unwrap().clone()
    }

    fn learn_from(&self, look: impl FnOnce(&mut Sources) -> Vec<Known>) {
        if let Some(sources) = &self.sources {
            // The lock is held until the scanner knows them, so that a call beside this one cannot run ahead.
            let mut sources = sources.lock().unwrap();
            self.learn(look(&mut sources));
        }
    }

    fn learn(&self, found: Vec<Known>) {
        if !found.is_empty() {
            let mut scanner = self.scanner.lock().unwrap();
            *scanner = scanner.with(found).into();
        }
    }
}

/// Masks the lines of one file. See [`Secrets::lines_of`].
pub struct LineMask<'a> {
    secrets: &'a Secrets,
    file: &'a Path,
    /// A search opens many files and shows lines of few, so a file is only looked at when its first line is shown.
    has_looked: bool,
    /// The lines of the file's private keys. They are sought when the first line is met that could be one.
    private_keys: Option<Secrets>,
}

impl LineMask<'_> {
    pub fn mask(&mut self, line: &str) -> String {
        if !std::mem::replace(&mut self.has_looked, true) {
            self.secrets.look_at(self.file);
        }
        if self.private_keys.is_none() && private_keys::could_be_inside(line) {
            self.private_keys = Some(Secrets::new(private_keys::lines_in(self.file), Vec::new()));
        }
        let line = self.secrets.mask(line);
        match &self.private_keys {
            Some(private_keys) => private_keys.mask(&line).into_owned(),
            None => line.into_owned(),
        }
    }
}

/// `text` with the mask in place of each of `secrets`, which are in order and do not overlap.
fn hide<'a>(text: &'a str, secrets: &[Range<usize>]) -> Cow<'a, str> {
    if secrets.is_empty() {
        return text.into();
    }
    let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
    for secret in secrets {
        masked += &text[copied..secret.start];
        masked += Secrets::MASK;
        copied = secret.end;
    }
    (masked + &text[copied..]).into()
}
