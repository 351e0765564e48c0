//! Crystal's home: the folder that holds its settings, keys and sessions.

use std::path::{Path, PathBuf};

use crystal_state::session::SessionId;

use crate::store::Blobs;

#[derive(Clone, Debug)]
pub struct Home {
    path: PathBuf,
}

impl Home {
    /// The home at this absolute path, which need not exist yet.
    pub fn at(path: PathBuf) -> Self {
        Self { path }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn sessions(&self) -> PathBuf {
        self.path.join("sessions")
    }

    /// The folder of what belongs to a session beside its snapshot and archive.
    pub fn session_files(&self, session: &SessionId) -> PathBuf {
        self.sessions().join(format!("{session}.files"))
    }

    pub fn blobs(&self, session: &SessionId) -> Blobs {
        Blobs::new(self.session_files(session).join("blobs"))
    }

    /// Where long command output is kept. The model may read all of it.
    pub fn outputs(&self) -> PathBuf {
        self.path.join("output")
    }

    pub fn session_outputs(&self, session: &SessionId) -> PathBuf {
        self.outputs().join(&*session.0)
    }
}
