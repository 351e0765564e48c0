//! `AGENTS.md` and its like: where they are found, what they import, and when the model is told them.

use std::os::unix::fs::symlink;

use super::*;

#[test]
fn they_run_from_the_users_own_down_to_the_workspace_however_they_are_saved() {
    for saved in 0..3 {
        let mock = calling([]);
        let scratch = Scratch::with(&mock);
        let user = |path: &str| scratch.user.join(path).display().to_string();
        let files = [
            (user(".claude/CLAUDE.md"), "one\n@more.md"),
            (user(".claude/more.md"), "two"),
            (user(".claude/rules/style.md"), "three"),
            ("AGENTS.md".into(), "four"),
            ("CLAUDE.md".into(), "@AGENTS.md\nfive"),
            (".claude/CLAUDE.md".into(), "six"),
            ("CLAUDE.local.md".into(), "seven"),
            (".claude/rules/deep/a.md".into(), "eight"),
            ("part/claude.md".into(), "nine"),
        ];
        files.iter().for_each(|(path, text)| _ = scratch.write(path, &as_saved(text)[saved]));
        scratch.in_user(".codex/AGENTS.md", "unread");
        scratch.task(&["--workspace", "part"]).exits(0).never_says("Skipped");
        let system = mock.last().system();
        let told: Vec<_> = system
            .split("# Instructions from")
            .skip(1)
            .map(|section| section.split_once("\n\n").unwrap().1.trim())
            .collect();
        assert_eq!(told, files.map(|(_, text)| text));
    }
}

#[test]
fn those_of_other_agents_stand_in_only_while_the_home_has_none() {
    let mock = Mock::new(|_| Reply::text("Done."));
    let scratch = Scratch::with(&mock);
    scratch.in_user(".codex/AGENTS.md", "FROM-CODEX");
    scratch.task(&[]).exits(0);
    assert!(mock.last().system().contains("FROM-CODEX"));
    scratch.in_home("AGENTS.md", "OWN");
    scratch.task(&[]).exits(0);
    assert!(mock.last().system().contains("OWN") && !mock.last().system().contains("FROM-CODEX"));
}

#[test]
fn an_import_brings_in_only_what_a_read_would() {
    let mock = calling([]);
    let scratch = Scratch::with(&mock).config(json!({"deny": ["Read(./private/**)"]}));
    scratch.write(
        "CLAUDE.md",
        "@docs/a.md @~/.ssh/id_rsa @~/diary.md @private/b.md @link.md @.env @gone.md `@c.md` @someone",
    );
    scratch.write("docs/a.md", "IMPORTED @../CLAUDE.md @../package.json");
    scratch.write("package.json", "IN-TURN");
    scratch.write(".env", "DB_PASSWORD=HIDDEN-8f3a91c2");
    ["private/b.md", "c.md"].iter().for_each(|path| _ = scratch.write(path, "HIDDEN"));
    [".ssh/id_rsa", ".ssh/id_ed25519", "diary.md", "other.md"].iter().for_each(|path| scratch.in_user(path, "HIDDEN"));
    symlink(scratch.user.join("other.md"), scratch.workspace.join("link.md")).unwrap();
    symlink(scratch.user.join(".ssh/id_ed25519"), scratch.workspace.join("CLAUDE.local.md")).unwrap();
    let ran =
        scratch.task(&[]).exits(0).says("holds credentials").says("outside the workspace").says("a rule does not");
    ran.says("gone.md, which does not exist").says("CLAUDE.local.md: it holds").never_says("someone");
    let system = mock.last().system();
    assert!(system.contains("IMPORTED") && system.contains("IN-TURN") && !system.contains("HIDDEN"), "{system}");
}

#[test]
fn imports_are_bounded() {
    let mock = calling([]);
    let scratch = Scratch::with(&mock);
    scratch.write("AGENTS.md", "@0.md @large.md");
    scratch.write("large.md", "x".repeat(300_000));
    (0..9).for_each(|depth| _ = scratch.write(format!("{depth}.md"), format!("@{}.md", depth + 1)));
    scratch.task(&[]).exits(0).says("5 deep at most").says("256 KiB");
    assert_eq!(mock.last().system().matches("# Instructions from").count(), 6);
}

#[test]
fn those_of_a_subfolder_and_rules_for_paths_join_once_when_a_file_is_touched() {
    let read = |path| ("read", json!({"path": path}));
    let mock = calling([read("top.txt"), read("pkg/web/a.js"), read("pkg/web/a.js"), read("node_modules/x/a.txt")]);
    let scratch = Scratch::with(&mock);
    ["top.txt", "pkg/web/a.js", "node_modules/x/a.txt"].iter().for_each(|path| _ = scratch.write(path, "1"));
    scratch.write("pkg/AGENTS.md", "OUTER");
    scratch.write("pkg/web/CLAUDE.md", b"INNER \xb2\xbb");
    scratch.write(".claude/rules/js.md", &as_saved("---\npaths:\n  - \"**/*.{js,ts}\"\n---\nSCOPED")[1]);
    ["pkg/other/AGENTS.md", "node_modules/x/AGENTS.md"].iter().for_each(|path| _ = scratch.write(path, "UNTOUCHED"));
    scratch.task(&[]).exits(0).says("web/CLAUDE.md is not UTF-8");
    let counts =
        |request: Request| ["OUTER", "INNER", "SCOPED", "UNTOUCHED"].map(|word| request.text().matches(word).count());
    assert_eq!([mock.request(1), mock.request(2), mock.last()].map(counts), [[0; 4], [1, 1, 1, 0], [1, 1, 1, 0]]);
}

#[test]
fn those_of_a_subfolder_outlast_compaction() {
    let mut rounds = 0;
    let mock = Mock::new(move |request| {
        rounds += 1;
        match rounds {
            _ if request.tools.is_empty() => Reply::text("A summary."),
            1 => Reply::call("read", json!({"path": "pkg/a.js"})),
            2..30 => Reply::bash(&format!("echo {rounds}")).saying("Some thought. ".repeat(300)),
            _ => Reply::text("Done."),
        }
    })
    .window(16_000);
    let scratch = Scratch::with(&mock);
    scratch.write("pkg/a.js", "1");
    scratch.write("pkg/AGENTS.md", "NESTED-RULE");
    scratch.task(&[]).exits(0);
    let last = mock.last().text();
    assert!(last.contains("## Ledger") && last.matches("NESTED-RULE").count() == 1, "{last}");
}

#[test]
fn a_file_in_another_encoding_gets_a_note() {
    let mock = calling([]);
    let scratch = Scratch::with(&mock);
    scratch.write("AGENTS.md", b"\xb2\xbb\xd2\xaa");
    scratch.task(&[]).exits(0).says("AGENTS.md is not UTF-8");
}

#[test]
fn a_projects_link_to_a_document_outside_it_is_followed_only_where_a_rule_allows() {
    let mock = Mock::new(|_| Reply::text("Done."));
    let scratch = Scratch::with(&mock);
    let diary = scratch.write(scratch.user.join("notes/diary.md"), "PRIVATE");
    scratch.write(".cursorrules", "INSIDE");
    for (link, target) in [
        ("AGENTS.md", scratch.workspace.join(".cursorrules")),
        ("CLAUDE.local.md", diary.clone()),
        (".claude/rules", scratch.user.join("notes")),
        (".claude/skills/a/SKILL.md", diary.clone()),
        (".crystal/prompt-attachments/a/work.md", diary),
    ] {
        let link = scratch.workspace.join(link);
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(target, link).unwrap();
    }
    scratch.task(&[]).exits(0).says("notes/diary.md) to `allow`");
    assert!(mock.last().system().contains("INSIDE") && !mock.last().text().contains("PRIVATE"));
    scratch.task(&["--allow", "Read(~/notes/**)"]).exits(0);
    assert_eq!(mock.last().system().matches("PRIVATE").count(), 1);
}

#[test]
fn an_empty_file_does_not_hide_the_next() {
    let mock = calling([]);
    let scratch = Scratch::with(&mock);
    scratch.write("AGENTS.md", "");
    scratch.write("CLAUDE.md", "WRITTEN");
    scratch.task(&[]).exits(0);
    assert!(mock.last().system().contains("WRITTEN"));
}
