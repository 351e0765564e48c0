//! `trusted.json`: the directories that the user trusts, and what they could run when trust was given.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use crystal_state::settings::{Edit, document};
use crystal_state::workspace::Trust;
use ignore::WalkBuilder;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::hook_scripts::scripts_of;
use super::{Home, unicode};
use crate::foreign::{claude_hooks, claude_settings, crystal_code, read_json};
use crate::path::{expand_tilde, resolve};

const TRUSTED: &str = "trusted.json";

/// Python would leave its cache beside a script, which would count as a change.
pub const KEEP_PYTHON_TIDY: (&str, &str) = ("PYTHONDONTWRITEBYTECODE", "1");

/// What a workspace can make Crystal run.
const EXECUTABLE: [&str; 6] =
    [".crystal/tools", ".crystal/plugins", ".crystal/mcp.json", ".crystal/hooks.json", ".crystal/hooks", ".mcp.json"];
const MAX_FILES: usize = 50_000;
const MAX_BYTES: u64 = 1 << 30;

/// By root, the hash of each folder in it that has executable configuration.
type Trusted = BTreeMap<String, BTreeMap<String, String>>;

impl Home {
    /// Trusts the repository that holds `directory`, with the executable configuration of both as it now stands.
    pub fn trust(&self, directory: &Path) -> Result<()> {
        let (directory, repository) = self.resolve(directory)?;
        let root = repository.as_ref().unwrap_or(&directory);
        self.file(TRUSTED).update(|| {
            let mut hashes = self.trusted_hashes()?.remove(unicode(root)?).unwrap_or_default();
            for folder in [root, &directory] {
                let hash = hash_of_programs(folder)
                    .with_context(|| format!("Cannot read the extensions of {}", folder.display()))?;
                hashes.remove(unicode(folder)?);
                hashes.extend(hash.map(|hash| (folder.display().to_string(), hash)));
                let hash = hash_of_claude_hooks(folder)
                    .with_context(|| format!("Cannot read the hooks of {}", folder.display()))?;
                hashes.remove(&key_of_claude_hooks(folder));
                hashes.extend(hash.map(|hash| (key_of_claude_hooks(folder), hash)));
            }
            Ok(Edit::set(&[unicode(root)?], serde_json::to_value(hashes)?))
        })
    }

    /// Forgets the trust that covers `directory`, which need no longer exist, and returns the root that it was given for.
    pub fn distrust(&self, directory: &Path) -> Result<PathBuf> {
        let root = match self.resolve(directory) {
            Ok((directory, repository)) => repository.unwrap_or(directory),
            Err(error) => {
                let gone = resolve(&env::current_dir()?, &expand_tilde(directory))?;
                ensure!(self.trusted()?.contains(&gone), "{error:#}. `crystal trust list` shows what is trusted.");
                gone
            }
        };
        self.file(TRUSTED).edit(&Edit::remove(&[unicode(&root)?]))?;
        if self.trusted()?.contains(&root) {
            // Crystal Code trusts it, and its list is not Crystal's to change.
            self.file(TRUSTED).edit(&Edit::set(&[unicode(&root)?], false))?;
        }
        Ok(root)
    }

    pub fn trusted(&self) -> Result<Vec<PathBuf>> {
        Ok(self.trusted_hashes()?.into_keys().map(PathBuf::from).collect())
    }

    /// Whether `directory` is trusted with its executable configuration as it is at this moment.
    pub(crate) fn still_trusts(&self, directory: &Path) -> bool {
        let trust = |(path, root): (PathBuf, Option<PathBuf>)| self.trust_in(root.as_ref().unwrap_or(&path), &path);
        self.resolve(directory).and_then(trust).is_ok_and(|trust| trust == Trust::Trusted)
    }

    pub(super) fn trust_in(&self, root: &Path, directory: &Path) -> Result<Trust> {
        if self.is_space(directory) {
            return Ok(Trust::Trusted);
        }
        let Some(hashes) = self.trusted_hashes()?.remove(unicode(root)?) else { return Ok(Trust::Never) };
        let unchanged = |folder: &Path| match hash_of_programs(folder) {
            Ok(Some(hash)) => folder.to_str().and_then(|folder| hashes.get(folder)) == Some(&hash),
            Ok(None) => true,
            Err(_) => false,
        };
        Ok(if unchanged(root) && (directory == root || unchanged(directory)) { Trust::Trusted } else { Trust::Changed })
    }

    fn trusted_hashes(&self) -> Result<Trusted> {
        self.file(TRUSTED).parse(&mut Vec::new(), |text, notes| {
            let mut members: Map<String, Value> = document::parse(text, notes)?;
            // Crystal Code records no hash, so its trust covers a directory's texts and none of its programs.
            for directory in crystal_code::take_trusted(&mut members) {
                members.entry(directory).or_insert(Map::new().into());
            }
            members.retain(|_, hashes| *hashes != false);
            document::read(&members.into(), notes)
        })
    }

    /// Whether the user has approved the hooks in the `.claude` of `folder`, as they are at this moment.
    ///
    /// They have a hash of their own, so that a change to them leaves the rest of the workspace trusted.
    pub(crate) fn approves_claude_hooks(&self, folder: &Path) -> bool {
        let approved = || {
            let hashes = self.trusted_hashes().ok()?.remove(self.root_of(folder).ok()?.to_str()?)?;
            Some(*hashes.get(&key_of_claude_hooks(folder))? == hash_of_claude_hooks(folder).ok()??)
        };
        approved().unwrap_or(false)
    }
}

pub fn executable_configuration(folder: &Path) -> impl Iterator<Item = PathBuf> {
    EXECUTABLE.iter().map(|name| folder.join(name)).filter(|path| path.exists())
}

/// A hash of the names and contents of a folder's executable configuration, if it has any.
fn hash_of_programs(folder: &Path) -> Result<Option<String>> {
    let mut hash = Sha256::new();
    let files = add_files(&mut hash, executable_configuration(folder), |_| true)?;
    Ok((files > 0).then(|| format!("{:x}", hash.finalize())))
}

fn key_of_claude_hooks(folder: &Path) -> String {
    folder.join(".claude").display().to_string()
}

/// A hash of the hooks in a folder's `.claude`, if it has any, with `.claude/hooks` and the scripts that they name.
///
/// The rest of the settings is left out, as Claude Code adds to it whenever the user allows something.
fn hash_of_claude_hooks(folder: &Path) -> Result<Option<String>> {
    let (mut hash, mut scripts, mut has_hooks) = (Sha256::new(), BTreeSet::from([folder.join(".claude/hooks")]), false);
    for settings in claude_settings::of_folder(folder).iter().filter_map(|file| read_json(file).ok()) {
        let hooks: Vec<_> = claude_hooks::declared(&settings).into_iter().filter_map(|(_, hook)| hook.ok()).collect();
        if !hooks.is_empty() {
            has_hooks = true;
            hash.update(settings["hooks"].to_string());
            scripts.extend(hooks.iter().flat_map(|hook| scripts_of(hook, folder)));
        }
    }
    let is_no_log = |path: &Path| !path.extension().is_some_and(|end| end == "log" || end == "jsonl");
    add_files(&mut hash, scripts.into_iter().filter(|path| has_hooks && path.exists()), is_no_log)?;
    Ok(has_hooks.then(|| format!("{:x}", hash.finalize())))
}

/// Adds the name and content of each file that `counts` at or under `starts`. Returns how many entries it has met.
fn add_files(
    hash: &mut Sha256,
    starts: impl Iterator<Item = PathBuf>,
    counts: impl Fn(&Path) -> bool,
) -> Result<usize> {
    let (mut files, mut bytes) = (0, 0);
    for start in starts {
        let walk =
            WalkBuilder::new(start).standard_filters(false).follow_links(true).sort_by_file_name(Ord::cmp).build();
        for entry in walk {
            let entry = match entry {
                // A link that leads nowhere runs nothing, and the hash changes once it leads somewhere.
                Err(error) if error.io_error().is_some_and(|error| error.kind() == io::ErrorKind::NotFound) => continue,
                entry => entry?,
            };
            files += 1;
            if entry.path().is_file() && counts(entry.path()) {
                let length = io::copy(&mut File::open(entry.path())?.take(MAX_BYTES + 1 - bytes), hash)?;
                let name = entry.path().as_os_str().as_encoded_bytes();
                hash.update([name, &name.len().to_le_bytes(), &length.to_le_bytes()].concat());
                bytes += length;
            }
            ensure!(files <= MAX_FILES && bytes <= MAX_BYTES, "they are over the limit of {MAX_FILES} files or 1 GiB");
        }
    }
    Ok(files)
}
