//! What the policy says of a call.

use serde::{Deserialize, Serialize};

use super::Grant;

/// Whether a call may run, and who must say so.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It only reads, so it may run beside other reads.
    Read,
    Pass,
    /// The reviewer decides; if it cannot, the user is asked.
    Review(Concern),
    Ask(Concern),
    /// The text goes to the model as a failed result.
    Refuse(String),
}

/// Why a call does not pass by itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Concern {
    /// Set for a privileged call, or one that reaches outside the workspace: what is unusual about it.
    pub warning: Option<String>,
    /// What "this session" or "always" would allow. With none, the answer can only hold once.
    pub grants: Vec<Grant>,
    /// It is asked about in every approval mode.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_privileged: bool,
}

impl Verdict {
    /// The verdict on a call of which one part gets this verdict, and another part the `other`.
    pub(crate) fn and(self, other: Self) -> Self {
        use Verdict::{Ask, Pass, Read, Refuse, Review};

        match (self, other) {
            (Refuse(reason), _) | (_, Refuse(reason)) => Refuse(reason),
            (Review(first), Review(second)) => Review(first.and(second)),
            (Ask(first) | Review(first), Ask(second) | Review(second)) => Ask(first.and(second)),
            (Read, verdict) | (verdict, Read) => verdict,
            (Pass, verdict) | (verdict, Pass) => verdict,
        }
    }
}

impl Concern {
    /// A concern that no grant would settle.
    pub(crate) fn warning(warning: String) -> Self {
        Self { warning: Some(warning), ..Self::default() }
    }

    /// Has the warnings of both. Grants are offered only if they would cover both.
    pub(super) fn and(mut self, other: Self) -> Self {
        self.is_privileged |= other.is_privileged;
        self.warning = match (self.warning, other.warning) {
            (Some(first), Some(second)) => Some(format!("{first}\n{second}")),
            (first, second) => first.or(second),
        };
        if self.grants.is_empty() || other.grants.is_empty() {
            self.grants.clear();
            return self;
        }
        for grant in other.grants {
            if !self.grants.contains(&grant) {
                self.grants.push(grant);
            }
        }
        self
    }
}
