//! The table that decides on every call.

use std::path::{Path, PathBuf};

use super::command::Analysis;
use super::{ApprovalMode, Case, Concern, Grant, Places, Verdict};
use crate::mode::Mode;
use crate::tool::{Intent, Runs};

/// Names under which git, Crystal or an editor find something to run.
const EXECUTABLE_CONFIGURATION: [&str; 3] = [".git", ".crystal", ".mcp.json"];

/// All that is weighed, beside the call itself.
pub struct Policy<'a> {
    pub mode: Mode,
    pub approval: ApprovalMode,
    pub workspace: &'a Path,
    pub places: &'a Places,
    /// Those given for this session, and those given for good in this workspace.
    pub grants: [&'a [Grant]; 2],
    /// The sandbox is switched on in the settings.
    pub sandbox: bool,
}

/// What one part of a call does, as far as approval cares: the rows of the table.
enum Row {
    Read,
    Harmless,
    /// With a warning if the file is not where its path seems to say.
    Edit(Option<String>),
    Other(Concern),
    /// With what makes it so.
    Privileged(String),
    Secret(PathBuf),
}

impl Policy<'_> {
    /// Judges every target of a call and what it runs, and gives the strictest verdict.
    ///
    /// `resolved` is where [`Case::paths`] really lead, followed by all that a command's wildcards match.
    pub fn judge(&self, case: &Case, resolved: &[PathBuf]) -> Verdict {
        let rows = self.rows(case, resolved);
        let only_looks =
            case.access.runs == Runs::Nothing && case.access.targets.iter().all(|target| target.intent == Intent::Read);
        if self.mode == Mode::Plan && !only_looks && !rows.iter().all(|row| matches!(row, Row::Read)) {
            return Verdict::Refuse(
                "Plan mode allows only reading. Finish the plan, and the user will switch to Work.".into(),
            );
        }
        rows.into_iter().map(|row| self.verdict(row)).fold(Verdict::Read, Verdict::and)
    }

    fn verdict(&self, row: Row) -> Verdict {
        use ApprovalMode::{Audit, Default, Edit, Full, Review};

        let edits = |warning| Concern { warning, grants: vec![Grant::Edits] };
        match (row, self.approval) {
            (Row::Read, _) => Verdict::Read,
            (Row::Harmless, _) => Verdict::Pass,
            (Row::Edit(warning), Default) => self.unless_granted(edits(warning), Verdict::Ask),
            (Row::Edit(warning), Audit) => self.unless_granted(edits(warning), Verdict::Review),
            (Row::Edit(_), Edit | Review | Full) => Verdict::Pass,
            (Row::Other(concern), Default | Edit) => self.unless_granted(concern, Verdict::Ask),
            (Row::Other(concern), Review | Audit) => self.unless_granted(concern, Verdict::Review),
            (Row::Other(_), Full) => Verdict::Pass,
            (Row::Privileged(warning), _) => Verdict::Ask(Concern { warning: Some(warning), grants: Vec::new() }),
            (Row::Secret(path), _) => Verdict::Refuse(format!(
                "Refused: {} holds credentials or private keys, which no tool may touch. Do without it, or ask the user.",
                path.display()
            )),
        }
    }

    /// Passes a call whose grants are all held. Otherwise `refer` gets the concern, with those that are missing.
    fn unless_granted(&self, mut concern: Concern, refer: fn(Concern) -> Verdict) -> Verdict {
        let is_grantable = !concern.grants.is_empty();
        concern.grants.retain(|grant| !self.grants.iter().any(|held| held.contains(grant)));
        if is_grantable && concern.grants.is_empty() { Verdict::Pass } else { refer(concern) }
    }

    fn rows(&self, case: &Case, resolved: &[PathBuf]) -> Vec<Row> {
        let targets = &case.access.targets;
        let mut rows = Vec::new();
        if resolved.len() < case.paths().count() || resolved.iter().any(|path| path.is_relative()) {
            rows.push(Row::Privileged("Where its paths lead could not be checked".into()));
        }
        for (target, path) in targets.iter().zip(resolved) {
            rows.push(match target.intent {
                intent if self.is_secret(path, intent == Intent::Read) => Row::Secret(path.clone()),
                Intent::Read => self.outside(path).unwrap_or(Row::Read),
                Intent::Edit | Intent::Replace => self.change(target.path.as_ref(), path),
            });
        }
        if case.access.reads_other_sessions {
            rows.push(Row::unusual("It reads your other sessions of this repository".into()));
        }
        rows.push(match &case.access.runs {
            Runs::Nothing => Row::Read,
            Runs::Harmless => Row::Harmless,
            Runs::Extension(name) => Row::Other(Concern { warning: None, grants: vec![Grant::Tool(name.to_string())] }),
            Runs::Command { background, unsandboxed, .. } => {
                let command = case.command.as_ref().expect("a case has analysed its command");
                self.command(command, resolved.get(targets.len()..).unwrap_or_default(), *background, *unsandboxed)
            }
        });
        rows
    }

    fn command(&self, command: &Analysis, paths: &[PathBuf], background: bool, unsandboxed: bool) -> Row {
        if let Some(path) = paths.iter().find(|path| self.is_secret(path, command.only_reads())) {
            return Row::Secret(path.clone());
        }
        if unsandboxed {
            return self.privileged("It runs outside the sandbox".into());
        }
        if let Some(outside) = paths.iter().find_map(|path| self.outside(path)) {
            return outside;
        }
        // A command may walk a whole folder, and then only the sandbox keeps it from the keys in there.
        let is_sandboxed = self.sandbox && self.places.sandbox_available;
        if !is_sandboxed && self.places.secret.iter().any(|secret| secret.starts_with(self.workspace)) {
            return Row::unusual("The workspace holds keys, and no sandbox hides them".into());
        }
        match (command.only_reads(), background) {
            (true, false) => Row::Read,
            (true, true) => Row::Harmless,
            (false, _) => Row::Other(Concern { warning: None, grants: command.grants.clone().unwrap_or_default() }),
        }
    }

    fn change(&self, spelled: &Path, path: &Path) -> Row {
        // The spelling counts too, as `.crystal` may be a link to a folder of any name.
        let configures = [spelled, path]
            .into_iter()
            .flat_map(|path| path.strip_prefix(self.workspace).unwrap_or(path))
            .find(|part| EXECUTABLE_CONFIGURATION.iter().any(|name| part.eq_ignore_ascii_case(name)));
        if !self.places.is_writable(self.workspace, path) {
            self.privileged(format!("It writes outside the sandbox's folders, to {}", path.display()))
        } else if let Some(name) = configures {
            self.privileged(format!("It changes {}, which can make programs run later", name.display()))
        } else if let Ok(within) = path.strip_prefix(self.workspace) {
            Row::Edit(
                (self.workspace.join(spelled) != path).then(|| format!("That path leads to {}", within.display())),
            )
        } else {
            Row::unusual(format!("It writes outside the workspace, to {}", path.display()))
        }
    }

    fn is_secret(&self, path: &Path, is_only_read: bool) -> bool {
        self.places.is_secret(path) && !(is_only_read && Places::is_public(path))
    }

    fn outside(&self, path: &Path) -> Option<Row> {
        let is_inside = self.places.counts_as_inside(self.workspace, path);
        (!is_inside).then(|| Row::unusual(format!("It reaches outside the workspace, to {}", path.display())))
    }

    fn privileged(&self, warning: String) -> Row {
        if self.sandbox { Row::Privileged(warning) } else { Row::unusual(warning) }
    }
}

impl Row {
    /// An ordinary call that no grant covers.
    fn unusual(warning: String) -> Self {
        Self::Other(Concern { warning: Some(warning), grants: Vec::new() })
    }
}
