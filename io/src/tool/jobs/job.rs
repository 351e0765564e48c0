//! One job: a thread follows its output, and calls wait on that, type into it, or stop it.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{mem, thread};

use anyhow::{Context as _, Result, bail};
use crystal_state::text::push_keeping_end;
use crystal_state::tool::builtin::bash::Bash;
use crystal_state::tool::{Fact, JobEnd, Outcome};
use regex::Regex;

use super::plain_text::PlainText;
use super::wait::{Activity, Wait, without_echo};
use crate::Cancel;
use crate::process::{Exit, Watch, pty};
use crate::tool::command::{self, CommandOutput, Streams, Throttle};
use crate::tool::context::Context;

/// How much of its last output comes with the news that a job has ended.
const NOTICE_BYTES: usize = 1_500;
/// How far before new output a match may begin.
const MATCH_REACH: usize = 4_096;
/// How much of the output that the model has had is kept, in case it then waits for something that was in there.
const DELIVERED_BYTES: usize = 32 * 1024;
/// Such a wait may also be for the next match, as from a compiler that watches files, so it lasts this long.
const TIME_FOR_ANOTHER_MATCH: Duration = Duration::from_secs(2);

/// A command that outlives the call that started it.
pub struct Job {
    id: u64,
    state: Mutex<State>,
    /// Rings at new output, at the end, and when the waiting call is interrupted.
    changed: Condvar,
    cancel: Cancel,
}

struct State {
    printed: CommandOutput,
    terminal: Option<Terminal>,
    last_output: Option<Instant>,
    /// The newest output, until a waiting call has shown it.
    unshown: String,
    /// The same for the user, who may ask at any time.
    newest: String,
    /// The pattern that a call waits for. It is taken away when it matches.
    awaited: Option<Regex>,
    /// The output that the model has had since its last input, and after the last match that it waited for.
    delivered: String,
    end: Option<io::Result<Exit>>,
    /// It has exited, but not all that it started has.
    has_left_processes: bool,
}

struct Terminal {
    keyboard: File,
    screen: PlainText,
    /// What was typed since the model last had the output. Its echo is no match for a pattern.
    typed: String,
}

impl Job {
    /// `ended` is called on the job's own thread.
    pub(super) fn start(
        context: &Context,
        id: u64,
        call: &Bash,
        lifetime: Option<Duration>,
        ended: impl FnOnce(JobEnd) + Send + 'static,
    ) -> Result<Arc<Self>> {
        let (output, streams, terminal) = if call.tty {
            let (ours, theirs) = pty::open().context("Cannot open a terminal")?;
            let keyboard = OwnedFd::from(ours.try_clone()?).into();
            (
                ours,
                Streams::Terminal(theirs),
                Some(Terminal { keyboard, screen: PlainText::default(), typed: String::new() }),
            )
        } else {
            let (reader, writer) = io::pipe()?;
            (reader, Streams::Pipe(writer), None)
        };
        let (process, printed) = command::start(context, call, streams)?;
        Ok(Self::follow(id, process.begin_watch(output)?, printed, terminal, lifetime, ended))
    }

    /// Makes a job of a command that has been running in the foreground.
    pub(super) fn adopt(
        id: u64,
        watch: Watch,
        printed: CommandOutput,
        ended: impl FnOnce(JobEnd) + Send + 'static,
    ) -> Arc<Self> {
        Self::follow(id, watch, printed, None, None, ended)
    }

    fn follow(
        id: u64,
        mut watch: Watch,
        mut printed: CommandOutput,
        terminal: Option<Terminal>,
        lifetime: Option<Duration>,
        ended: impl FnOnce(JobEnd) + Send + 'static,
    ) -> Arc<Self> {
        printed.output.keep();
        let newest = last_lines(printed.output.untaken()).into();
        let state = State {
            newest,
            printed,
            terminal,
            last_output: None,
            unshown: String::new(),
            awaited: None,
            delivered: String::new(),
            end: None,
            has_left_processes: false,
        };
        let job = Arc::new(Self { id, state: Mutex::new(state), changed: Condvar::new(), cancel: Cancel::default() });

        let followed = job.clone();
        thread::spawn(move || {
            let end = watch.follow(lifetime, &followed.cancel, &mut |bytes| {
                followed.state().receive(bytes);
                followed.changed.notify_all();
            });
            let has_left_processes = watch.end();
            followed.state().has_left_processes = has_left_processes;
            ended(followed.finish(end.map(|end| end.expect("a job is never detached"))));
        });
        job
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn finish(&self, end: io::Result<Exit>) -> JobEnd {
        let mut state = self.state();
        state.take_unfinished_line();
        state.printed.finish();
        (state.end, state.terminal) = (Some(end), None);
        self.changed.notify_all();
        let last_output = last_lines(state.printed.output.untaken()).into();
        JobEnd { id: self.id, fate: state.fate(), last_output, exit: state.exit() }
    }

    pub fn is_running(&self) -> bool {
        self.state().end.is_none()
    }

    /// Its newest output, whether or not the model has had it.
    pub fn newest_output(&self) -> String {
        let state = self.state();
        let unfinished = state.terminal.as_ref().map(|terminal| terminal.screen.unfinished_line());
        state.newest.clone() + &unfinished.unwrap_or_default()
    }

    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    /// Ends it, and waits for that.
    pub fn stop(&self) {
        self.cancel();
        drop(self.changed.wait_while(self.state(), |state| state.end.is_none()).unwrap());
    }

    pub fn type_in(&self, keys: &str) -> Result<()> {
        let (id, mut state) = (self.id, self.state());
        let has_ended = state.end.is_some();
        state.delivered.clear();
        let written = state.terminal.as_mut().map(|terminal| {
            terminal.typed += keys;
            terminal.keyboard.write_all(keys.as_bytes())
        });
        match written {
            None if has_ended => bail!("Job {id} {}, so nothing was typed.", state.fate()),
            None => bail!("Job {id} takes no input. Start it again with `tty`."),
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {
                bail!("Job {id} is not reading its input, so not all of it was typed.")
            }
            Some(written) => written.with_context(|| format!("Cannot type into job {id}")),
        }
    }

    /// Waits, and then gives the job's status with all the output that the model has not had yet.
    pub fn report(self: &Arc<Self>, context: &Context, wait: &Wait) -> Outcome {
        let matched_earlier = wait.pattern().is_some_and(|pattern| pattern.is_match(&self.state().delivered));
        let shortened = matched_earlier.then(|| wait.at_most(TIME_FOR_ANOTHER_MATCH));
        let mut state = self.wait(context, shortened.as_ref().unwrap_or(wait));
        let missed = match (state.awaited.take(), matched_earlier) {
            (None, _) => "",
            (Some(_), false) => ", and nothing has matched `until`",
            (Some(_), true) => ". `until` matches output that you already have; call again to wait for a new match",
        };
        state.note_delivery(wait.pattern());
        let status = format!("[Job {} {}{missed}]", self.id, state.fate());
        let success = matches!(state.end, None | Some(Ok(Exit::Exited(0) | Exit::Cancelled)));
        let mut outcome = state.printed.take(&status, success, context.execution.allowance);
        outcome.facts.extend(state.end.iter().map(|_| Fact::JobOver(self.id)));
        outcome.facts.extend(state.exit());
        outcome.with(Fact::ForModel(status.into()))
    }

    fn wait(self: &Arc<Self>, context: &Context, wait: &Wait) -> MutexGuard<'_, State> {
        let job = self.clone();
        // Taking the lock first makes sure that the waiter is either asleep or yet to look at the interrupt.
        context.cancel.on_cancel(move || {
            drop(job.state());
            job.changed.notify_all();
        });
        let (began, mut throttle, mut state) = (Instant::now(), Throttle::new(context), self.state());
        state.awaited = wait.pattern().cloned();
        state.look_for_pattern(usize::MAX);
        loop {
            let left = wait.time_left(Activity {
                waited: began.elapsed(),
                last_output: state.last_output.and_then(|time| time.checked_duration_since(began)),
                shows_prompt: state.terminal.as_ref().is_some_and(|terminal| terminal.screen.has_unfinished_line()),
            });
            let has_matched = wait.pattern().is_some() && state.awaited.is_none();
            if state.end.is_some() || has_matched || left == Some(Duration::ZERO) || context.cancel.is_cancelled() {
                return state;
            }
            throttle.offer(&mem::take(&mut state.unshown));
            state = self.changed.wait_timeout(state, left.unwrap_or(Duration::MAX)).unwrap().0;
        }
    }
}

impl State {
    /// No `bytes` at all mean that the output has paused.
    fn receive(&mut self, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        self.last_output = Some(Instant::now());
        let lines = self.terminal.as_mut().map(|terminal| terminal.screen.push(bytes));
        let added = self.printed.output.push(lines.as_ref().map_or(bytes, String::as_bytes));
        push_keeping_end(&mut self.unshown, added, Throttle::BYTES);
        push_keeping_end(&mut self.newest, added, NOTICE_BYTES);
        let length = added.len();
        self.look_for_pattern(length);
    }

    /// Looks in the last `bytes` of the output that the model has not had, and in what has not been passed on yet.
    fn look_for_pattern(&mut self, bytes: usize) {
        let Some(pattern) = &self.awaited else { return };
        let text = self.printed.output.untaken();
        let start = text.floor_char_boundary(text.len().saturating_sub(bytes.saturating_add(MATCH_REACH)));
        let unfinished = self.terminal.as_ref().map(|terminal| terminal.screen.unfinished_line()).unwrap_or_default();
        let typed = self.terminal.as_ref().map_or("", |terminal| &terminal.typed);
        if pattern.is_match(&without_echo([&text[start..], self.printed.output.held(), &unfinished].concat(), typed)) {
            self.awaited = None;
        }
    }

    /// Remembers the output that the model is about to get, less all up to the last match of what it `awaited`.
    fn note_delivery(&mut self, awaited: Option<&Regex>) {
        let typed = self.terminal.as_ref().map(|terminal| terminal.typed.clone()).unwrap_or_default();
        self.take_unfinished_line();
        let text = without_echo(self.printed.output.untaken().into(), &typed);
        push_keeping_end(&mut self.delivered, &text, DELIVERED_BYTES);
        let matched = awaited.and_then(|pattern| pattern.find_iter(&self.delivered).last());
        self.delivered.drain(..matched.map_or(0, |matched| matched.end()));
    }

    /// Adds a prompt, or the last state of a progress bar, to the output.
    fn take_unfinished_line(&mut self) {
        if let Some(terminal) = &mut self.terminal {
            self.printed.output.push(terminal.screen.take_unfinished_line().as_bytes());
            terminal.typed.clear();
        }
        self.unshown.clear();
    }

    fn exit(&self) -> Option<Fact> {
        match self.end {
            Some(Ok(Exit::Exited(status))) => Some(Fact::Exited(status)),
            Some(Ok(Exit::TimedOut(limit))) => Some(Fact::TimedOut(limit.as_secs())),
            _ => None,
        }
    }

    fn fate(&self) -> String {
        match &self.end {
            None => "is running".to_owned(),
            Some(Ok(Exit::Exited(status))) if self.has_left_processes => {
                format!("exited with status {status}, but left processes running")
            }
            Some(Ok(Exit::Exited(status))) => format!("exited with status {status}"),
            Some(Ok(Exit::TimedOut(limit))) => format!("was stopped by its timeout of {} s", limit.as_secs()),
            Some(Ok(Exit::Cancelled)) => "was stopped".to_owned(),
            Some(Err(error)) => format!("was lost: {error}"),
        }
    }
}

fn last_lines(text: &str) -> &str {
    let end = &text[text.ceil_char_boundary(text.len().saturating_sub(NOTICE_BYTES))..];
    let whole_lines =
        end.split_once('\n').map(|(_, rest)| rest).filter(|rest| end.len() < text.len() && !rest.is_empty());
    whole_lines.unwrap_or(end)
}
