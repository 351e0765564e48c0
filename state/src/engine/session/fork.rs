//! Going on in a copy of a session.

use super::directory::here;
use super::resume::with_newest;
use super::switch::{Leaving, enter_saved, leave, save};
use crate::engine::state::{Done, Engine};
use crate::id::SessionId;
use crate::query::{self, NameMatches, Saved};
use crate::session::no_such_session;

/// Branches the saved session with this id, or with none the current one.
pub fn fork(engine: &mut Engine, id: &str) -> Done {
    if id.is_empty() {
        return match engine.conversation.last {
            0 => Err("There is nothing to fork yet.".into()),
            _ => branch(engine, engine.shared.session.clone()),
        };
    }
    let word = id.to_owned();
    engine.query(query::MatchName { word: word.clone(), base: here(engine) }, move |engine, matches: NameMatches| {
        branch(engine, matches.session.ok_or_else(|| no_such_session(&word))?)
    })
}

pub fn fork_newest(engine: &mut Engine) -> Done {
    with_newest(engine, branch)
}

fn branch(engine: &mut Engine, from: SessionId) -> Done {
    let current = from == engine.shared.session;
    save(engine);
    let query = query::Branch { from: from.clone(), to: engine.shared.new_session_id(), before: None };
    engine.query(query, move |engine, saved: Box<Saved>| {
        leave(engine, if current { Leaving::ForBranch } else { Leaving::ForGood });
        enter_saved(engine, *saved, !current);
        engine.shared.note(format!("Forked to {}. The original is still {from}.", engine.shared.session));
        Ok(())
    })
}
