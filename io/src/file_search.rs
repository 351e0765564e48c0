//! Finds the workspace's files by a few letters of their paths, in the background.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use crystal_state::approval::PathSet;
use ignore::{Walk, WalkBuilder};
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

const MATCHES: usize = 30;
const PATH_LIMIT: usize = 500_000;
/// How many paths are walked between answers, so that a huge tree gives its first ones at once.
const BATCH: usize = 4_096;
/// After this long without a query, the index is dropped: the next one sees the files as they are then.
const KEPT_FOR: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq)]
pub struct FileMatches {
    pub query: String,
    /// Relative, the best first. Folders end with a slash.
    pub paths: Vec<String>,
}

pub struct FileSearch {
    root: PathBuf,
    queries: Sender<String>,
}

impl FileSearch {
    /// A query may be answered several times while the walk goes on, and not at all if a newer one overtakes it.
    ///
    /// What matches one of the `denied` globs is left out.
    pub fn start(root: PathBuf, denied: &[String], answer: impl Fn(FileMatches) + Send + 'static) -> Self {
        let (queries, inbox) = mpsc::channel();
        let (search, denied) = (Self { root: root.clone(), queries }, PathSet::new(denied));
        thread::spawn(move || inbox.iter().for_each(|query| serve(&root, &denied, query, &inbox, &answer)));
        search
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn find(&self, query: String) {
        // The thread ends only when this sender is dropped.
        let _ = self.queries.send(query);
    }
}

/// Answers queries from one walk of the tree, until they stop coming.
fn serve(root: &Path, denied: &PathSet, first: String, inbox: &Receiver<String>, answer: &impl Fn(FileMatches)) {
    let mut walk = walk(root).flatten().filter(|entry| !denied.contains(entry.path())).filter_map(|entry| {
        let path = entry.path().strip_prefix(root).ok()?.to_str().filter(|path| !path.is_empty())?;
        Some(if entry.file_type()?.is_dir() { format!("{path}/") } else { path.to_owned() })
    });
    let mut matcher = Matcher::new(Config::DEFAULT.match_paths());
    let (mut paths, mut walking) = (Vec::new(), true);
    let mut ranking = Ranking::new(first);
    loop {
        if walking {
            let before = paths.len();
            paths.extend(walk.by_ref().take(BATCH));
            walking = paths.len() == before + BATCH && paths.len() < PATH_LIMIT;
        }
        if let Some(query) = inbox.try_iter().last() {
            ranking = Ranking::new(query);
        }
        answer(ranking.extend(&paths, &mut matcher));
        if !walking {
            let Ok(query) = inbox.recv_timeout(KEPT_FOR) else { return };
            ranking = Ranking::new(query);
        }
    }
}

fn walk(root: &Path) -> Walk {
    WalkBuilder::new(root).hidden(false).require_git(false).filter_entry(|entry| entry.file_name() != ".git").build()
}

struct Ranking {
    query: String,
    /// Score, length and index of the best among the paths that have been `seen`.
    best: Vec<(Reverse<u32>, usize, usize)>,
    seen: usize,
}

impl Ranking {
    fn new(query: String) -> Self {
        Self { query, best: Vec::new(), seen: 0 }
    }

    fn extend(&mut self, paths: &[String], matcher: &mut Matcher) -> FileMatches {
        let pattern = Pattern::new(&self.query, CaseMatching::Smart, Normalization::Smart, AtomKind::Fuzzy);
        let mut buffer = Vec::new();
        for (index, path) in
            paths.iter().enumerate().skip(self.seen).filter(|(_, path)| !path.ends_with('/') || **path != self.query)
        {
            let score = pattern.score(Utf32Str::new(path, &mut buffer), matcher);
            self.best.extend(score.map(|score| (Reverse(score), path.len(), index)));
        }
        self.seen = paths.len();
        self.best.sort_unstable();
        self.best.truncate(MATCHES);
        let paths = self.best.iter().map(|&(.., index)| paths[index].clone()).collect();
        FileMatches { query: self.query.clone(), paths }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_few_letters_find_files_that_are_not_ignored() {
        let root = tempfile::tempdir().unwrap();
        for path in ["src/main.rs", "src/domain/rules.rs", "target/main.rs", ".git/main.rs"] {
            fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
            fs::write(root.path().join(path), "").unwrap();
        }
        fs::write(root.path().join(".gitignore"), "target\n").unwrap();
        let (sender, answers) = mpsc::channel();
        let search = FileSearch::start(root.path().into(), &[], move |matches| drop(sender.send(matches)));
        search.find("mainrs".into());
        assert_eq!(answers.recv().unwrap().paths, ["src/main.rs", "src/domain/rules.rs"]);
    }
}
