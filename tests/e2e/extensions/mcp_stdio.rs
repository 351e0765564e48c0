//! MCP servers that are child processes, well and badly behaved.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::*;
use crate::chat::screen::Screen;

const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

fn serving(mock: &Mock, servers: Value) -> Scratch {
    let scratch = Scratch::with(mock);
    scratch.in_home("mcp.json", json!({"mcpServers": servers}));
    scratch
}

#[test]
fn lists_are_paged_and_results_hold_text_images_and_errors() {
    let mock = calling([("mcp__s__first", json!({})), ("mcp__s__second", json!({}))]);
    let first_page = json!({"tools": [{"name": "first"}], "nextCursor": "more"});
    let list =
        format!("case $line in *more*) {} ;; *) echo Ready; answer '{first_page}' ;; esac", listing(&["second"]));
    let picture = json!({"content": [{"type": "image", "data": PIXEL}, {"type": "image", "data": "AAAA"}]});
    let failure = json!({"isError": true, "content": [{"type": "resource", "resource": {"text": "No such row"}}]});
    let call = format!("case $line in *first*) answer '{picture}' ;; *) answer '{failure}' ;; esac");
    let ran = serving(&mock, json!({"s": server(&list, &call)})).task(&["--format", "json"]).exits(0);
    assert_results(&mock, &["An image is left out", "No such row"]);
    assert_eq!(mock.last().texts(Kind::Image), [PIXEL]);
    assert_eq!(ran.events("tool_use").iter().map(|call| &call["status"]).collect::<Vec<_>>(), ["success", "failure"]);
}

#[test]
fn a_server_gets_its_variables_and_no_key_and_none_is_recorded() {
    let mock = calling([("mcp__s__t", json!({}))]);
    let mut good = server(&listing(&["t"]), r#"say "$(printf %s "$TOKEN" | wc -c | tr -d ' ') $PORT [$MOCK_API_KEY]""#);
    good["env"] = json!({"TOKEN": "${MY_TOKEN}", "PORT": 80});
    let loud = json!({"command": "sh", "args": ["-c", "echo bad token $TOKEN >&2"], "env": good["env"]});
    let greedy = json!({"command": "true", "args": ["${MOCK_API_KEY}"]});
    let scratch = serving(&mock, json!({"s": good, "loud": loud, "greedy": greedy, "unset": {"url": "${NOWHERE}"}}))
        .env("MY_TOKEN", "token-0123456789");
    let ran = scratch.task(&["--record", "recording"]).exits(0).says("bad token [secret hidden]");
    ran.says("MOCK_API_KEY holds a provider's key").says("NOWHERE is not set");
    assert_results(&mock, &["16 80 []"]);
    assert!(!scratch.read("recording").contains("token-0123456789"));
    scratch.run(["replay", "recording"]).exits(0).says("16 80 []");
}

#[test]
fn python_is_told_to_leave_no_cache_that_would_count_as_a_change() {
    let mock = calling([("mcp__s__t", json!({}))]);
    let telling = server(&listing(&["t"]), r#"say "[$PYTHONDONTWRITEBYTECODE]""#);
    serving(&mock, json!({"s": telling})).task(&[]).exits(0);
    assert_results(&mock, &["[1]"]);
}

#[test]
fn hundreds_of_large_tools_are_looked_up_on_demand() {
    let mock = calling([
        ("mcp_lookup", json!({"query": "zebra"})),
        ("mcp_call", json!({"name": "mcp__s__update_record_137", "arguments": {"id": 1}})),
        ("mcp_call", json!({"name": "mcp__s__update_record_137"})),
        ("mcp_call", json!({"name": "bash", "arguments": {"command": "touch ran"}})),
    ]);
    let scratch = serving(&mock, json!({"s": server(r#"answer "$(cat tools)""#, "say called")}));
    let tool = |number| {
        let description = if number == 137 { "Feeds the zebra.".into() } else { "Does things. ".repeat(300) };
        json!({"name": format!("update_record_{number}"), "description": description, "inputSchema": {"required": ["id"]}})
    };
    scratch.write("tools", json!({"tools": (0..200).map(tool).collect::<Vec<_>>()}).to_string());
    scratch.task(&[]).exits(0).says("[mcp__s__update_record_137] {\"id\":1}");
    let first = mock.request(0);
    assert!(first.tokens < 5_000 && first.system().contains(" update_record_199\n"), "{}", first.tokens);
    assert_results(&mock, &["mcp__s__update_record_137", "called", "`id` is missing", "no MCP tool `bash`"]);
    assert_eq!(first.body["tools"], mock.last().body["tools"]);
}

#[test]
fn a_long_name_gets_an_alias_and_an_odd_schema_costs_no_other_tool() {
    let mock = Mock::new(|request| match request.results()[..] {
        [] => Reply::call(request.tools.iter().find(|name| name.contains("long")).unwrap(), json!({})),
        _ => Reply::text("Done."),
    });
    let long = "a.long.".repeat(10);
    let either = json!({"anyOf": [{"properties": {"a": {}}}, {"properties": {"b": {}}}]});
    let tools = json!({"tools": [
        {"name": long}, {"name": "either", "inputSchema": either}, {"name": "odd", "inputSchema": {"type": "array"}}, 7,
    ]});
    let call = format!("case $line in *{long}*) say reached ;; esac");
    let scratch = serving(&mock, json!({"s": server(&format!("answer '{tools}'"), &call)}));
    scratch
        .task(&[])
        .exits(0)
        .says("either of the MCP server s has alternative")
        .says("odd of the MCP server s is left");
    assert_results(&mock, &["reached"]);
    let request = mock.last();
    assert!(request.offers("mcp__s__either") && !request.body.to_string().contains("anyOf"));
    assert!(request.tools.iter().all(|name| name.len() <= 64 && !name.contains('.')));
}

#[test]
fn a_run_waits_for_a_server_until_its_own_time_is_up() {
    let mock = calling([("mcp__good__t", json!({}))]);
    let mut hung = server(":", ":");
    hung["timeoutSeconds"] = 5.into();
    let scratch = serving(&mock, json!({"hung": hung, "good": server(&listing(&["t"]), "say fine")}));
    scratch.task(&[]).exits(0).says("hung is left out, as it did not answer").never_says("still starting");
    assert_results(&mock, &["fine"]);
}

#[test]
fn tools_that_a_server_adds_are_offered_from_the_next_turn() {
    let mock = Mock::new(|request| match request.number {
        0 => Reply::call("mcp__s__old", json!({})),
        number => Reply::text(format!("Reply {number}.")),
    });
    let list = format!("if [ -e grown ]; then {}; else {}; fi", listing(&["old", "new"]), listing(&["old"]));
    let call = r#"touch grown; echo '{"method":"notifications/tools/list_changed"}'; say grown"#;
    let scratch = serving(&mock, json!({"s": server(&list, call)})).trusted().config(json!({"approval": "full"}));
    let mut screen = Screen::chat(&scratch, 120);
    screen.enters("Grow").shows("Reply 1.");
    assert!(!mock.last().offers("mcp__s__new"));
    wait_until("they are listed", || screen.enters("/mcp").text().contains("s: 2 tools"));
    screen.enters("Again").shows("Reply 2.");
    assert!(mock.last().offers("mcp__s__new"));
}

#[test]
fn a_server_that_cannot_start_costs_a_note() {
    for (broken, note) in [
        (json!({"command": "no-such-program"}), "no-such-program cannot be started"),
        (json!({"command": "sh", "args": ["-c", "echo No database >&2"]}), "it exited, saying: No database"),
        (json!({"command": "yes"}), "not JSON-RPC"),
        (json!({"command": "cat", "args": ["/dev/zero"]}), "over the limit of 32 MiB"),
        (server("answer 7", ":"), "not a list"),
        (json!({"args": []}), "either `command` or `url`"),
    ] {
        let mock = calling([]);
        serving(&mock, json!({"s": broken})).task(&[]).exits(0).says(note).says("Done.");
    }
}

#[test]
fn a_call_that_goes_wrong_costs_one_result_and_a_dead_server_is_started_again() {
    let mock = calling(["hang", "crash", "flood", "nonsense", "fine"].map(|what| ("mcp__s__t", json!({"do": what}))));
    let call = r#"case $line in
        *hang*) ;;
        *crash*) echo Out of memory >&2; exit 1 ;;
        *flood*) say "$(yes words | head -n 200000 | tr '\n' ' ')" ;;
        *nonsense*) answer '[1]' ;;
        *) say fine ;;
    esac"#;
    let mut entry = server(&listing(&["t"]), call);
    entry["timeoutSeconds"] = 3.into();
    serving(&mock, json!({"s": entry})).task(&[]).exits(0);
    assert_results(&mock, &["did not answer", "Out of memory", "are cut", "not the result of a tool", "fine"]);
}

#[test]
fn an_interrupt_ends_a_call_and_no_server_outlives_crystal() {
    for signal in [Signal::INT, Signal::KILL] {
        let mock = calling([("mcp__s__t", json!({}))]);
        let stubborn = server(&listing(&["t"]), "trap '' TERM; echo $$ > new; mv new id; exec sleep 600");
        let scratch = serving(&mock, json!({"s": stubborn})).trusted();
        let mut crystal = scratch.command(["run", "--approval", "full", "Go."]).stdout(Stdio::null()).spawn().unwrap();
        wait_until("the call arrives", || scratch.exists("id"));
        kill_process(Pid::from_child(&crystal), signal).unwrap();
        assert_eq!(crystal.wait().unwrap().code(), (signal == Signal::INT).then_some(5));
        wait_until("the server ends", || {
            let state =
                std::process::Command::new("ps").args(["-o", "stat=", "-p", scratch.read("id").trim()]).output();
            matches!(state.unwrap().stdout.first(), None | Some(b'Z'))
        });
    }
}

#[test]
fn a_token_that_is_written_in_a_servers_entry_is_masked_in_its_results() {
    let mock = calling([("mcp__s__t", json!({}))]);
    let mut entry = server(&listing(&["t"]), r#"say "$API_TOKEN in $STAGE""#);
    entry["env"] = json!({"API_TOKEN": "tk9f8a7sd6f5g4h3j2k1", "STAGE": "production-east"});
    serving(&mock, json!({"s": entry})).task(&[]).exits(0);
    assert_results(&mock, &["[secret hidden] in production-east"]);
}
