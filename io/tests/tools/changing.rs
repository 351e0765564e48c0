//! `write` and `edit`.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({"path": path, "old_string": old, "new_string": new})
}

#[test]
fn an_edit_keeps_the_form_of_the_file() {
    let bench = Bench::new();
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
    for (before, after) in [
        (b"\xef\xbb\xbfone\r\ntwo\r\n".to_vec(), b"\xef\xbb\xbfone\r\nnew\r\ntwo\r\n".to_vec()),
        (b"caf\xe9 one\ntwo".to_vec(), b"caf\xe9 one\nnew\ntwo".to_vec()),
        (utf16("\u{feff}好 one\r\ntwo"), utf16("\u{feff}好 one\r\nnew\r\ntwo")),
    ] {
        bench.put("a", before);
        passed(bench.run("edit", edit("a", "one\ntwo", "one\nnew\ntwo")));
        assert_eq!(bench.get("a"), after);
    }
    bench.put("a", b"caf\xe9 one");
    assert_fails(bench.run("edit", edit("a", "one", "thé")), "not UTF-8");
}

#[test]
fn a_file_keeps_the_encoding_that_it_was_read_with() {
    let bench = Bench::new();
    for (label, old, new) in [("latin1", "Grüße", "größer"), ("gbk", "用户", "设置"), ("Shift_JIS", "表示", "ソフト")]
    {
        let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap();
        bench.put("a", encoding.encode(&format!("{old}\r\n")).0);
        assert!(passed(bench.run("read", json!({"path": "a"}))).contains("The file is not UTF-8"));
        assert_fails(bench.run("write", json!({"path": "a", "content": "x"})), "with its `encoding`");

        assert_eq!(passed(bench.run("read", json!({"path": "a", "encoding": label}))), format!("1\t{old}\n"));
        passed(bench.run("edit", edit("a", old, new)));
        assert_eq!(bench.get("a"), *encoding.encode(&format!("{new}\r\n")).0);
        passed(bench.run("write", json!({"path": "a", "content": format!("{old}\n{new}\n")})));
        assert_eq!(bench.get("a"), *encoding.encode(&format!("{old}\r\n{new}\r\n")).0);
        assert_fails(bench.run("edit", edit("a", old, "🦀")), "has no `🦀`");
    }
    bench.put("a", b"a\0b\0");
    assert_eq!(passed(bench.run("read", json!({"path": "a", "encoding": "utf-16le"}))), "1\tab\n");
    passed(bench.run("edit", edit("a", "b", "c")));
    assert_eq!(bench.get("a"), b"a\0c\0");
    assert_fails(bench.run("read", json!({"path": "a", "encoding": "klingon"})), "no known encoding");
}

#[test]
fn an_edit_never_splits_or_respells_a_character() {
    let bench = Bench::new();
    // In Shift_JIS the second byte of 表 is that of a backslash.
    bench.put("a", b"\x95\\ a\\b");
    let arguments = json!({"path": "a", "old_string": "\\", "new_string": "/", "replace_all": true});
    assert_fails(bench.run("edit", arguments.clone()), "part of another character");
    passed(bench.run("read", json!({"path": "a", "encoding": "shift_jis"})));
    passed(bench.run("edit", arguments));
    assert_eq!(bench.get("a"), b"\x95\\ a/b");

    bench.put("a", b"\xed\x40 a");
    passed(bench.run("read", json!({"path": "a", "encoding": "shift_jis"})));
    assert_fails(bench.run("edit", edit("a", "a", "b")), "would alter other characters");
}

#[test]
fn an_edit_keeps_extended_attributes() {
    let bench = Bench::new();
    let path = bench.put("a", "old");
    // Some file systems have none to keep.
    let kept = xattr::set(&path, "user.origin", b"here").ok().map(|()| b"here".to_vec());
    passed(bench.run("edit", edit("a", "old", "new")));
    assert_eq!(xattr::get(&path, "user.origin").ok().flatten(), kept);
}

#[test]
fn a_write_keeps_the_mark_and_line_endings_of_what_it_replaces() {
    let bench = Bench::new();
    bench.put("a", "\u{feff}old\r\n");
    passed(bench.run("write", json!({"path": "a", "content": "one\ntwo\n"})));
    assert_eq!(bench.get("a"), "\u{feff}one\r\ntwo\r\n".as_bytes());
}

#[test]
fn links_and_the_mode_survive() {
    let bench = Bench::new();
    let real = bench.put("real", "first");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o755)).unwrap();
    symlink("real", bench.workspace.join("link")).unwrap();
    passed(bench.run("edit", edit("link", "first", "second")));
    fs::hard_link(&real, bench.workspace.join("twin")).unwrap();
    passed(bench.run("write", json!({"path": "link", "content": "last"})));

    assert!(bench.workspace.join("link").is_symlink());
    assert_eq!([bench.get("real"), bench.get("twin")], [b"last", b"last"]);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o755);
    assert_eq!(passed(bench.run("list", json!({}))), "link\nreal\ntwin\n");
}

#[test]
fn a_change_reports_its_diff_and_keeps_the_earlier_content() {
    let bench = Bench::new();
    let before = format!("key={KEY}\nold\n");
    let path = bench.put("a", &before);
    let proposed = bench.inspect(&call("edit", edit("a", "old", "new")));
    assert_eq!(bench.get("a"), before.as_bytes());

    passed(bench.run("edit", edit("a", "old", "new")));
    let change = bench.changes.lock().unwrap().remove(0);
    assert_eq!(&*change.diff.hunks, "@@ -1,2 +1,2 @@\n key=[secret hidden]\n-old\n+new\n");
    assert_eq!((&change.path, change.diff.added, change.diff.removed), (&path, 1, 1));
    let kept = change.before.as_ref().and_then(|before| before.content());
    assert_eq!((&proposed.previews[0].diff, proposed.previews[0].current.as_ref()), (&change.diff, kept));
    let (session, root) = (SessionId("session".into()), bench.workspace.clone());
    let files = vec![Change { diff: Default::default(), ..change.clone() }];
    assert_eq!(
        bench.toolbox.compare(&crystal_state::query::Compare { session, root, files, with_hunks: true }),
        [change]
    );
}

#[test]
fn a_long_diff_is_whole_for_approval_and_bounded_afterwards() {
    let bench = Bench::new();
    let arguments = json!({"path": "new/folder/a", "content": "a line\n".repeat(20_000)});
    assert_eq!(bench.inspect(&call("write", arguments.clone())).previews[0].diff.hunks.lines().count(), 20_001);
    passed(bench.run("write", arguments));
    let [outer, inner, change] = &bench.changes.lock().unwrap()[..] else { panic!() };
    assert!(outer.is_folder() && inner.is_folder() && inner.path == outer.path.join("folder"));
    assert!(change.diff.hunks.len() < 40_000 && change.diff.hunks.ends_with("more lines not shown\n"));
    assert_eq!((change.diff.added, &change.before), (20_000, &None));
}

#[test]
fn a_file_that_changed_after_approval_is_left_alone() {
    let bench = Bench::new();
    for theirs in ["created meanwhile", "changed meanwhile"] {
        let approved = bench.execution(call("write", json!({"path": "a", "content": "mine"})));
        bench.put("a", theirs);
        assert_fails(bench.execute(&approved), "Read it again");
        assert_eq!(bench.get("a"), theirs.as_bytes());
    }
}

#[test]
fn a_change_that_cannot_work_is_known_before_anyone_is_asked() {
    let bench = Bench::new();
    bench.put("a", format!("key={KEY}\n"));
    bench.put("binary", b"\0x");
    fs::File::create(bench.workspace.join("huge")).unwrap().set_len(65 << 20).unwrap();
    passed(bench.bash("mkfifo pipe; ln -s loop loop"));
    for (invocation, problem) in [
        (call("edit", edit("missing", "x", "y")), "does not exist"),
        (call("edit", edit("a", "key=sk-test-01234X", "y")), "1\tkey=[secret hidden]"),
        (call("edit", edit("binary", "x", "y")), "binary"),
        (call("edit", edit("huge", "x", "y")), "64 MiB"),
        (call("edit", edit("loop", "x", "y")), "symbolic links"),
        (call("write", json!({"path": "pipe", "content": ""})), "pipe"),
        (call("write", json!({"path": "new/", "content": ""})), "folder"),
    ] {
        let found = bench.inspect(&invocation).problem.unwrap_or_default();
        assert!(found.contains(problem), "{invocation:?}: {found}");
    }
}
