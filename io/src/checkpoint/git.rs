//! What checkpoints need to know of git. They never write to a repository.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crystal_state::change::{Change, FileState};

use super::hash::Hash;
use super::packs::Packs;
use crate::process::Process;
use crate::{Cancel, file, git};

const LOG: &str = "logs/HEAD";
/// What git has not answered by then counts as the command's own work.
const PATIENCE: Duration = Duration::from_secs(10);

/// How long the log of HEAD's moves is, which marks a place in it.
pub(super) fn log_length(root: &Path) -> u64 {
    let Some(folder) = git::own_folder(root) else { return 0 };
    match folder.join(LOG).metadata() {
        Ok(log) => log.len(),
        Err(_) => log_in_tables(root, &folder).map_or(0, |log| log.len() as u64),
    }
}

/// The log of HEAD's moves from a place in it on.
fn log_from(root: &Path, place: u64) -> Option<String> {
    let folder = git::own_folder(root)?;
    match file::read_from(&folder.join(LOG), place) {
        Ok(log) => Some(String::from_utf8_lossy(&log).into()),
        Err(_) => Some(log_in_tables(root, &folder)?.get(place as usize..)?.into()),
    }
}

/// The log of a repository in the reftable format, which only git can read, as the lines that its file would have.
fn log_in_tables(root: &Path, folder: &Path) -> Option<String> {
    if !folder.join("reftable").is_dir() {
        return None;
    }
    let arguments = ["log", "--walk-reflogs", "--no-show-signature", "--format=%H%x09%gs", "HEAD", "--"];
    let mut newest_first = Vec::new();
    ask(root, &arguments, "").ok()?.read_to_end(&mut newest_first).ok()?;
    let (newest_first, mut log, mut old) = (String::from_utf8_lossy(&newest_first), String::new(), "0");
    for line in newest_first.lines().rev() {
        log += &format!("{old} {line}\n");
        old = line.split('\t').next()?;
    }
    Some(log)
}

/// The files that git tracks although an ignore rule matches them, as after `git add -f`, and the folders above them.
pub(super) fn tracked_despite_rules(root: &Path) -> BTreeSet<PathBuf> {
    let arguments = ["-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
    let listing = git::own_folder(root).and_then(|_| ask(root, &arguments, "").ok());
    let names = listing.into_iter().flat_map(|listing| listing.split(0)).map_while(Result::ok);
    let files = names.filter_map(|name| String::from_utf8(name).ok());
    files.flat_map(|file| Vec::from_iter(Path::new(&file).ancestors().map(|path| root.join(path)))).collect()
}

/// Marks the changes that git made in moving HEAD after that place in its log.
///
/// A file that held work which was not committed is never marked, since only undo can bring that work back.
pub(super) fn attribute(root: &Path, log_length: u64, changes: &mut [Change], packs: &Packs) -> Option<()> {
    let (old, new) = move_in(&log_from(root, log_length)?)?;
    let name = |change: &Change| Some(change.path.strip_prefix(root).ok()?.to_str()?.replace('\n', ""));
    let mut questions = String::new();
    for name in changes.iter().map(|change| name(change).unwrap_or_default()) {
        questions += &format!("{old}:{name}\n{new}:{name}\n");
    }
    let mut objects = ask(root, &["cat-file", "--batch", "--buffer"], &questions).ok()?;
    for change in changes {
        let (old, new) = (next_object(&mut objects)?, next_object(&mut objects)?);
        let was_committed = match (&change.before, &old) {
            (None, None) | (Some(FileState::Folder { .. }), Some(_)) => true,
            (Some(FileState::Link { target }), Some(old)) => target.as_os_str().as_encoded_bytes() == old,
            (Some(state), Some(old)) => (state.content().and_then(Hash::parse))
                .and_then(|hash| packs.get(&hash).ok())
                .is_some_and(|bytes| without_returns(&bytes).eq(without_returns(old))),
            _ => false,
        };
        change.by_git = was_committed && old != new;
    }
    Some(())
}

/// The commits from and to which these lines of the log moved HEAD.
///
/// Making a commit changes no file, so it is no move. But a reset may throw such a commit away, and with it work that
/// was not committed when the command began. The move then counts from there.
fn move_in(log: &str) -> Option<(String, String)> {
    let entries = log.lines().filter_map(|line| {
        let (commits, message) = line.split_once('\t')?;
        let mut commits = commits.split(' ').filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        Some((commits.next()?, commits.next()?, message)).filter(|(old, new, _)| old != new)
    });
    let has_reset = entries.clone().any(|(.., message)| message.starts_with("reset"));
    let moves = entries.clone().filter(|(.., message)| !message.starts_with("commit"));
    let first = if has_reset { entries.clone().next() } else { moves.clone().next() };
    Some((first?.0.into(), moves.clone().next_back()?.1.into()))
}

/// Git may give a file other line breaks in the working tree than it has in a commit.
fn without_returns(bytes: &[u8]) -> impl Iterator<Item = &u8> {
    bytes.iter().filter(|&&byte| byte != b'\r')
}

/// Git's answers, in a nameless file. The `arguments` must run no program that a repository's settings can name.
fn ask(root: &Path, arguments: &[&str], questions: &str) -> io::Result<impl BufRead + use<>> {
    let (mut input, mut answers) = (tempfile::tempfile()?, tempfile::tempfile()?);
    input.write_all(questions.as_bytes())?;
    input.rewind()?;
    let (errors, error_writer) = io::pipe()?;
    let mut git = git::command(root);
    git.args(arguments);
    git.stdin(input).stdout(answers.try_clone()?).stderr(error_writer);
    Process::spawn(git)?.watch(errors, Some(PATIENCE), &Cancel::default(), &mut |_| {})?;
    answers.rewind()?;
    Ok(BufReader::new(answers))
}

/// The content of the next object, if the commit has it. The outer `None` is the end of the answers.
fn next_object(answers: &mut impl BufRead) -> Option<Option<Vec<u8>>> {
    let mut heading = String::new();
    answers.read_line(&mut heading).ok().filter(|&length| length > 0)?;
    let Ok(length) = heading.trim_end().rsplit(' ').next()?.parse::<u64>() else { return Some(None) };
    let mut content = Vec::new();
    answers.take(length + 1).read_to_end(&mut content).ok()?;
    content.pop();
    Some(Some(content))
}
