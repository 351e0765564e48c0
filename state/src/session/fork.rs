//! Going on in a copy of a session.

use super::directory::here;
use super::no_such_session;
use super::switch::{Leaving, enter_saved, leave, save};
use crate::Engine;
use crate::command::Done;
use crate::id::SessionId;
use crate::query::{NameMatches, Query, Saved};

/// Branches the saved session with this id, or with none the current one.
pub fn fork(engine: &mut Engine, id: &str) -> Done {
    if id.is_empty() {
        return match engine.conversation.last {
            0 => Err("There is nothing to fork yet.".into()),
            _ => branch(engine, engine.cx.session.clone()),
        };
    }
    let word = id.to_owned();
    engine.query(Query::NameMatches { word: word.clone(), base: here(engine) }, move |engine, matches: NameMatches| {
        branch(engine, matches.session.ok_or_else(|| no_such_session(&word))?)
    })
}

fn branch(engine: &mut Engine, from: SessionId) -> Done {
    let current = from == engine.cx.session;
    save(engine);
    let query = Query::Branch { from: from.clone(), to: engine.cx.new_session_id(), before: None };
    engine.query(query, move |engine, saved: Box<Saved>| {
        leave(engine, if current { Leaving::ForBranch } else { Leaving::ForGood });
        enter_saved(engine, *saved, !current);
        engine.cx.note(format!("Forked to {}. The original is still {from}.", engine.cx.session));
        Ok(())
    })
}
