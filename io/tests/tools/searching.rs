//! Searches that tell the truth: about what is ignored, what is many, and what could not be read.

use super::*;

#[test]
fn a_folder_that_is_given_is_searched_whole_with_its_ignored_files_last() {
    let bench = Bench::new();
    bench.put(".gitignore", "node_modules\ndist\n");
    for path in ["node_modules/pkg/dist/index.js", "web/dist/a.js", "web/src/b.js"] {
        bench.put(path, "needle\n");
    }
    let files = |path: Value| passed(bench.run("grep", json!({"pattern": "needle", "path": path, "files_only": true})));
    assert_eq!(files(json!("node_modules/pkg")), "node_modules/pkg/dist/index.js\n");
    assert_eq!(files(json!("web")), "web/src/b.js\nweb/dist/a.js\n");
    for workspace in [Value::Null, json!("."), json!(bench.workspace)] {
        assert_eq!(files(workspace), "web/src/b.js\n");
    }
    assert_eq!(passed(bench.run("glob", json!({"pattern": "a.js", "path": "web"}))), "web/dist/a.js\n");
    assert_eq!(passed(bench.run("list", json!({"path": "web"}))), "src/\ndist/ (ignored)\n");
}

#[test]
fn grep_gives_context_in_ripgreps_form() {
    let bench = Bench::new();
    bench.put("a", "1\nhit\n3\n4\n5\n6\nhit\n");
    let found = passed(bench.run("grep", json!({"pattern": "hit", "context": 1})));
    assert_eq!(found, "a-1-1\na:2:hit\na-3-3\n--\na-6-6\na:7:hit\n");
}

#[test]
fn past_a_hundred_matches_grep_gives_the_first_few_and_counts_by_file() {
    let bench = Bench::new();
    bench.put("000", "a matching line\n".repeat(100));
    assert_eq!(passed(bench.run("grep", json!({"pattern": "matching"}))).lines().count(), 100);
    for number in 0..300 {
        bench.put(format!("{number:03}"), "a matching line\n".repeat(if number == 250 { 99 } else { 20 }));
    }
    let found = passed(bench.run("grep", json!({"pattern": "matching"})));
    assert!(found.starts_with("000:1:a matching line\n000:2:") && found.len() < 5_000, "{found}");
    assert!(
        found.contains("[6079 lines match in 300 files.") && found.contains("first]\n250: 99\n000: 20\n"),
        "{found}"
    );
}

#[test]
fn a_few_matches_that_do_not_fit_are_not_passed_off_as_all() {
    let bench = Bench { tokens: 200, ..Bench::new() };
    bench.put("a", "a matching line of some length\n".repeat(50));
    assert!(passed(bench.run("grep", json!({"pattern": "matching"}))).contains("[50 lines match in 1 file."));
}

#[test]
fn a_search_says_what_it_could_not_read() {
    let bench = Bench::new();
    // Root can read any file, so this one fails for its line of more than 64 MiB.
    bench.put("huge", vec![b'x'; 65 << 20]);
    let found = passed(bench.run("grep", json!({"pattern": "needle"})));
    assert!(found.contains("[1 path could not be read, so this may not be all: huge: "), "{found}");
}

#[test]
fn brackets_match_as_themselves_and_as_a_glob() {
    let bench = Bench::new();
    for path in ["app/[id]/page.tsx", "app/i/page.tsx", "app/[...all/x.ts", "{{name}}/setup.py"] {
        bench.put(path, "");
    }
    for (pattern, files) in [
        ("app/[id]/*.{ts,tsx}", "app/[id]/page.tsx\napp/i/page.tsx\n"),
        ("**/[...all/*", "app/[...all/x.ts\n"),
        ("{{name}}/*.py", "{{name}}/setup.py\n"),
    ] {
        assert_eq!(passed(bench.run("glob", json!({ "pattern": pattern }))), files);
    }
}

#[test]
fn a_bad_regex_is_told_its_own_fault() {
    let bench = Bench::new();
    for (pattern, cause) in [
        ("f(", "unclosed group. Escape a literal"),
        ("a(?=b)", "look-around, including look-ahead and look-behind, is not supported."),
        (r"(a)\1", "backreferences are not supported."),
        (r"a\nb", "has a line break"),
    ] {
        assert_fails(bench.run("grep", json!({ "pattern": pattern })), cause);
    }
}

#[test]
fn a_glob_may_be_a_list_or_name_a_folder() {
    let bench = Bench::new();
    for path in ["a.ts", "b.tsx", "my notes.md", "src/c.py", "src/deep/test_d.py", "v1.0 old.txt"] {
        bench.put(path, "needle\n");
    }
    for (glob, files) in [
        ("*.ts,*.tsx", "a.ts\nb.tsx\n"),
        ("*.{ts,tsx} *.md", "a.ts\nb.tsx\nmy notes.md\n"),
        ("*.py !test_*", "src/c.py\n"),
        ("*.py, !deep", "src/c.py\n"),
        ("my notes.md", "my notes.md\n"),
        ("v1.0 old.txt", "v1.0 old.txt\n"),
        ("src/", "src/c.py\nsrc/deep/test_d.py\n"),
        ("**/deep", "src/deep/test_d.py\n"),
        ("src/*", "src/c.py\n"),
        ("!src", "a.ts\nb.tsx\nmy notes.md\nv1.0 old.txt\n"),
    ] {
        assert_eq!(passed(bench.run("grep", json!({"pattern": "needle", "glob": glob, "files_only": true}))), files);
        assert_eq!(passed(bench.run("glob", json!({ "pattern": glob }))), files);
    }
}

#[test]
fn a_file_that_is_named_is_searched_though_it_holds_a_nul() {
    let bench = Bench::new();
    bench.put("a.js", "const end = '\0';\nfunction needle() {}\n");
    assert_eq!(
        passed(bench.run("grep", json!({"pattern": "needle", "path": "a.js"}))),
        "a.js:2:function needle() {}\n"
    );
}

#[test]
fn an_escape_of_another_dialect_is_pointed_out_when_nothing_matches() {
    let bench = Bench::new();
    bench.put("a", "Vec<u8>\n");
    for (pattern, advice) in [(r"Vec\|Box", "literal bar"), (r"Vec\<u8\>", "edges of a word")] {
        assert!(passed(bench.run("grep", json!({ "pattern": pattern }))).contains(advice));
    }
}
