//! Finding a saved session, to list or resume it.

use std::path::PathBuf;

use super::directory::{here, move_to, with_trust};
use super::switch::{Leaving, enter_saved, leave};
use crate::engine::state::{Done, Engine};
use crate::front_end::{Ask, Event};
use crate::id::SessionId;
use crate::query::{self, NameMatches, Saved};
use crate::session::{Header, grouped, no_such_session};
use crate::text::unquoted;
use crate::workspace::Workspace;

const ALL: &str = "all";

/// With nothing, `all`, a directory, an id or a name.
pub fn resume(engine: &mut Engine, argument: &str) -> Done {
    if argument.is_empty() {
        return pick(engine, Some(here(engine)), |engine, header| open(engine, header.id, None));
    }
    if argument.eq_ignore_ascii_case(ALL) {
        return pick(engine, None, |engine, header| {
            if header.workspace == here(engine) {
                return open(engine, header.id, None);
            }
            trusted(engine, header.workspace, |engine, workspace| open(engine, header.id, Some(workspace)))
        });
    }
    let word = unquoted(argument).to_owned();
    let query = query::MatchName { word: word.clone(), base: here(engine) };
    engine.query(query, move |engine, NameMatches { directory, session }| match (directory, session) {
        (Some(_), Some(_)) => {
            Err(format!("`{word}` is both a directory and a session id. For the directory, write ./{word}."))
        }
        (None, Some(id)) => open(engine, id, None),
        (Some(directory), None) => trusted(engine, directory, |engine, workspace| {
            pick(engine, Some(workspace.path.clone()), |engine, header| open(engine, header.id, Some(workspace)))
        }),
        (None, None) => Err(no_such_session(&word)),
    })
}

fn trusted(
    engine: &mut Engine,
    path: PathBuf,
    then: impl FnOnce(&mut Engine, Workspace) -> Done + Send + 'static,
) -> Done {
    engine
        .query(query::OpenWorkspace { path }, |engine, workspace: Box<Workspace>| with_trust(engine, *workspace, then))
}

pub fn resume_newest(engine: &mut Engine) -> Done {
    with_newest(engine, |engine, id| open(engine, id, None))
}

/// Goes on with this workspace's newest session. For a person, a script's run counts only if there is no chat.
pub(super) fn with_newest(engine: &mut Engine, then: fn(&mut Engine, SessionId) -> Done) -> Done {
    saved_in(engine, Some(here(engine)), move |engine, sessions| {
        let own = sessions.iter().find(|header| engine.shared.setup.unattended || !header.label.is_scripted);
        then(engine, own.unwrap_or(&sessions[0]).id.clone())
    })
}

/// Goes on with at least one session, not counting the current one.
fn saved_in(
    engine: &mut Engine,
    workspace: Option<PathBuf>,
    then: impl FnOnce(&mut Engine, Vec<Header>) -> Done + Send + 'static,
) -> Done {
    engine.query(query::ListSessions { workspace: workspace.clone() }, |engine, mut sessions: Vec<Header>| {
        sessions.retain(|header| header.id != engine.shared.session);
        match workspace {
            _ if !sessions.is_empty() => then(engine, sessions),
            Some(path) => Err(format!(
                "There is no session to resume in {}. `crystal sessions all` lists the others.",
                path.display()
            )),
            None => Err("There is no session to resume.".into()),
        }
    })
}

fn pick(
    engine: &mut Engine,
    workspace: Option<PathBuf>,
    then: impl FnOnce(&mut Engine, Header) -> Done + Send + 'static,
) -> Done {
    let all_workspaces = workspace.is_none();
    saved_in(engine, workspace, move |engine, sessions| {
        let sessions = grouped(sessions);
        engine.choose(Ask::Session { sessions: sessions.clone(), all_workspaces }, sessions, then)
    })
}

fn open(engine: &mut Engine, id: SessionId, workspace: Option<Workspace>) -> Done {
    if id == engine.shared.session {
        return Err("That is the session you are in.".into());
    }
    engine.query(query::OpenSession { session: id }, |engine, saved: Box<Saved>| {
        leave(engine, Leaving::ForGood);
        if let Some(workspace) = workspace {
            move_to(engine, workspace);
        }
        let workspace = saved.snapshot.header.workspace.clone();
        enter_saved(engine, *saved, true);
        engine.as_resumed = Some((engine.conversation.last, workspace));
        Ok(())
    })
}

pub fn list(engine: &mut Engine, argument: &str) -> Done {
    let all_workspaces = argument.eq_ignore_ascii_case(ALL);
    if !all_workspaces && !argument.is_empty() {
        return Err("Use /sessions or /sessions all.".into());
    }
    engine.query(query::ListSessions { workspace: (!all_workspaces).then(|| here(engine)) }, move |engine, sessions| {
        let sessions = grouped(sessions);
        engine.shared.emit(Event::SessionsListed { sessions, current: engine.shared.session.clone(), all_workspaces });
        Ok(())
    })
}
