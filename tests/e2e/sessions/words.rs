//! What survives summaries that remember nothing.

use std::collections::VecDeque;
use std::fs;

use super::{file, say};
use crate::chat::screen::{IDLE, Screen};
use crate::support::*;

const TASK: &str = "Migrate the database. RULE-7731: never touch the vendor folder.";
const FILL: &str = "seq -f 'shard %g holds an ordinary sentence of plain text' 150";

/// Gives the `first` replies, then fills the window several times over, and then finishes.
fn forgetful(first: impl IntoIterator<Item = Reply>) -> Mock {
    let mut replies: VecDeque<_> = first.into_iter().chain(vec![Reply::bash(FILL); 16]).collect();
    let script = move |request: &Request| match request.tools.is_empty() {
        true => Reply::text("The work goes on."),
        false => replies.pop_front().unwrap_or_else(|| Reply::text("FINISHED")),
    };
    Mock::new(script).window(16_000)
}

/// The summary in the last request, after at least two were made.
#[track_caller]
fn last_summary(mock: &Mock) -> String {
    assert!(mock.requests().iter().filter(|request| request.tools.is_empty()).count() >= 2);
    mock.last().texts(Kind::User)[0].into()
}

#[test]
fn the_task_survives_a_stop_and_go_on() {
    let mock = forgetful([]);
    let scratch = Scratch::with(&mock).trusted();
    scratch.run(["run", "--approval", "full", "--model-calls", "2", TASK]).exits(3);
    say(&scratch, &["--continue"], "Go on.");
    let summary = last_summary(&mock);
    assert!(summary.contains(&format!("[item 1: message, whose turn was cut short]\n{TASK}\n")), "{summary}");
    assert!(!summary.contains("Go on.") && mock.last().texts(Kind::User)[1..] == ["Go on."]);
}

#[test]
fn the_task_and_the_plan_survive_do_it() {
    let plan = "First copy the rows, and rename the table last.";
    let mock = forgetful([plan, "A passing remark.", "Yes, with an index."].map(Reply::text));
    let scratch = Scratch::with(&mock);
    say(&scratch, &["--plan"], TASK);
    say(&scratch, &["--plan", "-c"], "Is it safe?");
    say(&scratch, &["--plan", "-c"], "Add an index.");
    say(&scratch, &["--work", "-c"], "Do it.");
    let summary = last_summary(&mock);
    let places = [TASK, plan, "Is it safe?", "Add an index.", "with an index."].map(|text| summary.find(text).unwrap());
    assert!(places.is_sorted() && !summary.contains("remark"), "{summary}");
}

#[test]
fn a_plan_that_comes_beside_a_call_survives() {
    let plan = "First copy the rows, and rename the table last.";
    let mock = forgetful([Reply::call("list", json!({})).saying(plan), Reply::text("Shall I?")]);
    let scratch = Scratch::with(&mock);
    say(&scratch, &["--plan"], TASK);
    say(&scratch, &["--work", "-c"], "Do it.");
    assert!(last_summary(&mock).contains(plan));
}

#[test]
fn an_answer_and_the_reason_for_a_denial_survive() {
    let question = Reply::call("question", json!({ "questions": [{ "question": "Which database?" }] }));
    let mock = forgetful([question, Reply::call("bash", json!({ "command": "make", "unsandboxed": true }))]);
    let scratch = Scratch::with(&mock).trusted().config(json!({ "approval": "full" }));
    let mut screen = Screen::chat(&scratch, 100);
    screen.enters("Migrate.").shows("Enter sends");
    screen.enters("Never production");
    screen.answers("3").shows("What should it do instead?");
    screen.enters("Use ninja").shows("FINISHED").shows(IDLE);
    let summary = last_summary(&mock);
    assert!(summary.contains("Q: Which database?\nA: Never production") && summary.contains("Use ninja"), "{summary}");
}

#[test]
fn the_ledger_counts_every_file_and_names_what_still_fails() {
    let write =
        |reply: Reply, n| reply.and_call("write", json!({ "path": format!("src/widgets/{n}.ts"), "content": "x" }));
    let mock = forgetful([
        (0..60).fold(Reply::default(), write),
        Reply::bash("sh check.sh"),
        Reply::bash("grep absent check.sh"),
        Reply::bash("sh lint.sh"),
        Reply::bash("echo true > lint.sh"),
        Reply::bash("sh lint.sh"),
    ]);
    let scratch = Scratch::with(&mock);
    scratch.write("check.sh", "exit 7");
    say(&scratch, &[], TASK);
    let summary = last_summary(&mock);
    assert!(summary.contains("- src/widgets/: 60 created") && summary.contains("- lint.sh (created)"), "{summary}");
    assert!(summary.contains("exit status 7): sh check.sh") && !summary.contains("sh lint.sh"), "{summary}");
    assert!(!summary.contains("grep absent"), "{summary}");
}

#[test]
fn a_session_of_format_1_gets_its_words_back_from_the_archive() {
    const ID: &str = "01a2d68a-4e23-7aa1-bf35-48f69d5a9fb9";
    let mock = Mock::new(|_| Reply::text("Done."));
    let scratch = Scratch::with(&mock);
    let fixture =
        |extension| format!("{}/tests/fixtures/home-v1/sessions/{ID}.{extension}", env!("CARGO_MANIFEST_DIR"));
    // The edits keep each line's length, and turn a result into an answer and another into a reason for a denial.
    let archive = fs::read_to_string(fixture("jsonl")).unwrap();
    let as_result = |old_start: &str, new: &str| {
        let old = archive[archive.find(old_start).unwrap()..].lines().next().unwrap().to_owned();
        (old.clone(), format!("{new:width$}", width = old.len()))
    };
    let answer = r#""name":"question","outcome":{"success":true,"text":"Q: Where?\nA: Never production"}}}}"#;
    let denial = r#""name":"bash","outcome":{"success":false,"text":"The user denied this call. No git"}}}}"#;
    let edits = [as_result(r#""name":"todowrite","outcome""#, answer), as_result(r#""name":"bash","outcome""#, denial)];
    scratch.write(
        file(&scratch, ID, "jsonl"),
        edits.iter().fold(archive.clone(), |text, (old, new)| text.replace(old, new)),
    );
    scratch.write(file(&scratch, ID, "json"), fs::read(fixture("json")).unwrap());

    for flag in ["--fork", "--resume", "--resume"] {
        say(&scratch, &[flag, ID], "Go on.");
        let summary = mock.last().texts(Kind::User)[0].to_owned();
        let kept = ["The user wants notes kept.", "item 7]\nKeep notes.", "A: Never production", "No git"];
        assert!(kept.iter().all(|words| summary.matches(words).count() == 1), "{summary}");
    }
}
