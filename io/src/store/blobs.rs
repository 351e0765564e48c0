//! Images and earlier contents of files, each stored once under its fingerprint.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crystal_state::change::Fingerprint;
use tempfile::NamedTempFile;

use super::fingerprint;
use crate::file::private;

#[derive(Clone, Debug)]
pub struct Blobs {
    folder: PathBuf,
}

impl Blobs {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn put(&self, bytes: &[u8]) -> io::Result<Fingerprint> {
        let name = fingerprint(bytes);
        let path = self.folder.join(&name.0);
        if !path.exists() {
            private::create_folder(&self.folder)?;
            let mut file = NamedTempFile::new_in(&self.folder)?;
            file.write_all(bytes)?;
            file.persist(path)?;
        }
        Ok(name)
    }

    pub fn get(&self, name: &Fingerprint) -> io::Result<Vec<u8>> {
        let bytes = fs::read(self.folder.join(&name.0))?;
        if fingerprint(&bytes) == *name { Ok(bytes) } else { Err(io::Error::other("the stored copy is damaged")) }
    }
}
