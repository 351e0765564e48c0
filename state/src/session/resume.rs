//! Finding a saved session, to resume, fork, list or export it.

use std::path::PathBuf;

use super::directory::{move_to, with_trust};
use super::switch::{Leaving, enter_saved, leave, save};
use super::{Header, SessionId};
use crate::Engine;
use crate::command::{Done, first_word};
use crate::front_end::{Ask, Event};
use crate::query::{ExportFormat, Meanings, Query, Saved};
use crate::text::unquoted;
use crate::workspace::Workspace;

const ALL: &str = "all";

fn here(engine: &Engine) -> PathBuf {
    engine.cx.setup.workspace.path.clone()
}

/// With nothing, `all`, a directory or an id.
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
    let query = Query::Meanings { word: word.clone(), base: here(engine) };
    engine.query(query, move |engine, Meanings { directory, session }| match (directory, session) {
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

fn no_such_session(word: &str) -> String {
    format!("There is no saved session `{word}`. `crystal sessions all` lists them.")
}

fn trusted(
    engine: &mut Engine,
    path: PathBuf,
    then: impl FnOnce(&mut Engine, Workspace) -> Done + Send + 'static,
) -> Done {
    engine.query(Query::Workspace(path), |engine, workspace: Box<Workspace>| with_trust(engine, *workspace, then))
}

pub fn resume_newest(engine: &mut Engine) -> Done {
    saved_in(engine, Some(here(engine)), |engine, sessions| open(engine, sessions[0].id.clone(), None))
}

/// Goes on with at least one session, not counting the current one.
fn saved_in(
    engine: &mut Engine,
    workspace: Option<PathBuf>,
    then: impl FnOnce(&mut Engine, Vec<Header>) -> Done + Send + 'static,
) -> Done {
    engine.query(Query::Sessions(workspace.clone()), |engine, mut sessions: Vec<Header>| {
        sessions.retain(|header| header.id != engine.cx.session);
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
        engine.choose(Ask::Session { sessions: sessions.clone(), all_workspaces }, sessions, then)
    })
}

fn open(engine: &mut Engine, id: SessionId, workspace: Option<Workspace>) -> Done {
    if id == engine.cx.session {
        return Err("That is the session you are in.".into());
    }
    engine.query(Query::Open(id), |engine, saved: Box<Saved>| {
        leave(engine, Leaving::ForGood);
        if let Some(workspace) = workspace {
            move_to(engine, workspace);
        }
        enter_saved(engine, *saved, true);
        Ok(())
    })
}

/// Branches the saved session with this id, or with none the current one.
pub fn fork(engine: &mut Engine, id: &str) -> Done {
    if id.is_empty() {
        return match engine.conversation.last {
            0 => Err("There is nothing to fork yet.".into()),
            _ => branch(engine, engine.cx.session.clone()),
        };
    }
    let word = id.to_owned();
    engine.query(Query::Meanings { word: word.clone(), base: here(engine) }, move |engine, meanings: Meanings| {
        branch(engine, meanings.session.ok_or_else(|| no_such_session(&word))?)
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

pub fn list(engine: &mut Engine, argument: &str) -> Done {
    let all_workspaces = argument.eq_ignore_ascii_case(ALL);
    if !all_workspaces && !argument.is_empty() {
        return Err("Use /sessions or /sessions all.".into());
    }
    engine.query(Query::Sessions((!all_workspaces).then(|| here(engine))), move |engine, sessions| {
        engine.cx.emit(Event::SessionsListed { sessions, current: engine.cx.session.clone(), all_workspaces });
        Ok(())
    })
}

pub fn export(engine: &mut Engine, argument: &str) -> Done {
    if engine.conversation.last == 0 {
        return Err("There is nothing to export yet.".into());
    }
    let (word, rest) = first_word(argument);
    let (argument, rest) = (unquoted(argument), unquoted(rest));
    let (format, path) = match word.to_lowercase().as_str() {
        "markdown" => (ExportFormat::Markdown, rest),
        "json" => (ExportFormat::Json, rest),
        _ if argument.to_lowercase().ends_with(".json") => (ExportFormat::Json, argument),
        _ => (ExportFormat::Markdown, argument),
    };
    let session = engine.cx.session.clone();
    let extension = if format == ExportFormat::Json { "json" } else { "md" };
    let path = if path.is_empty() {
        format!("crystal-{session}-{}.{extension}", engine.conversation.last)
    } else {
        path.into()
    };
    engine.query(Query::Export { session, format, path, base: here(engine) }, |engine, path: PathBuf| {
        engine.cx.note(format!("Exported to {}", path.display()));
        Ok(())
    })
}
