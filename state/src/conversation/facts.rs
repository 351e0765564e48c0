//! The facts of a conversation that must outlast any summary.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Author, Call, Commands, Item, Message, Record, Words};
use crate::Text;
use crate::change::{Change, Diff};
use crate::image::MARKER_PREFIX;
use crate::text::{head_and_end, preview};
use crate::todo::Todo;
use crate::tool::{Encodings, Fact, Reading};

const PREVIEW_LENGTH: usize = 120;
const REQUESTS_KEPT: usize = 8;
const REQUEST_LENGTH: usize = 4_000;

/// What is known of a conversation without reading it again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub preview: String,
    pub turns: u64,
    pub summaries: u64,
    /// The user's latest messages, against which a reviewer judges calls.
    pub requests: VecDeque<Text>,
    /// The net change to each file, the latest last, without diffs.
    pub changes: Vec<Change>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub encodings: Encodings,
    pub todos: Vec<Todo>,
    pub skills: BTreeSet<String>,
    /// What the model has been told of each file of instructions that is not in its system prompt.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub instructions: BTreeMap<PathBuf, Text>,
    #[serde(default)]
    pub words: Words,
    #[serde(flatten)]
    pub commands: Commands,
}

impl Facts {
    /// The start of the user's latest message, unless it is their first.
    pub fn latest(&self) -> Option<String> {
        self.requests.back().filter(|_| self.requests.len() > 1).map(|request| listed(request))
    }

    /// Takes in the next item. For a result, `call` is the call that it answers.
    pub(super) fn follow(&mut self, record: &Record, call: Option<&Call>) {
        let item = &record.item;
        self.words.follow(record, call);
        self.commands.follow(record, call);
        self.add_changes(item.changed_files());
        match item {
            Item::Message(message) => self.add_message(message),
            Item::Command(command) if self.preview.is_empty() => {
                self.preview = listed(&format!("! {}", command.command));
            }
            Item::Result(result) => result.outcome.facts.iter().for_each(|fact| self.add_fact(fact)),
            Item::Summary(_) => self.summaries = self.summaries.saturating_add(1),
            Item::Reply(_) | Item::Changes(_) | Item::Command(_) | Item::Revision(_) | Item::Charge(_) => {}
        }
    }

    fn add_message(&mut self, message: &Message) {
        self.instructions.extend(message.instructions_from.clone().map(|path| (path, message.text.clone())));
        if self.preview.is_empty() || (self.turns == 0 && message.author == Author::User) {
            self.preview = listed(&message.text);
        }
        self.turns = self.turns.saturating_add(u64::from(message.author == Author::User));
        if message.author != Author::Engine {
            if self.requests.len() >= REQUESTS_KEPT {
                self.requests.pop_front();
            }
            self.requests.push_back(head_and_end(&message.text, REQUEST_LENGTH, |_| " […] ".into()).into());
        }
    }

    fn add_changes(&mut self, changes: Vec<&Change>) {
        if changes.is_empty() {
            return;
        }
        let paths: BTreeSet<_> = changes.iter().map(|change| change.path.as_os_str()).collect();
        let earlier = self.changes.extract_if(.., |change| paths.contains(change.path.as_os_str()));
        let mut originals: BTreeMap<_, _> = earlier.map(|change| (change.path, change.before)).collect();
        for change in changes {
            let before = originals.remove(&change.path).unwrap_or_else(|| change.before.clone());
            self.changes.push(Change { before, diff: Diff::default(), ..change.clone() });
        }
    }

    fn add_fact(&mut self, fact: &Fact) {
        match fact {
            Fact::Read(Reading { path, content, encoding: Some(encoding), .. }) => {
                self.encodings.insert(path.clone(), (content.clone(), encoding.clone()));
            }
            Fact::Read(Reading { path, .. }) => drop(self.encodings.remove(path)),
            Fact::Todos(todos) => self.todos.clone_from(todos),
            Fact::SkillLoaded(name) => {
                self.skills.insert(name.clone());
            }
            Fact::ChangedInFormat1(_)
            | Fact::Lines(_)
            | Fact::Exited(_)
            | Fact::JobStarted { .. }
            | Fact::TimedOut(_)
            | Fact::Interrupted
            | Fact::Denied
            | Fact::WholeOutput(_)
            | Fact::ForModel(_)
            | Fact::JobOver(_)
            | Fact::Redirected(_)
            | Fact::UserSaid(_)
            | Fact::Hook(_) => {}
        }
    }
}

/// `text` as a list of sessions shows it.
fn listed(text: &str) -> String {
    preview(text, PREVIEW_LENGTH).replace(MARKER_PREFIX, "")
}
