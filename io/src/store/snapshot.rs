//! The snapshot file. It starts with its format and header, so that a listing reads only that far.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use crystal_state::id::SessionId;
use crystal_state::session::{Header, Snapshot};
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserializer, Serialize};

use crate::file::{self, private};

const FORMAT: &str = "crystal-session";
/// What is written. Every earlier version is read too.
const VERSION: u64 = 2;
/// Holds the header even with the longest path that a system allows.
const HEAD_BYTES: usize = 8 << 10;

pub fn encode(snapshot: &Snapshot, archived: u64) -> serde_json::Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Stored<'a> {
        format: &'a str,
        version: u64,
        archived: u64,
        #[serde(flatten)]
        snapshot: &'a Snapshot,
    }
    let mut bytes = serde_json::to_vec(&Stored { format: FORMAT, version: VERSION, archived, snapshot })?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// Where a snapshot is written before it takes its place. The name is fixed, so crashes leave no heap of them.
pub fn draft_path(path: &Path) -> PathBuf {
    path.with_added_extension("new")
}

pub fn replace(path: &Path, bytes: &[u8], durable: bool) -> io::Result<()> {
    let draft = draft_path(path);
    let write = || {
        let mut file = private::options().write(true).create(true).truncate(true).open(&draft)?;
        file.write_all(bytes)?;
        if durable {
            file.sync_data()?;
        }
        fs::rename(&draft, path)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// The start of a snapshot file.
#[derive(Default)]
pub struct SnapshotStart {
    format: String,
    pub version: u64,
    /// How many bytes of the session's own archive the snapshot holds.
    pub archived: u64,
    header: Option<Header>,
}

impl SnapshotStart {
    pub fn read(mut file: &File) -> io::Result<Self> {
        let mut bytes = [0; HEAD_BYTES];
        let length = file.read(&mut bytes)?;
        let mut head = Self::default();
        // Stopping early is an error to the parser. What it found by then is in `head`.
        let _ = serde_json::Deserializer::from_slice(&bytes[..length]).deserialize_map(&mut head);
        Ok(head)
    }

    /// `None` if this version of Crystal cannot open the file.
    pub fn header(self) -> Option<Header> {
        self.header.filter(|_| self.format == FORMAT && (1..=VERSION).contains(&self.version))
    }
}

impl<'de> Visitor<'de> for &mut SnapshotStart {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a session")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let (None, Some(key)) = (&self.header, map.next_key()?) {
            match key {
                "format" => self.format = map.next_value()?,
                "version" => self.version = map.next_value()?,
                "archived" => self.archived = map.next_value()?,
                "header" => self.header = map.next_value()?,
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

/// A snapshot that is lost or unreadable, though the archive beside it may be whole.
#[derive(Debug, thiserror::Error)]
#[error("{path} is damaged ({cause}) and was left as it is. --fork {session} rebuilds the session from its archive.")]
pub struct Damaged {
    path: PathBuf,
    session: SessionId,
    cause: String,
}

fn damaged(path: &Path, session: &SessionId, cause: impl fmt::Display) -> anyhow::Error {
    anyhow!(Damaged { path: path.into(), session: session.clone(), cause: cause.to_string() })
}

pub fn check(path: &Path, session: &SessionId) -> Result<SnapshotStart> {
    let head =
        file::open(path).and_then(|file| SnapshotStart::read(&file)).map_err(|cause| damaged(path, session, cause))?;
    match (head.format.as_str(), head.version) {
        (FORMAT, 1..=VERSION) => Ok(head),
        (FORMAT, version) if version > VERSION => {
            bail!(
                "{} is of format version {version}, and was left as it is. Update Crystal to open it.",
                path.display()
            )
        }
        (FORMAT | "", _) if path.with_extension("jsonl").exists() => {
            Err(damaged(path, session, "it has no format version"))
        }
        _ => bail!("{} is not a session of this program, and was left as it is.", path.display()),
    }
}

/// Refuses a newer or foreign file. A damaged one is still ours, to export or delete.
pub fn check_is_ours(path: &Path, session: &SessionId) -> Result<()> {
    match check(path, session) {
        Err(error) if !error.is::<Damaged>() => Err(error),
        _ => Ok(()),
    }
}

/// The snapshot, and how many bytes of its archive it holds.
pub fn read(path: &Path, session: &SessionId) -> Result<(Snapshot, u64)> {
    // If a save comes between the two reads, the older place only has some items read twice.
    let archived = check(path, session)?.archived;
    let bytes = fs::read(path).map_err(|cause| damaged(path, session, cause))?;
    Ok((serde_json::from_slice(&bytes).map_err(|cause| damaged(path, session, cause))?, archived))
}
