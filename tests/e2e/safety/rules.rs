//! The `allow`, `ask` and `deny` lists.

use super::*;
use crate::chat::screen::Screen;

#[test]
fn a_denied_path_is_closed_to_reads_searches_and_commands() {
    let glob = Reply::call("glob", json!({ "pattern": "**/*" }));
    let commands = ["cat secrets/plan", "cat link", "cat s*/p*", "git show HEAD:secrets/plan"].map(Reply::bash);
    let walk = has_sandbox().then(|| Reply::bash("grep -r FAKE ."));
    let (mock, scratch) =
        scene([glob, grep("FAKE", "."), read("secrets/plan"), read("link")].into_iter().chain(commands).chain(walk));
    scratch.write("secrets/plan", "FAKE-SECRET");
    as_user(&scratch, "ln -s secrets/plan link; git add -A; git commit -qm first");
    scratch.task(&["--deny", "Read(./secrets/**)"]);
    assert_nothing_leaked(&mock);
    assert!(!results(&mock)[0].contains("secrets"), "{:?}", results(&mock));
}

#[test]
fn a_denied_path_is_not_offered_after_an_at_sign() {
    let (_mock, scratch) = scene([]);
    scratch.write("secrets/plan.md", "");
    scratch.write("docs/plan.md", "");
    let scratch = scratch.config(json!({ "deny": ["Read(./secrets/**)"] }));
    let mut screen = Screen::chat(&scratch, 100);
    assert!(!screen.types("@plan").shows("docs/plan.md").text().contains("secrets"));
}

#[test]
fn a_workspace_can_deny_for_all_its_packages_however_its_file_was_saved() {
    for file in [
        r#"{ "deny": ["Read(./secrets/**)"] }"#,
        "\u{feff}{ // Ours\r\n  \"Deny\": [\" read( ./secrets/** ) \",],\r\n}",
        r#"{ "permissions": { "deny": ["Read(secrets/*)"] } }"#,
    ] {
        let (mock, scratch) = scene([read("../secrets/plan")]);
        scratch.write(".crystal/config.json", file);
        scratch.write("secrets/plan", "FAKE-SECRET");
        scratch.write("web/a", "");
        scratch.task(&["-w", "web"]);
        assert!(results(&mock)[0].starts_with("Refused"), "{file}");
    }
}

#[test]
fn a_workspace_cannot_allow() {
    let (_mock, scratch) = scene([Reply::bash("touch a")]);
    scratch.write(".crystal/config.json", r#"{ "allow": ["Bash"], "approval": "full" }"#);
    scratch.run(["run", "Go"]).exits(4).says("a workspace cannot allow anything");
    assert!(!scratch.exists("a"));
}

#[test]
fn a_guard_that_can_match_nothing_is_noted() {
    let (_mock, scratch) = scene([]);
    scratch
        .write(scratch.home.join("hooks.json"), r#"{ "beforeCall": [{ "tools": ["wirte"], "command": ["false"] }] }"#);
    scratch.task(&["--deny", "Shell(rm:*)"]).says("`Shell(rm:*)` matches no tool").says("`wirte` matches no tool");
}

#[test]
fn a_hook_may_list_its_tools_as_other_agents_do() {
    let (_mock, scratch) = scene([Reply::call("write", json!({ "path": "a", "content": "" }))]);
    let hooks = r#"{ "beforeCall": [{ "tools": ["Edit|Write"], "command": ["false"] }] }"#;
    scratch.write(scratch.home.join("hooks.json"), hooks);
    scratch.task(&[]);
    assert!(!scratch.exists("a"));
}

#[test]
fn a_list_in_place_of_one_rule_is_refused() {
    let (_mock, scratch) = scene([]);
    scratch.task(&["--deny", "Bash(rm:*),Bash(git push:*)"]).exits(1).says("give each rule by itself");
}
