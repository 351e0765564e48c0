//! `crystal sessions undo` and `redo`.

use anyhow::{Result, ensure};
use crystal_io::home::Home;
use crystal_io::undo::SavedSession;
use crystal_state::id::SessionId;
use crystal_state::undo::{Action, Restoration};
use serde_json::{Value, json};

use crate::cli;
use crate::printable::printable;

pub fn undo(home: &Home, id: SessionId, json: bool) -> Result<()> {
    let session = SavedSession::open(home, id.clone())?;
    let (restoration, branch) = session.undo()?;
    let onward = branch.as_ref().map(|branch| format!("\nThe conversation before that turn goes on as {branch}."));
    let outcome =
        format!("Took back the last turn. `crystal sessions redo {id}` reverses that.{}", onward.unwrap_or_default());
    report(&session, &outcome, &restoration, branch, json)
}

pub fn redo(home: &Home, id: SessionId, json: bool) -> Result<()> {
    let session = SavedSession::open(home, id)?;
    let (restoration, whole) = session.redo()?;
    report(
        &session,
        &format!("Took back the undo. The whole conversation is {whole}."),
        &restoration,
        Some(whole),
        json,
    )
}

fn report(
    session: &SavedSession,
    outcome: &str,
    restoration: &Restoration,
    next: Option<SessionId>,
    json: bool,
) -> Result<()> {
    session.notes.iter().for_each(|note| cli::warn(&printable(note)));
    if json {
        let (removed, restored): (Vec<_>, Vec<_>) =
            restoration.done.iter().partition(|step| step.action() == Action::Remove);
        let [restored, removed] =
            [restored, removed].map(|steps| Value::from_iter(steps.iter().map(|step| json!(step.path))));
        let left = restoration.left.iter().map(|left| json!({ "path": left.path, "reason": left.reason.to_string() }));
        cli::print(
            &json!({ "session": next, "restored": restored, "removed": removed, "left": Value::from_iter(left) })
                .to_string(),
        )?;
    } else {
        let lines = [vec![outcome.to_owned()], restoration.sentences(&session.workspace)].concat();
        cli::print(&printable(&lines.join("\n")))?;
    }
    ensure!(!restoration.has_failures(), "Some files could not be restored.");
    Ok(())
}
