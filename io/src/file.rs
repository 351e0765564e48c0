//! Reading and replacing the user's files.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use tempfile::NamedTempFile;

const SHARED: u32 = 0o666;
const PRIVATE: u32 = 0o600;

/// Opens an ordinary file. A pipe or a device might never answer, or never end.
pub fn open(path: &Path) -> io::Result<File> {
    match fs::metadata(path)? {
        metadata if metadata.is_file() => File::open(path),
        metadata if metadata.is_dir() => Err(io::Error::other("it is a folder, not a regular file")),
        _ => Err(io::Error::other("it is a pipe, socket or device, not a regular file")),
    }
}

/// The whole of an ordinary file of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = open(path)?;
    let length = file.metadata()?.len();
    let mut bytes = Vec::new();
    if length <= limit {
        bytes.reserve_exact(length as usize);
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if length.max(bytes.len() as u64) > limit {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it is over the limit of {} MiB", limit >> 20)));
    }
    Ok(bytes)
}

/// Gives the file at `path`, whose links are resolved, this content. Its mode, owner and other names stay.
///
/// The change is all or nothing, unless no new file can take the old one's place.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_or_create(path, bytes, SHARED)
}

/// As [`replace`], but a new file is for this user alone.
pub fn replace_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_or_create(path, bytes, PRIVATE)
}

fn replace_or_create(path: &Path, bytes: &[u8], new_mode: u32) -> io::Result<()> {
    let folder = path.parent().ok_or(ErrorKind::IsADirectory)?;
    let old = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder)?;
            return swap_in(draft(folder, bytes, new_mode)?, path);
        }
        metadata => metadata?,
    };
    if old.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    if old.nlink() == 1 {
        let swapped = draft(folder, bytes, PRIVATE).and_then(|draft| {
            fchown(&draft, Some(old.uid()), Some(old.gid()))?;
            draft.as_file().set_permissions(old.permissions())?;
            swap_in(draft, path)
        });
        match swapped {
            // The folder is closed, the owner is someone else, or the file is mounted there.
            Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ResourceBusy) => {}
            result => return result,
        }
    }
    let mut file = File::options().write(true).open(path)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_data()
}

fn draft(folder: &Path, bytes: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let mut draft =
        tempfile::Builder::new().prefix(".crystal-").permissions(Permissions::from_mode(mode)).tempfile_in(folder)?;
    draft.write_all(bytes)?;
    Ok(draft)
}

fn swap_in(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    draft.as_file().sync_data()?;
    Ok(draft.persist(path).map(drop)?)
}
