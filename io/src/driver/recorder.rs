//! `--record`: every input of the engine, written as it comes.

use std::fs::File;
use std::io::{Read, Write};
use std::panic;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crystal_state::launch::Launch;
use crystal_state::recording::{FirstLine, Step, VERSION};
use crystal_state::{Input, Time};
use serde::Serialize;

use super::lane::Lane;
use crate::Secrets;
use crate::file::{self, private};

/// How long a panic waits for the recording to catch up.
const WAIT_AT_PANIC: Duration = Duration::from_secs(2);

/// Writes the engine's inputs to a file, in order, on a thread of its own.
pub struct Recorder {
    lane: Arc<Lane>,
    /// `None` once a write has failed.
    recording: Arc<Mutex<Option<Recording>>>,
    engine: Sender<Input>,
}

struct Recording {
    file: File,
    path: PathBuf,
    secrets: Secrets,
}

impl Recorder {
    pub fn create(path: &Path, secrets: Secrets, at: Time, launch: &Launch, engine: Sender<Input>) -> Result<Self> {
        let mut start = Vec::new();
        let _ = file::open(path).and_then(|file| file.take(32).read_to_end(&mut start));
        let replaceable = start.is_empty() || start.starts_with(br#"{"crystal_recording""#);
        ensure!(replaceable, "{} exists and is not a recording. Give --record another file.", path.display());
        let file = private::options().write(true).create(true).truncate(true).open(path);
        let file = file.with_context(|| format!("Cannot create the recording {}", path.display()))?;
        let mut recording = Recording { file, path: path.into(), secrets };
        recording.write(&FirstLine { crystal_recording: VERSION, at, launch: launch.clone() })?;

        let lane = Arc::new(Lane::default());
        let (pending, report_panic) = (Arc::downgrade(&lane), panic::take_hook());
        // The last inputs before a panic are the ones that a bug report needs.
        panic::set_hook(Box::new(move |info| {
            if let Some(lane) = pending.upgrade() {
                let _ = lane.caught_up().recv_timeout(WAIT_AT_PANIC);
            }
            report_panic(info);
        }));
        Ok(Self { lane, recording: Arc::new(Mutex::new(Some(recording))), engine })
    }

    pub fn step(&self, at: Time, input: &Input) {
        let (step, recording, engine) =
            (Step { at, input: input.clone() }, self.recording.clone(), self.engine.clone());
        self.lane.push(move || {
            let mut recording = recording.lock().unwrap();
            if let Some(Err(error)) = recording.as_mut().map(|recording| recording.write(&step)) {
                *recording = None;
                let _ = engine.send(Input::Failed(format!("{error:#}. The recording stops here.")));
            }
        });
    }

    /// Waits until all is written.
    pub fn finish(self) {
        let _ = self.lane.caught_up().recv();
    }
}

impl Recording {
    fn write(&mut self, value: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(value)? + "\n";
        self.file
            .write_all(self.secrets.mask(&line).as_bytes())
            .with_context(|| format!("Cannot write {}", self.path.display()))
    }
}
