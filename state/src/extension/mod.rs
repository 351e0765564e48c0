//! What people add to Crystal: prompts, skills, commands, tools, MCP servers, plugins and hooks.
//!
//! The engine learns what each offers. How one is started or reached may hold a key, and stays outside.

mod hook;
mod kinds;
mod offer;
mod on_demand;
mod spec;

pub use hook::{Hook, HookKey, HookRun, Hooks};
pub use kinds::{
    Attachment, CustomCommand, DEFAULT_PROMPT_SET, ExtensionTool, Extensions, Purpose, Search, ServerStatus, Skill,
    Texts,
};
pub(crate) use offer::Offer;
pub(crate) use on_demand::OnDemand;
pub use spec::{check_name, fit_schema, mcp_name};
