//! Trusting a directory, and moving the session into it.

use std::path::PathBuf;

use crate::effect::Preference;
use crate::engine::state::{Done, Engine};
use crate::front_end::{Answer, Ask};
use crate::query::{self, NameMatches, TypedQuery};
use crate::text::unquoted;
use crate::workspace::{Trust, Workspace};

pub fn here(engine: &Engine) -> PathBuf {
    engine.shared.setup.workspace.path.clone()
}

/// Goes on once the workspace is trusted or needs no trust.
///
/// One that was trusted before its executable configuration changed can still be worked in, without that.
pub fn with_trust(
    engine: &mut Engine,
    mut workspace: Workspace,
    then: impl FnOnce(&mut Engine, Workspace) -> Done + Send + 'static,
) -> Done {
    if workspace.trust == Trust::Trusted || !engine.shared.setup.settings.workspace_trust {
        return then(engine, workspace);
    }
    let (directory, changed) = (workspace.root().clone(), workspace.trust == Trust::Changed);
    engine.ask(
        Ask::Trust { directory: directory.clone(), changed, programs: workspace.programs.clone() },
        move |engine, answer| {
            if answer == Answer::Yes {
                workspace.trust = Trust::Trusted;
                engine.shared.remember(Preference::Trust { directory: workspace.path.clone(), trusted: true });
            } else if !changed {
                return Err(format!("{} is not trusted. To trust it, run `crystal trust` there.", directory.display()));
            }
            then(engine, workspace)
        },
    )
}

pub fn move_to(engine: &mut Engine, workspace: Workspace) {
    let setup = engine.shared.setup.change();
    if setup.workspace.path != workspace.path {
        setup.grants.clear();
    }
    setup.workspace = workspace;
    engine.loader.reload();
}

/// A new session starts from `AGENTS.md` as it is now.
pub fn reread_instructions(engine: &mut Engine) {
    let _ = engine.query(query::OpenWorkspace { path: here(engine) }, |engine, workspace: Box<Workspace>| {
        engine.shared.setup.change().workspace.instructions = workspace.instructions;
        Ok(())
    });
}

pub fn change_directory(engine: &mut Engine, path: &str) -> Done {
    if unquoted(path).is_empty() {
        engine.shared.note(format!("Workspace: {}", here(engine).display()));
        return Ok(());
    }
    with_directory(engine, path, |engine, path| enter(engine, query::OpenWorkspace { path }))
}

/// `/add-dir` lists the folders that count as part of the workspace, or adds one for as long as the process lives.
pub fn add_directory(engine: &mut Engine, path: &str) -> Done {
    if unquoted(path).is_empty() {
        let added = engine.shared.setup.added_folders.iter().map(|folder| folder.display().to_string());
        let added = added.reduce(|list, folder| format!("{list}, {folder}")).ok_or("Name a folder: /add-dir PATH")?;
        engine.shared.note(format!("Also working in {added}"));
        return Ok(());
    }
    with_directory(engine, path, |engine, folder| {
        engine.shared.setup.workspace.check_addition(&folder)?;
        engine.shared.note(format!("Also working in {}", folder.display()));
        if !engine.shared.setup.added_folders.contains(&folder) {
            engine.shared.setup.change().added_folders.push(folder);
        }
        Ok(())
    })
}

/// Goes on with the directory that the user has `typed`, if there is one.
fn with_directory(engine: &mut Engine, typed: &str, then: fn(&mut Engine, PathBuf) -> Done) -> Done {
    let word = unquoted(typed).to_owned();
    engine.query(query::MatchName { word: word.clone(), base: here(engine) }, move |engine, matches: NameMatches| {
        then(engine, matches.directory.ok_or(format!("There is no directory {word}."))?)
    })
}

pub fn enter_space(engine: &mut Engine, _: &str) -> Done {
    enter(engine, query::OpenSpace {})
}

fn enter(engine: &mut Engine, query: impl TypedQuery<Answer = Box<Workspace>>) -> Done {
    engine.query(query, |engine, workspace: Box<Workspace>| {
        with_trust(engine, *workspace, |engine, workspace| {
            engine.shared.note(format!("Now working in {}", workspace.path.display()));
            move_to(engine, workspace);
            engine.shared.save_due = true;
            Ok(())
        })
    })
}

/// `/trust` shows, grants or forgets it.
pub fn trust(engine: &mut Engine, argument: &str) -> Done {
    let shared = &mut engine.shared;
    let root = shared.setup.workspace.root().clone();
    let trusted = match argument.to_lowercase().as_str() {
        "" => None,
        "grant" | "on" => Some(true),
        "forget" | "off" => Some(false),
        _ => return Err("Use /trust, /trust grant or /trust forget.".into()),
    };
    if let Some(trusted) = trusted {
        shared.setup.change().workspace.trust = if trusted { Trust::Trusted } else { Trust::Never };
        shared.remember(Preference::Trust { directory: shared.setup.workspace.path.clone(), trusted });
        engine.loader.reload();
    }
    shared.note(format!("{} {}.", root.display(), shared.setup.workspace.trust.describe()));
    Ok(())
}
