//! What comes of a call.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::change::{Change, Fingerprint};
use crate::image::Image;
use crate::todo::Todo;

/// The end of a call or a hook. A failure is an outcome like any other, for the model to read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub success: bool,
    /// What the model reads.
    pub text: Text,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<Fact>,
    /// For a subagent: the commands that it left failing, and those of the lead's that it got to pass.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<CommandEnd>,
}

impl Outcome {
    /// Stands for the output of a command that printed nothing.
    pub const NO_OUTPUT: &str = "[No output]";

    pub fn success(text: impl Into<Text>) -> Self {
        Self { success: true, text: text.into(), ..Self::default() }
    }

    pub fn failure(text: impl Into<Text>) -> Self {
        Self { success: false, text: text.into(), ..Self::default() }
    }

    pub fn with(mut self, fact: Fact) -> Self {
        self.facts.push(fact);
        self
    }

    /// Puts a line of Crystal's own before the text.
    pub fn remark(&mut self, remark: &str) {
        self.text = format!("[{remark}]\n{}", self.text).into();
        self.facts.push(Fact::ForModel(format!("[{remark}]\n").into()));
    }

    /// The text without what is meant only for the model.
    pub fn text_for_people(&self) -> String {
        let mut text = self.text.to_string();
        for fact in &self.facts {
            let hidden = match fact {
                Fact::ForModel(part) => part.to_string(),
                Fact::Exited(status) => Self::exit_line(*status),
                _ => continue,
            };
            if let Some(start) = text.rfind(&hidden) {
                text.replace_range(start..start + hidden.len(), "");
            }
        }
        if text.trim() == Self::NO_OUTPUT { String::new() } else { text }
    }

    /// Puts a cut or masked `text` in place of the whole, which then no longer shows the model any file as it is.
    pub fn abridge(&mut self, text: impl Into<Text>) {
        self.text = text.into();
        self.forget_seen();
    }

    pub(crate) fn forget_seen(&mut self) {
        for fact in &mut self.facts {
            if let Fact::Read(reading) = fact {
                reading.seen = None;
            }
        }
    }

    /// `None` unless this is the outcome of a command that ran to its end.
    pub fn exit_status(&self) -> Option<i32> {
        self.facts.iter().find_map(|fact| if let Fact::Exited(status) = fact { Some(*status) } else { None })
    }

    pub(crate) fn ends_a_job(&self) -> bool {
        self.facts.iter().any(|fact| matches!(fact, Fact::JobOver(_)))
    }

    pub(crate) fn redirect(&self) -> Option<&str> {
        self.facts.iter().find_map(|fact| if let Fact::Redirected(url) = fact { Some(url.as_str()) } else { None })
    }

    /// The number of the job that the command went on as.
    pub fn started_job(&self) -> Option<u64> {
        self.facts.iter().find_map(|fact| if let Fact::JobStarted { id, .. } = fact { Some(*id) } else { None })
    }

    pub(crate) fn wishes(&self) -> impl Iterator<Item = &HookWish> {
        self.facts.iter().filter_map(|fact| if let Fact::Hook(wish) = fact { Some(wish) } else { None })
    }

    pub fn readings(&self) -> impl Iterator<Item = &Reading> {
        self.facts.iter().filter_map(|fact| if let Fact::Read(reading) = fact { Some(reading) } else { None })
    }

    /// The parts of the text that are the user's own.
    pub fn users_words(&self) -> impl Iterator<Item = &str> {
        self.facts.iter().filter_map(|fact| if let Fact::UserSaid(words) = fact { Some(&**words) } else { None })
    }

    pub fn has_users_words(&self) -> bool {
        self.users_words().next().is_some()
    }

    /// Marks the whole text as the user's own, so that no summary or prune loses it.
    pub fn said_by_user(self) -> Self {
        let words = self.text.clone();
        self.with(Fact::UserSaid(words))
    }

    /// The line that follows the output of a program which failed.
    pub fn exit_line(status: i32) -> String {
        format!("[Exit status {status}]")
    }
}

/// Something that a call did, in a form that the engine and front ends can rely on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// A file was read or written.
    Read(Reading),
    /// Only in sessions of format 1. A change is now an item of its own.
    #[serde(rename = "changed")]
    ChangedInFormat1(Change),
    /// How many lines of the text are what was found, and not a remark about it.
    Lines(usize),
    /// A command's exit status; 128 plus the signal if one ended it.
    Exited(i32),
    JobStarted {
        id: u64,
        command: Text,
        /// It runs in the sandbox.
        #[serde(default)]
        sandboxed: bool,
    },
    /// A command was stopped after this many seconds.
    TimedOut(u64),
    /// The user stopped a command.
    Interrupted,
    /// The user did not allow the call.
    Denied,
    /// The text lacks the middle of a command's output, and this file has all of it.
    WholeOutput(PathBuf),
    /// This part of the text is meant only for the model. Other facts tell people the same.
    ForModel(Text),
    /// The result tells how this job ended.
    JobOver(u64),
    /// A fetch leads on to this URL on another site, which has not been approved yet.
    Redirected(String),
    Todos(Vec<Todo>),
    SkillLoaded(String),
    /// This part of the text is an answer of the user's, or their reason for a denial.
    UserSaid(Text),
    /// Only in the outcome of a hook.
    Hook(HookWish),
}

/// What a hook in Claude Code's form wants, beyond passing or failing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookWish {
    /// The user is to approve the call, for this reason.
    Ask(String),
    /// The user is to be told this.
    Note(String),
    /// The model is to be told this beside the call's result.
    Context(String),
    /// The model is to go on with this message, although its turn has ended.
    GoOn(String),
}

/// How one run of a command ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandEnd {
    pub status: i32,
    pub command: Text,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub timed_out: bool,
}

impl CommandEnd {
    /// The status that `timeout` gives a command which it stops.
    const TIMED_OUT: i32 = 124;

    /// `end` is [`Fact::Exited`] or [`Fact::TimedOut`].
    pub(crate) fn new(command: Text, end: &Fact) -> Self {
        match end {
            Fact::Exited(status) => Self { command, status: *status, timed_out: false },
            _ => Self { command, status: Self::TIMED_OUT, timed_out: true },
        }
    }
}

/// A job that has not ended yet.
#[derive(Clone, Debug, PartialEq)]
pub struct RunningJob {
    pub command: Text,
    pub sandboxed: bool,
}

/// How a job ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobEnd {
    pub id: u64,
    /// It follows "Job 1" in a sentence, as "exited with status 2" does.
    pub fate: String,
    /// The end of the output that the model has not been given.
    pub last_output: String,
    /// [`Fact::Exited`] or [`Fact::TimedOut`], unless it was stopped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit: Option<Fact>,
}

/// What a call has told the model of a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub path: PathBuf,
    /// Of all of the file, once the call was done.
    pub content: Fingerprint,
    /// The encoding that the model has named for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// `None` if anything was cut, masked or not decoded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<Seen>,
}

/// How much of a file a call and its result show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seen {
    /// The lines from `first` up to `next`, or with `None` to the end.
    Lines { first: u64, next: Option<u64> },
    /// How it differs from this earlier content.
    EditOf(Fingerprint),
}

impl Seen {
    pub const ALL: Self = Self::Lines { first: 1, next: None };
}
