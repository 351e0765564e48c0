//! The facts of a conversation that must outlast any summary.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Author, Item, Message};
use crate::Text;
use crate::change::{Change, Diff, Fingerprint};
use crate::image::MARKER_PREFIX;
use crate::text::{head_and_end, preview};
use crate::tool::{Fact, Todo};

const PREVIEW_LENGTH: usize = 120;
const REQUESTS_KEPT: usize = 8;
const REQUEST_LENGTH: usize = 4_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trail {
    pub preview: String,
    pub turns: u64,
    pub summaries: u64,
    /// The user's latest messages, against which a reviewer judges calls.
    pub requests: VecDeque<Text>,
    /// The net change to each file, the latest last, without diffs.
    pub changes: Vec<Change>,
    /// Each file's content when the model last read or wrote it.
    pub seen: BTreeMap<PathBuf, Fingerprint>,
    pub todos: Vec<Todo>,
    pub skills: BTreeSet<String>,
}

impl Trail {
    /// The start of the user's latest message, unless it is their first.
    pub fn latest(&self) -> Option<String> {
        self.requests.back().filter(|_| self.requests.len() > 1).map(|request| listed(request))
    }

    pub(super) fn follow(&mut self, item: &Item) {
        match item {
            Item::Message(message) => self.hear(message),
            Item::Result(result) => result.outcome.facts.iter().for_each(|fact| self.learn(fact)),
            Item::Summary(_) => self.summaries = self.summaries.saturating_add(1),
            Item::Reply(_) | Item::Revision(_) => {}
        }
    }

    fn hear(&mut self, message: &Message) {
        if self.preview.is_empty() || (self.turns == 0 && message.author == Author::User) {
            self.preview = match message.command().and_then(|command| command.lines().next()) {
                Some(command) => listed(&format!("! {command}")),
                None => listed(&message.text),
            };
        }
        self.turns = self.turns.saturating_add(u64::from(message.author == Author::User));
        if message.author != Author::Engine {
            if self.requests.len() >= REQUESTS_KEPT {
                self.requests.pop_front();
            }
            self.requests.push_back(head_and_end(&message.text, REQUEST_LENGTH, |_| " […] ".into()).into());
        }
    }

    fn learn(&mut self, fact: &Fact) {
        match fact {
            Fact::Read { path, content } => drop(self.seen.insert(path.clone(), content.clone())),
            Fact::Changed(Change { path, before, after, .. }) => {
                let earlier = self.changes.iter().rposition(|change| change.path.as_os_str() == path.as_os_str());
                let before = earlier.map_or_else(|| before.clone(), |index| self.changes.remove(index).before);
                self.changes.push(Change {
                    path: path.clone(),
                    before,
                    after: after.clone(),
                    diff: Diff::default(),
                    by_git: false,
                });
                self.seen.extend(after.as_ref().and_then(|after| Some((path.clone(), after.content()?.clone()))));
            }
            Fact::Todos(todos) => self.todos.clone_from(todos),
            Fact::SkillLoaded(name) => drop(self.skills.insert(name.clone())),
            Fact::Exited(_) | Fact::JobStarted { .. } => {}
        }
    }
}

fn listed(text: &str) -> String {
    preview(text, PREVIEW_LENGTH).replace(MARKER_PREFIX, "")
}
