//! Reading and writing files. Their modes, owners and links, which differ between systems, are dealt with here.

mod attributes;
mod lookout;
pub mod private;
mod replace;
mod stamp;

use std::collections::BTreeMap;
use std::fs::{self, DirEntry, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use ignore::WalkBuilder;
pub use lookout::Lookout;
pub use replace::{is_draft, put_back, replace, replace_private, sweep_drafts};
pub use stamp::Stamp;

/// The most bytes in a file of settings or instructions.
const LARGEST_SMALL: u64 = 4 << 20;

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

/// The bytes of a file from `offset` on.
pub fn read_from(path: &Path, offset: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (open(path)?, Vec::new());
    file.seek(SeekFrom::Start(offset))?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether none of the folders above `path` is a link.
pub fn is_resolved(path: &Path) -> bool {
    path.ancestors().skip(1).all(|folder| !folder.is_symlink())
}

/// The [`permissions`] of what is at `path`, or none if nothing is.
pub fn mode_of(path: &Path) -> u32 {
    path.metadata().map_or(0, |metadata| permissions(metadata.mode()))
}

/// The part of a path's mode that `chmod` sets.
pub fn permissions(mode: u32) -> u32 {
    mode & 0o7777
}

/// A small file that a person wrote, if it exists.
pub fn read_small(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match read(path, LARGEST_SMALL) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => bytes.map(Some),
    }
}

pub fn read_text(path: &Path) -> io::Result<Option<String>> {
    Ok(read_small(path)?.map(|bytes| UTF_8.decode(&bytes).0.into_owned()))
}

pub fn read_markdown(file: &Path) -> io::Result<String> {
    // A cloned repository could otherwise link to a private key, and have it sent to the model.
    let target = file.canonicalize()?;
    if !target.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) {
        return Err(io::Error::other("it is a link to a file that is not Markdown"));
    }
    read_prose(&target)
}

/// A small text with Unix line ends, and no space around it.
pub fn read_prose(file: &Path) -> io::Result<String> {
    Ok(read_text(file)?.unwrap_or_default().replace("\r\n", "\n").replace('\r', "\n").trim().into())
}

/// What is in `folder` and not hidden, by its name in lower case.
pub fn named_entries(folder: &Path) -> BTreeMap<String, PathBuf> {
    let paths = entries(folder).map(|entry| entry.path());
    let named = paths.filter_map(|path| Some((path.file_name()?.to_str()?.to_lowercase(), path)));
    named.filter(|(name, _)| !name.starts_with('.')).collect()
}

/// The Markdown files at or under `path`, in order.
pub fn markdown_under(path: &Path) -> Vec<PathBuf> {
    const DEEPEST: usize = 6;
    const MOST_ENTRIES: usize = 10_000;
    if !path.exists() {
        return Vec::new();
    }
    let mut walk = WalkBuilder::new(path);
    walk.standard_filters(false).hidden(true).follow_links(true).max_depth(Some(DEEPEST)).sort_by_file_name(Ord::cmp);
    let paths = walk.build().take(MOST_ENTRIES).flatten().map(|entry| entry.into_path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))).collect()
}

/// As much of what is in `folder` as can be read.
pub fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

pub fn ends_with(file: &File, end: &[u8]) -> io::Result<bool> {
    let Some(start) = file.metadata()?.len().checked_sub(end.len() as u64) else { return Ok(false) };
    let mut found = vec![0; end.len()];
    file.read_exact_at(&mut found, start)?;
    Ok(found == end)
}

/// Whether `file` has these names and no other.
pub fn has_only_names(file: &File, names: &[&Path]) -> io::Result<bool> {
    let own = file.metadata()?;
    let is_own = |name: &&Path| name.metadata().is_ok_and(|named| named.ino() == own.ino());
    Ok(own.nlink() == names.len() as u64 && names.iter().all(is_own))
}
