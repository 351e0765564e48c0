//! From the launch to a session that takes messages: open what was asked for, then settle trust.
//!
//! In that order, a session that does not exist is reported before anybody is asked anything, and an editor has a
//! session to ask in.

use super::session;
use super::state::{Engine, Stage};
use crate::front_end::{LaunchError, SandboxStatus};
use crate::launch::Opening;
use crate::workspace::Trust;

/// With nobody there to ask, a directory that is not trusted as it stands ends the launch before a session exists.
pub fn begin(engine: &mut Engine, opening: Opening, unattended: bool) {
    let (settings, workspace) = (&engine.shared.setup.settings, &engine.shared.setup.workspace);
    if unattended && settings.workspace_trust && workspace.trust != Trust::Trusted {
        let error = LaunchError::Untrusted { directory: workspace.root().clone(), trust: workspace.trust };
        return engine.fail_launch(error);
    }
    let begun = match opening {
        Opening::Fresh => Ok(()),
        Opening::Continue => session::resume_newest(engine),
        Opening::Resume(argument) => session::resume(engine, &argument),
        Opening::ForkNewest => session::fork_newest(engine),
        Opening::Fork(id) => session::fork(engine, &id.0),
    };
    begun.unwrap_or_else(|problem| engine.fail(problem));
}

pub fn proceed(engine: &mut Engine) {
    if engine.stage == Stage::Opening {
        engine.stage = Stage::Trusting;
        if !engine.shared.has_session() {
            session::start_fresh(engine);
        }
        let workspace = engine.shared.setup.workspace.clone();
        let asked = session::with_trust(engine, workspace, |engine, workspace| {
            engine.shared.setup.change().workspace = workspace;
            Ok(())
        });
        asked.unwrap_or_else(|problem| engine.fail(problem));
    } else {
        engine.stage = Stage::Open;
        if engine.shared.setup.sandbox() == SandboxStatus::Unavailable {
            engine.shared.note("This system has no sandbox, so commands run with all your rights.");
        }
    }
}
