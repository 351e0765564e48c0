//! From the launch to a session that takes messages: open what was asked for, then settle trust.
//!
//! In that order, a session that does not exist is reported before anybody is asked anything, and an editor has a
//! session to ask in.

use super::Engine;
use crate::front_end::SandboxStatus;
use crate::launch::Opening;
use crate::session;

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Opening,
    Trusting,
    Open,
    /// Waiting for the work in hand to stop.
    Closing,
    Closed,
}

pub fn begin(engine: &mut Engine, opening: Opening) {
    let begun = match opening {
        Opening::Fresh => Ok(()),
        Opening::Continue => session::resume_newest(engine),
        Opening::Resume(argument) => session::resume(engine, &argument),
        Opening::Fork(id) => session::fork(engine, &id.0),
    };
    begun.unwrap_or_else(|problem| engine.fail(problem));
}

pub fn proceed(engine: &mut Engine) {
    if engine.stage == Stage::Opening {
        engine.stage = Stage::Trusting;
        if !engine.cx.has_session() {
            session::start_fresh(engine);
        }
        let workspace = engine.cx.setup.workspace.clone();
        let asked = session::with_trust(engine, workspace, |engine, workspace| {
            engine.cx.setup.workspace = workspace;
            Ok(())
        });
        asked.unwrap_or_else(|problem| engine.fail(problem));
    } else {
        engine.stage = Stage::Open;
        if engine.cx.setup.sandbox() == SandboxStatus::Unavailable {
            engine.cx.note("This system has no sandbox, so commands run with all your rights.");
        }
    }
}
