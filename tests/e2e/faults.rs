//! One long unattended task, with the faults that such a task meets in compacting.
//!
//! Those of streams are in `providers/`, of signals and kills in `tools.rs` and `sessions/`, and of stdin in `scripts.rs`.

use crate::support::*;

const ROUNDS: usize = 25;
const WINDOW: u64 = 24_000;

/// A model that writes a file, runs `command` `at_once` times in each round, and writes this `summary` when asked.
fn marathon(command: &'static str, at_once: usize, summary: &'static str) -> Mock {
    let mut round = 0;
    Mock::new(move |request| {
        if request.tools.is_empty() {
            return Reply::text(summary);
        }
        round += 1;
        let run =
            |reply: Reply, copy| reply.and_call("bash", json!({"command": format!("echo {round} {copy}; {command}")}));
        match round {
            1 => Reply::call("write", json!({"path": "trail.txt", "content": "x\n"})),
            2..ROUNDS => (0..at_once).fold(Reply::default(), run),
            _ => Reply::text("Finished."),
        }
    })
    .window(WINDOW)
}

const LOG: &str = "seq -f 'line %g of a long log' 400";

fn summaries(mock: &Mock) -> usize {
    mock.requests().iter().filter(|request| request.tools.is_empty()).count()
}

#[test]
fn the_task_and_its_changed_file_outlast_the_window_and_a_forgetful_summary() {
    let mock = marathon(LOG, 1, "Work went on.");
    Scratch::with(&mock).task(&[]).exits(0).says("Finished.");
    assert!(summaries(&mock) > 1 && mock.refusals().is_empty());
    let sent = mock.last().text();
    assert!(sent.contains("Do the task.") && sent.contains("trail.txt"), "{sent}");
}

#[test]
fn a_window_that_is_smaller_than_declared_is_learned() {
    let mock = marathon(LOG, 1, "Work went on.");
    let scratch = Scratch::with(&mock).providers(json!({"mock": {"models": {MODEL: {"contextWindow": 4 * WINDOW}}}}));
    scratch.task(&[]).exits(0).says("Finished.");
    assert!((1..=2).contains(&mock.refusals().len()), "{:?}", mock.refusals());
}

#[test]
fn batches_of_chinese_output_stay_inside_the_window() {
    let mock = marathon("seq -f '%g 压缩之后任务必须继续进行而且不能丢失任何内容' 200", 4, "Work went on.");
    Scratch::with(&mock).task(&[]).exits(0).says("Finished.");
    assert!(mock.refusals().is_empty());
}

#[test]
fn an_empty_summary_never_replaces_the_past() {
    let mock = marathon(LOG, 1, "");
    let ran = Scratch::with(&mock).task(&[]);
    let last_round = mock.requests().into_iter().rfind(|request| !request.tools.is_empty()).unwrap();
    assert!((1..=12).contains(&summaries(&mock)) && last_round.text().contains("echo 2 0"));
    assert_eq!(ran.code == Some(0), ran.stdout.contains("Finished."), "{ran}");
}
