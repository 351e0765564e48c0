//! Changing a file so that a crash never leaves half of it.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::ErrorKind::{PermissionDenied, ResourceBusy, Unsupported};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use tempfile::NamedTempFile;

use super::{attributes, entries, open, permissions, private};

const SHARED: u32 = 0o666;
const DRAFT_PREFIX: &str = ".crystal-draft-";

/// Whether this is the name of a file that was to take another's place.
pub fn is_draft(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(DRAFT_PREFIX.as_bytes())
}

/// Gives the file at `path`, whose links are resolved, this content. Its attributes and other names stay.
///
/// The change is all or nothing, unless no new file can take the old one's place.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_or_create(path, bytes, SHARED, File::sync_data)
}

/// As [`replace`], for a file of the home. A new one is for this user alone, and drafts that a kill left are swept.
pub fn replace_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().into_iter().for_each(sweep_drafts);
    replace_or_create(path, bytes, private::MODE, File::sync_data)
}

/// Gives the file at `path` an earlier content and mode, even if it is read-only or missing.
///
/// With `detach` it becomes a new file, so that its other names keep what they have. Like a checkout, it does not wait
/// for the disk, which would take most of the time of an undo of many files.
pub fn put_back(path: &Path, bytes: &[u8], mode: u32, detach: bool) -> io::Result<()> {
    let mode = Permissions::from_mode(mode);
    let Some(old) = fs::metadata(path).ok().filter(|_| !detach) else {
        let draft = draft(path.parent().ok_or(ErrorKind::IsADirectory)?, bytes, private::MODE)?;
        draft.as_file().set_permissions(mode)?;
        return Ok(draft.persist(path).map(drop)?);
    };
    if old.mode() & private::MODE != private::MODE {
        fs::set_permissions(path, Permissions::from_mode(old.mode() | private::MODE))?;
    }
    replace_or_create(path, bytes, SHARED, |_| Ok(()))
        .inspect_err(|_| drop(fs::set_permissions(path, old.permissions())))?;
    // Only its owner may set a file's mode, even to the one that it has.
    if permissions(fs::metadata(path)?.mode()) == mode.mode() { Ok(()) } else { fs::set_permissions(path, mode) }
}

/// Removes the drafts in `folder` that a kill left behind.
pub fn sweep_drafts(folder: &Path) {
    for path in entries(folder).filter(|entry| is_draft(&entry.file_name())).map(|entry| entry.path()) {
        if open(&path).is_ok_and(|draft| draft.try_lock().is_ok()) {
            let _ = fs::remove_file(path);
        }
    }
}

fn replace_or_create(path: &Path, bytes: &[u8], new_mode: u32, sync: fn(&File) -> io::Result<()>) -> io::Result<()> {
    let swap_in = |draft: NamedTempFile| {
        sync(draft.as_file())?;
        Ok(draft.persist(path).map(drop)?)
    };
    let folder = path.parent().ok_or(ErrorKind::IsADirectory)?;
    let old = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder)?;
            return swap_in(draft(folder, bytes, new_mode)?);
        }
        metadata => metadata?,
    };
    if old.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    if old.nlink() == 1 {
        let swapped = draft(folder, bytes, private::MODE).and_then(|draft| {
            attributes::copy(&File::open(path)?, draft.as_file())?;
            swap_in(draft)
        });
        match swapped {
            // The folder is closed, the owner is someone else, an attribute cannot be set, or the file is mounted there.
            Err(error) if matches!(error.kind(), PermissionDenied | Unsupported | ResourceBusy) => {}
            result => return result,
        }
    }
    let mut file = File::options().write(true).open(path)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    sync(&file)
}

fn draft(folder: &Path, bytes: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let mut draft =
        tempfile::Builder::new().prefix(DRAFT_PREFIX).permissions(Permissions::from_mode(mode)).tempfile_in(folder)?;
    // The lock tells a sweep that the draft is in use. Where there are no locks, nothing is swept.
    let _ = draft.as_file().try_lock();
    draft.write_all(bytes)?;
    Ok(draft)
}
