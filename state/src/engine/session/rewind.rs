//! Going back to before a message. It branches, so the session that is left stays whole.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::switch::{Leaving, enter_saved, leave, save};
use crate::change::{Change, same_state};
use crate::conversation::Message;
use crate::engine::state::{Done, Engine};
use crate::front_end::{Answer, Ask, Event, RewindPoint};
use crate::id::ItemNumber;
use crate::query::{self, Saved, SinceMessage};
use crate::text::count;

const NOTHING: &str = "There is no turn to take back.";

pub fn undo(engine: &mut Engine, _: &str) -> Done {
    with_points(engine, |engine, points| go_back(engine, points.last().ok_or(NOTHING)?.item))
}

pub fn rewind(engine: &mut Engine, _: &str) -> Done {
    with_points(engine, |engine, points| {
        engine.choose(Ask::Rewind(points.clone()), points, |engine, point| go_back(engine, point.item))
    })
}

fn with_points(engine: &mut Engine, then: fn(&mut Engine, Vec<RewindPoint>) -> Done) -> Done {
    if engine.conversation.facts.turns == 0 {
        return Err(NOTHING.into());
    }
    engine.query(query::ListRewindPoints { session: engine.shared.session.clone() }, then)
}

fn go_back(engine: &mut Engine, message: ItemNumber) -> Done {
    let query = query::ReadSince { session: engine.shared.session.clone(), message };
    engine.query(query, move |engine, since_message: SinceMessage| {
        let (restorable, changed_since) = sort_changes(&since_message);
        let draft = since_message.messages;
        if restorable.is_empty() {
            for path in changed_since {
                engine.shared.note(format!("{} has changed since, and is left alone.", path.display()));
            }
            return branch(engine, message, draft, Vec::new());
        }
        let files = restorable.iter().map(|change| change.path.clone()).collect();
        engine.ask(Ask::Restore { files, changed_since }, move |engine, answer| match answer {
            Answer::Yes => branch(engine, message, draft, restorable),
            Answer::No => branch(engine, message, draft, Vec::new()),
            _ => Ok(()),
        })
    })
}

/// The net change to each file that only the agent has touched, and the files that something else has.
fn sort_changes(since_message: &SinceMessage) -> (Vec<Change>, Vec<PathBuf>) {
    let mut by_file: BTreeMap<&PathBuf, Vec<&Change>> = BTreeMap::new();
    for change in &since_message.changes {
        by_file.entry(&change.path).or_default().push(change);
    }
    let (mut restorable, mut changed_since) = (Vec::new(), Vec::new());
    for (path, changes) in by_file {
        let (first, last, current) = (changes[0], changes[changes.len() - 1], since_message.current.get(path));
        let unbroken = changes.windows(2).all(|pair| same_state(pair[1].before.as_ref(), pair[0].after.as_ref()));
        if same_state(current, first.before.as_ref()) {
            continue;
        }
        if unbroken && same_state(current, last.after.as_ref()) {
            restorable.push(Change { before: first.before.clone(), ..last.clone() });
        } else {
            changed_since.push(path.clone());
        }
    }
    (restorable, changed_since)
}

/// Files are restored only once the branch exists, so that a failure leaves them and the conversation in step.
fn branch(engine: &mut Engine, message: ItemNumber, draft: Vec<Arc<Message>>, changes: Vec<Change>) -> Done {
    save(engine);
    let from = engine.shared.session.clone();
    let query = query::Branch { from: from.clone(), to: engine.shared.new_session_id(), before: Some(message) };
    engine.query(query, move |engine, saved: Box<Saved>| {
        leave(engine, Leaving::ForBranch);
        enter_saved(engine, *saved, true);
        engine.shared.note(format!("Went back to before that message. The whole conversation is still {from}."));
        let texts: Vec<_> = draft.iter().map(|message| engine.attachments.reattach(message)).collect();
        engine.shared.emit(Event::DraftReturned(texts.join("\n\n")));
        if changes.is_empty() {
            return Ok(());
        }
        let files = changes.len();
        let root = engine.shared.setup.workspace.covered_root().clone();
        engine.query(query::Restore { session: from, root, changes }, move |engine, failures: Vec<String>| {
            engine.shared.note(format!("Restored {}.", count(files.saturating_sub(failures.len()), "file")));
            if failures.is_empty() { Ok(()) } else { Err(failures.join("\n")) }
        })
    })
}
