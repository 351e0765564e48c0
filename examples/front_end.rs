//! The smallest correct front end: it sends one task, prints the reply, and says no to all that it is asked.

use std::io::{self, Write};
use std::sync::mpsc;

use crystal_io::driver::Launcher;
use crystal_io::home::Home;
use crystal_state::front_end::{Action, Answer, Event, Report};
use crystal_state::request::Delta;

pub fn main() -> anyhow::Result<()> {
    let launcher = Launcher::new(Home::locate(None)?, std::env::current_dir()?);
    let task = std::env::args().skip(1).collect::<Vec<_>>().join(" ");
    converse(&launcher, task, &mut io::stdout())
}

pub fn converse(launcher: &Launcher, task: String, out: &mut impl Write) -> anyhow::Result<()> {
    // The observer runs on the engine's thread, so it only passes each report on.
    let (sender, reports) = mpsc::channel();
    let session = launcher.start(move |report| drop(sender.send(report)))?;
    session.send(Action::Enqueue(task));
    session.send(Action::CloseWhenIdle);

    // The channel closes after the event `Closed`. On an early return, dropping the session closes it.
    for report in reports {
        match report {
            Report::Ask(id, _) => session.send(Action::Answer(id, Answer::Dismissed)),
            Report::Event(Event::StreamReceived(Delta::Text(text))) => write!(out, "{}", printable(&text))?,
            Report::Event(Event::ToolResultsReceived(calls)) => {
                for finished in calls {
                    let mark = if finished.outcome.success { "done" } else { "failed" };
                    let heading = format!("{} {}", finished.call.title, finished.call.heading.subject);
                    writeln!(out, "[{mark}] {}", printable(&heading))?;
                }
            }
            Report::Event(Event::TurnFinished(turn)) => {
                writeln!(out, "\n{}", printable(&turn.reason.unwrap_or_default()))?
            }
            Report::Event(Event::LaunchFailed(error)) => return Err(error.into()),
            Report::Event(_) | Report::Withdraw(_) => {}
        }
    }
    Ok(())
}

/// Text from a model or a file must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\n', " ")
}
