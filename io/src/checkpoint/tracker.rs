//! One workspace's checkpoints: its last tree, its store, and the programs that are running in it.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime};
use std::{env, io, thread};

use crystal_state::change::{Changes, Gap};

use super::hash::Hash;
use super::packs::Packs;
use super::scan::{Judge, Limits, Scan};
use super::tree::Node;
use super::unrecorded::{Interrupted, Start, Unrecorded, WindowNotes, read_tree};
use super::{Checkpoints, git, report};
use crate::Cancel;
use crate::home::Home;

/// How long a program waits for a scan. It then runs, and is not covered.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// The file in the store that has a recent tree, which spares a new process from reading every file.
const CACHE: &str = "tree";
const LOST: &str = "its checkpoint was lost";

pub(super) struct Tracker {
    root: PathBuf,
    home: PathBuf,
    pub store: PathBuf,
    limits: Limits,
    // These are locked in the order that they stand in.
    window: Mutex<Option<Window>>,
    baseline: Mutex<Baseline>,
    /// The folders that programs have made.
    made: Mutex<BTreeSet<PathBuf>>,
    packs: Mutex<Packs>,
}

/// The time in which one or more programs run.
struct Window {
    programs: usize,
    notes: WindowNotes,
    /// The error says why their changes cannot be known.
    start: Result<Start, String>,
}

/// The workspace as it was last seen.
#[derive(Default)]
enum Baseline {
    #[default]
    Unknown,
    Known(Node),
    /// Finding this out takes too long to do it for each program.
    TooLarge,
}

impl Checkpoints {
    /// Takes a root's first baseline in the background, so that a program need not wait for all of it.
    pub fn prepare(&self, root: &Path) {
        let tracker = self.tracker(root);
        thread::spawn(move || {
            if let Ok(mut baseline) = tracker.baseline.try_lock()
                && matches!(*baseline, Baseline::Unknown)
            {
                // The program's own checkpoint meets the same trouble, and reports it.
                let _ = tracker.catch_up(&mut baseline);
            }
        });
    }
}

impl Tracker {
    pub fn new(home: &Home, root: &Path, limits: Limits) -> Self {
        let name = Hash::of(root.as_os_str().as_bytes()).fingerprint().0;
        let store = home.checkpoints().join(&name[..16]);
        Self {
            root: root.into(),
            home: home.path().into(),
            packs: Mutex::new(Packs::new(store.clone())),
            store,
            limits,
            window: Mutex::default(),
            baseline: Mutex::default(),
            made: Mutex::default(),
        }
    }

    pub fn packs(&self) -> MutexGuard<'_, Packs> {
        let mut packs = self.packs.lock().unwrap();
        packs.refresh();
        packs
    }

    pub fn begin(self: Arc<Self>, notes: Unrecorded, cancel: &Cancel) {
        let notes = notes.window(&self.store);
        let mut window = self.window.lock().unwrap();
        match &mut *window {
            Some(window) => window.programs += 1,
            None => *window = Some(Window { programs: 1, start: self.clone().start(&notes, cancel), notes }),
        }
    }

    fn start(self: Arc<Self>, notes: &WindowNotes, cancel: &Cancel) -> Result<Start, String> {
        let (sender, receiver) = mpsc::channel();
        let (tracker, cancelled) = (self.clone(), sender.clone());
        thread::spawn(move || sender.send(tracker.catch_up(&mut tracker.baseline.lock().unwrap())));
        cancel.on_cancel(move || drop(cancelled.send(Err("its checkpoint was interrupted".into()))));
        receiver.recv_timeout(LONGEST_WAIT).map_err(|_| "its checkpoint was not ready in time")??;
        self.note_start(&self.baseline.lock().unwrap(), notes)
    }

    /// Notes that changes count from now, in case Crystal is killed before they are reported.
    fn note_start(&self, baseline: &Baseline, notes: &WindowNotes) -> Result<Start, String> {
        let Baseline::Known(tree) = baseline else { return Err(LOST.into()) };
        let git_logs = tree.repositories(&self.root).into_iter().filter(|root| root.to_str().is_some());
        let git_logs = git_logs.map(|root| (root.clone(), git::log_length(&root))).collect();
        let start = Start { root: self.root.clone(), at: SystemTime::now(), git_logs };
        notes.open(&start, tree).map_err(not_stored)?;
        Ok(start)
    }

    /// Takes the workspace as it is now for the baseline, or says why it cannot.
    fn catch_up(&self, baseline: &mut Baseline) -> Result<(), String> {
        let user_home = env::home_dir().and_then(|home| home.canonicalize().ok());
        if self.root.parent().is_none() || user_home.is_some_and(|home| home.starts_with(&self.root)) {
            return Err("checkpoints are off in your home folder and above it".into());
        }
        let made = self.made.lock().unwrap();
        let (earlier, judge) = match std::mem::take(baseline) {
            Baseline::Known(tree) => (Some(tree), Judge::ByPresentRules { made: &made }),
            Baseline::Unknown => (read_tree(&self.store.join(CACHE)), Judge::Afresh),
            Baseline::TooLarge => return Err(self.give_up(baseline)),
        };
        let mut scan = Scan::new(&self.home, self.limits, judge);
        let mut tree = scan.look(&self.root, earlier.as_ref()).ok_or("the workspace is gone")?;
        drop(earlier);
        if scan.is_full() {
            return Err(self.give_up(baseline));
        }
        self.keep(&mut scan, &mut tree)?;
        *baseline = Baseline::Known(tree);
        Ok(())
    }

    fn give_up(&self, baseline: &mut Baseline) -> String {
        *baseline = Baseline::TooLarge;
        self.limits.exceeded(&self.root)
    }

    /// Hands the changes to `note` while the notes of the window still stand in for them.
    pub fn end(&self, note: impl FnOnce(&Changes)) -> Changes {
        let mut slot = self.window.lock().unwrap();
        let window = slot.as_mut().expect("each `end` follows a `begin`");
        let changes = window.start.clone().and_then(|start| {
            let mut baseline = self.baseline.lock().unwrap();
            let Baseline::Known(before) = std::mem::take(&mut *baseline) else {
                return Err(LOST.into());
            };
            let (changes, after) = self.changes(&start, &before, None)?;
            *baseline = after.map_or(Baseline::Unknown, Baseline::Known);
            Ok(changes)
        });
        let changes = changes.unwrap_or_else(uncovered);
        note(&changes);
        let made = changes.files.iter().filter(|change| change.before.is_none() && change.is_folder());
        self.made.lock().unwrap().extend(made.map(|change| change.path.clone()));
        window.programs -= 1;
        if let Some(window) = slot.take_if(|window| window.programs == 0) {
            window.notes.close(&self.store.join(CACHE));
        } else if let Some(window) = slot.as_mut().filter(|_| !changes.files.is_empty()) {
            window.start = self.start_again(&changes, &window.notes);
        }
        changes
    }

    /// Moves the start of a window that stays open, as one does for a job, past the changes that were just `reported`.
    fn start_again(&self, reported: &Changes, notes: &WindowNotes) -> Result<Start, String> {
        let mut baseline = self.baseline.lock().unwrap();
        if reported.files.iter().any(|change| change.path.ends_with(".gitignore")) {
            self.catch_up(&mut baseline)?;
        }
        self.note_start(&baseline, notes)
    }

    /// What a program had changed by the time that Crystal was killed.
    pub fn changes_of(&self, program: &Interrupted) -> Changes {
        self.changes(&program.start, &program.tree, program.killed_at).map_or_else(uncovered, |(changes, _)| changes)
    }

    /// What changed between `start` and `until`, or now. With it comes the new tree, if that is whole.
    fn changes(
        &self,
        start: &Start,
        before: &Node,
        until: Option<SystemTime>,
    ) -> Result<(Changes, Option<Node>), String> {
        let mut scan = Scan::new(&self.home, self.limits, Judge::ByEarlierRules);
        let mut after = scan.look(&self.root, Some(before));
        if let Some(after) = &mut after {
            self.keep(&mut scan, after)?;
        }
        let mut changes = report::changes(start, until, before, after.as_ref());
        if !changes.files.is_empty() {
            let packs = self.packs.lock().unwrap();
            report::count_lines(&mut changes.files, &packs);
            for (repository, log_length) in &start.git_logs {
                // The changes are in the order of their paths, so those in one folder stand together.
                let first = changes.files.partition_point(|change| change.path <= *repository);
                let count = changes.files[first..].partition_point(|change| change.path.starts_with(repository));
                git::attribute(repository, *log_length, &mut changes.files[first..][..count], &packs);
            }
        }
        if scan.is_full() {
            changes.gaps.push(Gap::Workspace { reason: self.limits.exceeded(&self.root) });
        }
        Ok((changes, after.filter(|_| !scan.is_full())))
    }

    fn keep(&self, scan: &mut Scan, tree: &mut Node) -> Result<(), String> {
        let mut packs = self.packs();
        scan.keep(&self.root, tree, &mut packs).and_then(|()| packs.flush()).map_err(not_stored)
    }
}

fn uncovered(reason: String) -> Changes {
    Changes { files: Vec::new(), gaps: vec![Gap::Workspace { reason }] }
}

fn not_stored(error: io::Error) -> String {
    format!("its checkpoint could not be stored: {error}")
}
