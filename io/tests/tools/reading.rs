//! `read`, `list`, `glob` and `grep`.

use std::os::unix::fs::symlink;

use crystal_state::tool::{Reading, Seen, marker};

use super::*;

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let bench = Bench::new();
    let utf16: Vec<u8> = "\u{feff}é one\r\ntwo".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in ["é one\ntwo\n".as_bytes(), "\u{feff}é one\r\ntwo\r\n".as_bytes(), &utf16] {
        let path = bench.put("a.txt", content);
        let outcome = bench.run("read", json!({"path": "a.txt"}));
        let content = crystal_io::store::fingerprint(content);
        assert_eq!(outcome.facts, [Fact::Read(Reading { path, content, encoding: None, seen: Some(Seen::ALL) })]);
        assert_eq!(passed(outcome), "1\té one\n2\ttwo\n");
        assert_eq!(passed(bench.run("grep", json!({"pattern": "^é one$"}))), "a.txt:1:é one\n");
    }
}

#[test]
fn pages_follow_one_another_and_fit_the_allowance() {
    let bench = Bench { tokens: 500, ..Bench::new() };
    bench.put("a.txt", "some text\n".repeat(400));
    let (mut offset, mut seen) = (Some(1), String::new());
    while let Some(first) = offset {
        let page = passed(bench.run("read", json!({"path": "a.txt", "offset": first})));
        assert!(crystal_state::tokens::estimate(&page) <= 500);
        let (lines, note) = page.split_once('[').unwrap_or((&page, ""));
        seen += lines;
        offset = note.split(' ').find_map(|word| word.parse::<u64>().ok());
    }
    assert_eq!(seen, (1..=400).map(|number| format!("{number}\tsome text\n")).collect::<String>());
    assert!(
        passed(bench.run("read", json!({"path": "a.txt", "offset": 7, "limit": 1}))).starts_with("7\tsome text\n[")
    );
    assert_fails(bench.run("read", json!({"path": "a.txt", "offset": 401})), "it has 400 lines");
}

#[test]
fn a_page_counts_as_seen_only_if_it_shows_its_lines_as_they_are() {
    let bench = Bench::new();
    let seen = |content: &[u8], limit: u64| {
        bench.put("a", content);
        let outcome = bench.run("read", json!({"path": "a", "limit": limit}));
        (outcome.readings().next().unwrap().seen.clone(), marker::added("", &outcome.text))
    };
    assert_eq!(seen(b"", 0), (Some(Seen::ALL), vec![]));
    assert_eq!(seen("\u{fffd}".as_bytes(), 0).0, Some(Seen::ALL));
    assert_eq!(seen(b"a\n\xff", 1), (Some(Seen::Lines { first: 1, next: Some(2) }), vec![marker::FILE_GOES_ON.into()]));
    assert_eq!(seen(b"a\n\xff", 0), (None, vec![marker::REPLACEMENT.into()]));
    assert_eq!(seen(KEY.as_bytes(), 0), (None, vec![marker::MASK.into()]));
    assert_eq!(seen("好".repeat(9_000).as_bytes(), 0), (None, vec![marker::LINE_CUT.into()]));
}

#[test]
fn every_kind_of_cut_leaves_a_known_marker() {
    let bench = Bench { tokens: 500, ..Bench::new() };
    bench.put("a", "wide ".repeat(500));
    let fitted = Allowance { tokens: 500 }.fit(&"line\n".repeat(5_000)).into_owned();
    for text in [passed(bench.bash("seq 5000")), passed(bench.run("grep", json!({"pattern": "wide"}))), fitted] {
        assert_eq!(marker::added("", &text).len(), 1, "{text}");
    }
}

#[test]
fn what_is_not_text_is_refused_plainly() {
    let bench = Bench::new();
    bench.put("program", b"\x7fELF\0\0");
    passed(bench.bash("mkfifo pipe; touch empty"));
    for (path, reason) in [("program", "binary"), ("pipe", "pipe"), (".", "folder"), ("progrem", "folder is program")] {
        assert_fails(bench.run("read", json!({"path": path})), reason);
    }
    assert_fails(bench.run("grep", json!({"pattern": "x", "path": "pipe"})), "pipe");
    assert!(passed(bench.run("grep", json!({"pattern": "ELF"}))).starts_with("No line matches"));
    assert_eq!(passed(bench.run("read", json!({"path": "empty"}))), "[The file is empty.]");
}

#[test]
fn an_image_is_shown_and_kept() {
    let bench = Bench::new();
    image::DynamicImage::new_rgb8(3, 2).save(bench.workspace.join("a.png")).unwrap();
    let image = bench.run("read", json!({"path": "a.png"})).images.remove(0);
    let blobs = Home::at(bench.user.join(".crystal")).blobs(&SessionId("session".into()));
    assert_eq!((image.width, image.height, blobs.get(&image.blob).unwrap()), (3, 2, bench.get("a.png")));
}

#[test]
fn a_giant_line_is_cut_around_what_was_sought() {
    let bench = Bench::new();
    bench.put("a.js", "x".repeat(1 << 20) + "needle" + &"y".repeat(1 << 20) + "\nnext");
    let found = passed(bench.run("grep", json!({"pattern": "needle"})));
    assert!(found.len() < 500 && found.contains("[…]xx") && found.contains("xneedley"), "{found}");
    let page = passed(bench.run("read", json!({"path": "a.js"})));
    assert!(page.len() < 2_100 && page.contains("line cut") && page.ends_with("2\tnext\n"));
}

#[test]
fn searches_honour_gitignore_and_follow_no_links() {
    let bench = Bench::new();
    for path in ["src/a.rs", "src/deep/b.rs", "target/c.rs", ".github/d.yml", "../outside/e.rs"] {
        bench.put(path, "word\n");
    }
    bench.put(".gitignore", "target\n");
    symlink("../outside", bench.workspace.join("link")).unwrap();
    for _ in ["outside a repository", "inside one"] {
        assert_eq!(passed(bench.run("list", json!({}))), ".github/\n.gitignore\nlink/\nsrc/\ntarget/ (ignored)\n");
        for (arguments, files) in [
            (json!({"pattern": "*.{rs,yml}"}), ".github/d.yml\nsrc/a.rs\nsrc/deep/b.rs\n"),
            (json!({"pattern": "./src/*.rs"}), "src/a.rs\n"),
            (json!({"pattern": "deep/*", "path": "src"}), "src/deep/b.rs\n"),
            (json!({"pattern": bench.workspace.join("**/b.rs")}), "src/deep/b.rs\n"),
            (json!({"pattern": "*", "path": "target"}), "target/c.rs\n"),
        ] {
            assert_eq!(passed(bench.run("glob", arguments)), files);
        }
        assert_eq!(
            passed(bench.run("grep", json!({"pattern": "(?i)WORD", "glob": "!*.rs"}))),
            ".github/d.yml:1:word\n"
        );
        bench.put(".git/f.rs", "word\n");
    }
    assert_fails(bench.run("glob", json!({"pattern": "*", "path": "nowhere"})), "Cannot look in nowhere");
}

#[test]
fn a_link_turned_to_a_key_after_approval_is_not_read() {
    let bench = Bench::new();
    let approved = bench.execution(call("read", json!({"path": "link"})));
    symlink(bench.put("../.ssh/id_rsa", "material"), bench.workspace.join("link")).unwrap();
    assert_fails(bench.execute(&approved), "private keys");
}

#[test]
fn searches_leave_out_keys_and_the_home() {
    let bench = Bench::with("", &Settings::default());
    for path in [".ssh/id_rsa", ".crystal/credentials.json", ".crystal/sessions/1.json", "notes"] {
        bench.put(path, format!("token {KEY}"));
    }
    assert_eq!(passed(bench.run("grep", json!({"pattern": "token"}))), "notes:1:token [secret hidden]\n");
    assert!(!passed(bench.run("grep", json!({"pattern": "token", "path": ".crystal"}))).contains("credentials"));
}
