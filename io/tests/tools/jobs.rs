//! Commands in the background, and on a terminal.

use std::sync::mpsc;

use super::*;

const UNTIL_GO: &str = "until [ -e go ]; do sleep 0.02; done";

impl Bench {
    fn job(&self, mut arguments: Value) -> Outcome {
        arguments["id"] = 1.into();
        self.run("job", arguments)
    }
}

#[test]
fn a_job_is_waited_for_up_to_a_pattern_and_then_to_its_end() {
    let bench = Bench::new();
    let command = format!("echo 'ready (port 80)'; {UNTIL_GO}; echo second; exit 4");
    let started = bench.run("bash", json!({"command": command, "until": "ready (port"}));
    assert_eq!(started.facts[0], Fact::JobStarted { id: 1, command: command.into(), sandboxed: false });
    assert_eq!(passed(started), "ready (port 80)\n[Job 1 is running]");

    let missed = passed(bench.job(json!({"until": "ready", "wait": 1})));
    assert_eq!(missed, "[No output]\n[Job 1 is running, and nothing has matched `until`]");
    bench.put("go", "");
    let ended = bench.job(json!({"wait": 60}));
    assert_eq!((&*ended.text, &ended.facts[..1]), ("second\n[Job 1 exited with status 4]", &[Fact::JobOver(1)][..]));
    assert_fails(bench.run("job", json!({"id": 0})), "no job 0");
}

#[test]
fn a_wait_for_output_that_the_model_already_has_says_so_once() {
    let bench = Bench::new();
    passed(bench.run("bash", json!({"command": format!("echo ready; echo built; {UNTIL_GO}"), "until": "ready"})));
    // Whether or not the first call had the second line, the model has it after this one.
    passed(bench.job(json!({"wait": 1})));
    assert!(passed(bench.job(json!({"until": "built", "wait": 60}))).contains("output that you already have"));
    assert!(passed(bench.job(json!({"until": "built", "wait": 1}))).contains("nothing has matched"));
}

#[test]
fn a_job_that_leaves_processes_running_says_so() {
    let bench = Bench::new();
    passed(bench.run("bash", json!({"command": "sleep 30 >/dev/null 2>&1 &", "background": true})));
    assert!(passed(bench.job(json!({"wait": 60}))).ends_with("exited with status 0, but left processes running]"));
}

#[test]
fn the_end_of_a_job_is_told_with_its_last_output() {
    let (bench, (sender, ended)) = (Bench::new(), mpsc::channel());
    bench.toolbox.on_job_end(move |end| sender.send(end).unwrap());
    passed(bench.run("bash", json!({"command": format!("{UNTIL_GO}; seq 9999; exit 3"), "background": true})));
    bench.put("go", "");
    let end = ended.recv().unwrap();
    assert_eq!((end.id, &*end.fate), (1, "exited with status 3"));
    assert!(end.last_output.ends_with("\n9999\n") && end.last_output.len() <= 1_500);
    assert!(bench.job(json!({})).text.starts_with("1\n2\n"));
}

#[test]
fn an_interrupt_ends_the_wait_and_leaves_the_job() {
    let (bench, cancel) = (Bench::new(), Cancel::default());
    let command = format!("while echo more; do sleep 0.02; done; {UNTIL_GO}");
    passed(bench.run("bash", json!({"command": command, "until": "more"})));
    let execution = bench.execution(call("job", json!({"id": 1, "wait": 3_600})));
    let interrupt = cancel.clone();
    let outcome = bench.toolbox.run(&execution, &cancel, &move |_| {
        drop(thread::spawn({
            let interrupt = interrupt.clone();
            move || interrupt.cancel()
        }))
    });
    assert!(passed(outcome).ends_with("[Job 1 is running]"));
}

#[test]
fn a_program_on_a_terminal_is_driven_in_plain_text() {
    for sandboxed in [false, crystal_io::Sandbox::is_available()] {
        let bench = Bench { sandboxed, ..Bench::new() };
        let command = r#"trap 'echo caught; exit 7' INT; printf '\e[1mSure?\e[0m [y/n] '; read answer </dev/tty
            [ -t 0 ] && echo "got $answer"; while :; do sleep 0.02; done"#;
        let started = bench.run("bash", json!({"command": command, "tty": true, "until": "[y/n] "}));
        assert_eq!(passed(started), "Sure? [y/n] \n[Job 1 is running]");
        assert_eq!(passed(bench.job(json!({"input": "y", "until": r"got \w\n"}))), "y\ngot y\n[Job 1 is running]");
        assert_fails(bench.job(json!({"input": "\u{3}", "wait": 60})), "caught\n[Job 1 exited with status 7]");
        assert_fails(bench.job(json!({"input": "more"})), "nothing was typed");
    }
}

#[test]
fn only_a_job_on_a_terminal_takes_input() {
    let bench = Bench::new();
    passed(bench.run("bash", json!({"command": format!("echo on; {UNTIL_GO}"), "until": "on"})));
    assert_fails(bench.job(json!({"input": "y"})), "Start it again with `tty`");
}

#[test]
fn a_terminal_gives_up_all_its_output_at_the_end() {
    let bench = Bench::new();
    let text = passed(bench.run("bash", json!({"command": "seq 50000", "tty": true, "until": "never"})));
    assert!(text.starts_with("1\n2\n") && text.contains("\n50000\n[Job 1 exited with status 0"), "{text}");
}

#[test]
fn a_failure_is_given_twice_the_room_of_a_success() {
    let bench = Bench::new();
    let length = |status: u8| {
        bench.bash(&format!("yes a line of plain words, and a few more | head -n 9000; exit {status}")).text.len()
    };
    assert!((15_000..=16_384).contains(&length(0)) && (31_000..=32_768).contains(&length(1)));
}

#[test]
fn the_echo_of_input_is_not_what_a_pattern_waits_for() {
    let bench = Bench::new();
    let command = format!("echo on; read -r line; sleep 0.2; eval \"$line\"; {UNTIL_GO}");
    passed(bench.run("bash", json!({"command": command, "tty": true, "until": "on\n"})));
    let answer = passed(bench.job(json!({"input": "echo DONE", "until": "DONE\n"})));
    assert_eq!(answer, "echo DONE\nDONE\n[Job 1 is running]");
}
