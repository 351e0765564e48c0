//! Looking up what a model is told of a workspace at the start.

use std::io;
use std::path::Path;
use std::time::Duration;

use crystal_state::approval::PathSet;
use crystal_state::overview::Overview;
use crystal_state::query::Survey;

use crate::process::{Exit, Process};
use crate::{Cancel, file, git};

/// The first request waits for git, so in a huge repository it goes without the list of what is uncommitted.
const PATIENCE: Duration = Duration::from_millis(250);
const MOST_STATUS_BYTES: usize = 1 << 20;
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

    let date = jiff::ZonedDateTime::now().strftime("%A %Y-%m-%d").to_string();
    Overview { date, branch: git::branch(root), uncommitted: uncommitted(workspace, root, &denied), names }
}

/// Each file with its two letters of status, by its path from the workspace where it lies in there.
fn uncommitted(workspace: &Path, root: &Path, denied: &PathSet) -> Option<Vec<String>> {
    // Nobody has approved this, and `git status` runs the filters that a repository's own settings name.
    let settings = file::read_text(&git::shared_folder(root)?.join("config")).ok()??.to_lowercase();
    if ["[filter", "[include", "worktreeconfig"].iter().any(|word| settings.contains(word)) {
        return None;
    }
    let (reader, writer) = io::pipe().ok()?;
    let mut command = git::command(root);
    command.args([
        "-c",
        "core.fsmonitor=false",
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--ignore-submodules=all",
    ]);
    command.stdout(writer);
    let mut status = Vec::new();
    let end = Process::spawn(command).ok()?.watch(reader, Some(PATIENCE), &Cancel::default(), &mut |bytes| {
        status.extend(bytes.iter().take(MOST_STATUS_BYTES.saturating_sub(status.len())));
    });
    end.ok().filter(|end| *end == Exit::Exited(0))?;

    let line = |entry: &str| {
        let (letters, name) = entry.split_at_checked(3)?;
        let path = Some(root.join(name)).filter(|path| !denied.contains(path))?;
        Some(format!(
            "{letters}{}",
            path.strip_prefix(workspace).ok().filter(|path| path.iter().count() > 0).unwrap_or(&path).display()
        ))
    };
    Some(String::from_utf8_lossy(&status).split('\0').filter_map(line).collect())
}
