//! Plugins and marketplaces as they are published, and the servers and hooks that the user has in other agents.

use super::*;
use crate::acp::editor::Editor;

const SKILL: &str = "---\ndescription: Any\n---\nRun ${CLAUDE_PLUGIN_ROOT}/scripts/go.sh";

fn answering(word: &str) -> Value {
    server(&listing(&["t"]), &format!("say {word}"))
}

#[test]
fn a_published_plugin_loads_with_its_root_filled_in_and_its_scripts_readable() {
    let mock = Mock::new(|request| match request.results()[..] {
        [] => Reply::call("skill", json!({"name": "kit:polish"})),
        [text] => Reply::bash(&format!("sh {}", text.rsplit(' ').next().unwrap())),
        [_, _] => Reply::call("mcp__db__t", json!({})),
        _ => Reply::text("Done."),
    });
    let scratch = Scratch::with(&mock);
    let manifest = json!({"name": "kit", "skills": ["./extra/polish"]}).to_string();
    scratch.write(scratch.home.join("plugins/kit-1.0/.claude-plugin/plugin.json"), &as_saved(&manifest)[2]);
    scratch.in_home("plugins/kit-1.0/extra/polish/SKILL.md", SKILL);
    scratch.in_home("plugins/kit-1.0/scripts/go.sh", "echo polished");
    scratch.in_home("plugins/kit-1.0/server.sh", answering("served")["args"][1].as_str().unwrap());
    scratch.in_home(
        "plugins/kit-1.0/.mcp.json",
        json!({"db": {"command": "sh", "args": ["${CLAUDE_PLUGIN_ROOT}/server.sh"]}}),
    );
    scratch.task(&[]).exits(0).never_says("Skipped");
    assert_results(&mock, &["kit-1.0/scripts/go.sh", "polished", "served"]);
}

#[test]
fn servers_are_found_in_every_layout() {
    let mock = calling([]);
    let scratch = Scratch::with(&mock);
    let entry = answering("x");
    for (path, content) in [
        ("a/.mcp.json", json!({"mcpServers": {"a": entry}})),
        ("b/.mcp.json", json!({"b": entry})),
        ("c/.mcp.json", json!({"servers": {"c": entry}})),
        ("d/.claude-plugin/plugin.json", json!({"mcpServers": {"d": entry}})),
        ("e/.claude-plugin/plugin.json", json!({"mcpServers": "./config/e.json"})),
        ("e/config/e.json", json!({"e": entry})),
        ("f/.claude-plugin/plugin.json", json!({"mcpServers": "../e/config/e.json"})),
    ] {
        scratch.in_home(&format!("plugins/{path}"), content);
    }
    scratch.task(&[]).exits(0).says("leads out of its folder");
    assert!(["a", "b", "c", "d", "e"].iter().all(|name| mock.last().offers(&format!("mcp__{name}__t"))));
}

#[test]
fn a_marketplace_gives_all_its_plugins_and_a_shared_name_loses_nothing() {
    let mock = calling([]);
    let scratch = Scratch::with(&mock);
    let entries = json!([{"name": "a", "source": "./a"}, {"name": "b", "source": "./b"}, {"name": "c", "source": {}}]);
    scratch.in_home("plugins/market/.claude-plugin/marketplace.json", json!({"plugins": entries}));
    ["a", "b"]
        .iter()
        .for_each(|plugin| scratch.in_home(&format!("plugins/market/{plugin}/skills/same/SKILL.md"), SKILL));
    scratch.task(&[]).exits(0);
    assert!(mock.last().system().ends_with("- a:same: Any\n- same: Any\n"));
}

#[test]
fn what_the_user_has_in_other_agents_runs_only_once_it_is_imported() {
    let mock =
        Mock::new(|request| if request.results().is_empty() { Reply::bash("true") } else { Reply::text("Done.") });
    let scratch = Scratch::with(&mock);
    let (entry, plugin) = (answering("x"), scratch.user.join(".claude/plugins/cache/kit"));
    let claude = json!({"mcpServers": {"a": entry}, "projects": {scratch.workspace.to_str().unwrap(): {"mcpServers": {"b": entry}}}});
    scratch.write(scratch.user.join(".claude.json"), &as_saved(&claude.to_string())[1]);
    let codex = format!("[mcp_servers.c] # mine\ncommand = 'sh'\nargs = {}\n", entry["args"]);
    scratch.write(scratch.user.join(".codex/config.toml"), &as_saved(&codex)[1]);
    let hooks = json!({"PreToolUse": [{"hooks": [{"type": "command", "command": "echo GUARDED >&2; exit 2"}]}]});
    scratch.in_user(".claude/settings.json", json!({"hooks": hooks, "enabledPlugins": {"kit@market": true}}));
    scratch.in_user(
        ".claude/plugins/installed_plugins.json",
        json!({"plugins": {"kit@market": [{"installPath": plugin}]}}),
    );
    scratch.write(plugin.join("skills/polish/SKILL.md"), SKILL);
    scratch.write(plugin.join(".mcp.json"), json!({"d": entry}).to_string());
    let offered = || ["a", "b", "c", "d"].map(|name| mock.last().offers(&format!("mcp__{name}__t")));

    scratch.task(&[]).exits(0).says("/import hooks");
    assert!(
        mock.last().system().contains("- polish") && offered() == [false; 4] && !mock.last().text().contains("GUARDED")
    );
    scratch.run(["import", "z"]).exits(1).says("a, b, c, d, hooks");
    scratch.run(["import", "b"]).exits(0);
    scratch.task(&[]).exits(0);
    assert_eq!(offered(), [false, true, false, false]);
    scratch.run(["import"]).exits(0);
    scratch.task(&[]).exits(0).never_says("Skipped");
    assert!(offered() == [true; 4] && mock.last().text().contains("GUARDED"));
    scratch.run(["import", "none"]).exits(0);
    scratch.task(&[]).exits(0).never_says("Skipped");
    assert_eq!(offered(), [false; 4]);
}

#[test]
fn only_a_trusted_project_switches_a_plugin_of_the_user_on_or_off() {
    for is_on in [true, false] {
        let mock = Mock::new(|_| Reply::text("Done."));
        let scratch = Scratch::with(&mock);
        let plugin = scratch.user.join(".claude/plugins/cache/kit");
        scratch.write(plugin.join("skills/polish/SKILL.md"), SKILL);
        scratch.in_user(".claude/settings.json", json!({"enabledPlugins": {"kit@market": is_on}}));
        let installed = json!({"plugins": {"kit@market": [{"installPath": plugin}]}});
        scratch.in_user(".claude/plugins/installed_plugins.json", installed);
        scratch.write(".claude/settings.json", json!({"enabledPlugins": {"kit@market": !is_on}}).to_string());
        scratch.task(&[]).exits(0);
        assert_eq!(mock.last().system().contains("- polish"), is_on);
        scratch.trusted().task(&[]).exits(0);
        assert_eq!(mock.last().system().contains("- polish"), !is_on);
    }
}

#[test]
fn the_servers_of_other_agents_are_offered_once_to_somebody_who_is_there() {
    let mock = Mock::new(|_| Reply::text("Done."));
    let scratch = Scratch::with(&mock).trusted();
    scratch.in_user(".claude.json", json!({"mcpServers": {"a": answering("x")}}));
    scratch.task(&[]).exits(0).never_says("/import");
    for is_offered in [true, false] {
        let mut editor = Editor::open(&scratch, &[]);
        editor.prompt("Go.");
        assert_eq!((editor.said().contains("/import a"), mock.last().offers("mcp__a__t")), (is_offered, false));
    }
    let mut editor = Editor::open(&scratch, &[]);
    editor.prompt("/import a");
    editor.prompt("Go.");
    assert!(mock.last().offers("mcp__a__t"));
}
