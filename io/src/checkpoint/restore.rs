//! Putting files, links and folders into the states that an undo or a redo has planned.
//!
//! A path is touched only while it is in the state that its step starts from. Carrying out the same steps again
//! therefore finishes what a kill cut short, and does no harm.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use crystal_state::change::FileState;
use crystal_state::undo::{Left, Reason, Restoration, Step};

use super::kept::Kept;
use super::state_of;
use crate::file;

/// What its owner needs in order to change what a folder holds.
const OPEN: u32 = 0o700;

/// A step that has met no obstacle so far, or the one that it met.
struct Attempt<'a> {
    step: &'a Step,
    result: Result<(), Reason>,
}

/// `steps` are in the order of their paths.
pub(super) fn carry_out(steps: &[Step], contents: &mut Kept) -> Restoration {
    let mut attempts: Vec<_> = steps.iter().map(|step| Attempt { step, result: Ok(()) }).collect();
    each(attempts.iter_mut(), |step| prepare(step, contents));
    each(attempts.iter_mut().rev(), |step| clear(step, contents));
    each(attempts.iter_mut(), |step| make(step, contents));
    for Attempt { step, .. } in attempts.iter().rev().filter(|attempt| attempt.result == Err(Reason::NotEmpty)) {
        // The folder stays, so it gets back the mode that `prepare` took from it.
        let _ = close_folder(&step.path, &step.from);
    }
    each(attempts.iter_mut().rev(), |step| close_folder(&step.path, &step.to).map_err(failed));

    let mut restoration = Restoration::default();
    for Attempt { step, result } in attempts {
        match result {
            Ok(()) => restoration.done.push(step.clone()),
            Err(reason) => restoration.left.push(Left { path: Some(step.path.clone()), reason }),
        }
    }
    restoration
}

fn each<'a, 's: 'a>(
    attempts: impl Iterator<Item = &'a mut Attempt<'s>>,
    mut stage: impl FnMut(&Step) -> Result<(), Reason>,
) {
    for attempt in attempts.filter(|attempt| attempt.result.is_ok()) {
        attempt.result = stage(attempt.step);
    }
}

/// Checks that the path is where its step starts, ends or was cut short, and saves what it holds.
fn prepare(step: &Step, contents: &mut Kept) -> Result<(), Reason> {
    let state = state_of(&step.path);
    let is_expected = [&step.from, &step.to].into_iter().any(|expected| is_alike(&state, expected));
    let was_cut_short = state.is_none() && changes_kind(step);
    if !is_expected && !was_cut_short {
        return Err(Reason::ChangedSince);
    }
    match state {
        Some(FileState::Folder { mode }) if mode & OPEN != OPEN => set_mode(&step.path, mode | OPEN).map_err(failed),
        Some(FileState::File { .. }) => contents
            .keep(&step.path)
            .map_err(|error| Reason::Failed(format!("no copy could be kept for a redo: {error}"))),
        _ => Ok(()),
    }
}

/// Removes what has to go, or is in the way of something of another kind.
fn clear(step: &Step, contents: &mut Kept) -> Result<(), Reason> {
    if step.from.is_none() || !changes_kind(step) {
        return Ok(());
    }
    let state = state_of(&step.path);
    if state.is_none() || is_alike(&state, &step.to) {
        return Ok(());
    }
    if !is_alike(&state, &step.from) {
        return Err(Reason::ChangedSince);
    }
    if let Some(content) = step.to.as_ref().and_then(FileState::content) {
        contents.get(content).map_err(failed)?;
    }
    let removal = match state {
        Some(FileState::Folder { .. }) => fs::remove_dir(&step.path),
        _ => fs::remove_file(&step.path),
    };
    removal.map_err(|error| if error.kind() == ErrorKind::DirectoryNotEmpty { Reason::NotEmpty } else { failed(error) })
}

fn make(step: &Step, contents: &mut Kept) -> Result<(), Reason> {
    let (path, Some(to)) = (&step.path, &step.to) else { return Ok(()) };
    let state = state_of(path);
    if is_alike(&state, &step.to) {
        return match to {
            FileState::File { mode, .. } if state != step.to => set_mode(path, *mode).map_err(failed),
            _ => Ok(()),
        };
    }
    if !file::is_resolved(path) {
        return Err(Reason::Failed("below a folder that has become a link".into()));
    }
    if path.symlink_metadata().is_ok() && !(state.is_some() && is_alike(&state, &step.from)) {
        return Err(Reason::ChangedSince);
    }
    let mut make = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        match to {
            FileState::File { content, mode } => file::put_back(path, &contents.get(content)?, *mode, step.detach),
            FileState::Content(content) => file::replace(path, &contents.get(content)?),
            FileState::Link { target } => symlink(target, path),
            FileState::Folder { .. } => fs::create_dir(path),
        }
    };
    make().map_err(failed)
}

/// A folder gets its mode last, as that may forbid changing what it holds.
fn close_folder(path: &Path, state: &Option<FileState>) -> io::Result<()> {
    match state {
        Some(FileState::Folder { mode }) => set_mode(path, *mode),
        _ => Ok(()),
    }
}

/// Whether the path must be removed before it can take its new state.
fn changes_kind(step: &Step) -> bool {
    use FileState::{File, Folder};
    !matches!(
        (&step.from, &step.to),
        (Some(File { .. }), Some(File { .. })) | (Some(Folder { .. }), Some(Folder { .. }))
    )
}

/// Whether two states are the same but for their modes.
pub(super) fn is_alike(a: &Option<FileState>, b: &Option<FileState>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) if a.content().is_some() => a.content() == b.content(),
        (Some(a), Some(b)) if a.is_folder() => b.is_folder(),
        _ => a == b,
    }
}

fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

fn failed(error: io::Error) -> Reason {
    Reason::Failed(error.to_string())
}
