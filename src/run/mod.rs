//! `crystal run`: one task, one turn, and nobody there to ask.

mod denial;
mod json;
mod task;
mod text;
mod trace;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use crystal_io::driver::Session;
use crystal_io::path::expand_tilde;
use crystal_io::{signals, standard_input};
use crystal_state::answer_schema::AnswerSchema;
use crystal_state::front_end::{Action, Answer, Ask, Event, ImageSource, LaunchError, Report};
use crystal_state::image::marker;
use crystal_state::settings;
pub use trace::{Format, Source, Trace};

use self::task::Task;
use self::trace::Exit;
use crate::cli::{self, Flags};

const NOBODY_THERE: &str = "This is an unattended run, so nobody can approve it. \
    Do what you can without it, and say what is left.";
/// After a signal, how long the session gets to stop its tools and save, however stuck the output is.
const GRACE: Duration = Duration::from_secs(3);
const LARGEST_SCHEMA: u64 = 4 << 20;

pub fn run(mut flags: Flags) -> Result<ExitCode> {
    let words = std::mem::take(&mut flags.task);
    let (command, schema) = (flags.command.take(), flags.output_schema.take());
    let images = std::mem::take(&mut flags.image);
    let mut trace = Trace::new(flags.format.unwrap_or_default(), flags.show_thinking, Source::Run);
    let mut launcher = flags.for_run()?;
    let schema = schema.as_deref().map(read_schema).transpose()?;
    let mut task = Task::read(words, command)?;
    if let Some(schema) = schema {
        task.text = format!("{}\n\n{}", task.text, schema.instruction());
        launcher.answer_schema = Some(schema.schema);
    }

    let (sender, reports) = mpsc::channel();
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
        task.text = format!("{}\n{}", task.text, marker(number));
    }
    let came_late = task.has_left_stdin.then(|| stop_at_late_input(&session));
    session.send(task.into_action());
    session.send(Action::CloseWhenIdle);
    for report in early.into_iter().chain(reports) {
        answer(&session, &report);
        if let Err(error) = trace.follow(jiff::Timestamp::now(), report) {
            cli::complain(&anyhow::Error::from(error).context("Cannot write the output"));
            session.send(Action::Close);
        }
    }
    if came_late.is_some_and(|came_late| came_late.try_recv().is_ok()) {
        bail!(
            "Input came on stdin after {} seconds, when the task had begun without it, so the run was stopped. \
             End the arguments with `-` to wait for stdin, or add </dev/null to ignore it.",
            task::STDIN_WAIT.as_secs()
        );
    }
    Ok(trace.exit().into())
}

/// An answer to half of the task must not pass for a success.
fn stop_at_late_input(session: &Session) -> Receiver<()> {
    let ((tell, came_late), remote) = (mpsc::sync_channel(1), session.remote());
    thread::spawn(move || {
        if standard_input::wait(None) && standard_input::has_data() && tell.send(()).is_ok() {
            remote.send(Action::Close);
        }
    });
    came_late
}

fn read_schema(path: &Path) -> Result<AnswerSchema> {
    let problem = || format!("--output-schema: {} cannot be used", path.display());
    let mut bytes = Vec::new();
    let file = File::open(expand_tilde(path)).with_context(problem)?;
    file.take(LARGEST_SCHEMA + 1).read_to_end(&mut bytes).with_context(problem)?;
    ensure!(
        bytes.len() as u64 <= LARGEST_SCHEMA,
        "{}: it is over the limit of {} MiB.",
        problem(),
        LARGEST_SCHEMA >> 20
    );
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    ensure!(!text.trim().is_empty(), "{}: it is empty.", problem());
    let schema = settings::parse(&text, &mut Vec::new()).with_context(problem)?;
    AnswerSchema::new(schema).map_err(anyhow::Error::msg).with_context(problem)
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
