//! A call as it is put before the policy.

use super::command::Analysis;
use crate::tool::{Access, Runs};

/// What a call would touch, with any command in it analysed once, however often the call is judged.
pub struct Case {
    pub access: Access,
    pub(super) command: Option<Analysis>,
}

impl Case {
    pub fn new(access: Access) -> Self {
        let command = match &access.runs {
            Runs::Command { script, .. } => Some(Analysis::of(script)),
            Runs::Nothing | Runs::Harmless | Runs::Extension(_) => None,
        };
        Self { access, command }
    }

    /// The paths that must be resolved before it can be judged: its targets, then those that its command names.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        let targets = self.access.targets.iter().map(|target| &target.path);
        targets.chain(self.command.iter().flat_map(|command| &command.paths))
    }

    pub fn is_proven_to_only_read(&self) -> bool {
        self.command.as_ref().is_some_and(Analysis::only_reads)
    }

    pub fn has_command(&self) -> bool {
        self.command.is_some()
    }
}
