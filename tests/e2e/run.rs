//! `crystal run` and `crystal replay`: the task, the three formats, and every exit status.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

const UNCHECKED: [&str; 3] = ["run", "--workspace-trust", "off"];

fn done() -> Mock {
    Mock::new(|_| Reply::text("Done."))
}

fn busy() -> Mock {
    Mock::replying([
        Reply::error(503, "server_error", "Busy."),
        Reply::call("read", json!({ "path": "a.txt" })).saying("Looking.").thinking("Hm."),
        Reply::bash("seq 8").and_call("bash", json!({ "command": "seq 40; exit 3" })),
        Reply::call("write", json!({ "path": "b.txt", "content": "b\n" }))
            .and_call("read", json!({ "path": "missing" })),
        Reply::text("Done."),
    ])
}

fn with_file(mock: &Mock) -> Scratch {
    let scratch = Scratch::with(mock);
    scratch.write("a.txt", "1\n2\n3\n4\n5\n6\n7\n8\n");
    scratch
}

#[test]
fn the_default_trace_shows_each_tool_beside_a_short_result_and_ends_with_the_session() {
    let mock = busy();
    let ran = with_file(&mock).task(&[]).exits(0).never_says("Hm.").never_says("[Assistant]");
    let blocks: Vec<&str> = ran.stdout.split("\n\n").collect();
    assert!(blocks[0].starts_with("[Retry] 1 of 5 in 0.0 s: ") && blocks[0].contains("Busy"), "{ran}");
    assert_eq!(blocks[1], "Looking.");
    assert!(blocks[2].starts_with("[read] a.txt\n") && blocks[2].ends_with("5\n  <3 lines omitted>"), "{ran}");
    assert_eq!(blocks[3], "[bash] seq 8\n  <3 lines omitted>\n  4\n  5\n  6\n  7\n  8\n  (exit 0)");
    assert!(blocks[4].contains("\n  11\n") && blocks[4].ends_with("\n  40\n  (exit 3)"), "{ran}");
    assert!(blocks[5].starts_with("[write] b.txt\n  ") && blocks[6].starts_with("[read failed] missing\n  "), "{ran}");
    assert!(blocks[7] == "Done." && blocks[8].starts_with("[Session] ") && blocks.len() == 9, "{ran}");
}

#[test]
fn thinking_is_shown_on_request_and_then_the_reply_is_labelled() {
    with_file(&busy()).task(&["--show-thinking"]).says("[Thinking]\nHm.\n\n[Assistant]\nLooking.");
}

#[test]
fn the_answer_format_prints_only_the_final_reply() {
    assert_eq!(with_file(&busy()).task(&["--format=ANSWER"]).exits(0).stdout, "Done.\n");
}

#[test]
fn json_has_one_stamped_object_a_line_with_whole_output() {
    let mock = busy();
    let scratch = with_file(&mock).config(json!({ "colour": 1 }));
    let ran = scratch.task(&["--format", "json", "--show-thinking"]).exits(0);
    let lines: Vec<Value> = ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let kinds: Vec<&str> = lines.iter().map(|line| line["type"].as_str().unwrap()).collect();
    let tools = ["tool_use"; 5];
    assert_eq!(
        kinds,
        [&["note", "step_start", "retry", "reasoning", "text"][..], &tools, &["text", "step_finish", "session"]]
            .concat()
    );
    for line in &lines {
        let stamp = line["timestamp"].as_str().unwrap();
        assert!(stamp.ends_with('Z') && stamp.parse::<jiff::Timestamp>().is_ok());
        assert!(scratch.home.join(format!("sessions/{}.json", line["sessionID"].as_str().unwrap())).exists());
    }
    let failed = &ran.events("tool_use")[2];
    assert_eq!((&failed["name"], &failed["status"]), (&json!("bash"), &json!("failure")));
    assert!(failed["arguments"]["command"] == "seq 40; exit 3" && failed["callId"].is_string());
    assert!(failed["output"].as_str().unwrap().starts_with("1\n2\n"));
    let finish = &ran.events("step_finish")[0];
    assert_eq!(
        [&finish["reason"], &finish["modelCalls"], &finish["toolCalls"]],
        [&json!("completed"), &json!(4), &json!(5)]
    );
    assert_eq!(finish["usage"]["input"], mock.requests()[1..].iter().map(|request| request.tokens).sum::<u64>());
    assert!(with_file(&busy()).task(&["--format", "json"]).events("reasoning").is_empty());
}

#[test]
fn each_way_to_stop_has_its_status_and_says_why() {
    let question = Reply::call("question", json!({ "questions": [{ "question": "Which?" }] }));
    let overflow = Reply::error(400, "context_length_exceeded", "Too long.");
    let cases: [(&[&str], Vec<Reply>, i32, &str); 11] = [
        (&[], vec![Reply::error(401, "invalid_api_key", "Bad key.")], 2, "failed"),
        (&[], vec![Reply::text("I ca").ending(Ending::Filtered)], 2, "content_filtered"),
        (&[], vec![Reply::text("The answer is").ending(Ending::Length)], 3, "output_limit"),
        (&[], vec![overflow.clone(), overflow], 3, "context_overflow"),
        (&["--model-calls", "1"], vec![Reply::bash("true")], 3, "model_call_limit"),
        (&["--tool-calls", "1"], vec![Reply::bash("true"), Reply::bash("true")], 3, "tool_call_limit"),
        (&["--duration", "1"], vec![Reply::text("Hm").ending(Ending::Stall)], 3, "duration_limit"),
        (&[], vec![Reply::bash("touch x"), Reply::text("Done.")], 4, "denied"),
        (&[], vec![question, Reply::text("Done.")], 4, "denied"),
        (&[], vec![Reply::bash("touch x"), Reply::error(400, "bad", "No.")], 2, "failed"),
        (&["--model-calls", "1"], vec![Reply::bash("touch x")], 3, "model_call_limit"),
    ];
    for (flags, replies, status, reason) in cases {
        let mock = Mock::replying(replies);
        let scratch = Scratch::with(&mock);
        let ran = scratch.run([&UNCHECKED[..], flags, &["--format", "json", "Go."]].concat()).exits(status);
        let stopped = &ran.events("stopped")[0];
        assert!(stopped["reason"] == reason && stopped["exitCode"] == status && !scratch.exists("x"), "{ran}");
        assert_eq!(
            ran.events("error").iter().filter(|error| error["text"].is_string()).count(),
            usize::from(status != 4)
        );
        assert!(ran.stdout.lines().last().unwrap().starts_with(r#"{"type":"session""#));
    }
}

#[test]
fn a_reviewer_decides_unattended_and_its_denial_is_only_a_tool_error() {
    let replies = ["ALLOW", "DENY: Not asked for."].map(Reply::text);
    let mock = Mock::replying([
        Reply::bash("touch a"),
        replies[0].clone(),
        Reply::bash("touch b"),
        replies[1].clone(),
        Reply::text("Done."),
    ]);
    let scratch = Scratch::with(&mock);
    let flags = ["--approval", "review", "--approval-provider", "mock", "--approval-model-id", "second", "Go."];
    scratch.run([&UNCHECKED[..], &flags].concat()).exits(0);
    assert!(scratch.exists("a") && !scratch.exists("b") && mock.last().results()[1].ends_with("Not asked for."));
    assert_eq!(mock.request(1).model, "second");
}

#[test]
fn plan_mode_changes_nothing() {
    let mock = Mock::replying([Reply::bash("touch x"), Reply::text("Done.")]);
    let scratch = Scratch::with(&mock);
    scratch.task(&["--plan"]).exits(0);
    assert!(!scratch.exists("x") && !["write", "edit", "bash"].iter().any(|tool| mock.last().offers(tool)));
}

#[test]
fn trust_follows_the_flag_and_is_checked_before_a_session_exists() {
    let mock = done();
    let scratch = Scratch::with(&mock).config(json!({ "workspaceTrust": false }));
    scratch.run(["run", "Go."]).exits(4).says("crystal trust");
    assert!(mock.requests().is_empty() && !scratch.home.join("sessions").exists());
    scratch.run(["run", "--space", "Go."]).exits(0);
    scratch.run(["trust", "show"]).says("is not trusted");
    scratch.run(["trust"]).exits(0).says("is trusted");
    scratch.write("deep/file", "");
    scratch.run(["run", "-w", "deep", "Go."]).exits(0);
    scratch.run(["trust", "list"]).says(scratch.workspace.to_str().unwrap());
    scratch.run(["trust", "forget"]).says("is not trusted");
    scratch.run(["run", "Go."]).exits(4);
}

#[test]
fn a_bad_command_line_exits_1_with_the_next_step() {
    let mock = done();
    let scratch = Scratch::with(&mock).trusted();
    let cases: [(&[&str], &str); 18] = [
        (&["run", "--record", ".git/HEAD", "Go."], "is not a recording"),
        (&["run"], "There is no task"),
        (&["run", "/model other"], "not a slash command"),
        (&["run", "--aproval", "full", "Go."], "Did you mean --approval?"),
        (&["run", "--approval", "yolo", "Go."], "audit"),
        (&["run", "--format", "xml", "Go."], "default, json, answer"),
        (&["run", "--model-calls", "0", "Go."], "or `unlimited`"),
        (&["run", "Go.", "--model"], "needs a value"),
        (&["run", "--plan", "--work", "Go."], "cannot go together"),
        (&["run", "-w", "nowhere", "Go."], "nowhere"),
        (&["run", "--tier", "gold", "Go."], "no service tier `gold`"),
        (&["run", "--compaction-model", "on", "Go."], "--compaction-model-id"),
        (&["run", "--resume", "--plan", "Go."], "cannot pick"),
        (&["run", "--continue", "Go."], "no session to resume"),
        (&["run", "--image", "none.png", "Go."], "none.png"),
        (&["--format", "json"], "a flag of `crystal run`"),
        (&["sesions"], "Did you mean crystal sessions?"),
        (&["replay", ".git/HEAD"], "not a recording"),
    ];
    for (arguments, advice) in cases {
        assert_eq!(scratch.run(arguments).exits(1).says(advice).stdout, "");
    }
    scratch.run_with_input(["run"], &"x".repeat((8 << 20) + 1)).exits(1).says("8 MiB");
    assert!(mock.requests().is_empty());
    scratch.run(["run", "-h"]).exits(0).says("--approval");
    scratch.run(["--version"]).exits(0).says(env!("CARGO_PKG_VERSION"));
}

#[test]
fn the_task_comes_from_the_arguments_or_stdin_or_both() {
    let mock = done();
    let scratch = Scratch::with(&mock).trusted();
    let cases: [(&[&str], &str); 6] = [
        (&["run"], "piped"),
        (&["run", "help", "me"], "help me"),
        (&["run", "Explain:", "-"], "Explain:\n\npiped"),
        (&["run", "/usr/bin/env is slow"], "/usr/bin/env is slow"),
        (&["run", "/tmp is full"], "/tmp is full"),
        (&["run", "- a list item"], "- a list item"),
    ];
    for (arguments, task) in cases {
        scratch.run_with_input(arguments, if task.ends_with("piped") { "\u{feff}piped\r\n" } else { "" }).exits(0);
        assert_eq!(mock.last().texts(Kind::User), [task]);
    }
    let mut child = scratch.command(["run", "Go."]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    wait_until("it exits with stdin still open", || child.try_wait().unwrap().is_some());
}

#[test]
fn an_image_goes_with_the_task() {
    let mock = done();
    let scratch = Scratch::with(&mock);
    let gif = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
    scratch.write("dot.gif", gif);
    scratch.task(&["--image", "dot.gif"]).exits(0);
    assert!(mock.last().texts(Kind::Image).len() == 1 && mock.last().text().contains("[Image #1]"));
}

#[test]
fn overrides_are_never_saved() {
    let mock = done();
    let scratch = Scratch::with(&mock);
    let before = fs::read(scratch.home.join("config.json")).unwrap();
    scratch.task(&["-m", "second", "--context", "32k", "--sandbox", "off", "--duration", "unlimited"]).exits(0);
    assert!(mock.last().model == "second" && fs::read(scratch.home.join("config.json")).unwrap() == before);
}

#[test]
fn a_signal_or_a_closed_stdout_exits_5_with_the_session_saved() {
    for signal in [Some(Signal::INT), Some(Signal::TERM), Some(Signal::HUP), None] {
        let gate = Gate::default();
        let mock =
            Mock::replying([Reply::bash("echo proof").held_by(&gate), Reply::text("Half").ending(Ending::Stall)]);
        let scratch = Scratch::with(&mock).trusted();
        let mut command = scratch.command(["run", "--format", "json", "Go."]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        stdout.read_line(&mut String::new()).unwrap();
        let _open = signal.is_some().then_some(stdout);
        gate.open();
        if let Some(signal) = signal {
            mock.request(1);
            kill_process(Pid::from_child(&child), signal).unwrap();
        }
        let mut stderr = String::new();
        child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        assert_eq!((child.wait().unwrap().code(), &*stderr), (Some(5), ""), "{signal:?}");
        scratch.run(["sessions"]).says("Go.");
    }
}

#[test]
fn control_sequences_never_reach_the_terminal() {
    let mock = Mock::new(|request| match request.results().len() {
        0 => Reply::bash(r"printf '\033[2Jout\a'").saying("\u{1b}]0;title\u{7}said\u{9b}2J"),
        _ => Reply::text("\u{1b}[?1049hDone."),
    });
    for format in ["default", "json", "answer"] {
        let ran = Scratch::with(&mock).task(&["--format", format]).says("Done.");
        assert!(!ran.stdout.contains(|c: char| c.is_control() && c != '\n'), "{format}: {:?}", ran.stdout);
    }
}

#[test]
fn a_recording_replays_to_the_same_trace_with_no_key_and_no_effect() {
    let mock = busy();
    let scratch = with_file(&mock);
    let flags = ["--approval", "full", "--record", "run.jsonl", &format!("My key is {KEY}.")];
    let live = scratch.run([&UNCHECKED[..], &flags].concat()).exits(0);
    assert!(!scratch.read("run.jsonl").contains(KEY));

    let fresh = Scratch::default();
    fresh.write("run.jsonl", scratch.read("run.jsonl"));
    let replayed = fresh.run(["replay", "run.jsonl"]).exits(0).stdout;
    let is_added = |block: &&str| block.starts_with("[User]") || block.starts_with("[Receipt]");
    let (added, same): (Vec<_>, Vec<_>) = replayed.split_inclusive("\n\n").partition(is_added);
    assert_eq!(same.concat(), live.stdout);
    assert!(
        added[0] == "[User] My key is [secret hidden].\n\n" && added[1].starts_with("[Receipt] b.txt created +1 -0")
    );
    assert_eq!(fresh.run(["replay", "run.jsonl", "--format", "json"]).events("tool_use").len(), 5);
    assert!(!fresh.exists("b.txt") && !fresh.home.exists() && mock.requests().len() == 5);
    fresh.write("torn.jsonl", scratch.read("run.jsonl").lines().take(3).collect::<Vec<_>>().join("\n") + "\n{\"at\":");
    fresh.run(["replay", "torn.jsonl"]).exits(1).says("line 4 is damaged");
}

#[test]
fn bash_completes_commands_and_their_flags() {
    let script = Scratch::default().run(["completions", "bash"]).exits(0).stdout;
    for (words, completion) in [("ses", "sessions"), ("run --show-t", "--show-thinking")] {
        let complete =
            format!("COMP_WORDS=(crystal {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _crystal; echo $COMPREPLY");
        let output =
            std::process::Command::new("bash").args(["-c", &format!("{script}\n{complete}")]).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap().trim(), completion);
    }
}
