//! Sessions on a real disk: resuming, forking, listing, deleting, damage, crashes, undo and recall.

mod crash;
mod files;
mod formats;
mod memory;
mod recall;
mod together;
mod undo;
mod undo_property;
mod usage;
mod words;

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

/// Runs a task with these flags, and returns the id of its session.
#[track_caller]
fn say(scratch: &Scratch, flags: &[&str], task: &str) -> String {
    let ran = scratch
        .run([&["run", "--workspace-trust", "off", "--approval", "full", "--format", "json"], flags, &[task]].concat());
    ran.exits(0).events("session")[0]["sessionID"].as_str().unwrap().into()
}

fn file(scratch: &Scratch, id: &str, extension: &str) -> PathBuf {
    scratch.home.join(format!("sessions/{id}.{extension}"))
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// Runs the user's message as a command if it starts with `$`, and otherwise agrees.
fn obliging() -> Mock {
    Mock::new(|request| {
        let last = request.items.last().unwrap();
        let said = request.texts(Kind::User).pop().unwrap();
        said.strip_prefix('$').filter(|_| last.kind == Kind::User).map_or(Reply::text("Done."), Reply::bash)
    })
}

#[test]
fn a_session_goes_on_by_recency_by_id_or_in_a_fork() {
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    let (first, second) = (say(&scratch, &[], "One."), say(&scratch, &[], "Two."));
    assert_eq!(say(&scratch, &["-c"], "Three."), second);
    assert_eq!(say(&scratch, &["--resume", &first[first.len() - 8..]], "Four."), first);
    assert_eq!(mock.last().texts(Kind::User), ["One.", "Four."]);

    let source = ["json", "jsonl"].map(|extension| fs::read(file(&scratch, &first, extension)).unwrap());
    let fork = say(&scratch, &["--fork", &first], "In the fork.");
    assert_eq!(source, ["json", "jsonl"].map(|extension| fs::read(file(&scratch, &first, extension)).unwrap()));
    say(&scratch, &["--resume", &first], "In the source.");
    say(&scratch, &["--resume", &fork], "Again.");
    assert_eq!(mock.last().texts(Kind::User), ["One.", "Four.", "In the fork.", "Again."]);
    scratch
        .run(["sessions", "export", &fork])
        .exits(0)
        .says("## User\n\nOne.")
        .says("Again.")
        .never_says("In the source.");

    let listed: Value = serde_json::from_str(&scratch.run(["sessions", "--format", "json"]).stdout).unwrap();
    assert_eq!([0, 1, 2].map(|index| listed[index]["id"].as_str().unwrap()), [fork, first, second]);
}

#[test]
fn a_listing_is_of_this_workspace_unless_all_is_asked_for() {
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    let (here, there) = (say(&scratch, &[], "Here\u{1b}[2J."), say(&scratch, &["--space"], "There."));
    scratch.run(["sessions"]).exits(0).says(&here).never_says(&there).never_says("\u{1b}");
    scratch.run(["sessions", "all"]).says(&here).says(&there).says("space");
    scratch.run(["sessions", "export", "../config"]).exits(1).says("no saved session");
}

#[test]
fn an_export_holds_the_original_text_of_what_was_compacted() {
    let mut rounds = 0;
    let mock = Mock::new(move |request| match rounds {
        _ if request.tools.is_empty() => Reply::text("Summary."),
        12 => Reply::text("Done."),
        _ => {
            rounds += 1;
            Reply::bash(&format!("echo '```'; seq -f 'round {rounds} line %g of ordinary output' 150"))
        }
    });
    let mock = mock.window(12_000);
    let scratch = Scratch::with(&mock);
    let id = say(&scratch, &[], "Go.");
    assert!(!mock.last().text().contains("round 1 line 75") && mock.refusals().is_empty());
    scratch.run(["sessions", "export", &id]).says("round 1 line 75").says("````\n```\n").says("## Earlier context");
    let exported: Value =
        serde_json::from_str(&scratch.run(["sessions", "export", &id, "--format", "json"]).stdout).unwrap();
    assert!(exported["items"][2]["item"]["result"]["outcome"]["text"].as_str().unwrap().contains("round 1 line 75"));
}

#[test]
fn a_session_that_is_open_is_refused_elsewhere_but_can_be_forked() {
    let gate = Gate::default();
    let mock = Mock::replying([Reply::text("Slow.").held_by(&gate), Reply::text("Done.")]);
    let scratch = Scratch::with(&mock).trusted();
    let mut first = scratch.command(["run", "Go."]).stdout(std::process::Stdio::null()).spawn().unwrap();
    wait_until("it is saved", || scratch.run(["sessions"]).stdout.contains("Go."));
    mock.request(0);
    let id = scratch.run(["sessions"]).stdout[..36].to_owned();
    scratch.task(&["--continue"]).exits(1).says("open in another Crystal").says("--fork");
    scratch.run(["sessions", "delete", &id]).exits(1).says("open in another Crystal");
    scratch.task(&["--fork", &id]).exits(0);
    gate.open();
    assert!(first.wait().unwrap().success());
}

#[test]
fn deleting_removes_all_of_a_session_and_nothing_that_its_fork_needs() {
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    let source = say(&scratch, &[], "$seq 100000");
    let fork = say(&scratch, &["--fork", &source], "In the fork.");
    say(&scratch, &["--resume", &source], "A later secret.");
    let holds =
        |text: &str| files_under(&scratch.home).iter().any(|path| fs::read_to_string(path).unwrap().contains(text));

    scratch.run(["sessions", "delete", &source]).exits(0);
    assert!(!holds("A later secret.") && holds("\n54321\n"));
    scratch.run(["sessions", "export", &fork]).says("seq 100000");
    say(&scratch, &["--resume", &fork], "Again.");
    scratch.run(["sessions", "delete", &fork]).exits(0);
    assert_eq!(
        [files_under(&scratch.home.join("sessions")), files_under(&scratch.home.join("output"))].concat(),
        [] as [PathBuf; 0]
    );
}
