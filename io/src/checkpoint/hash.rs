//! A fingerprint in the compact form that a tree of many files needs.

use crystal_state::change::Fingerprint;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The SHA-256 of some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Hash(pub [u8; 32]);

impl Hash {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// `None` if the fingerprint is not one that Crystal made.
    pub fn parse(fingerprint: &Fingerprint) -> Option<Self> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(&fingerprint.0, &mut bytes).ok()?;
        Some(Self(bytes))
    }

    pub fn fingerprint(self) -> Fingerprint {
        Fingerprint(hex::encode(self.0))
    }
}
