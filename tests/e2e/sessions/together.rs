//! Features that meet in one session, each also with a `kill -9` in the middle of its work.

use std::collections::BTreeMap;
use std::process::Stdio;

use rustix::process::Signal;

use super::say;
use crate::chat::screen::{IDLE, Screen};
use crate::support::*;

/// A command in which Crystal waits to be killed.
const HOLD: &str = "touch ../held; sleep 600";

/// A model with these replies to each message of the user's, or task of a subagent. After them it says "Done."
///
/// Its summaries remember nothing.
fn playing<const N: usize>(scripts: [(&'static str, Vec<Reply>); N]) -> Mock {
    let mut scripts = BTreeMap::from(scripts.map(|(message, replies)| (message, replies.into_iter())));
    Mock::new(move |request| {
        if request.tools.is_empty() {
            return Reply::text("Work went on.");
        }
        let is_task = |text: &&str| scripts.contains_key(text) || *text == "Go on.";
        let task = request.texts(Kind::User).into_iter().rfind(is_task);
        task.and_then(|task| scripts.get_mut(task)?.next()).unwrap_or(Reply::text("Done."))
    })
}

fn scratch_for(mock: &Mock) -> Scratch {
    Scratch::with(mock).trusted().config(json!({ "approval": "full", "sandbox": { "enabled": false } }))
}

fn write(path: &str, content: &str) -> Reply {
    Reply::call("write", json!({ "path": path, "content": content }))
}

fn read(path: &str) -> Reply {
    Reply::call("read", json!({ "path": path }))
}

/// Rounds that fill the context, with about 3,000 tokens each.
fn noise(rounds: usize) -> Vec<Reply> {
    (0..rounds).map(|round| Reply::bash(&format!("seq -f 'round {round} line %g of a long log' 400"))).collect()
}

/// The `replies`, and if Crystal is to be `killed`, the call in which that happens.
fn then_hold(killed: bool, replies: Vec<Reply>) -> Vec<Reply> {
    replies.into_iter().chain(killed.then(|| Reply::bash(HOLD))).collect()
}

/// Adds a turn to the newest session, which is `killed` once it reaches [`HOLD`].
fn work(scratch: &Scratch, killed: bool, message: &str) {
    if !killed {
        return drop(say(scratch, &["--continue"], message));
    }
    let mut child = scratch.command(["run", "--continue", message]).stdout(Stdio::null()).spawn().unwrap();
    wait_until("the command holds", || scratch.exists("../held") || child.try_wait().unwrap().is_some());
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().code(), None, "it ended before the kill");
}

/// Undoes this many turns, and returns the session that goes on from there.
fn undo(scratch: &Scratch, mut id: String, turns: usize) -> String {
    for _ in 0..turns {
        let undone = scratch.run(["sessions", "undo", &id, "--format", "json"]).exits(0);
        id = serde_json::from_str::<Value>(&undone.stdout).unwrap()["session"].as_str().unwrap().into();
    }
    id
}

fn ledger(mock: &Mock) -> String {
    mock.last()
        .text()
        .split_once("## Ledger")
        .expect("there is no summary")
        .1
        .split("Nothing is lost")
        .take(1)
        .collect()
}

#[test]
fn undo_restores_what_economy_has_cleared_from_the_context() {
    for killed in [false, true] {
        let changes = vec![write("new.txt", "made"), Reply::bash("echo changed >a.txt; rm b.txt")];
        let mock = playing([("Change.", then_hold(killed, [changes, noise(12)].concat()))]);
        let price = json!({ "input": 1, "output": 1, "cacheRead": 0.9 });
        let scratch = scratch_for(&mock)
            .config(json!({ "economy": true }))
            .providers(json!({ "mock": { "models": { MODEL: { "price": price } } } }));
        ["a.txt", "b.txt"].iter().for_each(|name| _ = scratch.write(name, "mine"));
        say(&scratch, &[], "Begin.");
        work(&scratch, killed, "Change.");
        let id = say(&scratch, &["--continue"], "Go on.");
        assert!(mock.last().text().contains("] write new.txt (call "), "the write was not cleared");

        let branch = undo(&scratch, id, 2);
        assert!([scratch.read("a.txt"), scratch.read("b.txt")] == ["mine"; 2] && !scratch.exists("new.txt"));
        say(&scratch, &["--resume", &branch], "Go on.");
        assert_eq!((mock.last().texts(Kind::User), mock.refusals()), (vec!["Begin.", "Go on."], vec![]));
    }
}

#[test]
fn a_job_goes_on_in_a_fork_and_the_original_hears_that_it_is_gone() {
    let job = json!({ "command": "echo up; until [ -e ../end ]; do sleep 0.01; done; exit 7", "until": "up" });
    for killed in [false, true] {
        let mock = playing([("Serve.", vec![Reply::call("bash", &job), Reply::text("It is up.")])]);
        let scratch = scratch_for(&mock);
        let mut screen = Screen::chat(&scratch, 200);
        screen.enters("Serve.").shows("It is up.").shows(IDLE);
        let original = scratch.run(["sessions"]).stdout[..36].to_owned();
        screen.enters("/fork").shows("Forked to");
        screen.enters("/jobs").shows("Job 1 echo up");
        if killed {
            screen.signal(Signal::KILL);
        } else {
            scratch.write("../end", "");
            screen.shows("exited with status 7");
            screen.enters("Go on.").shows("Done.").shows(IDLE);
            assert!(mock.last().text().contains("exited with status 7") && !mock.last().text().contains("no longer"));
            screen.enters("/quit").exits(0);
        }
        drop(screen);
        for _ in 0..2 {
            say(&scratch, &["--resume", &original], "Go on.");
            assert_eq!(mock.last().text().matches("is no longer running").count(), 1);
        }
    }
}

/// Lets the [`GENERATOR`] write once this `request` has come, whose reply the `gate` holds back until it has.
fn job_between_calls(scratch: &Scratch, mock: &Mock, request: usize, gate: &Gate) {
    mock.request(request);
    scratch.write("../go", "");
    wait_until("the job has written", || scratch.exists("../written"));
    gate.open();
}

const GENERATOR: &str = "echo up; until [ -e ../go ]; do sleep 0.01; done; echo job >>a.txt; echo job >made.txt; touch ../written; sleep 600";

#[test]
fn what_a_job_changes_between_the_calls_of_its_turn_is_undone() {
    for killed in [false, true] {
        let gate = Gate::default();
        let start = Reply::call("bash", json!({ "command": GENERATOR, "until": "up" }));
        let edit = Reply::call("edit", json!({ "path": "a.txt", "old_string": "mine", "new_string": "edited" }));
        // The kill comes before any further call could find the changes.
        let next = if killed { Reply::text("Never whole.").ending(Ending::Stall) } else { edit };
        let mock = playing([("Generate.", vec![start, next.held_by(&gate)])]);
        let scratch = scratch_for(&mock);
        scratch.write("a.txt", "mine\n");
        let id = say(&scratch, &[], "Begin.");

        let mut child = scratch.command(["run", "--continue", "Generate."]).stdout(Stdio::null()).spawn().unwrap();
        job_between_calls(&scratch, &mock, 2, &gate);
        if killed {
            child.kill().unwrap();
        }
        assert_eq!(child.wait().unwrap().success(), !killed);
        assert_eq!(scratch.read("a.txt"), if killed { "mine\njob\n" } else { "edited\njob\n" });

        undo(&scratch, id, 1);
        assert!(scratch.read("a.txt") == "mine\n" && !scratch.exists("made.txt"));
    }
}

#[test]
fn what_changes_beside_a_job_of_an_earlier_turn_is_named_and_left() {
    let gate = Gate::default();
    let start = Reply::call("bash", json!({ "command": GENERATOR, "until": "up" }));
    let mock = playing([
        ("Serve.", vec![start, Reply::text("It is up.")]),
        ("Change.", vec![write("new.txt", "made"), Reply::text("Changed.").held_by(&gate)]),
    ]);
    let scratch = scratch_for(&mock);
    let mut screen = Screen::chat(&scratch, 200);
    screen.enters("Serve.").shows("went on as a background job").shows(IDLE);
    scratch.write("between-turns.txt", "mine");
    screen.enters("Change.");
    job_between_calls(&scratch, &mock, 3, &gate);
    screen.shows("and 1 more: changed between calls").shows(IDLE);

    screen.enters("/undo").answers("\r").shows("Removed new.txt.").shows("Left a.txt, made.txt: changed between calls");
    assert!(scratch.exists("made.txt") && !screen.text().contains("between-turns"));
}

#[test]
fn a_subfolders_instructions_outlast_a_summary_follow_their_file_and_go_with_an_undo() {
    for killed in [false, true] {
        let long_turn = then_hold(killed, [vec![read("pkg/a.js")], noise(8)].concat());
        let mock = playing([("Work.", long_turn), ("Read again.", vec![read("pkg/a.js")])]).window(24_000);
        let scratch = scratch_for(&mock);
        scratch.write("pkg/a.js", "1");
        scratch.write("pkg/AGENTS.md", "FIRST-RULE");
        let id = say(&scratch, &[], "Begin.");
        work(&scratch, killed, "Work.");

        let fork = say(&scratch, &["--fork", &id], "Go on.");
        assert!(ledger(&mock).contains("FIRST-RULE"));
        scratch.write("pkg/AGENTS.md", "SECOND-RULE");
        say(&scratch, &["--resume", &fork], "Read again.");
        assert!(mock.last().text().contains("SECOND-RULE"));

        say(&scratch, &["--resume", &undo(&scratch, fork, 3)], "Go on.");
        assert!(!mock.last().text().contains("-RULE") && mock.refusals().is_empty());
    }
}

#[test]
fn a_named_subagent_obeys_deny_rules_and_its_work_can_be_found_and_undone() {
    let agent = |name| Reply::call("agent", json!({ "task": "Tidy up.", "subagent_type": name }));
    for killed in [false, true] {
        let denied = read("private/key.txt").and_call("bash", json!({ "command": "rm a.txt" }));
        let denied = denied
            .and_call("grep", json!({ "pattern": "HIDDEN" }))
            .and_call("write", json!({ "path": "locked.txt", "content": "x" }));
        let mock = playing([
            ("Delegate.", vec![agent("wrecker"), agent("tidier")]),
            ("Tidy up.", then_hold(killed, vec![denied, write("new.txt", "made"), Reply::bash("cat notes.txt")])),
            ("Recall.", vec![Reply::call("recall", json!({ "query": "marmalade" }))]),
        ]);
        let rules = ["Read(private/**)", "Edit(locked.txt)", "Bash(rm:*)", "Agent(wrecker)"];
        let scratch = scratch_for(&mock).config(json!({ "deny": rules }));
        for name in ["tidier", "wrecker"] {
            let file = format!(
                "---\nname: {name}\ndescription: Helps.\ntools: Read, Grep, Write, Bash\n---\nYou are the {name}."
            );
            scratch.write(format!(".claude/agents/{name}.md"), file);
        }
        for (path, text) in [("private/key.txt", "HIDDEN-WORD"), ("a.txt", "mine"), ("notes.txt", "quince marmalade")] {
            scratch.write(path, text);
        }
        let id = say(&scratch, &[], "Begin.");
        work(&scratch, killed, "Delegate.");
        let sent: String = mock.requests().iter().map(Request::text).collect();
        assert!(
            sent.contains("You are the tidier.")
                && !sent.contains("You are the wrecker.")
                && !sent.contains("HIDDEN-WORD")
        );
        assert_eq!(["a.txt", "locked.txt", "new.txt"].map(|name| scratch.exists(name)), [true, false, true]);

        // Only the subagent saw these words, and the fork still has them once its source is gone.
        scratch.run(["sessions", "search", "marmalade"]).exits(0).says(&id).says("subagent: quince marmalade");
        let fork = say(&scratch, &["--fork", &id], "Go on.");
        scratch.run(["sessions", "delete", &id]).exits(0);
        scratch.run(["sessions", "search", "marmalade"]).exits(0).says(&fork);
        say(&scratch, &["--resume", &fork], "Recall.");
        assert!(mock.last().results().pop().unwrap().contains("quince marmalade"));

        undo(&scratch, fork, 3);
        assert!(!scratch.exists("new.txt") && mock.refusals().is_empty());
    }
}

#[test]
fn the_ledger_has_the_failures_of_timeouts_jobs_subagents_and_the_user() {
    let slow = "test -e ../quick || sleep 600";
    let mock = playing([
        (
            "Fail.",
            vec![
                Reply::call("bash", json!({ "command": "sleep 600", "timeout": 1 }))
                    .and_call("bash", json!({ "command": slow, "timeout": 1 }))
                    .and_call("bash", json!({ "command": "sh built" })),
                Reply::call("agent", json!({ "task": "Build." })),
                Reply::call("bash", json!({ "command": slow, "background": true }))
                    .and_call("bash", json!({ "command": "sleep 0.5; exit 5", "background": true }))
                    .and_call("job", json!({ "id": 2, "wait": 60 })),
                Reply::text("Tried."),
            ],
        ),
        ("Rest.", vec![Reply::text("Rested.")]),
        ("Build.", vec![Reply::bash("touch built ../quick; exit 3"), Reply::bash("sh built")]),
    ]);
    let scratch = scratch_for(&mock);
    let mut screen = Screen::chat(&scratch, 200);
    screen.enters("Fail.").shows("Tried.").shows(IDLE);
    screen.enters("!echo mine; exit 4").shows("│ mine").shows(IDLE);
    screen.enters("Rest.").shows("Rested.").shows(IDLE);
    screen.enters("/compact").shows("Work went on.").shows(IDLE);
    screen.enters("Go on.").until("it is sent", |_| mock.last().text().contains("Go on."));

    let ledger = ledger(&mock);
    let failures = ledger.lines().filter_map(|line| Some(line.strip_prefix("- (item ")?.split_once(", ")?.1));
    let expected = [
        "exit status 4): echo mine; exit 4",
        "exit status 5): sleep 0.5; exit 5",
        "exit status 3): touch built ../quick; exit 3",
        "timed out): sleep 600",
    ];
    assert_eq!(Vec::from_iter(failures), expected);
}

#[test]
fn undo_takes_back_a_turn_together_with_the_work_that_a_stop_hook_asked_for() {
    let mock = playing([("Change.", vec![write("a.txt", "1"), Reply::text("Changed."), write("b.txt", "2")])]);
    let scratch = scratch_for(&mock);
    let id = say(&scratch, &[], "Begin.");
    let hook = json!([{ "hooks": [{ "command": "test -e b.txt || { echo Write b.txt too. >&2; exit 2; }" }] }]);
    scratch
        .write(scratch.home.join("plugins/strict/hooks/hooks.json"), json!({ "hooks": { "Stop": hook } }).to_string());
    work(&scratch, false, "Change.");
    assert!(scratch.exists("b.txt"));

    undo(&scratch, id, 1);
    assert!(!scratch.exists("a.txt") && !scratch.exists("b.txt"));
}

#[test]
fn an_edit_that_a_formatter_puts_back_is_not_on_the_receipt() {
    let edit = Reply::call("edit", json!({ "path": "a.txt", "old_string": "a b", "new_string": "a   b" }));
    let mock = playing([("Do the task.", vec![edit])]);
    let scratch = scratch_for(&mock);
    scratch.write("a.txt", "a b\n");
    let formatter = json!({ "afterCall": [{ "command": ["sh", "-c", "echo a b >a.txt"] }] });
    scratch.write(scratch.home.join("hooks.json"), formatter.to_string());
    assert_eq!(scratch.task(&["--format", "json"]).exits(0).events("step_finish")[0]["files"], json!([]));
}

#[test]
fn a_stop_hook_that_is_never_content_gets_eight_more_turns() {
    let mock = playing([]);
    let scratch = scratch_for(&mock);
    let hooks = json!({ "hooks": { "Stop": [{ "hooks": [{ "command": "echo More. >&2; exit 2" }] }] } });
    scratch.write(scratch.home.join("plugins/strict/hooks/hooks.json"), hooks.to_string());
    scratch.task(&[]).exits(0).says("8 turns in a row");
    assert_eq!(mock.requests().len(), 9);
}
