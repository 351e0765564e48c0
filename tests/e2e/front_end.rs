//! The driver as a front end meets it, and the example that the manual shows.

#[path = "../../examples/front_end.rs"]
#[expect(dead_code, reason = "its `main` is for `cargo run --example`")]
mod example;

use std::fs::File;
use std::sync::mpsc;

use crystal_io::driver::Launcher;
use crystal_io::home::Home;
use crystal_state::front_end::{Action, Answer, Ask, Ending, Event, Report};
use crystal_state::launch::Opening;

use crate::support::{DEADLINE, Mock, Reply, Scratch, json, wait_until};

fn launcher(scratch: &Scratch) -> Launcher {
    Launcher::new(Home::at(scratch.home.clone()), scratch.workspace.clone())
}

/// A session with the reports that it has not been asked for yet.
struct Driven {
    session: crystal_io::driver::Session,
    reports: mpsc::Receiver<Report>,
}

impl Driven {
    fn start(launcher: &Launcher) -> Self {
        let (sender, reports) = mpsc::channel();
        Self { session: launcher.start(move |report| drop(sender.send(report))).unwrap(), reports }
    }

    fn submit(&self, text: &str) -> &Self {
        self.session.send(Action::Submit(text.into()));
        self
    }

    fn until<T>(&self, wanted: impl Fn(Report) -> Option<T>) -> T {
        std::iter::repeat_with(|| self.reports.recv_timeout(DEADLINE).unwrap()).find_map(wanted).unwrap()
    }

    fn ending(&self) -> Ending {
        self.until(
            |report| if let Report::Event(Event::TurnFinished(turn)) = report { Some(turn.ending) } else { None },
        )
    }

    /// Takes back the last turn with its files.
    fn undo(&self) {
        let ask = self.submit("/undo").until(|report| match report {
            Report::Ask(id, Ask::Restore { .. }) => Some(id),
            _ => None,
        });
        self.session.send(Action::Answer(ask, Answer::Yes));
        self.session.send(Action::TellWhenSettled);
        self.until(|report| (report == Report::Event(Event::Settled)).then_some(()));
    }
}

fn edit() -> Reply {
    Reply::call("edit", json!({ "path": "a.txt", "old_string": "old", "new_string": "new" }))
}

fn unasked(mock: &Mock) -> Scratch {
    let scratch = Scratch::with(mock).trusted().config(json!({ "approval": "full" }));
    scratch.write("a.txt", "old\n");
    scratch
}

#[test]
fn the_example_does_a_task_and_is_the_one_in_the_manual() {
    let mock = Mock::replying([
        Reply::call("list", json!({})).and_call("bash", json!({"command": "touch a"})),
        Reply::text("Hi."),
    ]);
    let (scratch, mut shown) = (Scratch::with(&mock).trusted(), Vec::new());
    example::converse(&launcher(&scratch), "Look.".into(), &mut shown).unwrap();
    assert_eq!(String::from_utf8(shown).unwrap(), "[done] List .\n[failed] Bash touch a\nHi.\n\n");
    assert!(include_str!("../../docs/front-ends.md").contains(include_str!("../../examples/front_end.rs")));
}

#[test]
fn the_example_sends_nothing_from_a_directory_that_is_not_trusted() {
    let mock = Mock::replying([]);
    let error = example::converse(&launcher(&Scratch::with(&mock)), "Look.".into(), &mut Vec::new()).unwrap_err();
    assert!(error.to_string().contains("is not trusted") && mock.requests().is_empty());
}

#[test]
fn dropping_a_session_stops_its_command_saves_it_and_lets_go_of_it() {
    let mock = Mock::replying([Reply::bash("touch started; sleep 600"), Reply::text("Back.")]);
    let scratch = unasked(&mock);
    let crystal = Driven::start(&launcher(&scratch));
    crystal.submit("Go.");
    wait_until("the command runs", || scratch.exists("started"));
    drop(crystal);
    scratch.task(&["--continue"]).exits(0);
    assert!(mock.last().results()[0].contains("Interrupted"));
}

#[test]
fn an_interrupt_works_while_a_setting_waits_for_another_processes_lock() {
    let mock = Mock::replying([Reply::bash("touch started; sleep 600")]);
    let scratch = unasked(&mock);
    let crystal = Driven::start(&launcher(&scratch));
    crystal.submit("Go.");
    wait_until("the command runs", || scratch.exists("started"));
    let lock = File::create(scratch.home.join(".lock")).unwrap();
    lock.lock().unwrap();
    crystal.submit("/compact auto on").session.send(Action::Interrupt);
    assert_eq!(crystal.ending(), Ending::Interrupted);
    drop((lock, crystal));
    assert!(scratch.read(scratch.home.join("config.json")).contains("showAutomaticCompactionSummary"));
}

#[test]
fn undo_restores_an_edit_that_a_hook_has_formatted() {
    let mock = Mock::replying([edit(), Reply::text("Done.")]);
    let scratch = unasked(&mock);
    let hooks = json!({ "afterCall": [{ "tools": ["edit"], "command": ["sh", "-c", "echo formatted >> a.txt"] }] });
    scratch.write(scratch.home.join("hooks.json"), hooks.to_string());
    let crystal = Driven::start(&launcher(&scratch));
    crystal.submit("Go.").ending();
    assert_eq!(scratch.read("a.txt"), "new\nformatted\n");
    crystal.undo();
    assert_eq!(scratch.read("a.txt"), "old\n");
}

#[test]
fn undo_restores_a_subagents_edit_after_a_crash() {
    let mock = Mock::replying([
        Reply::call("agent", json!({ "task": "Edit." })),
        edit(),
        Reply::bash("touch started; sleep 600"),
    ]);
    let scratch = unasked(&mock);
    let mut process = scratch.command(["run", "Go."]).stdout(std::process::Stdio::null()).spawn().unwrap();
    wait_until("the command runs", || scratch.exists("started"));
    process.kill().unwrap();
    process.wait().unwrap();
    Driven::start(&Launcher { opening: Opening::Continue, ..launcher(&scratch) }).undo();
    assert_eq!(scratch.read("a.txt"), "old\n");
}
