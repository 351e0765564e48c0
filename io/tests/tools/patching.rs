//! Calls that make several changes: `edit` with a list, and `apply_patch`.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

impl Bench {
    fn patch(&self, sections: &str) -> Outcome {
        self.run("apply_patch", json!({"input": format!("*** Begin Patch\n{sections}\n*** End Patch")}))
    }
}

#[test]
fn several_replacements_are_made_in_order_or_not_at_all() {
    let bench = Bench::new();
    bench.put("a", "one two two\n");
    let edit = |old: &str, new: &str, all: bool| json!({"old_string": old, "new_string": new, "replace_all": all});
    let run = |edits: &[Value]| bench.run("edit", json!({"path": "a", "edits": edits}));
    assert_fails(run(&[edit("one", "1", false), edit("six", "6", false)]), "none of the 2 edits was made, as edit 2");
    assert_eq!(bench.get("a"), b"one two two\n");
    assert_eq!(passed(run(&[edit("one", "two", false), edit("two", "", true)])), "Edited a (4 replacements).");
    assert_eq!(bench.get("a"), b"  \n");
}

#[test]
fn a_patch_adds_updates_moves_and_deletes() {
    let bench = Bench::new();
    bench.put("old.bin", b"\0\x01");
    bench.put("keep", "\u{feff}a\r\nb\r\n");
    let script = bench.put("run.sh", "echo a\n");
    fs::set_permissions(&script, fs::Permissions::from_mode(0o750)).unwrap();
    let report = passed(bench.patch(
        "*** Add File: new/file\n+hi\n*** Delete File: old.bin\n*** Update File: keep\n a\n-b\n+c\n\
         *** Update File: run.sh\n*** Move to: bin/run\n-echo a\n+echo b",
    ));
    assert_eq!(
        report,
        "Created new/file (1 line).\nDeleted old.bin.\nUpdated keep (1 hunk).\nMoved run.sh to bin/run."
    );
    assert_eq!(
        [bench.get("new/file"), bench.get("keep"), bench.get("bin/run")],
        ["hi\n", "\u{feff}a\r\nc\r\n", "echo b\n"].map(Vec::from)
    );
    assert_eq!(bench.workspace.join("bin/run").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    let changes = bench.changes.lock().unwrap();
    let removed: Vec<_> = changes.iter().filter(|change| change.after.is_none()).map(|change| &change.path).collect();
    assert_eq!(removed, [&bench.workspace.join("old.bin"), &script]);
    assert!(!script.exists());
}

#[test]
fn a_patch_that_fails_anywhere_changes_nothing() {
    let bench = Bench::new();
    bench.put("a", "1\n");
    bench.put("b", "2\n");
    symlink("b", bench.workspace.join("link")).unwrap();
    for (section, problem) in [
        ("*** Update File: b\n-3\n+4", "hunk 1 is not in it"),
        ("*** Update File: gone\n-3\n+4", "it does not exist"),
        ("*** Update File: b\n*** Move to: link", "something is there already"),
        ("*** Delete File: link", "it is a link"),
        ("*** Update File: ./a\n-1\n+5", "named twice"),
        // This fails only once `c` has been written.
        ("*** Delete File: b\n*** Add File: c\n+1\n*** Add File: c/d\n+1", "c/d"),
    ] {
        assert_fails(bench.patch(&format!("*** Update File: a\n-1\n+9\n{section}")), problem);
        assert_eq!([bench.get("a"), bench.get("b")], [b"1\n", b"2\n"]);
        assert_eq!(fs::read_dir(&bench.workspace).unwrap().count(), 3);
    }
}
