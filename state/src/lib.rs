//! Crystal's engine: every decision, and no I/O.
//!
//! A driver runs one loop:
//!
//! ```text
//! for input in inbox {
//!     for effect in engine.step(now, input) { carry_out(effect) }
//! }
//! ```
//!
//! The same inputs give the same effects, so a [`recording`] of the inputs reproduces a whole session. [`Engine`] says
//! what the driver must do, and what it may rely on.
//!
//! The modules stand in floors. Each imports only from its own floor and those below, and no file is part of an import
//! circle. `tests/structure.rs` reads the floors from the list below, and holds the code to both rules.

#![forbid(unsafe_code)]

// Floor 1: values.
pub mod change;
pub mod id;
pub mod image;
pub mod instructions;
pub mod mode;
pub mod model;
pub mod price;
pub mod receipt;
pub mod spending;
pub mod text;
mod time;
pub mod todo;
pub mod tokens;
pub mod usage;

// Floor 2: rules.
pub mod answer_schema;
pub mod approval;
pub mod catalogue;
pub mod conversation;
pub mod dial;
pub mod extension;
pub mod helper;
mod learned_limits;
pub mod overrides;
pub mod overview;
pub mod request;
pub mod session;
pub mod settings;
pub mod tool;
pub mod undo;
pub mod window;
pub mod workspace;

// Floor 3: what is in force, and what crosses the engine's edge.
mod agent;
pub mod effect;
pub mod front_end;
pub mod input;
pub mod launch;
mod prompt;
pub mod query;
mod scope;
mod setup;

// Floor 4: machines.
mod call;
mod compaction;
mod exchange;
mod too_long;
mod turn;

// Floor 5: the engine.
mod engine;
pub mod recording;

pub use effect::Effect;
pub use engine::{Engine, command, replay};
pub use input::Input;
pub use text::Text;
pub use time::Time;
