//! The end of a turn.

use crate::front_end::Ending;

/// How a turn ends and, unless that goes without saying, why.
#[derive(Clone)]
pub struct Stop {
    pub ending: Ending,
    pub reason: Option<String>,
}

impl Stop {
    pub const INTERRUPTED: Self = Self { ending: Ending::Interrupted, reason: None };
    pub const COMPLETED: Self = Self { ending: Ending::Completed, reason: None };

    pub fn because(ending: Ending, reason: impl Into<String>) -> Self {
        Self { ending, reason: Some(reason.into()) }
    }
}
