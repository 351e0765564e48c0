//! A key that a command of the user's prints, such as a token that lasts for an hour.

use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use super::failure::Failure;
use super::keys::Key;
use crate::process::{self, Exit, Process};
use crate::{Cancel, Secrets};

/// Long enough to unlock a password manager.
const TIME_LIMIT: Duration = Duration::from_secs(120);
const MAX_OUTPUT_BYTES: usize = 64 << 10;

/// It runs when its key is first needed, and again only when a server refuses that key.
pub struct KeyCommand {
    line: String,
    /// Crystal's home. In a workspace, the project could choose which program runs.
    folder: PathBuf,
    /// Where the user would go to change it.
    pub source: String,
    printed: Mutex<Option<Key>>,
}

impl KeyCommand {
    pub fn new(line: &str, folder: PathBuf, file: &str) -> Self {
        Self { line: line.into(), folder, source: format!("the key command of {file}"), printed: Mutex::default() }
    }

    /// The key that it printed last, unless that is the one that was `refused`. The `secrets` learn each new one.
    pub fn key(&self, refused: Option<&Key>, secrets: &Secrets, cancel: &Cancel) -> Result<Key, Failure> {
        // Requests that are refused together wait here, and share one new key.
        let mut printed = self.printed.lock().unwrap();
        if let Some(key) = printed.as_ref().filter(|key| refused.is_none_or(|refused| refused.value != key.value)) {
            return Ok(key.clone());
        }
        let output = self.run(cancel).map_err(|error| Failure::refused(format!("{} {error}", self.source)))?;
        // Password managers print other fields on the lines after the key.
        let key = Key::new(output.trim().lines().next().unwrap_or_default(), &self.source).map_err(Failure::refused)?;
        secrets.add_key(&key.value);
        Ok(printed.insert(key).clone())
    }

    fn run(&self, cancel: &Cancel) -> io::Result<String> {
        let ((reader, writer), mut complaints) = (io::pipe()?, tempfile::tempfile()?);
        // It is the user's own, and may need any variable.
        let mut command = process::command("/bin/sh", &self.folder, &Secrets::default());
        command.args(["-c", &self.line]).stdout(writer).stderr(complaints.try_clone()?);
        let mut output = Vec::new();
        let mut keep = |bytes: &[u8]| output.extend(bytes.iter().take(MAX_OUTPUT_BYTES - output.len()));
        let problem = match Process::spawn(command)?.watch(reader, Some(TIME_LIMIT), cancel, &mut keep)? {
            Exit::Exited(0) => return Ok(String::from_utf8_lossy(&output).into()),
            Exit::Exited(status) => format!("failed with status {status}"),
            Exit::TimedOut(limit) => format!("did not end in {} seconds", limit.as_secs()),
            Exit::Cancelled => "was interrupted".into(),
        };
        let mut said = Vec::new();
        complaints.rewind()?;
        complaints.take(MAX_OUTPUT_BYTES as u64).read_to_end(&mut said)?;
        Err(io::Error::other(format!("{problem}. {}", String::from_utf8_lossy(&said).trim()).trim_end()))
    }
}
