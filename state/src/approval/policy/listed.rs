//! The row that the user's `deny` and `ask` lists add.

use std::path::{Component, Path, PathBuf};

use super::{Policy, Row};
use crate::approval::rule::Subject;
use crate::approval::{Case, Concern, Rule, RuleList};
use crate::tool::{Findings, Intent};

impl Policy<'_> {
    pub(super) fn row_of_rules(&self, case: &Case, findings: &Findings) -> Option<Row> {
        if let Some(rule) = self.rule_on(&self.deny, case, findings) {
            let reason =
                format!("Refused: the user's rule `{rule}` denies this. Do not look for another way to do it.");
            return Some(Row::Refused(reason));
        }
        if let Some(rule) = self.rule_on(&self.ask, case, findings) {
            return Some(Row::Privileged(Concern::warning(format!("The rule {rule} asks about this"))));
        }
        let is_unread = case.command.as_ref().is_some_and(|command| command.spellings.is_none());
        let could_apply = |list: &RuleList| {
            list.find(|rule| !matches!(rule.subject(), Subject::Tools(_) | Subject::Named(..))).is_some()
        };
        (is_unread && (could_apply(&self.deny) || could_apply(&self.ask)))
            .then(|| Row::Privileged(Concern::warning("It is too long to be checked against your rules".into())))
    }

    /// Whether `rule` is about any part of the call.
    pub fn is_about(&self, rule: &Rule, case: &Case, findings: &Findings) -> bool {
        self.rule_on(&RuleList::new([rule], self.deny.anchors), case, findings).is_some()
    }

    /// The first rule of `list` that is about any part of the call.
    fn rule_on<'l>(&self, list: &RuleList<'l>, case: &Case, findings: &Findings) -> Option<&'l Rule> {
        // Without rules, a call costs nothing here.
        list.find(|_| true)?;
        let on_command = |rule: &Rule| {
            case.command.as_ref().is_some_and(|command| {
                let mut spellings = command.spellings.iter().flatten();
                rule.names_script(&command.script) || spellings.any(|line| rule.matches_command(line))
            })
        };
        let on_site = |rule: &Rule| {
            let site = case.access.contacts.as_ref();
            site.is_some_and(|site| rule.matches_site(site))
        };
        let on_name = |rule: &Rule| case.named.as_ref().is_some_and(|name| rule.matches_named(&case.tool, name));
        // A rule holds for a path as it is spelled, and for where its links lead.
        let spelled: Vec<_> = case.paths().map(|path| self.without_links(path)).collect();
        let mut touched = spelled.iter().chain(&findings.paths);

        let targets = case.access.targets.iter().zip(spelled.iter().zip(&findings.paths));
        let changed_targets = targets.filter(|(target, _)| target.intent != Intent::Read);
        let changed_targets = changed_targets.flat_map(|(_, (spelled, real))| [spelled.as_path(), real]);
        let mut changed = changed_targets.chain(case.changed_paths(findings));

        list.find(|rule| case.has_tool_of(rule) || on_command(rule) || on_site(rule) || on_name(rule))
            .or_else(|| touched.find_map(|path| list.on_reading(path)))
            .or_else(|| changed.find_map(|path| list.on_changing(path)))
    }

    /// Where `path` would lead if nothing on the way were a link.
    fn without_links(&self, path: &str) -> PathBuf {
        let mut absolute = self.workspace.to_owned();
        for part in Path::new(path).components() {
            match part {
                Component::ParentDir => _ = absolute.pop(),
                part => absolute.push(part),
            }
        }
        absolute.components().collect()
    }
}
