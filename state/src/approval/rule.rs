//! One entry of an `allow`, `ask` or `deny` list, such as `Bash(git push:*)` or `Read(./secrets/**)`.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use globset::GlobBuilder;
use serde::{Deserialize, Serialize};

use super::Places;
use crate::tool::{Site, claude_code};

/// A tool's name, and in brackets which of its calls are meant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rule {
    /// As the user wrote it.
    text: String,
    subject: Subject,
}

/// The calls that a rule is about.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    /// The simple commands that match this pattern, in which `*` stands for any text.
    Commands(String),
    /// Reading the paths that match this pattern, with any tool.
    Reading(String),
    /// Changing the paths that match this pattern, with any tool.
    Changing(String),
    /// Fetching from the hosts that match this pattern.
    Hosts(String),
    /// Every call of the tools whose names match this pattern.
    Tools(String),
    /// The calls of this tool for the agents or skills whose names match this pattern.
    Named(&'static str, String),
    /// It has something in brackets for a tool that takes nothing there.
    Unknown,
}

/// The folders that a rule's path may start from.
#[derive(Clone, Copy)]
pub struct Anchors<'a> {
    /// For `./path` and `path`.
    workspace: &'a Path,
    /// For `/path`: the root of the repository.
    root: &'a Path,
    /// For `~/path`.
    home: Option<&'a Path>,
}

impl<'a> Anchors<'a> {
    pub fn new(workspace: &'a Path, root: &'a Path, places: &'a Places) -> Self {
        Self { workspace, root, home: places.fenced.first().map(PathBuf::as_path) }
    }
}

/// The pattern of a rule that names no path.
const EVERY_PATH: &str = "//**";
const EVERY_NOTEBOOK: &str = "//**/*.ipynb";

impl Rule {
    /// A rule from Claude Code's settings. `None` if it is about a tool whose job none of Crystal's does.
    pub fn of_claude_code(text: &str) -> Result<Option<Self>, String> {
        let tool = text.split('(').next().unwrap_or_default();
        let is_absent = claude_code::ABSENT_TOOLS.contains(&tool);
        (!is_absent).then(|| text.replace("AskUserQuestion", "question").parse()).transpose()
    }

    pub(super) fn subject(&self) -> &Subject {
        &self.subject
    }

    /// Whether it can ever apply while these are all the `tools`.
    pub fn can_match(&self, tools: &[&str]) -> bool {
        match self.subject {
            Subject::Commands(_) | Subject::Reading(_) | Subject::Changing(_) => true,
            Subject::Hosts(_) => tools.contains(&"fetch"),
            Subject::Tools(_) => tools.iter().any(|tool| self.matches_tool(tool)),
            Subject::Named(..) => true,
            Subject::Unknown => false,
        }
    }

    pub fn matches_command(&self, line: &str) -> bool {
        let Subject::Commands(pattern) = &self.subject else { return false };
        // `make*` is not meant for `makeflags=1 rm`.
        let starts_with_variable = |text: &str| text.split(' ').next().is_some_and(|first| first.contains('='));
        if starts_with_variable(line) && !starts_with_variable(pattern) && !pattern.starts_with('*') {
            return false;
        }
        match pattern.strip_suffix(":*").or(pattern.strip_suffix(" *")) {
            // `npm run test:*` is meant for `npm run test:unit` too.
            Some(start) => ["", " *", if pattern.ends_with(":*") { ":*" } else { "" }]
                .iter()
                .any(|end| matches_wildcards(&format!("{start}{end}"), line)),
            None => matches_wildcards(pattern, line),
        }
    }

    /// Whether it names this very `script`, or every script.
    pub fn names_script(&self, script: &str) -> bool {
        matches!(&self.subject, Subject::Commands(pattern) if pattern == "*" || pattern == script)
    }

    /// Case and underscores make no difference to a built-in tool, and `mcp__server` stands for all of that server's.
    pub fn matches_tool(&self, name: &str) -> bool {
        let Subject::Tools(pattern) = &self.subject else { return false };
        let (pattern, name) = (pattern.to_lowercase(), name.to_lowercase());
        let name = claude_code::name_in_plugin(&name, &pattern).unwrap_or(name);
        matches_wildcards(&pattern, &name)
            || (pattern.starts_with("mcp__") && name.starts_with(&format!("{pattern}__")))
            || pattern == name.replace('_', "")
    }

    /// Whether it is about the agent or skill of this `name`, with or without the prefix of its plugin.
    pub fn matches_named(&self, tool: &str, name: &str) -> bool {
        let Subject::Named(own, pattern) = &self.subject else { return false };
        let bare = |name: &str| name.split_once(':').map_or(name, |(_, bare)| bare).to_lowercase();
        let is_same = !pattern.contains('*') && bare(pattern) == bare(name);
        *own == tool && (is_same || matches_wildcards(pattern, &name.to_lowercase()))
    }

    /// A rule that names no port is about all the ports of its host.
    pub fn matches_site(&self, site: &Site) -> bool {
        let Subject::Hosts(pattern) = &self.subject else { return false };
        matches_wildcards(pattern, &site.host) || matches_wildcards(pattern, &site.to_string())
    }

    /// The same rule with its path starting from `folder`, if that path starts from the workspace.
    pub fn starting_from(&self, folder: &Path) -> Option<Self> {
        let (Subject::Reading(pattern) | Subject::Changing(pattern)) = &self.subject else { return None };
        let is_relative = !pattern.starts_with(['/', '~']) && pattern.trim_end_matches('/').contains('/');
        self.about(&self.glob(Anchors { workspace: folder, root: folder, home: None }).filter(|_| is_relative)?)
    }

    /// The same rule for the paths of another absolute `glob`, if it is about paths.
    pub fn about(&self, glob: &str) -> Option<Self> {
        match self.subject {
            Subject::Reading(_) => format!("Read(/{glob})").parse().ok(),
            Subject::Changing(_) => format!("Edit(/{glob})").parse().ok(),
            _ => None,
        }
    }

    /// The absolute glob of the paths that it is about, if it is about any.
    pub fn glob(&self, anchors: Anchors) -> Option<String> {
        let (Subject::Reading(pattern) | Subject::Changing(pattern)) = &self.subject else { return None };
        let is_a_name = !pattern.trim_end_matches('/').contains('/');
        let (base, rest) = match pattern.as_bytes() {
            [b'/', b'/', ..] => (Path::new("/"), pattern.clone()),
            // Whoever writes out the path of their home or their project means it from the root of the disk.
            [b'/', ..]
                if [anchors.home, Some(anchors.root)].iter().flatten().any(|known| shares_start(known, pattern)) =>
            {
                (Path::new("/"), pattern.clone())
            }
            [b'/', ..] => (anchors.root, pattern.clone()),
            [b'~'] | [b'~', b'/', ..] => (anchors.home?, pattern[1..].to_owned()),
            // As in `.gitignore`, a bare name is meant at any depth.
            _ if is_a_name && pattern != "." => (anchors.root, format!("**/{pattern}")),
            _ => (anchors.workspace, pattern.clone()),
        };
        let mut glob = PathBuf::from(globset::escape(base.to_str()?));
        for part in Path::new(&rest).components() {
            match part {
                Component::ParentDir => _ = glob.pop(),
                Component::Normal(name) => glob.push(with_literal_brackets(name.to_str()?)),
                Component::CurDir | Component::RootDir | Component::Prefix(_) => {}
            }
        }
        glob.into_os_string().into_string().ok()
    }
}

/// A part of a glob that also matches its own text, as `[id]` names a folder in many web projects.
fn with_literal_brackets(part: &str) -> String {
    if !part.contains('[') || part.contains(['{', '}', ',']) {
        return part.to_owned();
    }
    let literal: Vec<_> = part.split('*').map(globset::escape).collect();
    format!("{{{part},{}}}", literal.join("*"))
}

fn shares_start(folder: &Path, pattern: &str) -> bool {
    folder.iter().nth(1).is_some_and(|first| Path::new(pattern).iter().nth(1) == Some(first))
}

impl TryFrom<String> for Rule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let wrong = |problem: &str| format!("`{text}` is not a rule: {problem}");
        let (tool, detail) = match text.trim().split_once('(') {
            Some((tool, rest)) => {
                (tool.trim(), rest.strip_suffix(')').ok_or_else(|| wrong("it must end with `)`"))?.trim())
            }
            None => (text.trim(), "*"),
        };
        if tool.is_empty() || detail.is_empty() || tool.contains([' ', ',', ')']) {
            return Err(wrong("write it like Bash(git push:*), Read(./secrets/**) or mcp__server__tool"));
        }
        if detail.split_once(')').is_some_and(|(_, rest)| starts_another_rule(rest)) {
            return Err(wrong("give each rule by itself"));
        }
        let path = || {
            let pattern = if detail == "*" { EVERY_PATH } else { detail };
            GlobBuilder::new(pattern)
                .build()
                .map(|_| pattern.to_owned())
                .map_err(|error| wrong(&error.kind().to_string()))
        };
        let named = || detail.trim_end_matches(":*").trim_end_matches(" *").to_lowercase();
        let subject = match tool.to_lowercase().as_str() {
            "bash" => Subject::Commands(detail.to_owned()),
            "read" => Subject::Reading(path()?),
            "grep" | "glob" | "list" | "ls" if detail != "*" => Subject::Reading(path()?),
            "notebookedit" if detail == "*" => Subject::Changing(EVERY_NOTEBOOK.into()),
            "edit" | "write" | "multiedit" | "notebookedit" => Subject::Changing(path()?),
            "webfetch" | "fetch" => match detail.strip_prefix("domain:") {
                Some(host) => Subject::Hosts(host.trim().to_lowercase()),
                None if detail == "*" => Subject::Hosts(detail.to_owned()),
                None => return Err(wrong("name a host as in WebFetch(domain:docs.rs)")),
            },
            "task" if detail == "*" => Subject::Tools("agent".into()),
            _ if detail == "*" => Subject::Tools(tool.to_owned()),
            "task" | "agent" => Subject::Named("agent", named()),
            "skill" => Subject::Named("skill", named()),
            _ => Subject::Unknown,
        };
        Ok(Self { text, subject })
    }
}

/// Whether `text` goes on like the list `Bash(a), Read(b)` does after its first `)`.
fn starts_another_rule(text: &str) -> bool {
    let name = text.trim_start_matches([',', ' ']).split_once('(').map(|(name, _)| name);
    name.is_some_and(|name| name.starts_with(char::is_uppercase) && name.chars().all(char::is_alphabetic))
}

impl std::str::FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.to_owned().try_into()
    }
}

impl From<Rule> for String {
    fn from(rule: Rule) -> Self {
        rule.text
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.text.fmt(formatter)
    }
}

/// Whether all of `text` matches a `pattern` in which `*` stands for any text.
fn matches_wildcards(pattern: &str, text: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = pattern.rsplit_once('*').unwrap_or(("", pattern));
    let inside = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    inside
        .and_then(|inside| middle.split('*').try_fold(inside, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}
