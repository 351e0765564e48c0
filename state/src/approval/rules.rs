//! The user's `allow`, `ask` and `deny` lists, and what they say of a call.

use std::cell::OnceCell;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::path_set::PathSet;
use super::rule::{Anchors, Rule, Subject};

/// The three lists. `deny` wins over `ask`, and `ask` over `allow` and over every grant and mode.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    pub allow: Vec<Rule>,
    pub ask: Vec<Rule>,
    pub deny: Vec<Rule>,
}

impl Rules {
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Rule> {
        self.allow.iter().chain(&self.ask).chain(&self.deny)
    }
}

/// One of the lists, ready to be held against calls in a workspace.
pub struct RuleList<'a> {
    rules: Vec<&'a Rule>,
    pub(super) anchors: Anchors<'a>,
    /// These are compiled when a path is first held against them.
    reading: OnceCell<PathSet>,
    changing: OnceCell<PathSet>,
}

impl<'a> RuleList<'a> {
    pub fn new(rules: impl IntoIterator<Item = &'a Rule>, anchors: Anchors<'a>) -> Self {
        Self { rules: rules.into_iter().collect(), anchors, reading: OnceCell::new(), changing: OnceCell::new() }
    }

    /// The absolute globs of its rules on reading.
    pub fn reading_globs(&self) -> Vec<String> {
        self.globs(is_about_reading)
    }

    pub(super) fn find(&self, matches: impl Fn(&Rule) -> bool) -> Option<&'a Rule> {
        self.rules.iter().copied().find(|rule| matches(rule))
    }

    pub(super) fn on_reading(&self, path: &Path) -> Option<&'a Rule> {
        self.on_path(&self.reading, is_about_reading, path)
    }

    pub(super) fn on_changing(&self, path: &Path) -> Option<&'a Rule> {
        self.on_path(&self.changing, is_about_changing, path)
    }

    fn on_path(&self, all: &OnceCell<PathSet>, is_meant: fn(&Rule) -> bool, path: &Path) -> Option<&'a Rule> {
        if !all.get_or_init(|| PathSet::new(&self.globs(is_meant))).contains(path) {
            return None;
        }
        self.find(|rule| is_meant(rule) && PathSet::new(rule.glob(self.anchors).as_slice()).contains(path))
    }

    fn globs(&self, is_meant: fn(&Rule) -> bool) -> Vec<String> {
        self.rules.iter().filter(|rule| is_meant(rule)).filter_map(|rule| rule.glob(self.anchors)).collect()
    }
}

fn is_about_reading(rule: &Rule) -> bool {
    matches!(rule.subject(), Subject::Reading(_))
}

fn is_about_changing(rule: &Rule) -> bool {
    matches!(rule.subject(), Subject::Changing(_))
}
