//! Trying out the key and the sandbox.

use std::time::Duration;

use anyhow::{Result, ensure};
use crystal_state::id::{ArchiveId, SessionId};
use crystal_state::text::preview;
use crystal_state::tool::builtin::bash::Bash;
use crystal_state::tool::{Allowance, Execution, Operation};

use super::Inventory;
use crate::Cancel;

const PATIENCE: Duration = Duration::from_secs(10);

/// One thing that was tried.
pub struct Check {
    pub subject: String,
    /// How it stands if it works, or else what is wrong.
    pub result: Result<String>,
}

impl Inventory {
    /// Asks the selected provider for its models, which needs the key and costs nothing.
    pub fn check_key(&self) -> Check {
        let check = || {
            let model = self.providers.select(self.settings.provider.as_deref(), self.settings.model.as_deref())?;
            self.providers.try_key(&model.id.provider)?;
            Ok(format!("{} answers, and the model is {}", model.id.provider, model.id.name))
        };
        Check { subject: "Key".into(), result: check() }
    }

    /// Runs a command in the sandbox, which must find Crystal's settings closed to it.
    pub fn check_sandbox(&self) -> Check {
        let check = || {
            if !self.settings.sandbox.enabled {
                return Ok("it is switched off, so commands run with all your rights".into());
            }
            ensure!(
                self.workspace.places.sandbox_available,
                "this system has none, so commands run with all your rights"
            );
            crate::file::private::create_folder(self.home.path())?;
            let closed = tempfile::NamedTempFile::new_in(self.home.path())?;
            let script = format!("! cat {}", shlex::try_quote(&closed.path().to_string_lossy())?);
            let execution = Execution {
                archive: ArchiveId { session: SessionId::default(), child: None },
                workspace: self.workspace.path.clone(),
                root: self.workspace.covered_root().clone(),
                operation: Operation::Bash(Bash::plain(script.into())),
                judged: Default::default(),
                expected: Default::default(),
                encodings: Default::default(),
                allowance: Allowance { tokens: 500 },
                sandboxed: true,
                bounds: Default::default(),
                timeout: Some(PATIENCE),
            };
            let outcome = self.toolbox.run(&execution, &Cancel::default(), &|_| {});
            ensure!(outcome.exit_status() != Some(1), "a command could read Crystal's home");
            ensure!(outcome.success, "a command failed in it: {}", preview(&outcome.text, 300));
            Ok("a command ran, and could not read Crystal's home".into())
        };
        Check { subject: "Sandbox".into(), result: check() }
    }
}
