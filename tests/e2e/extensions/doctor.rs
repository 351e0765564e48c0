//! `crystal doctor`, and `crystal mcp add`, `list` and `remove`.

use super::*;

#[test]
fn it_lists_what_is_found_skipped_and_unused_and_tries_the_rest() {
    let mock = Mock::replying([]).demanding(KEY);
    let scratch = Scratch::with(&mock);
    for (path, text) in [
        ("AGENTS.md", "a"),
        ("CLAUDE.md", "b"),
        ("pkg/AGENTS.md", "c"),
        (".cursorrules", "d"),
        (".claude/skills/tidy/SKILL.md", "---\ndescription: Tidies.\n---\nx"),
        (".claude/commands/empty.md", ""),
        (".claude/settings.json", r#"{"model": "opus", "permissions": {"deny": ["Bash(rm:*)"], "allow": []}}"#),
    ] {
        scratch.write(path, text);
    }
    scratch.in_home("mcp.json", json!({"good": server(&listing(&["t"]), "")}));
    let mut ran = scratch.run(["doctor"]);
    for line in [
        "AGENTS.md: always",
        "pkg/AGENTS.md: when its files are touched",
        ".claude/settings.json: deny Bash(rm:*)",
        ".claude/skills: tidy",
        "empty.md: it is empty",
        "CLAUDE.md: it is empty or skipped, or another file comes first",
        ".cursorrules: Crystal does not read these",
        "does not use model, permissions.allow",
        "ok      Key: mock answers",
        "Sandbox: ",
        "ok      MCP server good: 1 tool",
    ] {
        ran = ran.says(line);
    }
    scratch.in_home("mcp.json", json!({"bad": {"command": "false"}}));
    let scratch = scratch.env("MOCK_API_KEY", "a-wrong-key-0123456789");
    scratch.run(["doctor"]).exits(1).says("FAILED  Key").says("FAILED  MCP server bad").never_says("a-wrong-key");
    assert!(mock.requests().is_empty());
}

#[test]
fn a_server_is_added_listed_and_removed_and_the_rest_of_the_file_stays() {
    let scratch = Scratch::default();
    let before = "{\n  // mine\n  \"servers\": {\n    \"off\": { \"command\": \"x\", \"disabled\": true }\n  }\n}\n";
    scratch.in_home("mcp.json", before);
    scratch.write(
        "serve.sh",
        server("answer \"{\\\"tools\\\":[{\\\"name\\\":\\\"$NAME\\\"}]}\"", "")["args"][1].as_str().unwrap(),
    );
    let add = ["mcp", "add", "db", "-e", "NAME=t", "--", "sh", "-e", "serve.sh"];
    scratch.run(add).exits(0);
    scratch.run(add).exits(1).says("already");
    assert!(scratch.read(scratch.home.join("mcp.json")).contains("workspace/serve.sh"));
    scratch.run(["mcp", "list"]).exits(0).says("db: 1 tool");
    scratch.run(["mcp", "remove", "db"]).exits(0);
    scratch.run(["mcp", "remove", "db"]).exits(1).says("There is no MCP server db");
    assert_eq!(scratch.read(scratch.home.join("mcp.json")), before);
}
