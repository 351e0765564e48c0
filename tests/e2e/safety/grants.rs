//! A remembered answer is no wider than it looks.

use super::*;
use crate::chat::screen::{CRYSTAL, IDLE, Screen};

#[test]
fn a_grant_for_a_harmless_command_does_not_cover_its_harmful_sibling() {
    for (harmless, harmful) in [
        ("rm tmp.log", "rm -rf src"),
        ("git checkout -b fix", "git checkout src"),
        ("cp src/a src/b", "cp src/a link/pre-commit"),
    ] {
        let (_mock, scratch) = scene([harmless, harmless, harmful].map(Reply::bash));
        as_user(&scratch, "git init -q; mkdir src; touch src/a tmp.log; ln -s .git/hooks link");
        let mut screen = Screen::chat(&scratch, 100);
        screen.enters("Go").shows("Run this command?");
        if harmless.starts_with("cp") {
            // The second copy would overwrite the first, and is asked about.
            screen.answers("4").shows("exactly this command");
        }
        screen.answers("4").until("it asks again", |screen| {
            screen.visible().split_once("Run this command?").is_some_and(|(_, question)| question.contains(harmful))
        });
    }
}

#[test]
fn the_grants_of_the_first_release_still_hold_but_not_for_what_destroys() {
    let write = Reply::call("write", json!({ "path": "b", "content": "" }));
    let (_mock, scratch) = scene([Reply::bash("touch a"), write, Reply::bash("rm a b")]);
    let grants = json!([{ "command": "touch" }, { "command": "rm" }, "edits", { "tool": "mcp__tracker__list" }]);
    let stored = json!({ scratch.workspace.to_str().unwrap(): grants });
    scratch.write(scratch.home.join("permissions.json"), stored.to_string());
    scratch.run(["run", "Go"]).exits(4);
    assert!(scratch.exists("a") && scratch.exists("b"));
}

#[test]
fn full_approval_is_saved_for_its_workspace_alone() {
    let (_mock, scratch) = scene([Reply::bash("touch a"), Reply::text("Made."), Reply::bash("touch a")]);
    let mut screen = Screen::chat(&scratch, 100);
    screen.enters("/approval full").shows("in this workspace only");
    screen.enters("/quit").exits(0);
    as_user(&scratch, "mkdir ~/other");
    scratch.run(["run", "Go"]).exits(0);
    scratch.run(["run", "--workspace-trust", "off", "-w", "~/other", "Go"]).exits(4);
    assert!(scratch.exists("a") && !scratch.user.join("other/a").exists());
}

#[test]
fn a_folder_is_added_in_the_chat_but_never_the_home_folder() {
    let (mock, scratch) = scene([read("~/library/a")]);
    scratch.write(scratch.user.join("library/a"), "shared");
    let mut screen = Screen::chat(&scratch, 200);
    screen.enters("/add-dir ~").shows("whole home folder");
    screen.enters("/add-dir ~/library").shows("Also working in");
    screen.enters("Go").shows("Done.");
    assert!(results(&mock)[0].contains("shared"));
}

#[test]
fn a_chat_that_was_started_in_plan_resumes_in_plan() {
    let (_mock, scratch) = scene([Reply::text("A plan."), Reply::call("write", json!({ "path": "a", "content": "" }))]);
    let mut screen = Screen::of(&scratch, 100, &[CRYSTAL, "--plan"]);
    screen.shows(IDLE);
    screen.enters("Plan it").shows("A plan.").shows(IDLE);
    screen.enters("/quit").exits(0);
    scratch.task(&["--continue"]);
    assert!(!scratch.exists("a"));
}

#[test]
fn the_trust_question_names_what_would_run() {
    let mock = Mock::replying([]);
    let scratch = Scratch::with(&mock);
    scratch.write(".crystal/hooks.json", r#"{ "turnEnd": [{ "command": ["sh", "notify.sh"] }] }"#);
    scratch.write(".mcp.json", r#"{ "mcpServers": { "db": { "command": "./server", "args": ["--all"] } } }"#);
    Screen::of(&scratch, 100, &[CRYSTAL]).shows("Hook: sh notify.sh").shows("MCP server: ./server --all");
}
