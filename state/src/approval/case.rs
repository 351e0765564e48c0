//! A call in the form in which the policy judges it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::command::Analysis;
use super::rule::Rule;
use crate::tool::{Access, Findings, Invocation, Operation, RunningJob, Runs};

/// What a call would touch, with any command in it analysed once, however often the call is judged.
pub struct Case {
    pub(super) tool: String,
    /// Every name that a rule may know its tool by.
    tool_names: Vec<String>,
    pub access: Access,
    /// The agent or the skill that it names.
    pub(super) named: Option<String>,
    pub(super) command: Option<Analysis>,
    /// The job that it types into.
    pub(super) job: Option<RunningJob>,
}

impl Case {
    pub fn of(invocation: &Invocation) -> Self {
        let named = match invocation {
            Invocation::Agent(agent) => agent.name.clone(),
            Invocation::Operation(Operation::Skill(skill)) => Some(skill.name.clone()),
            _ => None,
        };
        Self { named, ..Self::new(invocation.name(), invocation.tool().access()) }
    }

    pub fn new(tool: &str, access: Access) -> Self {
        let command = match &access.runs {
            Runs::Command { script, .. } | Runs::Input { text: script, .. } => Some(Analysis::of(script)),
            Runs::Nothing | Runs::Harmless | Runs::Job | Runs::Extension(_) => None,
        };
        Self { tool: tool.to_owned(), tool_names: vec![tool.to_owned()], access, named: None, command, job: None }
    }

    /// Finds the job that it types into, if it does, among those that are running.
    pub fn among(mut self, jobs: &BTreeMap<u64, RunningJob>) -> Self {
        if let Runs::Input { job, .. } = &self.access.runs {
            self.job = jobs.get(job).cloned();
        }
        self
    }

    /// Lets rules know its tool by all of these `names`.
    pub(crate) fn known_as(self, names: &[&str]) -> Self {
        Self { tool_names: names.iter().map(|name| name.to_string()).collect(), ..self }
    }

    pub(super) fn has_tool_of(&self, rule: &Rule) -> bool {
        self.tool_names.iter().any(|name| rule.matches_tool(name))
    }

    /// The paths that must be resolved before it can be judged: its targets, then those that its command names.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        let targets = self.access.targets.iter().map(|target| &target.path);
        targets.chain(self.command.iter().flat_map(|command| &command.paths))
    }

    /// Where the paths of its command lead, and all that their wildcards match.
    pub(super) fn command_paths<'a>(&self, findings: &'a Findings) -> &'a [PathBuf] {
        findings.paths.get(self.access.targets.len()..).unwrap_or_default()
    }

    /// Where one of the paths of its command leads.
    pub(super) fn resolved<'a>(&self, path: &str, findings: &'a Findings) -> Option<&'a Path> {
        let index = self.command.as_ref()?.paths.binary_search_by(|listed| listed.as_str().cmp(path)).ok()?;
        self.command_paths(findings).get(index).map(PathBuf::as_path)
    }

    /// Where the paths lead that its command is likely to overwrite or delete.
    pub(super) fn changed_paths<'a>(&self, findings: &'a Findings) -> Vec<&'a Path> {
        let Some(command) = &self.command else { return Vec::new() };
        let mut paths: Vec<_> = command.changed.iter().filter_map(|path| self.resolved(path, findings)).collect();
        if command.changed.iter().any(|path| path.contains(['*', '?'])) {
            paths.extend(self.command_paths(findings).iter().skip(command.paths.len()).map(PathBuf::as_path));
        }
        paths
    }

    pub fn is_proven_to_only_read(&self) -> bool {
        // What is typed into a job means whatever the job makes of it.
        matches!(self.access.runs, Runs::Command { .. }) && self.command.as_ref().is_some_and(Analysis::only_reads)
    }

    pub fn has_command(&self) -> bool {
        self.command.is_some()
    }
}
