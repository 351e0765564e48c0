//! Going back to before a message, and forward again. It branches, so the session that is left stays whole.

use std::path::PathBuf;
use std::sync::Arc;

use super::directory::here;
use super::switch::{Leaving, enter_saved, leave, save};
use crate::conversation::Message;
use crate::engine::state::{Done, Engine};
use crate::front_end::{Answer, Ask, Event, RewindPoint};
use crate::id::ItemNumber;
use crate::query::{self, Saved, SinceMessage};
use crate::undo::{self, Plan, Restoration};

const NO_TURN: &str = "There is no turn to take back.";

pub fn undo(engine: &mut Engine, _: &str) -> Done {
    with_points(engine, |engine, points| go_back(engine, points.last().ok_or(NO_TURN)?.item))
}

pub fn rewind(engine: &mut Engine, _: &str) -> Done {
    with_points(engine, |engine, points| {
        engine.choose(Ask::Rewind(points.clone()), points, |engine, point| go_back(engine, point.item))
    })
}

fn with_points(engine: &mut Engine, then: fn(&mut Engine, Vec<RewindPoint>) -> Done) -> Done {
    if engine.conversation.facts.turns == 0 {
        return Err(NO_TURN.into());
    }
    engine.query(query::ListRewindPoints { session: engine.shared.session.clone() }, then)
}

fn go_back(engine: &mut Engine, message: ItemNumber) -> Done {
    let query = query::ReadSince { session: engine.shared.session.clone(), message };
    engine.query(query, move |engine, SinceMessage { messages, changes, current }| {
        let plan = undo::plan(&changes, &current);
        if plan.steps.is_empty() {
            return branch(engine, message, messages, plan);
        }
        let files = undo::listed(&plan.steps).into_iter().map(|file| file.path).collect();
        let ask =
            Ask::Restore { files, changed_since: plan.left.iter().filter_map(|left| left.path.clone()).collect() };
        engine.ask(ask, move |engine, answer| match answer {
            Answer::Yes => branch(engine, message, messages, plan),
            Answer::No => branch(engine, message, messages, Plan::default()),
            _ => Ok(()),
        })
    })
}

/// Files are restored only once the branch exists, so that a failure leaves them and the conversation in step.
fn branch(engine: &mut Engine, message: ItemNumber, draft: Vec<Arc<Message>>, plan: Plan) -> Done {
    save(engine);
    let (session, branch) = (engine.shared.session.clone(), engine.shared.new_session_id());
    let query = query::Branch { from: session.clone(), to: branch.clone(), before: Some(message) };
    engine.query(query, move |engine, saved: Box<Saved>| {
        leave(engine, Leaving::ForBranch);
        enter_saved(engine, *saved, true);
        engine.shared.note(format!("Went back to before that message. The whole conversation is still {session}."));
        let texts: Vec<_> = draft.iter().map(|message| engine.attachments.reattach(message)).collect();
        engine.shared.emit(Event::DraftReturned(texts.join("\n\n")));
        engine.query(query::Undo { root: root(engine), session, branch, plan }, report)
    })
}

/// It comes after the history that is shown anew, so that it stays on the screen.
fn report(engine: &mut Engine, restoration: Restoration) -> Done {
    let text = restoration.sentences(&here(engine)).join("\n");
    if restoration.has_failures() {
        return Err(text);
    }
    if !text.is_empty() {
        engine.shared.note(text);
    }
    Ok(())
}

fn root(engine: &Engine) -> PathBuf {
    engine.shared.setup.workspace.covered_root().clone()
}
