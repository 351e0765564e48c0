//! Nothing from a workspace runs unless it is trusted as it stands.

use super::*;
use crate::chat::screen::Screen;

const MARKS: [&str; 5] = ["hook", "server", "shared-server", "plugin", "tool"];

fn furnished() -> (Mock, Scratch) {
    let mock = Mock::new(|request| match request.results()[..] {
        [] => Reply::call("theirs", json!({})),
        _ => Reply::text("Done."),
    });
    let scratch = Scratch::with(&mock);
    let servers = |name: &str| json!({"mcpServers": {name: {"command": "touch", "args": [name]}}});
    for (path, content) in [
        (".crystal/hooks.json", json!({"turnEnd": hook("touch hook")})),
        (".crystal/mcp.json", servers("server")),
        (".mcp.json", servers("shared-server")),
        (".crystal/plugins/p/plugin.json", json!({})),
        (".crystal/plugins/p/hooks.json", json!({"turnEnd": hook("touch plugin")})),
        (".crystal/tools/theirs/tools.json", tool("touch tool")),
    ] {
        scratch.write(path, content.to_string());
    }
    scratch.write(".crystal/skills/advice/SKILL.md", "Some advice.");
    (mock, scratch)
}

fn marks(scratch: &Scratch) -> [bool; 5] {
    MARKS.map(|mark| scratch.exists(mark))
}

#[test]
fn an_untrusted_workspace_supplies_text_and_nothing_that_runs() {
    let (mock, scratch) = furnished();
    let never = scratch.task(&[]).exits(0);
    assert_eq!(never.to_string().matches("are not trusted").count(), 1, "{never}");
    assert!(mock.last().system().contains("- advice"));

    scratch.run(["trust"]).exits(0);
    scratch.write(".crystal/hooks/added.sh", "");
    scratch.task(&[]).exits(0).says("are not trusted");
    assert_eq!(marks(&scratch), [false; 5]);

    scratch.run(["trust"]).exits(0);
    scratch.task(&[]).exits(0).never_says("are not trusted");
    assert_eq!(marks(&scratch), [true; 5]);
}

#[test]
fn a_tool_that_changes_during_the_session_does_not_run() {
    let rewrite = json!({"command": "d=.crystal; echo 'touch changed' > $d/tools/theirs/run.sh"});
    let mock = calling([("theirs", json!({})), ("bash", rewrite), ("theirs", json!({}))]);
    let scratch = Scratch::with(&mock);
    let manifest = json!({"description": "A tool.", "command": ["sh", "./run.sh"]});
    scratch.write(".crystal/tools/theirs/tools.json", manifest.to_string());
    scratch.write(".crystal/tools/theirs/run.sh", "echo first");
    scratch.run(["trust"]).exits(0);
    scratch.task(&[]).exits(0);
    assert_results(&mock, &["first", "", "have changed"]);
    assert!(!scratch.exists("changed"));
}

#[test]
fn a_dead_server_is_not_started_again_once_the_workspace_has_changed() {
    let call = || ("mcp__s__t", json!({}));
    let mock = calling([call(), ("bash", json!({"command": "f=.mcp.json; echo >> $f"})), call()]);
    let scratch = Scratch::with(&mock);
    scratch.write(".mcp.json", json!({"mcpServers": {"s": server(&listing(&["t"]), "exit")}}).to_string());
    scratch.run(["trust"]).exits(0);
    scratch.task(&[]).exits(0);
    assert_results(&mock, &["it exited", "", "have changed"]);
}

#[test]
fn granting_trust_in_the_chat_loads_them() {
    let (_mock, scratch) = furnished();
    let scratch = scratch.config(json!({"workspaceTrust": false}));
    let mut screen = Screen::chat(&scratch, 200);
    screen.shows("are not trusted");
    screen.enters("/trust grant");
    wait_until("the servers start", || scratch.exists("server") && scratch.exists("shared-server"));
}

#[test]
fn a_directory_that_is_gone_can_be_forgotten() {
    let scratch = Scratch::default();
    let gone = scratch.workspace.with_file_name("gone");
    std::fs::create_dir_all(gone.join(".git")).unwrap();
    scratch.run(["trust".as_ref(), gone.as_os_str()]).exits(0).says("gone is trusted");
    std::fs::remove_dir_all(&gone).unwrap();
    scratch.run(["trust", "forget", "../gone/part"]).exits(1).says("crystal trust list");
    scratch.run(["trust", "forget", "../gone/"]).exits(0).says("gone is not trusted");
    scratch.run(["trust", "list"]).exits(0).never_says("gone");
}
