//! The row for a command.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::files::{changes_configuration, secret};
use super::{Policy, Row};
use crate::approval::command::{Analysis, Surroundings};
use crate::approval::{Case, Concern, Grant};
use crate::tool::Findings;
use crate::tool::marker::MASK;

impl Policy<'_> {
    pub(super) fn command(&self, case: &Case, findings: &Findings, background: bool, unsandboxed: bool) -> Row {
        let command = case.command.as_ref().expect("a case has analysed its command");
        let paths = case.command_paths(findings);
        let is_closed = |path: &&PathBuf| {
            let is_changed = || case.changed_paths(findings).contains(&path.as_path());
            self.places.is_unreadable(path) || (self.places.is_secret(path) && is_changed())
        };
        if let Some(path) = paths.iter().find(is_closed) {
            return secret(path);
        }
        if command.script.contains(MASK) && !command.written.is_empty() {
            return Row::Refused(format!(
                "Refused: `{MASK}` stands for a secret that you were not shown, and writing it would lose the real \
                 value. Use edit on the other lines, or have a command copy the value."
            ));
        }
        if unsandboxed {
            return self.privileged(Concern::warning("It runs outside the sandbox".into()));
        }
        if let Some(name) = self.configuration_written(case, command, findings) {
            return self.privileged(changes_configuration(name));
        }
        // A command may walk a whole folder, and then only the sandbox keeps it from the keys in there.
        let is_sandboxed = self.sandbox && self.places.sandbox_available;
        if !is_sandboxed && self.places.secret.iter().any(|secret| secret.starts_with(self.workspace)) {
            return Row::Other(Concern::warning("The workspace holds keys, and no sandbox hides them".into()));
        }
        if command.only_reads() {
            let outside = self.reads_outside(paths, findings);
            return outside.unwrap_or(if background { Row::Harmless } else { Row::Read });
        }
        if self.allow.find(|rule| rule.names_script(&command.script)).is_some() {
            return Row::Harmless;
        }
        match self.why_ungrantable(case, command, findings) {
            Some(warning) => Row::Other(Concern::warning(warning)),
            None => self.grantable(case, command, findings),
        }
    }

    /// The row for typing into job `id`. The text is never taken to only read, as the job gives it its meaning.
    pub(super) fn input(&self, case: &Case, findings: &Findings, id: u64) -> Row {
        let Some(job) = &case.job else {
            return Row::Refused(format!("Job {id} is not running, so nothing was typed."));
        };
        let has_left_sandbox = self.places.sandbox_available && self.sandbox && !job.sandboxed;
        match self.command(case, findings, false, has_left_sandbox) {
            stricter @ (Row::Refused(_) | Row::Privileged(_)) => stricter,
            _ if self.allow.find(|rule| rule.names_script("*")).is_some() => Row::Harmless,
            _ => Row::Other(Concern {
                warning: None,
                grants: vec![Grant::Input(job.command.trim().to_owned())],
                is_privileged: false,
            }),
        }
    }

    /// The row of a command that only reads `paths`, if any of them is outside the workspace.
    fn reads_outside(&self, paths: &[PathBuf], findings: &Findings) -> Option<Row> {
        let mut concerns = Vec::new();
        // A pattern's matches are among the paths, and stand for it.
        let is_pattern = |path: &&PathBuf| path.to_string_lossy().contains(['*', '?']);
        let folders = paths.iter().filter(is_pattern).filter_map(|pattern| {
            pattern
                .ancestors()
                .find(|folder| !folder.to_string_lossy().contains(['*', '?']))
                .map(|folder| folder.join("*"))
        });
        for path in paths.iter().filter(|path| !is_pattern(path)).cloned().chain(folders) {
            match self.read(&path, findings) {
                Row::Read => {}
                Row::Other(concern) => concerns.push(concern),
                stricter => return Some(stricter),
            }
        }
        // One warning is enough, but the grants must cover every path.
        let warning = concerns.first()?.warning.clone();
        concerns.into_iter().reduce(Concern::and).map(|concern| Row::Other(Concern { warning, ..concern }))
    }

    /// The name under which something to run is configured, if the command plainly writes there.
    ///
    /// What lies inside `.git` is left out: stale locks are often removed there, and the sandbox puts back the hooks.
    fn configuration_written<'f>(&self, case: &Case, command: &Analysis, findings: &'f Findings) -> Option<&'f OsStr> {
        let written = command.written.iter().filter_map(|path| case.resolved(path, findings));
        written.filter(|path| path.starts_with(self.root) || self.places.is_added(path)).find_map(|path| {
            self.configuration_in(path).filter(|name| !name.eq_ignore_ascii_case(".git") || path.ends_with(name))
        })
    }

    /// No grant covers a command that names a path outside the workspace, or a privileged one.
    fn why_ungrantable(&self, case: &Case, command: &Analysis, findings: &Findings) -> Option<String> {
        let outputs: Vec<_> = command.outputs.iter().filter_map(|output| case.resolved(output, findings)).collect();
        let is_temporary_output = |path: &Path| outputs.contains(&path) && self.places.is_temporary(self.root, path);
        let is_inside = |path: &Path| {
            let is_own = path.starts_with(self.workspace) || self.places.is_added(path);
            is_own && self.places.counts_as_inside(self.workspace, path)
        };
        // A skill's script or saved output may be named, as the sandbox lets nothing change it.
        let is_read_only = |path: &Path| {
            self.places.counts_as_inside(self.workspace, path)
                && !case.changed_paths(findings).contains(&path)
                && !self.places.is_writable(self.workspace, path)
        };
        let paths = || case.command_paths(findings).iter().map(PathBuf::as_path);
        if let Some(path) = paths().find(|path| !is_inside(path) && !is_temporary_output(path) && !is_read_only(path)) {
            return Some(format!("It reaches outside the workspace, to {}", path.display()));
        }
        let spelled = command.paths.iter().map(Path::new).filter(|path| path.is_relative() && !path.starts_with("~"));
        let name = spelled
            .chain(paths().filter(|path| !is_read_only(path) || is_inside(path)))
            .find_map(|path| self.configuration_in(path))?;
        Some(format!("It names {}, where a change can make programs run later", name.display()))
    }

    fn grantable(&self, case: &Case, command: &Analysis, findings: &Findings) -> Row {
        let resolved = |path: &str| case.resolved(path, findings);
        let grants = command.grants(&Surroundings {
            is_allowed: &|line| self.allow.find(|rule| rule.matches_command(line)).is_some(),
            exists: &|path| resolved(path).is_none_or(|path| findings.exists(path)),
            is_temporary: &|path| resolved(path).is_some_and(|path| self.places.is_temporary(self.root, path)),
            is_within: &|path, folder| {
                resolved(path).zip(resolved(folder)).is_none_or(|(path, folder)| path.starts_with(folder))
            },
        });
        // A grant by name that spells out the whole script covers no more than an exact one does.
        let is_held = [Grant::Exact, Grant::Command].iter().any(|grant| self.holds(&grant(command.script.clone())));
        match grants {
            Some(grants) if grants.is_empty() || is_held => Row::Harmless,
            grants => Row::Other(Concern { warning: None, grants: grants.unwrap_or_default(), is_privileged: false }),
        }
    }
}
