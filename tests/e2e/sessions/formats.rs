//! What a release stored still opens. Each released format has a home in `tests/fixtures`, which is never regenerated.

use std::fs;
use std::path::Path;

use crystal_io::home::Home;
use crystal_state::approval::Grant;

use super::{file, files_under, obliging};
use crate::support::*;

/// The workspace in which the fixtures were made.
const PROJECT: &str = "/tmp/project";

fn unpack(scratch: &Scratch, name: &str) -> Home {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
    for path in files_under(&fixture) {
        scratch.write(scratch.home.join(path.strip_prefix(&fixture).unwrap()), fs::read(&path).unwrap());
    }
    Home::at(scratch.home.clone())
}

/// Makes a file of the home speak of the test's workspace, and returns its new text.
fn relocate(scratch: &Scratch, path: &Path) -> String {
    let text = scratch.read(path).replace(PROJECT, scratch.workspace.to_str().unwrap());
    scratch.write(path, &text);
    text
}

#[test]
fn a_home_of_format_version_1_opens_whole() {
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    let home = unpack(&scratch, "home-v1");
    let mut notes = Vec::new();
    assert!(home.settings(&mut notes).unwrap().micro_compaction.enabled && notes.is_empty());
    relocate(&scratch, &scratch.home.join("permissions.json"));
    assert_eq!(home.workspace(&scratch.workspace, &mut notes).unwrap().grants, [Grant::Command("git init".into())]);

    let scratch = scratch.providers(json!({ "mock": mock.provider() }));
    let listed: Value = serde_json::from_str(&scratch.run(["sessions", "all", "--format", "json"]).stdout).unwrap();
    let fork = listed[0]["id"].as_str().unwrap();
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["turns"]), (2, &json!(4)));

    let flags = ["--resume", fork, "-p", "mock", "-m", MODEL];
    scratch.task(&flags).exits(0).never_says("[Note]");
    let sent = mock.last().text();
    for kept in ["The user wants notes kept.", "notes.txt (created)", "- Publish the notes", "Now in the fork."] {
        assert!(sent.contains(kept), "{kept} is not in {sent}");
    }
    assert_eq!(mock.last().texts(Kind::Image).len(), 1);
    scratch.run(["sessions", "export", fork]).says("Keep notes.").says("first draft").never_says("damaged");
    scratch.run(["trust", "list"]).says(PROJECT);
}

#[test]
fn a_home_of_format_version_2_opens_whole() {
    const ID: &str = "01a2e144-b88f-7a5b-94db-49dbc15ec9ab";
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    let home = unpack(&scratch, "home-v2");
    relocate(&scratch, &scratch.home.join("permissions.json"));
    // A longer path makes a longer archive, whose length the snapshot holds.
    let archive = relocate(&scratch, &file(&scratch, ID, "jsonl"));
    let snapshot = relocate(&scratch, &file(&scratch, ID, "json"));
    let length = format!("\"archived\":{}", archive.len());
    scratch.write(file(&scratch, ID, "json"), snapshot.replace("\"archived\":3871", &length));

    let mut notes = Vec::new();
    assert!(home.settings(&mut notes).unwrap().economy);
    let workspace = home.workspace(&scratch.workspace, &mut notes).unwrap();
    let grants = [
        Grant::Command("cargo test".into()),
        Grant::Exact("rm old.txt".into()),
        Grant::Edits,
        Grant::Tool("mcp__notes__find".into()),
        Grant::Input("python3".into()),
        Grant::Site("docs.rs".into()),
        Grant::Reading("/tmp/manuals".into()),
        Grant::Folder("/tmp/library".into()),
        Grant::FullApproval,
    ];
    assert_eq!((workspace.grants, notes), (grants.into(), vec![]));

    let scratch = scratch.providers(json!({ "mock": mock.provider() }));
    scratch.task(&["--fork", "notes", "-p", "mock", "-m", MODEL]).exits(0).never_says("damaged");
    let sent = mock.last().text();
    for kept in ["The user wants notes kept.", "Keep notes.", "notes.txt (created)", "Remove the old notes."] {
        assert!(sent.contains(kept), "{kept} is not in {sent}");
    }
    scratch.run(["sessions", "export", ID]).says("first draft").says("12 notes.txt").never_says("damaged");
    scratch.run(["trust", "list"]).says(PROJECT);
    scratch.run(["sessions", "undo", ID]).exits(0);
    assert_eq!(scratch.read("old.txt"), "my old notes\n");
}
