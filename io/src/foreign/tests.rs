//! Other agents' files are of any shape at all, as their formats change without notice.

use std::fs;

use super::claude_hooks::{Event, Refuses};
use super::*;

#[test]
fn fuzzed_claude_settings_give_rules_that_read_back_and_hooks_with_a_time_limit() {
    let sample = r#"{"permissions": {"deny": ["Bash(git push:*)", "Read(~/{a,b}/**)"], "ask": "WebFetch(domain:*.a.test)"},
        "hooks": {"PreToolUse": [{"matcher": "Edit|mcp__.*", "hooks": [{"command": "\"$CLAUDE_PROJECT_DIR\"/a '$b'",
        "if": "Agent(x)", "args": [1], "timeout": 5}]}], "Stop": {"command": "b"}}}"#;
    let folder = tempfile::tempdir().unwrap();
    crystal_fuzz::bytes(&[sample], move |bytes| {
        let file = folder.path().join("settings.json");
        fs::write(&file, bytes).unwrap();
        let rules = claude_settings::rules(std::slice::from_ref(&file), &mut Vec::new()).unwrap_or_default();
        assert!(rules.allow.is_empty() && rules.iter().all(|rule| rule.to_string().parse().as_ref() == Ok(rule)));
        for hook in claude_hooks::declared(&read_json(&file).unwrap_or_default()).into_iter().flat_map(|(_, hook)| hook)
        {
            assert!(!hook.timeout.is_zero());
            claude_hooks::with_folders_quoted(&hook.command);
        }
    });
}

#[test]
fn fuzzed_answers_never_overrule_a_hooks_objection() {
    let sample = r#"{"continue": true, "decision": "approve", "systemMessage": "a", "hookSpecificOutput":
        {"permissionDecision": "allow", "additionalContext": "b", "updatedInput": {"command": "c"}}}"#;
    crystal_fuzz::text(&[sample], |stdout| {
        assert!(!claude_hooks::outcome("hook", Event::BeforeCall, Refuses::Never, 2, stdout, "").success);
        assert!(claude_hooks::refusal_of_rewritten(stdout, &Value::Null).is_none_or(|refusal| !refusal.success));
    });
}

#[test]
fn fuzzed_plugins_have_no_part_outside_their_folder() {
    let samples = [
        r#"{"name": "A b", "commands": ["./c", "${CLAUDE_PLUGIN_ROOT}/d"], "hooks": {"Stop": []}, "mcpServers": "../e"}"#,
        r#"{"metadata": {"pluginRoot": "./"}, "plugins": [{"name": "f", "source": "./", "skills": "/g", "agents": "h"}]}"#,
    ];
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join(".claude-plugin")).unwrap();
    crystal_fuzz::bytes(&samples, move |bytes| {
        for name in ["plugin.json", "marketplace.json"] {
            fs::write(folder.path().join(".claude-plugin").join(name), bytes).unwrap();
        }
        for plugin in plugin::all_in(folder.path()).into_iter().flatten().flatten() {
            let files = plugin.hooks.iter().chain(&plugin.servers).map(|part| &part.file);
            for path in plugin.skills.iter().chain(&plugin.commands).chain(&plugin.agents).chain(files) {
                assert!(path.starts_with(folder.path()) && !path.iter().any(|part| part == ".."), "{path:?}");
            }
        }
    });
}

#[test]
fn fuzzed_files_of_crystal_code_and_lists_of_servers_are_read_or_refused() {
    let samples = [
        r#"{"bashTimeoutSeconds": "unlimited", "contextSelections": {"a/b": 1, "a": 2}, "approvalModel": {"thinkingEffort": "none"}}"#,
        r#"{"a": [{"organization": "o", "headers": {}, "models": {"m": {}}}, {"baseUri": "b", "models": {"n": {"audioInput": 1}}}]}"#,
        r#"{"Directories": ["/a/"], "mcpServers": {"s": {"command": "c"}}}"#,
    ];
    let home = tempfile::tempdir().unwrap();
    crystal_fuzz::bytes(&samples, move |bytes| {
        let file = home.path().join("providers.json");
        fs::write(&file, bytes).unwrap();
        if let Ok((providers, routes)) = crystal_code::providers(home.path()) {
            assert!(!providers.values().any(Value::is_array) && (routes.is_empty() || !providers.is_empty()));
        }
        let mut settings = read_json(&file).unwrap_or_default();
        assert!(servers::of_file(settings.clone()).is_err() || settings.is_object());
        crystal_code::translate_settings(&mut settings);
        assert!(
            settings.as_object().is_none_or(|members| !members.keys().any(|key| crystal_code::is_own_setting(key)))
        );
    });
}
