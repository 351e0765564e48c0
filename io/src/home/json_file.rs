//! A JSON file in the home, which people edit and several processes save to.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use crystal_state::settings::{Edit, Invalid, document};
use encoding_rs::UTF_8;
use serde::de::DeserializeOwned;

use crate::file::{self, private};
use crate::path::resolve;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct JsonFile<'a> {
    home: &'a Path,
    pub path: PathBuf,
}

impl<'a> JsonFile<'a> {
    pub fn new(home: &'a Path, name: impl AsRef<Path>) -> Self {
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
        let text = file::read_text(&self.path).with_context(|| format!("Cannot read {name}"))?.unwrap_or_default();
        self.check(notes, |notes| parse(&text, notes))
    }

    /// Names the file in the error and the notes of `read`.
    pub fn check<T>(
        &self,
        notes: &mut Vec<String>,
        read: impl FnOnce(&mut Vec<String>) -> Result<T, Invalid>,
    ) -> Result<T> {
        let (name, mut found) = (self.path.display(), Vec::new());
        let parsed = read(&mut found).map_err(|invalid| anyhow!("{name}: {invalid}."))?;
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
            let bytes = file::read_small(&self.path)?.unwrap_or_default();
            let (before, _, lossy) = UTF_8.decode(&bytes);
            ensure!(!lossy, "it is not valid UTF-8, so saving would damage it");
            let after = edit.apply(&before)?;
            if after != before {
                let mark = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { &[] };
                file::replace_private(&resolve("/".as_ref(), &self.path)?, &[mark, after.as_bytes()].concat())?;
            }
            Ok(())
        };
        save().with_context(|| format!("Cannot save {}", self.path.display()))
    }

    /// A lock on the file itself would stay with the copy that is replaced.
    fn lock(&self) -> io::Result<File> {
        private::create_folder(self.home)?;
        let lock = private::options().create(true).append(true).open(self.home.join(".lock"))?;
        lock.lock()?;
        Ok(lock)
    }
}
