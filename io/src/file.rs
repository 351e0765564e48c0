//! Reading and replacing the user's files.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use tempfile::NamedTempFile;

/// Opens an ordinary file. A pipe or a device might never answer, or never end.
pub fn open(path: &Path) -> io::Result<File> {
    match fs::metadata(path)? {
        metadata if metadata.is_file() => File::open(path),
        metadata if metadata.is_dir() => Err(io::Error::other("it is a folder")),
        _ => Err(io::Error::other("it is a pipe, socket or device, not a file")),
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
    let folder = path.parent().ok_or(ErrorKind::IsADirectory)?;
    // Opening it proves that it may be written to, which a rename would not ask.
    let mut old = match File::options().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder)?;
            return Ok(draft(folder, bytes, None)?.persist(path).map(drop)?);
        }
        opened => opened?,
    };
    let metadata = old.metadata()?;
    if metadata.nlink() == 1 {
        match draft(folder, bytes, Some(&metadata)).and_then(|draft| Ok(draft.persist(path)?)) {
            // The folder is closed, the owner is someone else, or the file is mounted there.
            Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ResourceBusy) => {}
            result => return result.map(drop),
        }
    }
    old.write_all(bytes)?;
    old.set_len(bytes.len() as u64)?;
    old.sync_data()
}

fn draft(folder: &Path, bytes: &[u8], like: Option<&Metadata>) -> io::Result<NamedTempFile> {
    let mode = Permissions::from_mode(if like.is_some() { 0o600 } else { 0o666 });
    let mut draft = tempfile::Builder::new().prefix(".crystal-").permissions(mode).tempfile_in(folder)?;
    draft.write_all(bytes)?;
    if let Some(old) = like {
        fchown(&draft, Some(old.uid()), Some(old.gid()))?;
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_data()?;
    Ok(draft)
}
