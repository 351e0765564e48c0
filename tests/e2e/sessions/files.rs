//! The files themselves: their privacy, and what happens when they or the disk are not well.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::process::Command;
use std::time::UNIX_EPOCH;

use super::{file, files_under, obliging, say};
use crate::support::*;

#[test]
fn files_are_private_and_kept_however_old() {
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    let old = say(&scratch, &[], "$seq 100000");
    for path in files_under(&scratch.home.join("sessions")).iter().chain(&files_under(&scratch.home.join("output"))) {
        assert_eq!(
            [path.metadata().unwrap().mode() & 0o77, path.parent().unwrap().metadata().unwrap().mode() & 0o77],
            [0, 0]
        );
        File::open(path).unwrap().set_modified(UNIX_EPOCH).unwrap();
    }
    say(&scratch, &[], "New.");
    say(&scratch, &["--resume", &old], "Still here?");
}

#[test]
fn saved_output_and_checkpoints_make_room_by_dropping_the_oldest() {
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    scratch.write("a.txt", "mine");
    let old = [("output/other/old.txt", 256 << 20), ("checkpoints/other/old.pack", 1 << 30)];
    for (name, length) in old {
        let file = File::create(scratch.write(scratch.home.join(name), "")).unwrap();
        file.set_len(length).and_then(|()| file.set_modified(UNIX_EPOCH)).unwrap();
    }
    let recent = scratch.write(scratch.home.join("output/other/recent.txt"), "kept");
    say(&scratch, &[], "$rm a.txt; seq 100000");
    assert!(recent.exists() && !old.iter().any(|(name, _)| scratch.home.join(name).exists()));
}

#[test]
fn an_image_is_stored_once_through_compactions_and_forks() {
    let mock = Mock::new(|request| {
        Reply::text(if request.tools.is_empty() { "Summary.".into() } else { "word ".repeat(3_000) })
    });
    let mock = mock.window(12_000);
    let scratch = Scratch::with(&mock);
    let gif = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
    scratch.write("dot.gif", gif);
    let mut id = say(&scratch, &["--image", "dot.gif"], "Look at this.");
    for _ in 0..6 {
        id = say(&scratch, &["--fork", &id], "More.");
    }
    scratch.run(["sessions", "export", &id]).says("Look at this.").says("## Earlier context");
    let files = files_under(&scratch.home.join("sessions"));
    let copies = |wanted: fn(&str) -> bool| {
        BTreeSet::from_iter(
            files.iter().filter(|path| wanted(path.to_str().unwrap())).map(|path| path.metadata().unwrap().ino()),
        )
        .len()
    };
    assert_eq!((copies(|path| path.contains("/blobs/")), copies(|path| path.ends_with(".jsonl"))), (1, 7));
}

#[test]
fn a_damaged_foreign_or_newer_file_is_never_changed_and_hides_no_other() {
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    let good = say(&scratch, &[], "Good.");
    let whole = fs::read_to_string(file(&scratch, &good, "json")).unwrap();
    let cases = [
        ("newer", whole.replace(r#""version":2"#, r#""version":99"#), "Update Crystal"),
        ("foreign", r#"{"id": "foreign", "items": []}"#.into(), "not a session of this program"),
        ("empty", String::new(), "not a session of this program"),
        ("torn", whole[..whole.len() / 2].into(), "is damaged"),
    ];
    for (id, content, complaint) in cases {
        let path = scratch.write(file(&scratch, id, "json"), &content);
        scratch.task(&["--resume", id]).exits(1).says(complaint);
        scratch.task(&["--fork", id]).exits(1).says(complaint);
        assert_eq!(scratch.run(["sessions", "all"]).exits(0).says(&good).stdout.lines().count(), 1);
        assert_eq!(fs::read_to_string(path).unwrap(), content);
    }
    scratch.run(["sessions", "delete", "newer"]).exits(1);
    assert_eq!(say(&scratch, &["--continue"], "Again."), good);
}

#[test]
fn a_lost_snapshot_is_rebuilt_from_the_archive_by_a_fork() {
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    let id = say(&scratch, &[], "$echo proof");
    fs::write(file(&scratch, &id, "json"), [0; 100]).unwrap();
    scratch.task(&["--resume", &id]).exits(1).says(&format!("--fork {id}"));
    say(&scratch, &["--fork", &id], "Again.");
    assert_eq!(mock.last().results(), ["proof"]);
}

#[test]
fn damage_to_the_archive_costs_only_the_damaged_lines() {
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    let id = say(&scratch, &[], "One.");
    let early = fs::read(file(&scratch, &id, "json")).unwrap();
    for task in ["$echo lost", "$echo kept"] {
        say(&scratch, &["--continue"], task);
    }
    let archive = fs::read_to_string(file(&scratch, &id, "jsonl")).unwrap();
    fs::write(file(&scratch, &id, "json"), early).unwrap();
    fs::write(file(&scratch, &id, "jsonl"), archive.replace(r#""text":"lost""#, "\0\0") + r#"{"number":11,"at"#)
        .unwrap();

    scratch.task(&["--continue"]).exits(0).says("2 lines of this session's archive could not be read");
    assert_eq!(mock.last().results(), ["This result was lost from a damaged archive.", "kept"]);
    scratch.run(["sessions", "export", &id]).says("Do the task.");
}

#[test]
fn a_full_disk_costs_one_message_and_leaves_the_last_good_files_whole() {
    let mock = obliging();
    let scratch = Scratch::with(&mock).trusted();
    let id = say(&scratch, &[], "One.");
    let before = fs::read(file(&scratch, &id, "json")).unwrap();

    // No file may grow past a few kilobytes.
    let mut command = Command::new("sh");
    command.args([
        "-c",
        r#"trap "" XFSZ; ulimit -f 4; exec "$@""#,
        "sh",
        env!("CARGO_BIN_EXE_crystal"),
        "run",
        "-c",
        "$seq 1500",
    ]);
    let output =
        command.current_dir(&scratch.workspace).env_clear().envs(scratch.environment.clone()).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && stderr.lines().count() == 1 && stderr.contains("Cannot write"), "{stderr}");
    assert!(!String::from_utf8(output.stdout).unwrap().contains("[Session]"), "it must not pass for saved");
    assert_eq!(fs::read(file(&scratch, &id, "json")).unwrap(), before);
    assert_eq!(files_under(&scratch.home.join("sessions")).len(), 2);
    scratch.task(&["--continue"]).exits(0).never_says("could not be read");
}

#[test]
fn a_home_that_cannot_be_written_costs_one_message_and_no_id_is_promised() {
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    scratch.write(scratch.home.join("sessions"), "in the way");
    let ran = scratch.task(&[]).exits(0).says("Done.").says("Cannot write").never_says("[Session]");
    assert_eq!(ran.stderr.lines().count(), 1, "{ran}");
}
