//! A call whose arguments have been understood.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Text;
use crate::text::{count, preview};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Invocation {
    Read {
        path: String,
        offset: Option<u64>,
        limit: Option<u64>,
    },
    List {
        path: Option<String>,
    },
    Glob {
        pattern: String,
        path: Option<String>,
    },
    Grep {
        pattern: String,
        path: Option<String>,
        glob: Option<String>,
    },
    TodoWrite {
        todos: Vec<Todo>,
    },
    Question {
        questions: Vec<Question>,
    },
    Recall {
        query: Option<String>,
        item: Option<u64>,
        offset: Option<usize>,
    },
    Write {
        path: String,
        content: Text,
    },
    Edit {
        path: String,
        old_string: Text,
        new_string: Text,
        #[serde(default)]
        replace_all: bool,
    },
    Bash {
        command: Text,
        /// In seconds.
        timeout: Option<u64>,
        #[serde(default)]
        background: bool,
        #[serde(default)]
        unsandboxed: bool,
    },
    Job {
        id: u64,
        #[serde(default)]
        stop: bool,
    },
    Skill {
        name: String,
    },
    Agent {
        task: Text,
        #[serde(default)]
        read_only: bool,
    },
    /// An external or MCP tool.
    Extension {
        name: Text,
        arguments: Value,
    },
}

impl Invocation {
    /// What a front end shows beside the tool's name. A command is given whole, and may have several lines.
    pub fn subject(&self) -> String {
        const LENGTH: usize = 120;
        let within = |path: &Option<String>| path.as_ref().map(|path| format!(" in {path}")).unwrap_or_default();
        match self {
            Self::Read { path, .. } | Self::Write { path, .. } | Self::Edit { path, .. } => path.clone(),
            Self::List { path } => path.as_deref().unwrap_or(".").to_owned(),
            Self::Glob { pattern, path } | Self::Grep { pattern, path, glob: None } => pattern.clone() + &within(path),
            Self::Grep { pattern, path, glob: Some(glob) } => format!("{pattern}{} ({glob})", within(path)),
            Self::TodoWrite { todos } => count(todos.len(), "item"),
            Self::Question { questions } => {
                questions.first().map(|first| preview(&first.question, LENGTH)).unwrap_or_default()
            }
            Self::Recall { item: Some(item), .. } => format!("item {item}"),
            Self::Recall { query, .. } => query.clone().unwrap_or_default(),
            Self::Bash { command, .. } => command.to_string(),
            Self::Job { id, stop: true } => format!("stop {id}"),
            Self::Job { id, .. } => id.to_string(),
            Self::Skill { name } => name.clone(),
            Self::Agent { task, .. } => preview(task, LENGTH),
            Self::Extension { arguments, .. } => preview(&arguments.to_string(), LENGTH),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Todo {
    pub content: String,
    pub status: TodoStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TodoStatus {
    Pending,
    InProgress,
    Completed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub question: String,
    /// The user may always answer in their own words instead.
    #[serde(default)]
    pub options: Vec<Choice>,
    #[serde(default)]
    pub multiple: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub label: String,
    #[serde(default)]
    pub description: String,
}
