//! What `list`, `glob` and `grep` share: the walk, the filter on names, and the findings in order.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context as _, Result};
use crystal_state::text::count;
use crystal_state::tool::{Allowance, Fact, Outcome};
use globset::{GlobBuilder, GlobMatcher};
use ignore::{DirEntry, WalkBuilder, WalkState};

use super::context::Context;
use crate::file;

/// One pass over a folder, and what it has found.
pub struct Walk<'a> {
    context: &'a Context<'a>,
    pub root: PathBuf,
    found: Mutex<Matches>,
}

/// The lines of the first paths in order, of which few more are kept than any result can hold.
#[derive(Default)]
struct Matches {
    lines: BTreeMap<Vec<u8>, String>,
    bytes: usize,
    total: usize,
}

impl<'a> Walk<'a> {
    pub fn new(context: &'a Context, path: Option<&str>) -> Result<Self> {
        let name = path.unwrap_or(".");
        let root = context.paths().reach(name)?;
        let readable = if root.is_dir() { fs::read_dir(&root).map(drop) } else { file::open(&root).map(drop) };
        readable.with_context(|| format!("Cannot look in {name}"))?;
        Ok(Self { context, root, found: Mutex::default() })
    }

    /// Shows every entry that is not ignored to a visitor, of which each thread makes one. Links are not followed.
    pub fn run<V: FnMut(&DirEntry) + Send>(&self, depth: Option<usize>, visitor: impl Fn() -> V) -> Result<()> {
        let places = self.context.toolbox.places_of(&self.context.execution.workspace);
        let closed: Vec<_> = places.closed_to_reading().filter(|path| path.starts_with(&self.root)).cloned().collect();
        let mut builder = WalkBuilder::new(&self.root);
        // Inside a repository, the ignore files above its root are not its own.
        let in_repository = self.root.ancestors().any(|folder| folder.join(".git").exists());
        builder
            .hidden(false)
            .require_git(in_repository)
            .max_depth(depth)
            .current_dir(&self.context.execution.workspace);
        builder
            .filter_entry(move |entry| entry.file_name() != ".git" && !closed.iter().any(|path| path == entry.path()));
        builder.threads(if depth.is_some() { 1 } else { 0 }).build_parallel().run(|| {
            let mut visit = visitor();
            Box::new(move |entry| {
                entry.iter().for_each(&mut visit);
                if self.context.cancel.is_cancelled() { WalkState::Quit } else { WalkState::Continue }
            })
        });
        self.context.check_cancelled()
    }

    /// Notes that `path` has `total` findings, and the `lines` that show the first of them.
    pub fn add(&self, path: &Path, total: usize, lines: impl FnOnce() -> String) {
        let key = path.as_os_str().as_encoded_bytes();
        let mut found = self.found.lock().unwrap();
        found.total += total;
        if found.bytes >= Allowance::BYTES
            && found.lines.last_key_value().is_some_and(|(last, _)| key > last.as_slice())
        {
            return;
        }
        let lines = lines();
        found.bytes += lines.len();
        found.lines.insert(key.to_vec(), lines);
        while let Some(last) = found.lines.last_key_value().map(|(_, lines)| lines.len())
            && found.bytes - last >= Allowance::BYTES
        {
            found.lines.pop_last();
            found.bytes -= last;
        }
    }

    /// As many findings as fit, each being a `noun`, or else `nothing`.
    pub fn outcome(self, noun: &str, nothing: &str) -> Outcome {
        let found = self.found.into_inner().unwrap();
        let more = |left: usize| format!("[{} not shown. Narrow the search.]", count(left, &format!("more {noun}")));
        let mut room = self.context.execution.allowance.room().less(&more(found.total));
        let lines = found.lines.values().flat_map(|lines| lines.split_inclusive('\n'));
        let shown: Vec<_> = lines
            .take_while(|line| {
                let fits = room.holds(line);
                room = room.less(line);
                fits
            })
            .collect();
        let text = match found.total.saturating_sub(shown.len()) {
            0 if shown.is_empty() => nothing.to_owned(),
            0 => shown.concat(),
            left => shown.concat() + &more(left),
        };
        Outcome::success(text).with(Fact::Lines(shown.len()))
    }

    pub fn filter(&self, pattern: &str) -> Result<Filter<'_>> {
        let (negated, pattern) = pattern.strip_prefix('!').map_or((false, pattern), |rest| (true, rest));
        let glob = GlobBuilder::new(pattern.trim_start_matches("./"))
            .literal_separator(true)
            .empty_alternates(true)
            .build()?;
        let bases = pattern.contains('/').then_some((&*self.root, &*self.context.execution.workspace));
        Ok(Filter { glob: glob.compile_matcher(), negated, bases })
    }
}

/// A glob that matches a file's name or, if it has a slash, its path.
pub struct Filter<'a> {
    glob: GlobMatcher,
    negated: bool,
    /// A path may be spelled from the folder searched, from the workspace, or in full.
    bases: Option<(&'a Path, &'a Path)>,
}

impl Filter<'_> {
    pub fn admits(&self, entry: &DirEntry) -> bool {
        let matches = match self.bases {
            Some((root, workspace)) if !self.glob.glob().glob().starts_with('/') => {
                let from = |base| entry.path().strip_prefix(base).is_ok_and(|path| self.glob.is_match(path));
                from(root) || (root != workspace && from(workspace))
            }
            Some(_) => self.glob.is_match(entry.path()),
            None => self.glob.is_match(entry.file_name()),
        };
        matches != self.negated
    }
}
