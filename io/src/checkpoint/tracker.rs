//! One workspace's checkpoints: its last tree, its store, and the programs that are running in it.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, Once};
use std::time::{Duration, SystemTime};
use std::{env, fs, io, thread};

use crystal_state::change::{Changes, Gap};

use super::hash::Hash;
use super::packs::Packs;
use super::report;
use super::scan::{Judge, Limits, Scan};
use super::tree::Node;
use crate::home::Home;
use crate::{Cancel, file};

/// How long a program waits for a scan. It then runs, and is not covered.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// The last tree, which spares the next process from reading every file.
const TREE: &str = "tree";

pub(super) struct Tracker {
    root: PathBuf,
    home: PathBuf,
    store: PathBuf,
    limits: Limits,
    prepared: Once,
    // These are locked in the order that they stand in.
    window: Mutex<Window>,
    baseline: Mutex<Baseline>,
    packs: Mutex<Packs>,
}

/// The time in which one or more programs run.
#[derive(Default)]
struct Window {
    programs: usize,
    /// Why their changes cannot be known.
    uncovered: Option<String>,
}

/// The workspace as it was last seen.
#[derive(Default)]
struct Baseline {
    tree: Option<(Node, SystemTime)>,
    /// The tree on the disk is this one.
    is_saved: bool,
    /// The workspace was past the limits, which is too costly to find out for each program.
    is_too_large: bool,
}

impl Tracker {
    pub fn new(home: &Home, root: &Path, limits: Limits) -> Self {
        let name = Hash::of(root.as_os_str().as_bytes()).fingerprint().0;
        let store = home.path().join("checkpoints").join(&name[..16]);
        Self {
            root: root.into(),
            home: home.path().into(),
            packs: Mutex::new(Packs::new(store.clone())),
            store,
            limits,
            prepared: Once::new(),
            window: Mutex::default(),
            baseline: Mutex::default(),
        }
    }

    pub fn packs(&self) -> MutexGuard<'_, Packs> {
        let mut packs = self.packs.lock().unwrap();
        packs.refresh();
        packs
    }

    pub fn prepare(self: Arc<Self>) {
        self.prepared.call_once(|| {
            let tracker = self.clone();
            thread::spawn(move || {
                let mut baseline = tracker.baseline.lock().unwrap();
                if baseline.tree.is_none() {
                    // The next `begin` meets the same trouble, and reports it.
                    let _ = tracker.catch_up(&mut baseline);
                }
            });
        });
    }

    pub fn begin(self: Arc<Self>, cancel: &Cancel) {
        let mut window = self.window.lock().unwrap();
        window.programs += 1;
        if window.programs > 1 {
            return;
        }
        let (sender, receiver) = crossbeam_channel::unbounded();
        let (tracker, cancelled) = (self.clone(), sender.clone());
        thread::spawn(move || sender.send(tracker.catch_up(&mut tracker.baseline.lock().unwrap())));
        cancel.on_cancel(move || drop(cancelled.send(Err("the checkpoint was interrupted".into()))));
        let late = |_| Err("the checkpoint of the workspace was not ready in time".into());
        window.uncovered = receiver.recv_timeout(LONGEST_WAIT).unwrap_or_else(late).err();
    }

    /// Takes the workspace as it is now for the baseline, or says why it cannot.
    fn catch_up(&self, baseline: &mut Baseline) -> Result<(), String> {
        let user_home = env::home_dir().and_then(|home| home.canonicalize().ok());
        if self.root.parent().is_none() || user_home.is_some_and(|home| home.starts_with(&self.root)) {
            return Err("checkpoints are off in the home folder and above it".into());
        }
        if baseline.is_too_large {
            return Err(self.too_large());
        }
        let earlier = baseline.tree.take().map(|(tree, _)| tree).or_else(|| self.load());
        let mut scan = Scan::new(&self.home, self.limits, Judge::ByPresentRules);
        let mut tree = scan.look(&self.root, earlier.as_ref()).ok_or("the workspace is gone")?;
        if scan.is_full() {
            baseline.is_too_large = true;
            return Err(self.too_large());
        }
        self.keep(&mut scan, &mut tree)?;
        if !baseline.is_saved || earlier.as_ref() != Some(&tree) {
            drop(earlier);
            self.save(&tree).map_err(not_stored)?;
        }
        *baseline = Baseline { tree: Some((tree, SystemTime::now())), is_saved: true, is_too_large: false };
        Ok(())
    }

    pub fn end(&self) -> Changes {
        let mut window = self.window.lock().unwrap();
        window.programs = window.programs.checked_sub(1).expect("each `end` follows a `begin`");
        let changes = match &window.uncovered {
            Some(reason) => Err(reason.clone()),
            None => self.changes(&mut self.baseline.lock().unwrap()),
        };
        changes.unwrap_or_else(|reason| Changes { files: Vec::new(), gaps: vec![Gap::Workspace { reason }] })
    }

    fn changes(&self, baseline: &mut Baseline) -> Result<Changes, String> {
        let (before, since) = baseline.tree.take().ok_or("the checkpoint of the workspace was lost")?;
        let mut scan = Scan::new(&self.home, self.limits, Judge::ByEarlierRules);
        let mut after = scan.look(&self.root, Some(&before));
        if let Some(after) = &mut after {
            self.keep(&mut scan, after)?;
        }
        let mut changes = report::changes(&self.root, &before, after.as_ref(), since);
        if !changes.files.is_empty() {
            let packs = self.packs();
            report::count_lines(&mut changes.files, &packs);
            let states = changes.files.iter().flat_map(|change| change.before.iter().chain(&change.after));
            packs.renew(states.filter_map(|state| Hash::parse(state.content()?)));
        }
        if scan.is_full() {
            changes.gaps.push(Gap::Workspace { reason: self.too_large() });
        } else {
            baseline.is_saved &= after.as_ref() == Some(&before);
            baseline.tree = after.map(|after| (after, since));
        }
        Ok(changes)
    }

    fn keep(&self, scan: &mut Scan, tree: &mut Node) -> Result<(), String> {
        let mut packs = self.packs();
        scan.keep(&self.root, tree, &mut packs).and_then(|()| packs.flush()).map_err(not_stored)
    }

    fn load(&self) -> Option<Node> {
        postcard::from_bytes(&fs::read(self.store.join(TREE)).ok()?).ok()
    }

    fn save(&self, tree: &Node) -> io::Result<()> {
        file::private::create_folder(&self.store)?;
        let draft = tempfile::NamedTempFile::new_in(&self.store)?;
        let written = postcard::to_io(tree, io::BufWriter::new(draft)).map_err(io::Error::other)?;
        Ok(written.into_inner()?.persist(self.store.join(TREE)).map(drop)?)
    }

    fn too_large(&self) -> String {
        let Limits { paths, small_bytes, .. } = self.limits;
        format!("the workspace has over {paths} files or {} MiB that git does not ignore", small_bytes >> 20)
    }
}

fn not_stored(error: io::Error) -> String {
    format!("the checkpoint could not be stored: {error}")
}
