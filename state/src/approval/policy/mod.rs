//! The table that decides on every call.

mod commands;
mod files;
mod listed;

use std::path::{Path, PathBuf};

use super::{Anchors, ApprovalMode, Case, Concern, Grant, Places, RuleList, Rules, Verdict};
use crate::mode::Mode;
use crate::tool::{Findings, Intent, Runs};

const UNPROVEN_IN_PLAN: &str = "Plan mode allows only reading, and this command is not proven to only read. Those that \
    are include git log, blame, show, diff and status, ls, cat, rg, find, wc, sed -n and jq, in pipes and lists, but \
    with no variables, substitutions or output to files.";

/// Everything that decides on a call, apart from the call itself: the modes, the folders, the grants and the rules.
pub struct Policy<'a> {
    mode: Mode,
    approval: ApprovalMode,
    workspace: &'a Path,
    root: &'a Path,
    /// With the folders that the user has added and granted.
    pub places: Places,
    grants: Vec<&'a Grant>,
    allow: RuleList<'a>,
    pub ask: RuleList<'a>,
    pub deny: RuleList<'a>,
    sandbox: bool,
}

/// What a [`Policy`] is made from.
pub struct Terms<'a> {
    pub mode: Mode,
    pub approval: ApprovalMode,
    pub workspace: &'a Path,
    /// The root of the workspace's repository, or else the workspace.
    pub root: &'a Path,
    pub places: &'a Places,
    /// The folders of `--add-dir` and `/add-dir`.
    pub added: &'a [PathBuf],
    /// Those given for this session, and those given for good in this workspace.
    pub grants: [&'a [Grant]; 2],
    /// The user's own, and the workspace's.
    pub rules: [&'a Rules; 2],
    /// The sandbox is switched on in the settings.
    pub sandbox: bool,
}

/// What one part of a call does, as far as approval cares: the rows of the table.
enum Row {
    Read,
    /// It does more than read, but needs no approval: a rule allows it, or the calls that it leads to are judged.
    Harmless,
    /// With a warning if the file is not where its path seems to say.
    Edit(Option<String>),
    Other(Concern),
    /// The user is asked in every mode.
    Privileged(Concern),
    Refused(String),
}

impl<'a> Policy<'a> {
    pub fn new(terms: Terms<'a>) -> Self {
        let Terms { mode, approval, workspace, root, rules: [own, of_workspace], sandbox, .. } = terms;
        let grants: Vec<_> = terms.grants.into_iter().flatten().collect();
        let mut places = Places { added: terms.added.to_vec(), ..terms.places.clone() };
        for grant in &grants {
            match grant {
                Grant::Folder(folder) => places.added.push(folder.clone()),
                Grant::Reading(folder) => places.readable.push(folder.clone()),
                _ => {}
            }
        }
        let anchors = Anchors::new(workspace, root, terms.places);
        Self {
            mode,
            approval,
            workspace,
            root,
            places,
            grants,
            allow: RuleList::new(&own.allow, anchors),
            ask: RuleList::new(own.ask.iter().chain(&of_workspace.ask), anchors),
            deny: RuleList::new(own.deny.iter().chain(&of_workspace.deny), anchors),
            sandbox,
        }
    }

    /// Judges every target of a call and what it runs, and gives the strictest verdict.
    pub fn judge(&self, case: &Case, findings: &Findings) -> Verdict {
        let rows = self.rows(case, findings);
        if self.mode == Mode::Plan && !only_looks(case) {
            let reason = if case.has_command() { UNPROVEN_IN_PLAN } else { "Plan mode allows only reading." };
            return Verdict::Refuse(format!("{reason} Finish the plan, and the user will switch to Work."));
        }
        let rows = self.row_of_rules(case, findings).into_iter().chain(rows);
        rows.map(|row| self.verdict(row)).fold(Verdict::Read, Verdict::and)
    }

    fn verdict(&self, row: Row) -> Verdict {
        use ApprovalMode::{Audit, Default, Edit, Full, Review};

        let edits = |warning| Concern { warning, grants: vec![Grant::Edits], is_privileged: false };
        match (row, self.approval) {
            (Row::Read, _) => Verdict::Read,
            (Row::Harmless, _) => Verdict::Pass,
            (Row::Edit(warning), Default) => self.unless_granted(edits(warning), Verdict::Ask),
            (Row::Edit(warning), Audit) => self.unless_granted(edits(warning), Verdict::Review),
            (Row::Edit(_), Edit | Review | Full) => Verdict::Pass,
            (Row::Other(concern), Default | Edit) => self.unless_granted(concern, Verdict::Ask),
            (Row::Other(concern), Review | Audit) => self.unless_granted(concern, Verdict::Review),
            (Row::Other(_), Full) => Verdict::Pass,
            (Row::Privileged(concern), _) => Verdict::Ask(Concern { is_privileged: true, ..concern }),
            (Row::Refused(reason), _) => Verdict::Refuse(reason),
        }
    }

    /// Passes a call whose grants are all held. Otherwise `refer` gets the concern, with those that are missing.
    fn unless_granted(&self, mut concern: Concern, refer: fn(Concern) -> Verdict) -> Verdict {
        let is_grantable = !concern.grants.is_empty();
        concern.grants.retain(|grant| !self.holds(grant));
        if is_grantable && concern.grants.is_empty() { Verdict::Pass } else { refer(concern) }
    }

    fn holds(&self, grant: &Grant) -> bool {
        self.grants.contains(&grant)
    }

    fn rows(&self, case: &Case, findings: &Findings) -> Vec<Row> {
        let mut rows = Vec::new();
        if findings.paths.len() < case.paths().count() || findings.paths.iter().any(|path| path.is_relative()) {
            rows.push(Row::Privileged(Concern::warning("Where its paths lead could not be checked".into())));
        }
        for (target, path) in case.access.targets.iter().zip(&findings.paths) {
            rows.push(match target.intent {
                Intent::Read => self.read(path, findings),
                Intent::Edit | Intent::Replace => self.change(target.path.as_ref(), path),
            });
        }
        if case.access.reads_other_sessions {
            rows.push(Row::Other(Concern::warning("It reads your other sessions of this repository".into())));
        }
        if let Some(site) = &case.access.contacts {
            rows.push(match self.allow.find(|rule| rule.matches_site(site)) {
                Some(_) => Row::Harmless,
                None => Row::Other(Concern {
                    warning: None,
                    grants: vec![Grant::Site(site.to_string())],
                    is_privileged: false,
                }),
            });
        }
        rows.push(match &case.access.runs {
            Runs::Nothing => Row::Read,
            Runs::Harmless | Runs::Job => Row::Harmless,
            Runs::Input { job, .. } => self.input(case, findings, *job),
            Runs::Extension(_) if self.allow.find(|rule| case.has_tool_of(rule)).is_some() => Row::Harmless,
            Runs::Extension(name) => {
                Row::Other(Concern { warning: None, grants: vec![Grant::Tool(name.to_string())], is_privileged: false })
            }
            Runs::Command { background, unsandboxed, .. } => self.command(case, findings, *background, *unsandboxed),
        });
        rows
    }

    /// With the sandbox switched off, nothing is privileged.
    fn privileged(&self, concern: Concern) -> Row {
        if self.sandbox { Row::Privileged(concern) } else { Row::Other(concern) }
    }
}

/// Whether a call changes nothing and leaves nothing running, so that Plan mode may let it be judged.
fn only_looks(case: &Case) -> bool {
    let runs_nothing_more = match case.access.runs {
        Runs::Nothing => true,
        Runs::Command { background: false, unsandboxed: false, .. } => case.is_proven_to_only_read(),
        _ => false,
    };
    runs_nothing_more && case.access.targets.iter().all(|target| target.intent == Intent::Read)
}
