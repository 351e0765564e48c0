//! `crystal run`: one task, one turn, and nobody there to ask.

mod json;
mod task;
mod text;
mod trace;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use crossbeam_channel::Receiver;
use crystal_io::driver::Session;
use crystal_io::signals;
use crystal_state::front_end::{Action, Answer, Ask, Event, ImageSource, LaunchError, Report};
use crystal_state::image::marker;
pub use trace::{Format, Trace};

use self::trace::Exit;
use crate::cli::{self, Flags};

const NOBODY_THERE: &str = "This is an unattended run, so nobody can approve it. \
    Do what you can without it, and say what is left.";
/// After a signal, how long the session gets to stop its tools and save, however stuck the output is.
const GRACE: Duration = Duration::from_secs(3);

pub fn run(mut flags: Flags) -> Result<ExitCode> {
    let words = std::mem::take(&mut flags.task);
    let images = std::mem::take(&mut flags.image);
    let mut trace = Trace::new(flags.format.unwrap_or_default(), flags.show_thinking);
    let launcher = flags.for_run()?;
    let mut task = task::read(words)?;

    let (sender, reports) = crossbeam_channel::unbounded();
    let session = match launcher.start(move |report| drop(sender.send(report))) {
        Err(error) if matches!(error.downcast_ref(), Some(LaunchError::Untrusted { .. })) => {
            cli::complain(&error);
            return Ok(Exit::Denied.into());
        }
        session => session?,
    };
    let remote = session.remote();
    signals::on_termination(GRACE, Exit::Interrupted as i32, move || remote.send(Action::Close))?;

    let mut early = Vec::new();
    for image in images {
        let number = attach(&session, &reports, image, &mut early)?;
        task = format!("{task}\n{}", marker(number));
    }
    session.send(Action::Enqueue(task));
    session.send(Action::CloseWhenIdle);
    for report in early.into_iter().chain(reports) {
        answer(&session, &report);
        if let Err(error) = trace.follow(jiff::Timestamp::now(), report) {
            cli::complain(&anyhow::Error::from(error).context("Cannot write the output"));
            session.send(Action::Close);
        }
    }
    Ok(trace.exit().into())
}

/// Returns the image's number. Reports that come meanwhile are kept in `early`.
fn attach(session: &Session, reports: &Receiver<Report>, image: PathBuf, early: &mut Vec<Report>) -> Result<u32> {
    session.send(Action::Attach(ImageSource::File(std::path::absolute(image)?)));
    for report in reports {
        match report {
            Report::Event(Event::ImageAttached { number, .. }) => return Ok(number),
            Report::Event(Event::AttachFailed(problem)) => bail!("{problem}"),
            report => early.push(report),
        }
    }
    bail!("Interrupted.")
}

fn answer(session: &Session, report: &Report) {
    match report {
        Report::Ask(id, Ask::Approval(_)) => session.send(Action::Answer(*id, Answer::Deny(Some(NOBODY_THERE.into())))),
        Report::Ask(id, _) => session.send(Action::Answer(*id, Answer::Dismissed)),
        _ => {}
    }
}
