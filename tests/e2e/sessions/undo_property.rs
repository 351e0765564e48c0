//! Seeded turns of edits, commands, subagents, the user's own edits and kills, which are then undone and redone.
//! `UNDOS=500` tries more of them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, thread};

use fastrand::Rng;

use super::files_under;
use crate::support::*;

const FILES: [&str; 8] = ["a", "b", "c", "d/a", "d/b", "d/e/a", "f/a", "f/e/b"];
const FOLDERS: [&str; 4] = ["d", "d/e", "f", "f/e"];
/// One is ignored by `.gitignore`, one by the repository's own list, and one with its folder.
const IGNORED: [&str; 3] = ["debug.log", ".env", "cache/kept"];
/// It is made outside the workspace by a command that then waits to be killed.
const KILL_ME: &str = "../kill-me";

type Tree = BTreeMap<PathBuf, Entry>;

#[derive(Clone, Debug, PartialEq)]
enum Entry {
    File { text: String, mode: u32 },
    Link(PathBuf),
    Folder { mode: u32 },
}

/// All of a workspace but git's own files.
fn tree(root: &Path) -> Tree {
    let (mut tree, mut folders) = (Tree::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap().flatten().filter(|entry| entry.file_name() != ".git") {
            let (path, metadata) = (entry.path(), entry.metadata().unwrap());
            let mode = metadata.permissions().mode();
            let found = if metadata.is_symlink() {
                Entry::Link(fs::read_link(&path).unwrap())
            } else if metadata.is_dir() {
                folders.push(path.clone());
                Entry::Folder { mode }
            } else {
                Entry::File { text: fs::read_to_string(&path).unwrap(), mode }
            };
            tree.insert(path.strip_prefix(root).unwrap().into(), found);
        }
    }
    tree
}

/// The user, who edits files while the model thinks, and knows what an undo must leave.
struct User {
    root: PathBuf,
    /// Each path as the user last left it, or else as it was before the turn.
    expected: Tree,
}

impl User {
    fn edits(&mut self, random: &mut Rng) {
        let before = tree(&self.root);
        let path = self.root.join(random.choice([&FILES[..], &[".env", "own"]].concat()).unwrap());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // A link may lead nowhere.
        if let Ok(mut file) = File::options().append(true).create(true).open(path) {
            writeln!(file, "typed by the user {}", random.u64(..)).unwrap();
        }
        self.expected.extend(tree(&self.root).into_iter().filter(|(path, entry)| before.get(path) != Some(entry)));
    }

    /// A folder that the turn made has to stay if something of the user's is in it.
    fn expects(&self, found: &Tree) -> Tree {
        let folders = self.expected.keys().flat_map(|path| path.ancestors().skip(1));
        let folders = folders.filter_map(|folder| Some((folder.to_owned(), found.get(folder)?.clone())));
        folders.chain(self.expected.clone()).collect()
    }
}

fn command(random: &mut Rng) -> String {
    let [file, other] = [(); 2].map(|()| random.choice(FILES).unwrap());
    let [folder, other_folder] = [(); 2].map(|()| random.choice(FOLDERS).unwrap());
    let number = random.u32(..);
    match random.u8(..14) {
        0 | 1 => format!("sed -i 's/^top/top {number}/' {file} {other} notes"),
        2 => format!("mv {file} {other}"),
        3 => format!("mv -T {folder} {other_folder}"),
        4 => format!("rm -r {folder}"),
        5 => format!("rm {}", random.choice([file, "notes", ".gitignore"]).unwrap()),
        6 => format!("chmod {} {file}", random.choice([600, 644, 755]).unwrap()),
        7 => format!("chmod {} {folder}", random.choice([700, 755]).unwrap()),
        8 => format!("mkdir -p {folder}; echo top {number} >{file}"),
        9 => format!("ln -sf \"$PWD\"/{other} {file}"),
        10 => format!("cp -RT {folder} copy"),
        11 => ": >.gitignore".into(),
        12 => "echo notes >>.gitignore".into(),
        _ => "rm -rf .git".into(),
    }
}

fn call(random: &mut Rng, is_lead: bool) -> Reply {
    let (path, text) = (random.choice(FILES).unwrap(), format!("top {}", random.u32(..)));
    match random.u8(..10) {
        0 | 1 => Reply::call("edit", json!({ "path": path, "old_string": "top", "new_string": text })),
        2 => Reply::call("write", json!({ "path": path, "content": text })),
        3 | 4 if is_lead => Reply::call("agent", json!({ "task": "Help." })),
        3 | 4 => Reply::text("Helped."),
        5 => Reply::bash(&format!("{}; {}", command(random), command(random))),
        _ => Reply::bash(&command(random)),
    }
}

/// Runs a turn to its end or its kill, and returns the id of its session.
fn work(scratch: &Scratch, user: &Mutex<Option<User>>, random: &mut Rng) -> String {
    let mut command = scratch.command(["run", "--workspace-trust", "off", "--approval", "full", "Go."]);
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    wait_until("the turn ends", || scratch.exists(KILL_ME) || child.try_wait().unwrap().is_some());
    if scratch.exists(KILL_ME) {
        wait_until("the session is saved", || {
            !scratch.run(["sessions", "all", "--format", "json"]).stdout.starts_with("[]")
        });
        child.kill().unwrap();
        let is_noted = |path: &PathBuf| {
            path.extension().is_some_and(|it| it == "window") && fs::read(path).unwrap().ends_with(b"\n")
        };
        wait_until("the kill is noted", || files_under(&scratch.home.join("checkpoints")).iter().any(is_noted));
        // The clock that stamps files has to move on.
        thread::sleep(Duration::from_millis(30));
    }
    child.wait().unwrap();
    user.lock().unwrap().as_mut().unwrap().edits(random);
    scratch.run(["sessions", "all"]).stdout[..36].into()
}

/// `crystal sessions VERB ID`, after a first try that is killed once it has been noted, if `is_killed`.
fn carry_out(scratch: &Scratch, verb: &str, id: &str, is_killed: bool) {
    if !is_killed {
        scratch.run(["sessions", verb, id]).exits(0);
        return;
    }
    let mut child = scratch.command(["sessions", verb, id]).stdout(Stdio::null()).spawn().unwrap();
    let is_noted = || {
        let stores = fs::read_dir(scratch.home.join("checkpoints")).into_iter().flatten().flatten();
        let mut files = stores.flat_map(|store| fs::read_dir(store.path()).into_iter().flatten().flatten());
        files.any(|file| file.path().extension().is_some_and(|it| *it == *format!("{verb}ing")))
    };
    while !is_noted() && child.try_wait().unwrap().is_none() {}
    child.kill().unwrap();
    child.wait().unwrap();
    // Whatever the next start is for, it finishes what was cut short.
    scratch.run(["run", "--workspace-trust", "off", "Go on."]).exits(0);
}

#[test]
fn undo_leaves_the_users_work_and_nothing_else_and_redo_reverses_it() {
    for seed in 0..env::var("UNDOS").map_or(24, |count| count.parse().unwrap()) {
        let (mut random, user) = (Rng::with_seed(seed), Arc::new(Mutex::new(None::<User>)));
        let (mut model, meanwhile, mut rounds) = (random.fork(), user.clone(), random.u8(4..14));
        let mock = Mock::new(move |request| {
            if rounds == 0 {
                return Reply::text("Done.");
            }
            if model.u8(..3) == 0 {
                meanwhile.lock().unwrap().as_mut().unwrap().edits(&mut model);
            }
            rounds -= 1;
            match rounds {
                0 if seed % 3 == 0 => Reply::bash(&format!("{}; touch {KILL_ME}; sleep 60", command(&mut model))),
                _ => call(&mut model, request.offers("agent")),
            }
        });
        let scratch = Scratch::with(&mock).config(json!({ "sandbox": { "enabled": false } }));
        for name in ["a", "b", "d/a", "d/e/a", "notes"].into_iter().chain(IGNORED) {
            scratch.write(name, format!("top of {name}\r\nend"));
        }
        scratch.write(".gitignore", "*.log\ncache/\n");
        scratch.write(".git/info/exclude", ".env\n");
        let root = &scratch.workspace;
        *user.lock().unwrap() = Some(User { root: root.clone(), expected: tree(root) });

        let id = work(&scratch, &user, &mut random);
        let (after, story) = (tree(root), scratch.run(["sessions", "export", &id]).stdout);
        // Without one, the workspace would count as a folder of the repository that the tests are in.
        fs::create_dir_all(root.join(".git")).unwrap();
        carry_out(&scratch, "undo", &id, seed % 4 == 1);
        let undone = tree(root);
        assert_eq!(undone, user.lock().unwrap().as_ref().unwrap().expects(&undone), "seed {seed}, undo\n{story}");
        carry_out(&scratch, "redo", &id, seed % 4 == 2);
        assert_eq!(tree(root), after, "seed {seed}, redo\n{story}");
    }
}
