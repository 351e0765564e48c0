//! Trusting a directory, and moving the session into it.

use std::path::PathBuf;

use crate::Engine;
use crate::command::Done;
use crate::effect::Preference;
use crate::front_end::{Answer, Ask};
use crate::query::{NameMatches, Query};
use crate::text::unquoted;
use crate::workspace::{Trust, Workspace};

pub fn here(engine: &Engine) -> PathBuf {
    engine.cx.setup.workspace.path.clone()
}

/// Goes on once the workspace is trusted or needs no trust.
///
/// One that was trusted before its executable configuration changed can still be worked in, without that.
pub fn with_trust(
    engine: &mut Engine,
    mut workspace: Workspace,
    then: impl FnOnce(&mut Engine, Workspace) -> Done + Send + 'static,
) -> Done {
    if workspace.trust == Trust::Trusted || !engine.cx.setup.settings.workspace_trust {
        return then(engine, workspace);
    }
    let (directory, changed) = (workspace.root().clone(), workspace.trust == Trust::Changed);
    engine.ask(Ask::Trust { directory: directory.clone(), changed }, move |engine, answer| {
        if answer == Answer::Yes {
            workspace.trust = Trust::Trusted;
            engine.cx.remember(Preference::Trust { directory: workspace.path.clone(), trusted: true });
        } else if !changed {
            return Err(format!("{} is not trusted. To trust it, run `crystal trust` there.", directory.display()));
        }
        then(engine, workspace)
    })
}

pub fn move_to(engine: &mut Engine, workspace: Workspace) {
    let setup = &mut engine.cx.setup;
    if setup.workspace.path != workspace.path {
        setup.grants.clear();
    }
    setup.workspace = workspace;
    setup.rebuild_prompt();
    engine.loader.reload();
}

/// A new session starts from `AGENTS.md` as it is now.
pub fn reread_instructions(engine: &mut Engine) {
    let _ = engine.query(Query::Workspace(here(engine)), |engine, workspace: Box<Workspace>| {
        engine.cx.setup.workspace.instructions = workspace.instructions;
        engine.cx.setup.rebuild_prompt();
        Ok(())
    });
}

pub fn change_directory(engine: &mut Engine, path: &str) -> Done {
    let (word, base) = (unquoted(path).to_owned(), here(engine));
    if word.is_empty() {
        engine.cx.note(format!("Workspace: {}", base.display()));
        return Ok(());
    }
    engine.query(Query::NameMatches { word: word.clone(), base }, move |engine, matches: NameMatches| {
        enter(engine, Query::Workspace(matches.directory.ok_or(format!("There is no directory {word}."))?))
    })
}

pub fn enter_space(engine: &mut Engine, _: &str) -> Done {
    enter(engine, Query::Space)
}

fn enter(engine: &mut Engine, query: Query) -> Done {
    engine.query(query, |engine, workspace: Box<Workspace>| {
        with_trust(engine, *workspace, |engine, workspace| {
            engine.cx.note(format!("Now working in {}", workspace.path.display()));
            move_to(engine, workspace);
            engine.cx.save();
            Ok(())
        })
    })
}

/// `/trust` shows, grants or forgets it.
pub fn trust(engine: &mut Engine, argument: &str) -> Done {
    let cx = &mut engine.cx;
    let root = cx.setup.workspace.root().clone();
    let trusted = match argument.to_lowercase().as_str() {
        "" => None,
        "grant" | "on" => Some(true),
        "forget" | "off" => Some(false),
        _ => return Err("Use /trust, /trust grant or /trust forget.".into()),
    };
    if let Some(trusted) = trusted {
        cx.setup.workspace.trust = if trusted { Trust::Trusted } else { Trust::Never };
        cx.remember(Preference::Trust { directory: cx.setup.workspace.path.clone(), trusted });
        engine.loader.reload();
    }
    cx.note(format!("{} {}.", root.display(), cx.setup.workspace.trust.describe()));
    Ok(())
}
