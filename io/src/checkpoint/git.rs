//! What checkpoints need to know of git. They never write to a repository.

use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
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
    git::own_folder(root).and_then(|git| git.join(LOG).metadata().ok()).map_or(0, |log| log.len())
}

/// Marks the changes that git made in moving HEAD after that place in its log.
///
/// A file that held work which was not committed is never marked, since only undo can bring that work back.
pub(super) fn attribute(root: &Path, log_length: u64, changes: &mut [Change], packs: &Packs) -> Option<()> {
    let log = file::read_from(&git::own_folder(root)?.join(LOG), log_length).ok()?;
    let (old, new) = move_in(&String::from_utf8_lossy(&log))?;
    let name = |change: &Change| Some(change.path.strip_prefix(root).ok()?.to_str()?.replace('\n', ""));
    let mut questions = String::new();
    for name in changes.iter().map(|change| name(change).unwrap_or_default()) {
        questions += &format!("{old}:{name}\n{new}:{name}\n");
    }
    let mut objects = ask_for_objects(root, &questions).ok()?;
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

/// The commits from and to which these lines of the log moved HEAD. Making a commit changes no file, so it is no move.
fn move_in(log: &str) -> Option<(String, String)> {
    let mut moves = log.lines().filter_map(|line| {
        let (commits, message) = line.split_once('\t')?;
        let mut commits = commits.split(' ').filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        Some((commits.next()?, commits.next()?)).filter(|(old, new)| old != new && !message.starts_with("commit"))
    });
    let first = moves.next()?;
    Some((first.0.into(), moves.next_back().unwrap_or(first).1.into()))
}

/// Git may give a file other line breaks in the working tree than it has in a commit.
fn without_returns(bytes: &[u8]) -> impl Iterator<Item = &u8> {
    bytes.iter().filter(|&&byte| byte != b'\r')
}

/// Git's answers, in a nameless file. `cat-file` runs no program that a repository's settings can name.
fn ask_for_objects(root: &Path, questions: &str) -> io::Result<impl BufRead + use<>> {
    let (mut input, mut answers) = (tempfile::tempfile()?, tempfile::tempfile()?);
    input.write_all(questions.as_bytes())?;
    input.rewind()?;
    let (errors, error_writer) = io::pipe()?;
    let mut git = git::command(root);
    git.args(["cat-file", "--batch", "--buffer"]);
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
