//! The hash by which a file's content is known.

use std::io::{self, Read};

use crystal_state::change::Fingerprint;
use sha2::{Digest, Sha256};

pub fn fingerprint(bytes: &[u8]) -> Fingerprint {
    of(Sha256::new_with_prefix(bytes))
}

fn of(hash: Sha256) -> Fingerprint {
    Fingerprint(format!("{:x}", hash.finalize()))
}

/// Takes the fingerprint of what is read through it, so that a file need not be held whole.
pub struct Fingerprinting<R> {
    source: R,
    hash: Sha256,
}

impl<R: Read> Fingerprinting<R> {
    pub fn new(source: R) -> Self {
        Self { source, hash: Sha256::new() }
    }

    /// It covers what has not been read yet, too.
    pub fn finish(mut self) -> io::Result<Fingerprint> {
        io::copy(&mut self.source, &mut self.hash)?;
        Ok(of(self.hash))
    }
}

impl<R: Read> Read for Fingerprinting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.source.read(buffer).inspect(|&length| self.hash.update(&buffer[..length]))
    }
}
