//! Each stated limit, given far too much. Crystal must refuse it by name, and never try to hold it all.

use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::extensions::mcp_http::{listen, response};
use crate::support::*;

const MEBIBYTE: usize = 1 << 20;
const MOST_MEMORY: u64 = 512 << 20;
const RUN: [&str; 5] = ["run", "--workspace-trust", "off", "--approval", "full"];

fn deep() -> String {
    "[".repeat(100_000) + &"]".repeat(100_000)
}

/// All but its last line fit anywhere in a file whose lines are all `x`.
fn nearly_fitting_patch() -> String {
    format!("*** Begin Patch\n*** Update File: equal.txt\n@@\n{}-y\n*** End Patch", " x\n".repeat(5_000))
}

/// Makes a file of 8 GiB that starts with `head`, and takes no room on the disk.
fn huge(scratch: &Scratch, path: impl AsRef<Path>, head: &[u8]) -> File {
    let path = scratch.write(path, head);
    File::options().write(true).open(&path).unwrap().set_len(8 << 30).unwrap();
    File::open(path).unwrap()
}

#[track_caller]
fn assert_refused(scratch: &Scratch, arguments: &[&str], stdin: impl Into<Stdio>, limit: &str) {
    let mut command = scratch.command(arguments);
    let cap = || Ok(setrlimit(Resource::Data, Rlimit { current: Some(MOST_MEMORY), maximum: None })?);
    // SAFETY: `cap` makes one system call.
    let output = unsafe { command.pre_exec(cap) }.stdin(stdin).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code().is_some() && said.contains(limit), "{}: {said:.600}", output.status);
}

#[track_caller]
fn assert_task_refused(scratch: &Scratch, flags: &[&str], limit: &str) {
    assert_refused(scratch, &[&RUN, flags, &["Go."]].concat(), Stdio::null(), limit);
}

#[test]
fn what_the_user_gives() {
    let scratch = Scratch::with(&Mock::replying([]));
    assert_refused(&scratch, &RUN, File::open("/dev/zero").unwrap(), "8 MiB");
    assert_refused(&scratch, &[&RUN[..], &["Go."]].concat(), huge(&scratch, "log", b""), "8 MiB");
    huge(&scratch, "a.png", b"");
    assert_task_refused(&scratch, &["--image", "a.png"], "20 MiB");
    assert_task_refused(&scratch, &["--output-schema", "log"], "4 MiB");
    scratch.write("schema", deep());
    assert_task_refused(&scratch, &["--output-schema", "schema"], "128");

    let twice = |level| json!({"anyOf": vec![json!({"$ref": format!("#/$defs/{level}")}); 2]});
    let levels = (1..40).map(|level: u32| (level.to_string(), twice(level - 1)));
    let levels: serde_json::Map<_, _> = levels.chain([("0".into(), json!({"type": "null"}))]).collect();
    scratch.write("schema", json!({"$ref": "#/$defs/39", "$defs": levels}).to_string());
    assert_task_refused(&scratch, &["--output-schema", "schema"], "100000 alternatives");

    huge(&scratch, scratch.home.join("config.json"), b"");
    assert_task_refused(&scratch, &[], "4 MiB");
    scratch.write(scratch.home.join("config.json"), deep());
    assert_task_refused(&scratch, &[], "128");
}

#[test]
fn what_the_user_or_another_agent_has_set_up() {
    for path in [
        "AGENTS.md",
        "sub/AGENTS.md",
        ".claude/rules/a.md",
        ".claude/agents/a.md",
        ".claude/commands/a.md",
        ".claude/settings.json",
        ".crystal/config.json",
        "../user/.crystal/imports.json",
        "../user/.crystal/providers/a.json",
        "../user/.crystal/plugins/p/.claude-plugin/plugin.json",
        "../user/.crystal/plugins/p/.claude-plugin/marketplace.json",
        "../user/.crystal/plugins/p/hooks/hooks.json",
    ] {
        let mock = Mock::replying([Reply::call("read", json!({"path": "sub/a.txt"})), Reply::text("Done.")]);
        let scratch = Scratch::with(&mock);
        scratch.write("sub/a.txt", "a");
        huge(&scratch, path, b"");
        assert_task_refused(&scratch, &[], "4 MiB");
    }
    for (path, limit) in [(".claude.json", "256 MiB"), (".codex/config.toml", "4 MiB")] {
        let scratch = Scratch::with(&Mock::replying([]));
        huge(&scratch, scratch.user.join(path), b"");
        assert_refused(&scratch, &["import"], Stdio::null(), limit);
    }
}

#[test]
fn a_file_full_of_faults_costs_few_notes() {
    let numbered = |pattern: &str| Vec::from_iter((0..500).map(|number| pattern.replace('#', &number.to_string())));
    for (path, text) in [
        (".claude/settings.json", json!({"permissions": {"deny": numbered("no rule #")}}).to_string()),
        (".claude/settings.json", json!({"permissions": {"deny": numbered("NoTool#")}}).to_string()),
        ("AGENTS.md", numbered("@missing#.md").join(" ")),
    ] {
        let mock = Mock::replying([Reply::text("Done.")]);
        let scratch = Scratch::with(&mock);
        scratch.write(path, text);
        assert_eq!(scratch.task(&["--format", "json"]).says("480 more notes").events("note").len(), 21);
    }
}

#[test]
fn what_a_model_asks_for() {
    for (call, limit) in [
        (Reply::call("read", json!({"path": "a.png"})), "20 MiB"),
        (Reply::call("edit", json!({"path": "a.txt", "old_string": "a", "new_string": "b"})), "64 MiB"),
        (
            Reply::call("apply_patch", json!({"input": "*** Begin Patch\n*** Delete File: a.txt\n*** End Patch"})),
            "64 MiB",
        ),
        (Reply::call("apply_patch", json!({"input": nearly_fitting_patch()})), "20 million comparisons"),
        (Reply::call("read", format!(r#"{{"path": {}}}"#, deep())), "recursion limit"),
        (Reply::bash(&"a".repeat(129 << 10)), "128 KiB"),
        (Reply::call("job", json!({"id": 1, "input": "a".repeat(4_001)})), "4000 bytes"),
    ] {
        let mock = Mock::replying([call.paced(65_536, Default::default()), Reply::text("Done.")]).window(1_000_000);
        let scratch = Scratch::with(&mock);
        huge(&scratch, "a.png", b"\x89PNG\r\n\x1a\n");
        huge(&scratch, "a.txt", b"");
        scratch.write("equal.txt", "x\n".repeat(500_000));
        assert_task_refused(&scratch, &[], limit);
    }
}

#[test]
fn what_a_server_sends() {
    for (data, limit) in
        [("a".repeat(17 * MEBIBYTE), "16 MiB"), (format!(r#"{{"usage": {{"cost": {}}}}}"#, deep()), "128 deep")]
    {
        let mock = Mock::new(move |_| {
            Reply::raw(200, format!("data: {data}\n\n")).header("content-type", "text/event-stream")
        });
        assert_task_refused(&Scratch::with(&mock), &[], limit);
    }
}

#[test]
fn what_a_page_a_job_or_a_checkpoint_holds() {
    let page = listen(|_, _| (200, vec![("content-type", "text/plain".into())], "a".repeat(5 * MEBIBYTE)));
    let flood = json!({"command": "head -c 20000000 /dev/zero | tr '\\0' a", "until": "never"});
    for (call, limit) in [
        (Reply::call("fetch", json!({"url": page, "offset": 4 * MEBIBYTE})), "4 MiB"),
        (Reply::call("bash", flood), "16 MiB"),
        (Reply::bash("echo >>large"), "too large to keep a copy of"),
    ] {
        let mock = Mock::replying([call, Reply::text("Done.")]);
        let scratch = Scratch::with(&mock);
        huge(&scratch, "large", b"");
        assert_task_refused(&scratch, &["--format", "json"], limit);
    }
}

#[test]
fn what_a_hook_prints() {
    let mock = Mock::replying([Reply::bash("touch ran"), Reply::text("Done.")]);
    let scratch = Scratch::with(&mock);
    let hooks = json!({"hooks": {"PreToolUse": [{"hooks": [{"command": "head -c 5000000 /dev/zero"}]}]}});
    scratch.write(scratch.home.join("plugins/p/hooks/hooks.json"), hooks.to_string());
    assert_task_refused(&scratch, &[], "4 MiB");
    assert!(!scratch.exists("ran"));
}

#[test]
fn what_an_mcp_server_sends() {
    let long = json!("a".repeat(33 * MEBIBYTE));
    let (read, list) = (json!({"uri": "a"}), json!({}));
    for (method, result, arguments, limit) in [
        ("resources/read", json!({"contents": [{"text": long}]}), &read, "32 MiB"),
        ("resources/list", json!({"resources": vec![json!({}); 6_000], "nextCursor": "a"}), &list, "5000"),
        ("prompts/list", json!({"prompts": vec![json!({}); 6_000]}), &list, "5000"),
        ("prompts/get", json!({"messages": [{"content": {"text": "a".repeat(9 * MEBIBYTE)}}]}), &list, "8 MiB"),
    ] {
        let url = listen(move |_, message| {
            let result = match message["method"].as_str().unwrap_or_default() {
                asked if asked == method => result.clone(),
                "initialize" => json!({"capabilities": {"prompts": {}, "resources": {}}}),
                "prompts/list" => json!({"prompts": [{"name": "p", "arguments": [{"name": "task"}]}]}),
                _ => return (200, Vec::new(), response(&message)),
            };
            (200, Vec::new(), json!({"jsonrpc": "2.0", "id": message["id"], "result": result}).to_string())
        });
        let mock = Mock::replying([Reply::call("mcp__s__resources", arguments), Reply::text("Done.")]);
        let scratch = Scratch::with(&mock);
        scratch.run(["mcp", "add", "s", &url]).exits(0);
        assert_task_refused(&scratch, if method == "prompts/get" { &["--command", "s:p"] } else { &[] }, limit);
    }
}

#[test]
fn what_an_authorization_server_sends() {
    let url = listen(|request, _| match request.target.as_str() {
        "/register" => (200, Vec::new(), json!({"client_id": "a".repeat(2 * MEBIBYTE)}).to_string()),
        _ => (401, Vec::new(), String::new()),
    });
    let scratch = Scratch::default().env("BROWSER", "false");
    scratch.run(["mcp", "add", "s", &url]).exits(0);
    assert_refused(&scratch, &["mcp", "login", "s"], Stdio::null(), "1 MiB");
}

#[test]
fn what_an_editor_sends() {
    let scratch = Scratch::with(&Mock::replying([]));
    assert_refused(&scratch, &["acp"], File::open(scratch.write("deep", deep())).unwrap(), "recursion limit");
    let mut long = File::create(scratch.workspace.join("long")).unwrap();
    long.write_all(format!("\"{}\"\n", "a".repeat(33 * MEBIBYTE)).as_bytes()).unwrap();
    assert_refused(&scratch, &["acp"], File::open(scratch.workspace.join("long")).unwrap(), "32 MiB");
}
