//! Going back to before a message, and forward again. It branches, so the session that is left stays whole.

use std::path::PathBuf;
use std::sync::Arc;

use super::directory::here;
use super::switch::{Leaving, enter_saved, leave, save};
use crate::conversation::Message;
use crate::engine::state::{Done, Engine};
use crate::front_end::{Answer, Ask, Event, RewindPoint};
use crate::id::ItemNumber;
use crate::query::{self, Redone, Saved, SinceMessage};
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

/// In a session that is still empty, as after a restart, it reverses the workspace's newest undo.
pub fn redo(engine: &mut Engine, _: &str) -> Done {
    let (session, is_empty) = (engine.shared.session.clone(), engine.conversation.last == 0);
    let query = query::Redo { root: root(engine), session: session.clone(), or_any: is_empty };
    engine.query(query, move |engine, Redone { restoration, reopened }| {
        let mut note = String::from("Took back the undo.");
        if let Some(saved) = reopened {
            leave(engine, Leaving::ForBranch);
            enter_saved(engine, *saved, true);
            note.extend((!is_empty).then(|| format!(" The conversation that you left is still {session}.")));
        }
        engine.shared.note(note);
        report(engine, restoration)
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
        let ask = Ask::Restore { workspace: here(engine), files: undo::listed(&plan.steps), left: plan.left.clone() };
        engine.ask(ask, move |engine, answer| match answer {
            Answer::Yes => branch(engine, message, messages, plan),
            Answer::No => branch(engine, message, messages, Plan::default()),
            _ => Ok(()),
        })
    })
}

/// Files are restored only once the branch exists, and the branch is entered only after that. So neither a failure nor
/// a kill leaves a conversation that has gone back without its files.
fn branch(engine: &mut Engine, message: ItemNumber, draft: Vec<Arc<Message>>, plan: Plan) -> Done {
    save(engine);
    let (session, branch) = (engine.shared.session.clone(), engine.shared.new_session_id());
    let query = query::Branch { from: session.clone(), to: branch.clone(), before: Some(message) };
    engine.query(query, move |engine, saved: Box<Saved>| {
        let query = query::Undo { root: root(engine), session: session.clone(), branch, plan };
        engine.query(query, move |engine, restoration| {
            leave(engine, Leaving::ForBranch);
            enter_saved(engine, *saved, true);
            engine.shared.note(format!(
                "Went back to before that message. The whole conversation is still {session}, and /redo returns to it."
            ));
            let texts: Vec<_> = draft.iter().map(|message| engine.attachments.reattach(message)).collect();
            engine.shared.emit(Event::DraftReturned(texts.join("\n\n")));
            report(engine, restoration)
        })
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
