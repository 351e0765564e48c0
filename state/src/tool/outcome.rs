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
}

impl Outcome {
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

    /// The line that follows the output of a program which failed.
    pub fn exit_line(status: i32) -> String {
        format!("[Exit status {status}]")
    }
}

/// Something that a call did, in a form that the engine and front ends can rely on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// The model now knows that the file holds this.
    Read {
        path: PathBuf,
        content: Fingerprint,
    },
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
    },
    Todos(Vec<Todo>),
    SkillLoaded(String),
}
