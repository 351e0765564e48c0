//! The walk that `list`, `glob` and `grep` share, and what it leaves out.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context as _, Result};
use crystal_state::approval::{PathSet, Places};
use crystal_state::text::count;
use crystal_state::tool::{Fact, Outcome};
use ignore::{DirEntry, IncrementalIgnore, WalkBuilder, WalkState};

use super::matches::Matches;
use super::name_filter::NameFilter;
use crate::file;
use crate::tool::context::Context;

/// One pass over a folder, and what it has found.
pub struct Walk<'a> {
    context: &'a Context<'a>,
    pub root: PathBuf,
    /// Tells which files are ignored, in a walk that takes them in. `None` if the walk leaves them out.
    ignored: Option<Mutex<IncrementalIgnore>>,
    matches: Mutex<Matches>,
}

impl<'a> Walk<'a> {
    /// A search of the whole workspace leaves out what is ignored. Any other folder is searched whole.
    pub fn to_search(context: &'a Context, path: Option<&str>) -> Result<Self> {
        let mut walk = Self::whole(context, path)?;
        walk.ignored.take_if(|_| context.execution.workspace.starts_with(&walk.root));
        Ok(walk)
    }

    pub fn whole(context: &'a Context, path: Option<&str>) -> Result<Self> {
        let name = path.unwrap_or(".");
        let root = context.paths().reach(name)?;
        let readable = if root.is_dir() { fs::read_dir(&root).map(drop) } else { file::open(&root).map(drop) };
        readable.with_context(|| format!("Cannot look in {name}"))?;
        let ignored = obeying_ignore_files(&root, &context.execution.workspace).build_matchers().pop().map(Mutex::new);
        Ok(Self { context, root, ignored, matches: Mutex::default() })
    }

    pub fn skips_ignored(&self) -> bool {
        self.ignored.is_none()
    }

    /// Shows every entry to a visitor, of which each thread makes one. Links are not followed.
    pub fn run<V: FnMut(&DirEntry) + Send>(&self, depth: Option<usize>, visitor: impl Fn() -> V) -> Result<()> {
        let places = self.context.toolbox.places_of(&self.context.execution.workspace);
        let closed: Vec<_> =
            places.closed_to_reading().filter(|path| Places::may_be_in(&self.root, path)).cloned().collect();
        let denied = PathSet::new(&self.context.execution.bounds.denied);
        let mut builder = obeying_ignore_files(&self.root, &self.context.execution.workspace);
        if !self.skips_ignored() {
            builder.standard_filters(false);
        }
        builder.filter_entry(move |entry| {
            entry.file_name() != ".git"
                && !closed.iter().any(|path| Places::may_be_in(path, entry.path()))
                && !denied.contains(entry.path())
        });
        builder.max_depth(depth).threads(if depth.is_some() { 1 } else { 0 }).build_parallel().run(|| {
            let mut visit = visitor();
            Box::new(move |entry| {
                match entry {
                    Ok(entry) => visit(&entry),
                    Err(error) => self.add_error(&error),
                }
                if self.context.cancel.is_cancelled() { WalkState::Quit } else { WalkState::Continue }
            })
        });
        self.context.check_cancelled()
    }

    pub fn filter<'b>(&'b self, pattern: &'b str) -> Result<NameFilter<'b>> {
        NameFilter::new(pattern, &self.root, &self.context.execution.workspace)
    }

    pub fn is_ignored(&self, entry: &DirEntry) -> bool {
        let (Some(ignored), Ok(path), 1..) = (&self.ignored, entry.path().strip_prefix(&self.root), entry.depth())
        else {
            return false;
        };
        ignored.lock().unwrap().matched(path, entry.file_type().is_some_and(|kind| kind.is_dir())).is_ignore()
    }

    /// Notes that `entry` has `total` findings, and the `lines` that show the first of them.
    pub fn add(&self, entry: &DirEntry, total: usize, lines: impl FnOnce() -> String) {
        let is_ignored = self.is_ignored(entry);
        self.matches.lock().unwrap().add(self.context.shorten(entry.path()), is_ignored, total, lines);
    }

    pub fn add_unreadable(&self, path: &Path, why: impl Display) {
        self.matches.lock().unwrap().add_unreadable(format!("{}: {why}", self.context.shorten(path).display()));
    }

    /// A fault in an ignore file hides nothing, so only what cannot be read counts.
    fn add_error(&self, error: &ignore::Error) {
        match (error, error.io_error()) {
            (ignore::Error::WithDepth { err, .. }, _) => self.add_error(err),
            (ignore::Error::WithPath { path, .. }, Some(cause)) => self.add_unreadable(path, cause.kind()),
            _ => {}
        }
    }

    pub fn into_matches(self) -> Matches {
        self.matches.into_inner().unwrap()
    }

    /// One line for each path that was found, each being a `noun`, as far as they fit. With none, it says `nothing`.
    pub fn into_listing(self, noun: &str, nothing: &str) -> Outcome {
        let room = self.context.execution.allowance.room();
        let matches = self.into_matches();
        let unreadable = matches.unreadable();
        let more = |left: usize| format!("[{} not shown. Narrow the search.]", count(left, &format!("more {noun}")));
        let shown =
            matches.first_lines(room.less(&more(matches.paths)).less(unreadable.as_deref().unwrap_or_default()));
        let remark = match matches.paths.saturating_sub(shown.len()) {
            0 if shown.is_empty() => Some(nothing.to_owned()),
            0 => None,
            left => Some(more(left)),
        };
        let remarks: Vec<_> = remark.into_iter().chain(unreadable).collect();
        Outcome::success(shown.concat() + &remarks.join("\n")).with(Fact::Lines(shown.len()))
    }
}

fn obeying_ignore_files(root: &Path, workspace: &Path) -> WalkBuilder {
    let mut builder = WalkBuilder::new(root);
    // Inside a repository, the ignore files above its root are not its own.
    let in_repository = root.ancestors().any(|folder| folder.join(".git").exists());
    builder.hidden(false).require_git(in_repository).current_dir(workspace);
    builder
}
