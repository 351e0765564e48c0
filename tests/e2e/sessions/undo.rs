//! Undo and export on real files, from a script and through a front end with no screen.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::mpsc::{self, Receiver};

use crystal_io::driver::{Launcher, Session};
use crystal_io::home::Home;
use crystal_state::front_end::{Action, Answer, Ask, Event, Report};
use crystal_state::id::SessionId;

use super::{file, obliging, say};
use crate::support::*;

struct Headless {
    session: Session,
    reports: Receiver<Report>,
}

impl Headless {
    fn start(scratch: &Scratch) -> Self {
        let launcher = Launcher::new(Home::at(scratch.home.clone()), scratch.workspace.clone());
        let (sender, reports) = mpsc::channel();
        Self { session: launcher.start(move |report| drop(sender.send(report))).unwrap(), reports }
    }

    fn until<T>(&self, action: Action, wanted: impl Fn(Report) -> Option<T>) -> T {
        self.session.send(action);
        std::iter::repeat_with(|| self.reports.recv_timeout(DEADLINE).unwrap()).find_map(wanted).unwrap()
    }

    fn until_it_says(&self, action: Action, wanted: &str) {
        self.until(action, |report| match report {
            Report::Event(Event::NoteWritten(text) | Event::ErrorWritten(text)) if text.contains(wanted) => Some(()),
            _ => None,
        });
    }
}

fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({ "path": path, "old_string": old, "new_string": new })
}

#[test]
fn undo_restores_files_byte_for_byte_and_leaves_alone_what_the_user_changed() {
    let changes = Reply::call("edit", edit("crlf.txt", "one\ntwo", "1\n2\n3"))
        .and_call("edit", edit("run.sh", "old", "new"))
        .and_call("edit", edit("run.sh", "new", "newer"))
        .and_call("write", json!({ "path": "created.txt", "content": "x" }))
        .and_call("edit", edit("mine.txt", "a", "b"));
    let mock = Mock::replying([changes, Reply::text("Done.")]);
    let scratch = Scratch::with(&mock).trusted().config(json!({ "approval": "edit" }));
    let originals: [(&str, &[u8]); 2] = [("crlf.txt", b"\xef\xbb\xbfone\r\ntwo\r\nlast"), ("run.sh", b"old \xff\n")];
    for (name, bytes) in originals {
        fs::set_permissions(scratch.write(name, bytes), fs::Permissions::from_mode(0o755)).unwrap();
    }
    scratch.write("mine.txt", "a");

    let crystal = Headless::start(&scratch);
    crystal.until(Action::Submit("Go.".into()), |report| {
        matches!(report, Report::Event(Event::TurnFinished(_))).then_some(())
    });
    assert!(originals.iter().all(|(name, bytes)| fs::read(scratch.workspace.join(name)).unwrap() != *bytes));
    crystal.until_it_says(Action::Submit("/export out.md".into()), "Exported to");
    crystal.until_it_says(Action::Submit("/export mine.txt".into()), "exists already");
    scratch.write("mine.txt", "my own");

    let (id, left) = crystal.until(Action::Submit("/undo".into()), |report| match report {
        Report::Ask(id, Ask::Restore { left, .. }) => Some((id, left)),
        _ => None,
    });
    crystal.until_it_says(Action::Answer(id, Answer::Yes), "Restored crlf.txt, run.sh.");
    for (name, bytes) in originals {
        let path = scratch.workspace.join(name);
        assert_eq!(
            (fs::read(&path).unwrap(), path.metadata().unwrap().permissions().mode() & 0o777),
            (bytes.to_vec(), 0o755)
        );
    }
    assert!(
        !scratch.exists("created.txt")
            && scratch.read("mine.txt") == "my own"
            && scratch.read("out.md").contains("Go.")
    );
    assert_eq!(Vec::from_iter(left.into_iter().flat_map(|left| left.path)), [scratch.workspace.join("mine.txt")]);
    drop(crystal);
    assert_eq!(
        scratch.run(["sessions"]).stdout.lines().count(),
        1,
        "the old session stays, and the empty branch leaves nothing"
    );
}

#[test]
fn a_script_reads_the_receipt_and_undoes_turn_after_turn() {
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    let path = scratch.write("a.txt", "1\n");
    let first = say(&scratch, &[], "$echo 2 >>a.txt");
    let flags = ["run", "--workspace-trust", "off", "--approval", "full", "--format", "json", "-c", "$rm a.txt; false"];
    let finish = &scratch.run(flags).exits(0).events("step_finish")[0];
    assert_eq!(finish["files"], json!([{ "path": path, "change": "deleted", "added": 0, "removed": 2 }]));
    assert_eq!(finish["lastCommand"], json!({ "command": "rm a.txt; false", "exitCode": 1 }));

    let undone = scratch.run(["sessions", "undo", &first, "--format", "json"]).exits(0);
    let undone: Value = serde_json::from_str(&undone.stdout).unwrap();
    assert_eq!((&undone["restored"], scratch.read("a.txt")), (&json!([path]), "1\n2\n".into()));
    let branch = undone["session"].as_str().unwrap();
    let listed: Value = serde_json::from_str(&scratch.run(["sessions", "--format", "json"]).stdout).unwrap();
    assert_eq!(
        [&listed[0]["id"], &listed[0]["turns"], &listed[0]["latest"]],
        [&json!(branch), &json!(1), &Value::Null]
    );
    scratch.run(["sessions", "undo", &first]).exits(1).says("undone already").says(branch);
    scratch.run(["sessions", "undo", branch]).exits(0).says("Restored a.txt.").never_says("goes on as");
    assert_eq!(scratch.read("a.txt"), "1\n");

    scratch.run(["sessions", "redo", branch]).exits(0);
    scratch.run(["sessions", "redo", branch]).exits(0).says("Removed a.txt.");
    assert_eq!(say(&scratch, &["--continue"], "Go on."), first);
}

#[test]
fn undo_says_when_a_copy_has_expired() {
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    scratch.write("a.txt", "1");
    let id = say(&scratch, &[], "$echo 2 >a.txt");
    fs::remove_dir_all(scratch.home.join("checkpoints")).unwrap();
    scratch.run(["sessions", "undo", &id]).exits(1).says("Left a.txt: the earlier content has expired.");
    assert_eq!(scratch.read("a.txt"), "2\n");
}

#[test]
fn checkpoints_cover_the_repository_from_any_folder_of_it_and_an_added_folder() {
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    let names = ["package/a.txt", "top.txt", "../library/b.txt"];
    let paths = names.map(|name| scratch.write(name, "mine"));
    let [package, library] = [0, 2].map(|index| paths[index].parent().unwrap().to_str().unwrap());
    let id = say(&scratch, &["-w", package, "--add-dir", library], "$rm a.txt ../top.txt ../../library/b.txt");
    assert!(!names.iter().any(|name| scratch.exists(name)));
    scratch.run(["sessions", "undo", &id]).exits(0);
    assert_eq!(names.map(|name| scratch.read(name)), ["mine"; 3]);
}

#[test]
fn a_repository_in_the_home_folder_is_covered_only_below_the_workspace() {
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    scratch.write(scratch.user.join(".git/HEAD"), "ref: refs/heads/main\n");
    let path = scratch.write(scratch.user.join("project/a.txt"), "mine");
    let project = path.parent().unwrap();
    let id = say(&scratch, &["-w", project.to_str().unwrap()], "$rm a.txt");
    scratch.run(["sessions", "undo", &id]).exits(0);
    assert_eq!(scratch.read(&path), "mine");
    assert_eq!(fs::read_dir(scratch.home.join("checkpoints")).unwrap().count(), 2, "one store, and the notes");

    let flags = ["run", "--workspace-trust", "off", "--approval", "full", "-w", scratch.user.to_str().unwrap()];
    scratch
        .run([&flags[..], &["--format", "json", "$touch a.txt"]].concat())
        .says("checkpoints are off in your home folder");
}

/// The session is that of `tests/fixtures/home-v1`, as it would be if its `write` had replaced a file.
#[test]
fn a_session_of_format_version_1_is_undone_and_redone() {
    const ID: &str = "01a2d68a-4e23-7aa1-bf35-48f69d5a9fb9";
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    let kept = Home::at(scratch.home.clone()).blobs(&SessionId(ID.into())).put(b"mine\n").unwrap();
    for extension in ["json", "jsonl"] {
        let fixture = format!("{}/tests/fixtures/home-v1/sessions/{ID}.{extension}", env!("CARGO_MANIFEST_DIR"));
        let text = fs::read_to_string(fixture).unwrap().replace("/tmp/project", scratch.workspace.to_str().unwrap());
        let text = text.replace(r#""before":null"#, &format!(r#""before":"{}""#, kept.0));
        let length = text.len();
        scratch.write(file(&scratch, ID, extension), text);
        if extension == "jsonl" {
            let snapshot = scratch.read(file(&scratch, ID, "json"));
            scratch.write(
                file(&scratch, ID, "json"),
                snapshot.replace(r#""archived":3117"#, &format!(r#""archived":{length}"#)),
            );
        }
    }
    fs::set_permissions(scratch.write("notes.txt", "first draft\n"), fs::Permissions::from_mode(0o600)).unwrap();

    let mut id = ID.to_owned();
    for _ in 0..3 {
        assert_eq!(scratch.read("notes.txt"), "first draft\n");
        let undone = scratch.run(["sessions", "undo", &id, "--format", "json"]).exits(0);
        id = serde_json::from_str::<Value>(&undone.stdout).unwrap()["session"].as_str().unwrap_or(&id).to_owned();
    }
    let mode = scratch.workspace.join("notes.txt").metadata().unwrap().permissions().mode();
    assert_eq!((scratch.read("notes.txt").as_str(), mode & 0o777), ("mine\n", 0o600));
    scratch.run(["sessions", "redo", &id]).exits(0);
    assert_eq!(scratch.read("notes.txt"), "first draft\n");
}
