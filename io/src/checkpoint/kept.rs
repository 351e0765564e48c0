//! Finding a content that a change names, wherever it was kept.

use std::io::{self, ErrorKind};
use std::path::Path;

use crystal_state::change::Fingerprint;

use super::hash::Hash;
use super::packs::Packs;
use crate::file;
use crate::store::Blobs;

/// No change to a larger file is ever recorded.
const LARGEST_FILE: u64 = 128 << 20;

/// The places where a content may be.
pub struct Kept<'a> {
    pub(super) own: &'a mut Packs,
    /// A session of format 1 kept its contents itself.
    pub(super) blobs: Blobs,
    /// A session may have worked in other workspaces, or under another root.
    pub(super) others: Vec<Packs>,
}

impl Kept<'_> {
    /// Stores what the file at `path` holds now.
    pub(super) fn keep(&mut self, path: &Path) -> io::Result<()> {
        self.own.put(&file::read(path, LARGEST_FILE)?)?;
        self.own.flush()
    }

    pub fn get(&mut self, content: &Fingerprint) -> io::Result<Vec<u8>> {
        let hash = Hash::parse(content).ok_or(ErrorKind::InvalidData)?;
        self.own.get(&hash).or_else(|error| {
            let in_others = || self.others.iter_mut().find_map(|packs| packs.loaded().get(&hash).ok());
            self.blobs.get(content).ok().or_else(in_others).ok_or(error)
        })
    }
}
