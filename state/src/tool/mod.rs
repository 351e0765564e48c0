//! The tools: what the model is offered, what a call means, and what comes of it.
//!
//! Each tool is one file in [`builtin`], which holds its spec, its arguments, what it touches and its heading.

mod access;
mod aliases;
mod allowance;
mod arguments;
pub mod builtin;
mod definition;
mod execution;
mod extension;
mod heading;
mod list_macro;
mod lookup;
pub mod marker;
mod outcome;
pub mod patch;
mod schema;
mod spec;

pub use access::{Access, Intent, Runs, Site, Target};
pub(crate) use aliases::{claude_code, respell};
pub use allowance::{Allowance, Room};
pub use builtin::question::{Choice, Question};
pub use builtin::{Invocation, Operation};
pub use definition::{Equivalent, Tool};
pub use execution::{Bounds, Encodings, Execution, Findings, Inspection, Preview};
pub use extension::ExtensionCall;
pub(crate) use extension::{MCP_CALL, MCP_PREFIX};
pub use heading::{Detail, Heading, Location, ToolKind};
pub(crate) use lookup::{Understood, is_built_in, offered, title};
pub use outcome::{CommandEnd, Fact, HookWish, JobEnd, Outcome, Reading, RunningJob, Seen};
pub use spec::ToolSpec;
