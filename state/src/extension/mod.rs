//! What people add to Crystal: prompts, skills, commands, agents, tools, MCP servers, plugins and hooks.
//!
//! The engine learns what each offers. How one is started or reached may hold a key, and stays outside.

mod command;
mod hook;
mod kinds;
mod named_agent;
mod offer;
mod on_demand;
mod spec;

pub use command::{CustomCommand, Piece, typed_words};
pub use hook::{ClaudeFilter, Hook, HookKey, HookRun, Hooks};
pub use kinds::{
    Attachment, DEFAULT_PROMPT_SET, ExtensionTool, Extensions, Purpose, Search, ServerStatus, Skill, Texts, by_name,
};
pub use named_agent::NamedAgent;
pub(crate) use offer::Offer;
pub(crate) use on_demand::OnDemand;
pub use spec::{check_name, fit_schema, mcp_name, written_mcp_names};
