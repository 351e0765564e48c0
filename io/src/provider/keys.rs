//! Finds each provider's key and headers.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use crystal_state::catalogue::ProviderEntry;
use crystal_state::settings::lower_keys;
use serde::Deserialize;
use ureq::http::{HeaderMap, HeaderName, HeaderValue};

use super::key_command::KeyCommand;
use crate::Secrets;
use crate::file::{private, read_text};
use crate::home::{CREDENTIALS, Home, PROVIDERS};
use crate::path::expand_tilde;
use crate::secrets::{is_secret_header, is_secret_name};

pub const LAUNCH_VARIABLE: &str = "CRYSTAL_API_KEY";

/// A fault in one provider's set-up is kept until that provider is used, so that it stops no other.
pub type Checked<T> = Result<T, String>;

#[derive(Clone)]
pub struct Key {
    pub value: String,
    /// Where the user would go to change it.
    pub source: String,
    /// It is a gateway's bearer token, whichever header the protocol has for a key.
    pub is_token: bool,
}

/// A key, or the way to get one.
#[derive(Clone)]
pub enum KeySource {
    Given(Key),
    Command(Arc<KeyCommand>),
}

impl KeySource {
    /// Where the user would go to change it.
    pub fn place(&self) -> &str {
        match self {
            Self::Given(key) => &key.source,
            Self::Command(command) => &command.source,
        }
    }
}

impl Key {
    pub fn new(value: &str, source: &str) -> Checked<Self> {
        let value = value.trim();
        if value.is_empty() || !value.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ') {
            return Err(format!("The key in {source} is empty or has a character that no key has. Copy it again."));
        }
        Ok(Self { value: value.into(), source: source.into(), is_token: false })
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Credential {
    api_key: Option<String>,
}

pub struct Keys {
    keys: BTreeMap<String, Checked<KeySource>>,
    headers: BTreeMap<String, Checked<HeaderMap>>,
    launch: Option<Checked<KeySource>>,
    pub secrets: Secrets,
}

impl Keys {
    pub fn gather(home: &Home, providers: &BTreeMap<String, ProviderEntry>, notes: &mut Vec<String>) -> Result<Self> {
        let file = home.file(CREDENTIALS);
        let mut saved: BTreeMap<String, Credential> = file.read(notes)?;
        lower_keys(&mut saved);
        if private::is_exposed(&file.path) {
            notes.push(format!("Other users can read your keys. Run: chmod 600 {}", file.path.display()));
        }

        let mut reader =
            SecretReader { home: home.path(), values: Vec::new(), variables: Vec::new(), files: Vec::new() };
        let (mut keys, mut headers) = (BTreeMap::new(), BTreeMap::new());
        for (name, entry) in providers {
            // Each is looked up, even when an earlier one wins, so that each is masked.
            let candidates = [
                entry.api_key_environment.as_ref().and_then(|variable| reader.key_in_environment(variable)),
                entry.token_environment.as_ref().and_then(|variable| reader.token_in_environment(variable, entry)),
                reader.key_in_environment(&conventional_variable(name)),
                reader.key_in_file(entry.api_key.as_deref(), PROVIDERS),
                reader.key_in_file(saved.remove(name).and_then(|saved| saved.api_key).as_deref(), CREDENTIALS),
            ];
            keys.extend(candidates.into_iter().flatten().next().map(|key| (name.clone(), key)));
            headers.insert(name.clone(), reader.headers(name, &entry.headers));
        }
        reader.values.extend(saved.into_values().filter_map(|unused| unused.api_key));
        let launch = reader.key_in_environment(LAUNCH_VARIABLE);
        Ok(Self { keys, headers, launch, secrets: Secrets::new(reader.values, reader.variables).kept_in(reader.files) })
    }

    /// Forgets all that was found for a name which now stands for another address.
    pub fn withhold(&mut self, provider: &str) {
        self.keys.remove(provider);
        self.headers.remove(provider);
    }

    pub fn key(&self, provider: &str, launched: bool) -> Result<Option<KeySource>> {
        let key = self.keys.get(provider).or(self.launch.as_ref().filter(|_| launched));
        key.cloned().transpose().map_err(|problem| anyhow!(problem))
    }

    pub fn has_key(&self, provider: &str) -> bool {
        self.keys.contains_key(provider)
    }

    pub fn headers(&self, provider: &str) -> Result<HeaderMap> {
        self.headers.get(provider).cloned().unwrap_or_else(|| Ok(HeaderMap::new())).map_err(|problem| anyhow!(problem))
    }
}

/// The variable to suggest for a provider's key.
pub fn variable(provider: &str, entry: &ProviderEntry) -> String {
    // A key pasted in place of a variable's name must not be echoed.
    let is_name = |name: &String| name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
    entry.api_key_environment.clone().filter(is_name).unwrap_or_else(|| conventional_variable(provider))
}

fn conventional_variable(provider: &str) -> String {
    provider.to_uppercase().replace(|character: char| !character.is_ascii_alphanumeric(), "_") + "_API_KEY"
}

/// Reads secrets, and remembers each one and where it was.
struct SecretReader<'a> {
    home: &'a Path,
    values: Vec<String>,
    variables: Vec<String>,
    files: Vec<PathBuf>,
}

impl SecretReader<'_> {
    fn environment(&mut self, variable: &str) -> Option<String> {
        self.variables.push(variable.into());
        let value = env::var_os(variable)?.to_string_lossy().trim().to_owned();
        self.values.push(value.clone());
        Some(value).filter(|value| !value.is_empty())
    }

    fn key_in_environment(&mut self, variable: &str) -> Option<Checked<KeySource>> {
        Some(Key::new(&self.environment(variable)?, variable).map(KeySource::Given))
    }

    /// A token goes with the address that the environment gives, so not to one that `providers.json` puts in its place.
    fn token_in_environment(&mut self, variable: &str, entry: &ProviderEntry) -> Option<Checked<KeySource>> {
        let token = self.environment(variable).filter(|_| entry.base_uri_environment.is_some())?;
        Some(Key::new(&token, variable).map(|key| KeySource::Given(Key { is_token: true, ..key })))
    }

    /// A variable that is not set is no key, so the search goes on.
    fn key_in_file(&mut self, written: Option<&str>, file: &str) -> Option<Checked<KeySource>> {
        let written = written.filter(|written| !written.is_empty())?;
        if let Some(("", variable, "")) = reference(written, "{env:") {
            return self.key_in_environment(variable);
        }
        let source = self.home.join(file).display().to_string();
        if let Some(line) = written.trim().strip_prefix("{command:") {
            let line =
                line.strip_suffix('}').ok_or_else(|| format!("The key command of {source} lacks its closing `}}`."));
            return Some(line.map(|line| KeySource::Command(KeyCommand::new(line, self.home.into(), &source).into())));
        }
        let key = self.expand(written).and_then(|value| Key::new(&value, &source));
        Some(key.inspect(|key| self.values.push(key.value.clone())).map(KeySource::Given))
    }

    /// `written`, with its `{env:NAME}` or `{file:PATH}` filled in.
    fn expand(&mut self, written: &str) -> Checked<String> {
        if let Some((before, variable, after)) = reference(written, "{env:") {
            let value = self.environment(variable).ok_or_else(|| format!("Set {variable}: providers.json uses it."))?;
            return Ok([before, &value, after].concat());
        }
        let Some((before, path, after)) = reference(written, "{file:") else { return Ok(written.into()) };
        let path = self.home.join(expand_tilde(Path::new(path)));
        self.files.extend(path.canonicalize());
        let text = read_text(&path)
            .map_err(|error| error.to_string())
            .and_then(|text| text.ok_or_else(|| "it does not exist".into()))
            .map_err(|reason| format!("Cannot read the key file {}: {reason}.", path.display()))?;
        self.values.push(text.trim().into());
        Ok([before, text.trim(), after].concat())
    }

    fn headers(&mut self, provider: &str, written: &BTreeMap<String, String>) -> Checked<HeaderMap> {
        let header = |(name, value): (&String, &String)| {
            let known = (self.values.len(), self.variables.len(), self.files.len());
            let value = self.expand(value)?;
            let variables = &self.variables[known.1..];
            if is_secret_header(name, &value) {
                self.values.extend(value.split_whitespace().last().map(String::from));
            } else if !variables.iter().any(|variable| is_secret_name(variable)) {
                // The name of a team or a project is no secret, wherever it comes from.
                self.values.truncate(known.0);
                self.variables.truncate(known.1);
                self.files.truncate(known.2);
            }
            let header =
                HeaderName::try_from(name).ok().zip(HeaderValue::try_from(&value).ok().filter(|_| value.is_ascii()));
            header.ok_or_else(|| format!("providers.json: `{provider}.headers.{name}` must be one line of ASCII."))
        };
        // All are read before any fault is returned, so that all are masked.
        written.iter().map(header).collect::<Vec<_>>().into_iter().collect()
    }
}

/// The text before, inside and after a reference that starts with `opening`.
pub fn reference<'a>(written: &'a str, opening: &str) -> Option<(&'a str, &'a str, &'a str)> {
    let (before, rest) = written.split_once(opening)?;
    let (inside, after) = rest.split_once('}')?;
    Some((before, inside.trim(), after))
}
