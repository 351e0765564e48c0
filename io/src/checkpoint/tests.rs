use std::collections::BTreeMap;
use std::process::Command;
use std::time::{Duration, SystemTime};

use crystal_state::change::Gap;
use crystal_state::undo::{self, Plan, Reason, Restoration};
use tempfile::TempDir;

use super::journal::{Entry, Undo};
use super::*;

/// A workspace and a home, with the changes that a session would have archived.
struct Scene {
    _folder: TempDir,
    root: PathBuf,
    session: SessionId,
    checkpoints: Checkpoints,
    changes: Vec<Changes>,
}

impl Scene {
    /// `script` makes the user's files.
    fn new(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        fs::create_dir(base.join("work")).unwrap();
        let checkpoints = Checkpoints::new(Home::at(base.join("home")));
        let (root, session) = (base.join("work"), SessionId("s".into()));
        let scene = Self { _folder: folder, root, session, checkpoints, changes: Vec::new() };
        scene.user(script);
        scene
    }

    fn user(&self, script: &str) {
        let git = "git() { command git -c user.name=a -c user.email=a@a.test -c commit.gpgsign=false \"$@\"; }";
        let mut shell = Command::new("sh");
        let output = shell.args(["-ec", &format!("{git}\n{script}")]).current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }

    fn begin(&self) {
        self.checkpoints.begin(&self.root, &self.session, &Cancel::default());
    }

    fn end(&mut self) -> &Changes {
        let changes = self.checkpoints.end(&self.root, &self.session);
        self.checkpoints.settle(&self.session);
        self.changes.push_mut(changes)
    }

    fn agent(&mut self, script: &str) -> &Changes {
        self.begin();
        self.user(script);
        self.end()
    }

    fn restart(&mut self) {
        self.checkpoints = Checkpoints::new(self.checkpoints.home.clone());
    }

    fn plan(&self) -> Plan {
        let changes: Changes = self.changes.iter().cloned().collect();
        undo::plan(&changes, &states_of(&changes))
    }

    /// Returns the name of each path that was left, and why.
    fn undo(&self) -> Vec<(String, Reason)> {
        let Restoration { left, .. } =
            self.checkpoints.undo(&self.root, &self.session, &self.session, self.plan()).unwrap();
        let name = |path: PathBuf| path.strip_prefix(&self.root).unwrap().display().to_string();
        left.into_iter().map(|left| (left.path.map(name).unwrap_or_default(), left.reason)).collect()
    }

    fn tree(&self) -> BTreeMap<PathBuf, Option<FileState>> {
        let walk = ignore::WalkBuilder::new(&self.root)
            .standard_filters(false)
            .filter_entry(|entry| entry.file_name() != ".git")
            .build();
        walk.flatten().map(|entry| (entry.path().into(), state_of(entry.path()))).collect()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    fn stored_bytes(&self) -> u64 {
        file::entries(&self.checkpoints.tracker(&self.root).store).map(|entry| entry.metadata().unwrap().len()).sum()
    }
}

const FILES: &str = "mkdir -p d/e empty; printf 'a\\r\\n' >a; echo b >d/b; echo c >d/e/c; chmod 640 a; ln -s a link";

#[test]
fn every_kind_of_change_is_undone_and_redone() {
    for script in [
        "echo more >>a; echo new >new; mkdir -p x/y; echo z >x/y/z",
        "rm -r d empty link",
        "mv d moved; mv a d",
        "chmod 755 a; chmod 500 d/e; chmod 400 d/b",
        "rm link a; ln -s d a; echo file >link",
        "mv d real; ln -s real d",
        "rm a; mkdir a; echo inside >a/inside; ln -sf d/b link",
        "ln -f d/b a",
        "head -c 300000 /dev/urandom >a",
        "cp -p a copy; printf 'A\\r\\n' >a; touch -r copy a",
    ] {
        let mut scene = Scene::new(FILES);
        let before = scene.tree();
        scene.agent(script);
        let after = scene.tree();
        scene.restart();
        assert_eq!((scene.undo(), scene.tree()), (vec![], before), "{script}");
        let redone = scene.checkpoints.redo(&scene.root, &scene.session, false).unwrap().0;
        assert_eq!((redone.left, scene.tree()), (vec![], after), "{script}");
        scene.user("chmod -R u+w .");
    }
}

#[test]
fn what_the_user_did_between_commands_stays() {
    let mut scene = Scene::new("for name in between since mode; do echo 1 >$name; done");
    scene.agent("for name in between since mode; do echo 2 >>$name; done; mkdir made");
    scene.user("echo user >>between; echo user >own; echo user >made/own; chmod 700 mode");
    scene.agent("echo 3 >>between");
    scene.user("echo user >>since");
    let left = [("made", Reason::NotEmpty), ("between", Reason::EditedBetween), ("since", Reason::ChangedSince)];
    assert_eq!(scene.undo(), left.map(|(name, reason)| (name.into(), reason)));
    let texts = ["between", "since", "own", "made/own", "mode"].map(|name| scene.read(name));
    assert_eq!(texts, ["1\n2\nuser\n", "1\n2\nuser\n", "user\n", "user\n", "1\n"]);
    assert_eq!(file::permissions(scene.root.join("mode").metadata().unwrap().mode()), 0o700);
}

#[test]
fn an_ignored_file_is_never_deleted() {
    let files = "git init -q; echo .env >.git/info/exclude; echo '*.log' >.gitignore; mkdir d; echo /key >d/.gitignore
        echo secret | tee .env a.log d/key; sleep 0.05";
    for (script, names) in [
        ("rm -rf .git", [".env", "a.log", "d/key"]),
        (": >.gitignore; rm d/.gitignore", [".env", "a.log", "d/key"]),
        ("mv d e", [".env", "a.log", "e/key"]),
        ("mv .env env; mv d/key key", ["env", "a.log", "key"]),
    ] {
        let mut scene = Scene::new(files);
        scene.agent(script);
        scene.agent("true");
        scene.undo();
        assert_eq!(names.map(|name| scene.read(name)), ["secret\n"; 3], "{script}");
    }
}

#[test]
fn a_file_that_a_command_comes_to_ignore_is_still_restored() {
    let mut scene = Scene::new("echo mine >a");
    let before = scene.tree();
    scene.agent("echo '*' >.gitignore; echo other >a; echo new >b");
    assert_eq!((scene.undo(), scene.tree()), (vec![], before));
}

#[test]
fn a_file_stays_covered_once_git_ignores_it_unless_it_is_in_a_folder_that_a_command_made() {
    let mut scene = Scene::new(FILES);
    let before = scene.tree();
    scene.agent("mkdir built; echo 1 >built/out; printf 'a\\nd/\\nbuilt\\n' >.gitignore");
    assert!(scene.agent("echo 2 >built/out; echo 2 >d/new").is_empty());
    scene.user("echo 1 >built/out; rm d/new");
    scene.agent("rm -r a d");
    assert_eq!((scene.undo(), scene.tree()), (vec![], before));

    scene.agent("echo a >.gitignore");
    scene.agent("true");
    scene.restart();
    assert!(scene.agent("echo other >a").is_empty(), "a new process goes by the rules as they are");
}

#[test]
fn a_file_that_git_tracks_is_covered_even_in_an_ignored_folder() {
    let mut scene = Scene::new("git init -q; echo out >.gitignore; mkdir -p out/js; echo 1 >out/js/a; git add -f out");
    scene.agent("true");
    assert_eq!(scene.agent("echo 2 >out/js/a; echo built >out/js/b").files.len(), 1);
    scene.agent("rm out/js/a");
    assert_eq!(
        (scene.undo(), scene.read("out/js/a"), scene.read("out/js/b")),
        (vec![], "1\n".into(), "built\n".into())
    );
}

#[test]
fn the_loss_of_an_ignored_file_is_told_but_not_what_a_build_makes() {
    let mut scene = Scene::new("printf '.env\\nout/\\n' >.gitignore; echo secret >.env");
    assert!(scene.agent("mkdir out; echo 1 >out/a").is_empty());
    scene.agent("echo 2 >out/a; rm .env");
    assert_eq!(scene.undo(), [(".env".into(), Reason::NotCovered("ignored by git, so no copy was kept".into()))]);
}

#[test]
fn a_file_that_one_from_elsewhere_was_moved_over_comes_back() {
    let mut scene = Scene::new("echo mine >a; echo draft >../draft; sleep 0.05");
    scene.agent("mv ../draft a");
    assert_eq!((scene.undo(), scene.read("a")), (vec![], "mine\n".into()));
}

#[test]
fn a_move_of_head_is_seen_in_an_inner_repository_and_in_either_format_of_refs() {
    for format in ["files", "reftable"] {
        // A git that knows no other format passes over the variable.
        let mut scene = Scene::new(&format!(
            "export GIT_DEFAULT_REF_FORMAT={format}; git init -qb main inner; cd inner; echo 1 | tee a b; git add .
            git commit -qm 1; git checkout -qb other; echo 2 >a; git commit -qam 2; git checkout -q main"
        ));
        scene.agent("echo new >outer; cd inner; git checkout -q other; echo 3 >b; git commit -qam 3");
        assert_eq!(scene.undo(), [("inner/a".into(), Reason::ByGit)], "{format}");
        assert!(scene.read("inner/b") == "1\n" && !scene.root.join("outer").exists());
    }
}

#[test]
fn what_git_changed_in_moving_head_is_left() {
    let history = "git init -qb main; mkdir d; echo 1 | tee a b d/c; git add .; git commit -qm 1
        git checkout -qb other; echo 2 >a; git rm -qr d; echo 2 >new; git add .; git commit -qm 2; git checkout -q main";
    let mut scene = Scene::new(history);
    scene.agent("git checkout -q other; echo 3 >b");
    assert_eq!(scene.undo(), ["a", "d/c", "new"].map(|name| (name.into(), Reason::ByGit)));
    scene.user("test -z \"$(git status --porcelain)\"; test ! -e d");

    // A commit changes no file, and going there and back again changes none in the end.
    let mut scene = Scene::new(history);
    for script in ["echo 3 >a; git commit -qam 3", "git checkout -q other", "git checkout -q main"] {
        scene.agent(script);
    }
    assert_eq!((scene.undo(), scene.read("a")), (vec![], "1\n".into()));

    for script in ["git reset -q --hard other", "git commit -qam 3; git reset -q --hard HEAD~1", "git stash -q"] {
        let mut scene = Scene::new(history);
        scene.user("echo uncommitted >a");
        scene.agent(script);
        scene.undo();
        assert_eq!(scene.read("a"), "uncommitted\n", "{script}");
    }
}

#[test]
fn what_is_past_a_limit_is_named() {
    let mut scene = Scene::new("head -c 2000 /dev/zero >large; echo small >small");
    scene.checkpoints.limits = Limits { paths: 5, largest_small_file: 100, largest_file: 1000, ..Limits::USUAL };
    let (path, reason) = (scene.root.join("large"), "too large to keep a copy of".into());
    assert_eq!(scene.agent("echo >>large").gaps, [Gap::File { path, reason }]);
    let too_many = [Gap::Workspace { reason: scene.checkpoints.limits.exceeded(&scene.root) }];
    assert_eq!(scene.agent("touch 1 2 3 4 5 6; echo other >small").gaps, too_many);
    assert_eq!(scene.agent("true").gaps, too_many);
    scene.undo();
    assert_eq!(scene.read("small"), "small\n");
}

#[test]
fn programs_that_overlap_lose_no_change() {
    let mut scene = Scene::new(FILES);
    let before = scene.tree();
    scene.begin();
    scene.user("echo first >a");
    scene.agent("echo second >d/b");
    scene.user("rm d/e/c");
    scene.end();
    assert_eq!((scene.undo(), scene.tree()), (vec![], before));
}

#[test]
fn two_processes_share_one_store() {
    let mut scene = Scene::new(FILES);
    let (before, other) = (scene.tree(), Checkpoints::new(scene.checkpoints.home.clone()));
    for round in 0..3 {
        scene.agent(&format!("echo {round} >a"));
        other.keep(&scene.root, format!("{}\n", round + 1).as_bytes()).unwrap();
    }
    scene.checkpoints = other;
    assert_eq!((scene.undo(), scene.tree()), (vec![], before));
}

#[test]
fn an_expired_copy_is_reported_and_then_kept_anew() {
    let mut scene = Scene::new("echo 1 | tee a b");
    scene.agent("echo 2 >a");
    crate::home::expiry::expire(&scene.checkpoints.home.checkpoints(), 0);
    assert_eq!(scene.undo(), [("a".into(), Reason::Failed("the earlier content has expired".into()))]);
    scene.changes.clear();
    scene.agent("rm b");
    assert_eq!((scene.undo(), scene.read("b")), (vec![], "1\n".into()));
}

#[test]
fn a_store_that_a_power_cut_has_torn_heals() {
    for torn in ["pack", "index"] {
        let mut scene = Scene::new(FILES);
        scene.agent("true");
        scene.user(&format!("for file in ../home/checkpoints/*/*.{torn}; do truncate -s -3 $file; done"));
        let before = scene.tree();
        scene.restart();
        scene.agent("rm -r a d");
        scene.restart();
        assert_eq!((scene.undo(), scene.tree()), (vec![], before));
    }
}

#[test]
fn versions_of_a_large_file_share_their_bytes() {
    let scene = Scene::new("true");
    let mut random = fastrand::Rng::with_seed(1);
    let mut bytes: Vec<u8> = (0..1 << 20).map(|_| random.u8(..)).collect();
    for _ in 0..10 {
        bytes.insert(random.usize(..bytes.len()), b'x');
        scene.checkpoints.keep(&scene.root, &bytes).unwrap();
    }
    assert!(scene.stored_bytes() < 2 << 20, "{}", scene.stored_bytes());
}

#[test]
fn the_changes_of_a_killed_command_are_found_without_those_made_after_the_kill() {
    let mut scene = Scene::new(FILES);
    scene.begin();
    scene.user("rm a; echo command >d/b; echo | tee -a ../home/checkpoints/*/*.window; sleep 0.05; echo user >own");
    scene.restart();
    assert_eq!(scene.checkpoints.unsettled().collect::<Vec<_>>(), [scene.session.clone()]);
    let record = |changes| {
        scene.changes.push(changes);
        Ok::<_, ()>(())
    };
    scene.checkpoints.recover(&scene.session, record).unwrap();
    assert_eq!((scene.undo(), scene.checkpoints.unsettled().count()), (vec![], 0));
    assert_eq!(["a", "d/b", "own"].map(|name| scene.read(name)), ["a\r\n", "b\n", "user\n"]);
}

#[test]
fn an_undo_that_was_killed_is_finished_and_its_draft_swept() {
    let mut scene = Scene::new(FILES);
    let before = scene.tree();
    scene.agent("rm -r d; rm link; echo file >link; echo other >a");
    let undo = Undo { session: scene.session.clone(), branch: scene.session.clone(), steps: scene.plan().steps };
    let entry = Entry::create(&scene.checkpoints.tracker(&scene.root).store, undo).unwrap();
    assert_eq!(scene.checkpoints.finish_interrupted(&scene.root), [], "its process is still at it");
    scene.user("rm link; mkdir d; echo b >d/b; touch d/.crystal-draft-left");
    drop(entry);
    assert_eq!(scene.checkpoints.finish_interrupted(&scene.root)[0].left, []);
    assert_eq!(scene.tree(), before);
}

#[test]
fn a_stamp_is_trusted_only_once_no_change_can_share_it() {
    let file = tempfile::tempfile().unwrap().metadata().unwrap();
    let now = tree::nanoseconds(SystemTime::UNIX_EPOCH + Duration::from_millis(100_500));
    let is_settled = |ms: i64| tree::Stamp { changed: ms * 1_000_000, ..tree::Stamp::of(&file) }.is_settled(now);
    assert_eq!([100_490, 100_400, 100_000, 99_000, 98_000].map(is_settled), [false, true, false, false, true]);
}
