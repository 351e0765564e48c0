//! The rows for reading and changing a file.

use std::ffi::OsStr;
use std::path::Path;

use super::{Policy, Row};
use crate::approval::{ApprovalMode, Concern, Grant};
use crate::tool::Findings;

/// Names under which git, an agent or an editor find something to run.
const EXECUTABLE_CONFIGURATION: [&str; 4] = [".git", ".crystal", ".claude", ".mcp.json"];

impl Policy<'_> {
    pub fn reads_unasked(&self, path: &Path) -> bool {
        matches!(self.read(path, &Findings::default()), Row::Read) && self.ask.on_reading(path).is_none()
    }

    pub(super) fn read(&self, path: &Path, findings: &Findings) -> Row {
        if self.places.is_unreadable(path) {
            return secret(path);
        }
        if self.places.counts_as_inside(self.workspace, path) {
            return Row::Read;
        }
        if self.places.is_record(path) {
            let warning = format!("It reads what Crystal has saved of other projects, in {}", path.display());
            return Row::Privileged(Concern::warning(warning));
        }
        if self.allow.on_reading(path).is_some() {
            return Row::Read;
        }
        let folder = if findings.folders.iter().any(|folder| folder == path) { Some(path) } else { path.parent() };
        let folder = folder.filter(|folder| self.places.why_not_opened(folder).is_none());
        Row::Other(Concern {
            warning: Some(format!("It reaches outside the workspace, to {}", path.display())),
            grants: folder.map(|folder| Grant::Reading(folder.to_owned())).into_iter().collect(),
            is_privileged: false,
        })
    }

    pub(super) fn change(&self, spelled: &Path, path: &Path) -> Row {
        if self.places.is_secret(path) {
            return secret(path);
        }
        // The spelling counts too, as `.crystal` may be a link to a folder of any name.
        let configures = self.configuration_in(spelled).or(self.configuration_in(path));
        let outside = |warning: String| {
            let grants = if configures.is_some() { Vec::new() } else { self.grants_to_change(path) };
            Concern { warning: Some(warning), grants, is_privileged: false }
        };
        if !self.places.is_writable(self.workspace, path) {
            self.privileged(outside(format!("It writes outside the sandbox's folders, to {}", path.display())))
        } else if let Some(name) = configures {
            self.privileged(changes_configuration(name))
        } else if self.allow.on_changing(path).is_some() {
            Row::Harmless
        } else if let Ok(within) = path.strip_prefix(self.workspace) {
            Row::Edit(
                (self.workspace.join(spelled) != path).then(|| format!("That path leads to {}", within.display())),
            )
        } else if self.places.is_added(path) {
            Row::Edit(None)
        } else {
            Row::Other(outside(format!("It writes outside the workspace, to {}", path.display())))
        }
    }

    /// The part of `path` under which something to run is configured, if it has one.
    pub(super) fn configuration_in<'p>(&self, path: &'p Path) -> Option<&'p OsStr> {
        // The repository may itself lie in such a folder, as Claude Code's worktrees do.
        let mut parts = path.strip_prefix(self.workspace).or(path.strip_prefix(self.root)).unwrap_or(path).iter();
        parts.find(|part| EXECUTABLE_CONFIGURATION.iter().any(|name| part.eq_ignore_ascii_case(name)))
    }

    /// What would let a file outside the workspace be changed unasked. Only a project's folder is offered.
    fn grants_to_change(&self, path: &Path) -> Vec<Grant> {
        let is_offered = |folder: &&Path| {
            self.places.why_not_opened(folder).is_none() && self.places.is_for_projects(self.root, folder)
        };
        let Some(folder) = path.parent().filter(is_offered) else { return Vec::new() };
        let needs_edits =
            matches!(self.approval, ApprovalMode::Default | ApprovalMode::Audit) && !self.holds(&Grant::Edits);
        [Grant::Folder(folder.to_owned())].into_iter().chain(needs_edits.then_some(Grant::Edits)).collect()
    }
}

pub(super) fn changes_configuration(name: &OsStr) -> Concern {
    Concern::warning(format!("It changes {}, which can make programs run later", name.display()))
}

pub(super) fn secret(path: &Path) -> Row {
    Row::Refused(format!(
        "Refused: {} holds credentials or private keys, which no tool may touch. Do without it, or ask the user.",
        path.display()
    ))
}
