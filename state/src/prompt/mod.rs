//! The fixed part of a request: the system prompt and the tools.
//!
//! Nothing in it changes by itself, neither a clock nor a counter, so that providers' caches keep hitting.

use std::fmt::Write;
use std::sync::Arc;

use crate::Text;
use crate::conversation::Call;
use crate::session::Mode;
use crate::setup::Setup;
use crate::tokens::{Tokens, estimate};
use crate::tool::{self, Invocation, ToolSpec};

pub const COMPACT: &str = include_str!("compact.md");
pub const REVIEW: &str = include_str!("review.md");
pub const SIDE_QUESTION: &str = include_str!("side_question.md");
const WORK: &str = include_str!("work.md");
const PLAN: &str = include_str!("plan.md");
const CHILD: &str = include_str!("child.md");

#[derive(Debug, Default)]
pub struct Prompt {
    pub system: Text,
    pub tools: Arc<[ToolSpec]>,
    pub mode: Mode,
    pub system_tokens: Tokens,
    pub tool_tokens: Tokens,
    /// The window is too small for all that could have been offered.
    pub lean: bool,
    /// Tells, even in a later process, whether the prompt is still the same.
    pub hash: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Lead,
    Child,
}

impl Prompt {
    pub fn build(setup: &Setup, mode: Mode, role: Role) -> Self {
        let system = system(setup, mode, role);
        let mut essential = tool::built_in(mode);
        if role == Role::Child {
            essential.retain(|tool| !["question", "todowrite"].contains(&&*tool.name));
        }
        let optional = (role == Role::Lead).then(tool::agent_spec);
        let full = Self::new(&system, essential.iter().cloned().chain(optional).collect(), mode);
        if full.tokens() <= setup.window().trigger / 2 {
            return full;
        }
        Self { lean: true, ..Self::new(&system, essential, mode) }
    }

    fn new(system: &str, tools: Vec<ToolSpec>, mode: Mode) -> Self {
        let declarations: Vec<String> = tools.iter().map(declaration).collect();
        Self {
            system: system.into(),
            tools: tools.into(),
            mode,
            system_tokens: estimate(system),
            tool_tokens: declarations.iter().map(|declaration| estimate(declaration)).sum(),
            lean: false,
            hash: const_fnv1a_hash::fnv1a_hash_str_64(&(declarations.concat() + system)),
        }
    }

    pub fn tokens(&self) -> Tokens {
        self.system_tokens + self.tool_tokens
    }

    /// What a call asks for, or what to tell the model that made it.
    pub fn understand(&self, call: &Call) -> Result<Invocation, String> {
        if self.tools.iter().any(|tool| tool.name == call.name) {
            return Invocation::parse(call);
        }
        let names: Vec<&str> = self.tools.iter().map(|tool| &*tool.name).collect();
        let mode = if self.mode == Mode::Plan { " in Plan mode" } else { "" };
        Err(format!("There is no tool `{}`{mode}. The tools are: {}.", call.name, names.join(", ")))
    }
}

/// A tool much as a provider is sent it.
pub fn declaration(tool: &ToolSpec) -> String {
    serde_json::json!(tool).to_string()
}

fn system(setup: &Setup, mode: Mode, role: Role) -> String {
    let mut text = String::from(if mode == Mode::Plan { PLAN } else { WORK });
    if role == Role::Child {
        text.push_str(CHILD);
    }
    let workspace = &setup.workspace;
    let repository = if workspace.repository.is_some() { "in a git repository" } else { "not in a git repository" };
    let _ = writeln!(text, "\nWorkspace: {} ({}, {repository})", workspace.path.display(), std::env::consts::OS);
    for instructions in &workspace.instructions {
        let _ = writeln!(text, "\n# Instructions from {}\n\n{}", instructions.path.display(), instructions.text.trim());
    }
    text
}
