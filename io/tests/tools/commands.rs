//! `bash` and `job`.

use std::process::Command;

use super::*;

/// Starts two sleepers and writes down their ids. With job control on, the second has a process group of its own.
const SLEEPERS: &str = "sleep 600 & first=$!; set -m; sleep 600 & echo $first $! > ids.new; mv ids.new ids";

impl Bench {
    fn sleepers_alive(&self) -> usize {
        wait_until(|| self.workspace.join("ids").exists());
        let is_alive = |id: &&str| {
            let state = Command::new("ps").args(["-o", "stat=", "-p", id]).output().unwrap().stdout;
            !state.is_empty() && !state.starts_with(b"Z")
        };
        String::from_utf8(self.get("ids")).unwrap().split_whitespace().filter(is_alive).count()
    }
}

#[test]
fn a_command_reports_its_output_in_order_and_its_status() {
    let bench = Bench::new();
    let outcome = bench.bash("echo one; echo two >&2; printf 'caf\\xe9'; exit 3");
    assert_eq!(outcome, Outcome::failure("one\ntwo\ncaf\u{fffd}\n[Exit status 3]").with(Fact::Exited(3)));
    assert_eq!(bench.bash("true"), Outcome::success("[No output]").with(Fact::Exited(0)));
    assert_eq!(bench.bash("kill -KILL $$").facts, [Fact::Exited(137)]);
    assert_fails(bench.bash(&"echo; ".repeat(30_000)), "128 KiB");
}

#[test]
fn a_command_has_the_workspace_but_no_input_terminal_or_keys() {
    let bench = Bench::new();
    let text = passed(
        bench.bash(&format!("cat; pwd; echo ${{CARGO_PKG_NAME-removed}} {KEY}; (: </dev/tty) 2>&- || echo none")),
    );
    assert_eq!(text, format!("{}\nremoved [secret hidden]\nnone", bench.workspace.display()));
}

#[test]
fn children_left_running_neither_hold_the_call_nor_lose_their_output() {
    let bench = Bench::new();
    passed(bench.bash("(until [ -e go ]; do sleep 0.02; done; seq 200000 && touch done) & echo started"));
    bench.put("go", "");
    wait_until(|| bench.workspace.join("done").exists());
}

#[test]
fn a_cancel_ends_all_that_the_command_started() {
    let (bench, cancel) = (Bench::new(), Cancel::default());
    let execution = bench.execution(bash(&format!("trap '' TERM; {SLEEPERS}; echo ready; wait")));
    let outcome = bench.toolbox.run(&execution, &cancel, &|progress| {
        assert!(matches!(progress, Progress::Output(output) if output == "ready\n") && bench.sleepers_alive() == 2);
        cancel.cancel();
    });
    assert_fails(outcome, "ready\n[Interrupted");
    wait_until(|| bench.sleepers_alive() == 0);
}

#[test]
fn a_timeout_ends_a_command_whether_silent_or_flooding() {
    for command in ["exec >&- 2>&-; sleep 600", "yes"] {
        assert_fails(Bench::new().run("bash", json!({"command": command, "timeout": 1})), "Stopped after 1 s");
    }
}

#[test]
fn long_output_keeps_its_ends_and_says_where_the_rest_is() {
    for (tokens, lines) in [(300, 1_000), (25_000, 200_000)] {
        let bench = Bench { tokens, ..Bench::new() };
        let text = passed(bench.bash(&format!("echo {KEY}; seq 2 {lines}")));
        let (head, rest) = text.split_once("\n[Lines ").unwrap();
        let (note, end) = rest.split_once("]\n").unwrap();
        let (first, last) = (head.lines().count() + 1, lines - end.lines().count());
        assert!(head.starts_with("[secret hidden]\n2\n") && end.starts_with(&format!("{}\n", last + 1)));
        let path = note.strip_prefix(&format!("{first} to {last} are cut. Read or grep ")).unwrap();

        let kept = fs::read_to_string(path).unwrap();
        assert!(kept.starts_with("[secret hidden]\n") && kept.lines().count() == lines);
        assert_eq!(bench.judge(&call("read", json!({"path": path}))), Verdict::Read);
    }
}

#[test]
fn a_flood_is_bounded_on_disk_and_in_progress() {
    let bench = Bench::new();
    let execution = bench.execution(bash("yes noise | head -c 20000000; echo; echo verdict"));
    let text = passed(bench.toolbox.run(&execution, &Cancel::default(), &|progress| {
        assert!(matches!(progress, Progress::Output(output) if output.len() < 5_000))
    }));
    assert!(text.ends_with("\nverdict") && text.contains("The first 16 MiB are in"));
    let first_in = |folder| fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    let kept = first_in(first_in(bench.user.join(".crystal/output")));
    assert_eq!(kept.metadata().unwrap().len(), 16 << 20);
}

#[test]
fn a_job_ends_when_it_is_stopped_or_all_are() {
    for all in [false, true] {
        let bench = Bench::new();
        passed(bench.run("bash", json!({"command": format!("{SLEEPERS}; wait"), "background": true})));
        assert_eq!(bench.sleepers_alive(), 2);
        if all {
            bench.toolbox.stop_jobs();
        }
        assert!(passed(bench.run("job", json!({"id": 1, "stop": !all}))).ends_with("[Job 1 was stopped]"));
        wait_until(|| bench.sleepers_alive() == 0);
    }
}

#[test]
fn colours_are_left_out() {
    assert_eq!(passed(Bench::new().bash(r"printf '\e[1;32m76 passed\e[0m'")), "76 passed");
}

#[test]
fn a_secret_is_masked_though_part_of_it_is_highlighted() {
    let (start, rest) = KEY.split_at(4);
    let printed = passed(Bench::new().bash(&format!(r"printf '\e[01;31m\e[K%s\e[m\e[K%s' {start} {rest}")));
    assert_eq!(printed, "[secret hidden]");
}
