//! Making a tree from the disk. A scan reads only the folders and files whose stamps are not those of the last tree.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::git;
use super::packs::Packs;
use super::rules::{Rules, Scope};
use super::tree::{Folder, Kind, Node, Obstacle, Stamp, nanoseconds};
use crate::file;

const DEEPEST: usize = 100;

/// How much of a workspace checkpoints cover.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// A workspace with more paths, or more bytes in small files, has no checkpoints.
    pub paths: usize,
    pub small_bytes: u64,
    pub largest_small_file: u64,
    /// Larger files, up to `largest_file`, are covered until they come to this many bytes together.
    pub large_bytes: u64,
    pub largest_file: u64,
}

impl Limits {
    pub const USUAL: Self = Self {
        paths: 200_000,
        small_bytes: 600 << 20,
        largest_small_file: 2 << 20,
        large_bytes: 128 << 20,
        largest_file: 32 << 20,
    };

    pub fn exceeded(&self, root: &Path) -> String {
        let (root, mebibytes) = (root.display(), self.small_bytes >> 20);
        format!("{root} has over {} files or {mebibytes} MiB that git does not ignore", self.paths)
    }
}

/// Which ignore rules a scan goes by.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Judge<'a> {
    /// The present rules hold for every path.
    Afresh,
    /// A path that was covered stays so, lest a command hide a file from undo by having git ignore it. Only the
    /// folders that programs have `made`, such as `node_modules`, are let go.
    ByPresentRules { made: &'a BTreeSet<PathBuf> },
    /// The rules of the last tree hold, so that a change of rules looks like no creation or deletion.
    ByEarlierRules,
}

/// One pass over a workspace.
pub(super) struct Scan<'a> {
    /// Crystal's home, which may be inside the workspace.
    home: &'a Path,
    limits: Limits,
    judge: Judge<'a>,
    started: i64,
    paths: usize,
    small_bytes: u64,
    large_bytes: u64,
    root: PathBuf,
    /// What git tracks although an ignore rule matches it. Git is asked when the first ignored path is met.
    tracked: OnceCell<BTreeSet<PathBuf>>,
}

/// What a folder hands down to its entries.
#[derive(Clone, Copy, Default)]
struct Above<'a> {
    scope: Option<&'a Scope<'a>>,
    rules_changed: bool,
    ignored: bool,
    depth: usize,
}

impl<'a> Scan<'a> {
    pub fn new(home: &'a Path, limits: Limits, judge: Judge<'a>) -> Self {
        let started = nanoseconds(SystemTime::now());
        let (root, tracked) = Default::default();
        Self { home, limits, judge, started, paths: 0, small_bytes: 0, large_bytes: 0, root, tracked }
    }

    /// The tree at `root`, with the files that may have changed still unread. `None` if `root` is gone.
    pub fn look(&mut self, root: &Path, earlier: Option<&Node>) -> Option<Node> {
        self.root = root.into();
        self.entry(root, earlier, Above { rules_changed: self.judge == Judge::Afresh, ..Above::default() })
    }

    /// Whether the workspace is past the limits. New paths are then missing from the tree.
    pub fn is_full(&self) -> bool {
        self.paths > self.limits.paths || self.small_bytes > self.limits.small_bytes
    }

    fn entry(&mut self, path: &Path, earlier: Option<&Node>, above: Above) -> Option<Node> {
        let metadata = match fs::symlink_metadata(path) {
            Ok(metadata) => metadata,
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return None,
            Err(_) => {
                let stamp = Stamp { changed: 0, ..earlier?.stamp };
                return Some(Node {
                    stamp,
                    settled: false,
                    ignored: earlier?.ignored,
                    kind: Kind::Uncovered(Obstacle::Unreadable),
                });
            }
        };
        let stamp = Stamp::of(&metadata);
        let ignored = match earlier {
            // A rule may be for folders alone, so a new kind of path is judged anew.
            Some(earlier) if !above.rules_changed && earlier.stamp.mode == stamp.mode => earlier.ignored,
            _ => {
                above.ignored || above.scope.is_some_and(|it| path == self.home || it.ignores(path, metadata.is_dir()))
            }
        };
        let stays_covered = || earlier.is_some_and(|earlier| !earlier.is_left_out()) && self.holds_on_to(path);
        if ignored && !stays_covered() && !self.is_tracked(path) {
            return Some(Node { stamp, settled: false, ignored, kind: Kind::Uncovered(Obstacle::Ignored) });
        }
        self.paths += 1;
        let unchanged = earlier.filter(|earlier| earlier.settled && earlier.stamp == stamp);
        let kind = if metadata.is_dir() {
            self.folder(
                path,
                earlier.and_then(Node::folder),
                unchanged.and_then(Node::folder).is_some(),
                Above { ignored, ..above },
            )
        } else {
            self.leaf(path, &metadata, unchanged)
        };
        Some(Node { stamp, settled: stamp.is_settled(self.started), ignored, kind })
    }

    /// Whether a path that was covered stays so now that git ignores it.
    fn holds_on_to(&self, path: &Path) -> bool {
        match self.judge {
            Judge::Afresh => false,
            Judge::ByPresentRules { made } => !made.contains(path),
            Judge::ByEarlierRules => true,
        }
    }

    /// Whether git tracks an ignored path, or a file in it. Only a first scan asks, as later ones keep what it covers.
    fn is_tracked(&self, path: &Path) -> bool {
        self.judge == Judge::Afresh
            && self.tracked.get_or_init(|| git::tracked_despite_rules(&self.root)).contains(path)
    }

    fn leaf(&mut self, path: &Path, metadata: &Metadata, unchanged: Option<&Node>) -> Kind {
        if metadata.is_file() && metadata.len() <= self.limits.largest_small_file {
            self.small_bytes += metadata.len();
        }
        match unchanged {
            Some(node) => node.kind.clone(),
            None if metadata.is_file() => Kind::Unread,
            None if metadata.is_symlink() => {
                fs::read_link(path).map_or(Kind::Uncovered(Obstacle::Unreadable), |target| Kind::Link(target.into()))
            }
            None => Kind::Uncovered(Obstacle::Special),
        }
    }

    fn folder(&mut self, path: &Path, earlier: Option<&Folder>, same_names: bool, above: Above) -> Kind {
        if above.depth > DEEPEST {
            return Kind::Uncovered(Obstacle::TooDeep);
        }
        let rules = match earlier {
            Some(earlier) if self.judge == Judge::ByEarlierRules => earlier.rules.clone(),
            // Rules come with a new file, which would have changed the folder's stamp.
            Some(earlier) if same_names && earlier.rules == Rules::default() => Rules::default(),
            _ => Rules::read(path),
        };
        let rules_changed = above.rules_changed || earlier.is_some_and(|earlier| earlier.rules != rules);
        let scope = Scope::new(path, &rules, above.scope);
        let inside = Above { scope: Some(&scope), rules_changed, depth: above.depth + 1, ..above };

        let mut entries = Vec::with_capacity(earlier.map_or(0, |earlier| earlier.entries.len()));
        let mut add = |name: OsString, earlier: Option<&Node>| {
            if (earlier.is_some() || !self.is_full())
                && let Some(node) = self.entry(&path.join(&name), earlier, inside)
            {
                entries.push((name, node));
            }
        };
        match earlier {
            Some(earlier) if same_names && !rules_changed => {
                earlier.entries.iter().for_each(|(name, node)| add(name.clone(), Some(node)));
            }
            _ => {
                let Ok(names) = names_in(path) else { return Kind::Uncovered(Obstacle::Unreadable) };
                for name in names {
                    let earlier = earlier.and_then(|earlier| earlier.get(&name));
                    add(name, earlier);
                }
            }
        }
        entries.shrink_to_fit();
        Kind::Folder(Box::new(Folder { rules, entries }))
    }

    /// Puts a copy of each file below `node` in `packs`, unless they have one.
    pub fn keep(&mut self, path: &Path, node: &mut Node, packs: &mut Packs) -> io::Result<()> {
        let Kind::Folder(folder) = &mut node.kind else { return Ok(()) };
        for (name, node) in &mut folder.entries {
            let size = node.stamp.size;
            let large_bytes = self.large_bytes + if size > self.limits.largest_small_file { size } else { 0 };
            match &node.kind {
                Kind::Folder(_) => self.keep(&path.join(name), node, packs)?,
                Kind::Link(_) | Kind::Uncovered(_) => {}
                Kind::File(hash) if packs.holds(hash) => self.large_bytes = large_bytes,
                _ if size > self.limits.largest_small_file
                    && (size > self.limits.largest_file || large_bytes > self.limits.large_bytes) =>
                {
                    node.kind = Kind::Uncovered(Obstacle::TooLarge);
                }
                Kind::File(_) | Kind::Unread => {
                    self.large_bytes = large_bytes;
                    // The stamp is from before the reading, so a change during it shows at the next scan.
                    node.kind = match file::read(&path.join(name), self.limits.largest_file) {
                        Ok(bytes) => Kind::File(packs.put(&bytes)?),
                        Err(_) => Kind::Uncovered(Obstacle::Unreadable),
                    };
                }
            }
        }
        Ok(())
    }
}

fn names_in(folder: &Path) -> io::Result<BTreeSet<OsString>> {
    let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name()));
    names.filter(|name| !name.as_ref().is_ok_and(|name| name == ".git" || file::is_draft(name))).collect()
}
