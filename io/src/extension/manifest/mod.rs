//! The extensions that JSON files declare, a module for each kind, and how such files are read.

mod external_tools;
mod hooks;
mod servers;

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use crystal_state::settings::document;
use serde::de::DeserializeOwned;

use super::discovery::{Discovery, Origin};
use super::program::{Program, Word, beside};
use crate::file::read_text;

impl Discovery<'_> {
    /// A missing file reads as an empty one.
    pub fn read<T: DeserializeOwned>(&mut self, file: &Path) -> Result<T> {
        let text = read_text(file)?.unwrap_or_default();
        self.noting(file, |notes| Ok(document::parse(&text, notes)?))
    }

    /// Calls `read`, and passes on its notes under the name of the `file`.
    fn noting<T>(&mut self, file: &Path, read: impl FnOnce(&mut Vec<String>) -> Result<T>) -> Result<T> {
        let mut notes = Vec::new();
        let read = read(&mut notes);
        self.notes.extend(notes.iter().map(|note| format!("{}: {note}", file.display())));
        read
    }
}

/// The program of a `command` that stands in `file`.
fn program(command: Vec<Word>, timeout: Duration, file: &Path, origin: Origin) -> Result<Program> {
    ensure!(!command.is_empty(), "it needs a `command`: a list of the program and its arguments");
    let words = command.iter().map(|Word(word)| beside(file, word)).collect();
    Ok(Program { words, timeout, needs: origin.into(), ..Program::default() })
}

pub fn seconds(seconds: Option<u64>) -> Result<Option<Duration>> {
    if seconds == Some(0) {
        bail!("`timeoutSeconds` must be 1 or more");
    }
    Ok(seconds.map(Duration::from_secs))
}
