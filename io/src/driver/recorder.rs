//! `--record`: each input is written before the engine sees it, so a recording survives the crash that it shows.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use crystal_state::launch::Launch;
use crystal_state::recording::{Opening, Step, VERSION};
use crystal_state::{Input, Time};
use serde::Serialize;

use crate::Secrets;
use crate::file::{self, private};

pub struct Recorder {
    file: File,
    path: PathBuf,
    secrets: Secrets,
}

impl Recorder {
    pub fn create(path: &Path, secrets: Secrets, at: Time, launch: &Launch) -> Result<Self> {
        let mut start = Vec::new();
        let _ = file::open(path).and_then(|file| file.take(32).read_to_end(&mut start));
        let replaceable = start.is_empty() || start.starts_with(br#"{"crystal_recording""#);
        ensure!(replaceable, "{} exists and is not a recording. Give --record another file.", path.display());
        let file = private::options().write(true).create(true).truncate(true).open(path);
        let file = file.with_context(|| format!("Cannot create the recording {}", path.display()))?;
        let mut recorder = Self { file, path: path.into(), secrets };
        recorder.write(&Opening { crystal_recording: VERSION, at, launch: launch.clone() })?;
        Ok(recorder)
    }

    pub fn step(&mut self, at: Time, input: &Input) -> Result<()> {
        self.write(&Step { at, input })
    }

    fn write(&mut self, value: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(value)? + "\n";
        self.file
            .write_all(self.secrets.mask(&line).as_bytes())
            .with_context(|| format!("Cannot write {}", self.path.display()))
    }
}
