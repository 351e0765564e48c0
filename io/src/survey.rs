//! Looking up what a model is told of a workspace at the start.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crystal_state::approval::PathSet;
use crystal_state::overview::Overview;
use crystal_state::query::Survey;

use crate::{file, git};

/// The first request waits for git, so in a huge repository it goes without the list of what is uncommitted.
const PATIENCE: Duration = Duration::from_millis(250);
const MOST_STATUS_BYTES: u64 = 1 << 20;
const MOST_NAMES: usize = 10_000;

pub fn survey(Survey { workspace, root, denied }: &Survey) -> Overview {
    let denied = PathSet::new(denied);
    let entries = file::entries(workspace).take(MOST_NAMES);
    let entries = entries.filter(|entry| entry.file_name() != ".git" && !denied.contains(&entry.path()));
    let mut names: Vec<String> = entries
        .map(|entry| {
            let slash = if entry.file_type().is_ok_and(|kind| kind.is_dir()) { "/" } else { "" };
            entry.file_name().to_string_lossy().into_owned() + slash
        })
        .collect();
    // A long list is cut at its end, where the dotfiles are.
    names.sort_by_cached_key(|name| (name.starts_with('.'), !name.ends_with('/'), name.clone()));

    // Finding the time zone lists the system's database of them, which takes about as long as git does.
    let date = thread::spawn(|| jiff::ZonedDateTime::now().strftime("%A %Y-%m-%d").to_string());
    let (branch, uncommitted) = (git::branch(root), uncommitted(workspace, root, &denied));
    Overview { date: date.join().expect("reading the clock does not panic"), branch, uncommitted, names }
}

/// Each file with its two letters of status, by its path from the workspace where it lies in there.
fn uncommitted(workspace: &Path, root: &Path, denied: &PathSet) -> Option<Vec<String>> {
    // Nobody has approved this, and `git status` runs the filters that a repository's own settings name.
    let settings = file::read_text(&git::shared_folder(root)?.join("config")).ok()??.to_lowercase();
    if ["[filter", "[include", "worktreeconfig"].iter().any(|word| settings.contains(word)) {
        return None;
    }
    let mut command = git::command(root);
    command.args(["-c", "core.fsmonitor=false"]);
    command.args(["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all"]);
    let status = output_in_time(command)?;

    let line = |entry: &str| {
        let (letters, name) = entry.split_at_checked(3)?;
        let path = Some(root.join(name)).filter(|path| !denied.contains(path))?;
        let shown = path.strip_prefix(workspace).ok().filter(|_| path != workspace).unwrap_or(&path);
        Some(format!("{letters}{}", shown.display()))
    };
    Some(String::from_utf8_lossy(&status).split('\0').filter_map(line).collect())
}

/// The start of what `git` prints, unless it fails or is slow.
///
/// It runs unsupervised, which spares each launch a shell and a fork. It changes nothing, and ends by itself.
fn output_in_time(mut git: Command) -> Option<Vec<u8>> {
    let mut child = git.stdout(Stdio::piped()).spawn().ok()?;
    let (stdout, (sender, receiver)) = (child.stdout.take()?, mpsc::channel());
    thread::spawn(move || {
        let mut output = Vec::new();
        let is_read = stdout.take(MOST_STATUS_BYTES).read_to_end(&mut output).is_ok();
        let is_cut = output.len() as u64 == MOST_STATUS_BYTES;
        sender.send(is_read.then_some((output, is_cut)))
    });
    let Ok(Some((output, is_cut))) = receiver.recv_timeout(PATIENCE) else {
        let _ = child.kill();
        thread::spawn(move || child.wait());
        return None;
    };
    (child.wait().ok()?.success() || is_cut).then_some(output)
}
