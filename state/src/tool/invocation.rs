//! A call whose arguments have been understood.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Text;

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
    /// The operator may always answer in their own words instead.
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
