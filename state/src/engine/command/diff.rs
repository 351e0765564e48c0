//! `/diff`: what the session, or its last turn, has done to files.

use crate::change::Changes;
use crate::engine::state::{Done, Engine};
use crate::front_end::{Event, RewindPoint};
use crate::query::{self, SinceMessage};

pub fn diff(engine: &mut Engine, scope: &str) -> Done {
    match scope.to_lowercase().as_str() {
        "" => {
            let changes = Changes { files: engine.conversation.facts.changes.clone(), gaps: Vec::new() };
            show(engine, &changes, "this session")
        }
        "turn" => of_last_turn(engine),
        _ => Err("Use /diff for the whole session, or /diff turn for its last turn.".into()),
    }
}

fn of_last_turn(engine: &mut Engine) -> Done {
    const NO_TURN: &str = "There has been no turn yet.";
    if engine.conversation.facts.turns == 0 {
        return Err(NO_TURN.into());
    }
    let session = engine.shared.session.clone();
    engine.query(query::ListRewindPoints { session: session.clone() }, |engine, points: Vec<RewindPoint>| {
        let query = query::ReadSince { session, message: points.last().ok_or(NO_TURN)?.item };
        engine.query(query, |engine, since: SinceMessage| show(engine, &since.changes, "the last turn"))
    })
}

fn show(engine: &mut Engine, changes: &Changes, span: &str) -> Done {
    let files = changes.net();
    if files.is_empty() {
        engine.shared.note(format!("No change to a file is recorded for {span}."));
        return Ok(());
    }
    let (session, root) = (engine.shared.session.clone(), engine.shared.setup.workspace.covered_root().clone());
    engine.query(query::Compare { session, root, files, with_hunks: true }, |engine, files| {
        engine.shared.emit(Event::ChangesListed(files));
        Ok(())
    })
}
