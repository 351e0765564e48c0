//! A JSON file in the home, which people edit and several processes save to.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use crystal_state::settings::{Edit, Invalid, document};
use encoding_rs::UTF_8;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::store::create_private_folder;

const MAX_BYTES: u64 = 4 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct JsonFile<'a> {
    home: &'a Path,
    pub path: PathBuf,
}

impl<'a> JsonFile<'a> {
    pub fn new(home: &'a Path, name: &str) -> Self {
        Self { home, path: home.join(name) }
    }

    pub fn read<T: DeserializeOwned>(&self, notes: &mut Vec<String>) -> Result<T> {
        self.parse(notes, document::parse)
    }

    /// A missing file reads as an empty one.
    pub fn parse<T>(
        &self,
        notes: &mut Vec<String>,
        parse: impl FnOnce(&str, &mut Vec<String>) -> Result<T, Invalid>,
    ) -> Result<T> {
        let name = self.path.display();
        let text = read_text(&self.path).with_context(|| format!("Cannot read {name}"))?.unwrap_or_default();
        let mut found = Vec::new();
        let parsed = parse(&text, &mut found).map_err(|invalid| anyhow!("{name}: {invalid}."))?;
        notes.extend(found.into_iter().map(|note| format!("{name}: {note}")));
        Ok(parsed)
    }

    pub fn edit(&self, edit: &Edit) -> Result<()> {
        self.update(|| Ok(edit.clone()))
    }

    /// Applies the edit that `decide` makes while no other process can save.
    pub fn update(&self, decide: impl FnOnce() -> Result<Edit>) -> Result<()> {
        let save = || {
            let _lock = self.lock()?;
            let edit = decide()?;
            let bytes = read_bytes(&self.path)?.unwrap_or_default();
            let (before, _, lossy) = UTF_8.decode(&bytes);
            ensure!(!lossy, "it is not valid UTF-8, so saving would damage it");
            let after = edit.apply(&before)?;
            if after != before {
                let mark = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { &[] };
                replace(&self.path, &[mark, after.as_bytes()].concat())?;
            }
            Ok(())
        };
        save().with_context(|| format!("Cannot save {}", self.path.display()))
    }

    /// A lock on the file itself would stay with the copy that is replaced.
    fn lock(&self) -> io::Result<File> {
        create_private_folder(self.home)?;
        let lock = File::options().create(true).append(true).mode(0o600).open(self.home.join(".lock"))?;
        lock.lock()?;
        Ok(lock)
    }
}

/// The text of a small file that a person wrote, if it exists.
pub fn read_text(path: &Path) -> io::Result<Option<String>> {
    Ok(read_bytes(path)?.map(|bytes| UTF_8.decode(&bytes).0.into_owned()))
}

fn read_bytes(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let file = match File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        file => file?,
    };
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    if file.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(io::Error::other(format!("it is over the limit of {} MiB", MAX_BYTES >> 20)));
    }
    Ok(Some(bytes))
}

/// Replaces what `path` leads to in one step. It keeps its mode; a new file is for this user alone.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Reading has ruled out a loop of links. Following them by hand also serves a link whose target is yet to be.
    let mut target = path.to_owned();
    while let Ok(next) = fs::read_link(&target) {
        target.pop();
        target.push(next);
    }
    let mut file = NamedTempFile::new_in(target.parent().unwrap_or(path))?;
    if let Ok(metadata) = fs::metadata(&target) {
        if metadata.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(target)?;
    Ok(())
}
