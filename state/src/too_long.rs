//! What follows when a provider refuses a request as too long: believe it, and send less, a bounded number of times.

use crate::request::{ErrorKind, ModelError, Request};
use crate::scope::Scope;
use crate::tokens::Tokens;

/// How often one request may still be made smaller and sent again.
#[derive(Clone, Copy)]
pub struct Resends(pub u32);

/// A refusal that has been learned from.
pub struct TooLong {
    /// The size of the request by the provider's count, as far as the refusal tells.
    pub counted: Tokens,
    pub may_resend: bool,
}

impl Resends {
    /// Learns the model's real limits from `error`, and uses up a resend. `None` if the error is of another kind.
    pub fn after(&mut self, scope: &mut Scope, request: &Request, error: &ModelError) -> Option<TooLong> {
        if !matches!(error.kind, ErrorKind::Overflow { .. } | ErrorKind::Truncated { .. } | ErrorKind::TooLarge) {
            return None;
        }
        let believed = scope.shared.setup.shown_window(&request.model).size;
        let counted = scope.shared.setup.change().learned.learn(request, error.kind);
        let size = scope.shared.setup.shown_window(&request.model).size;
        scope.note(if matches!(error.kind, ErrorKind::Truncated { .. }) {
            format!("{} Its reply is set aside, and the window is now taken to be {size} tokens.", error.message)
        } else if size < believed {
            format!("The provider found the request too long, so the window is now taken to be {size} tokens.")
        } else {
            "The provider found the request too long, so more room is left from now on.".into()
        });
        let may_resend = self.0 > 0;
        self.0 = self.0.saturating_sub(1);
        Some(TooLong { counted, may_resend })
    }
}
