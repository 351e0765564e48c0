//! Following a session's reports, to print them in one of three formats and to choose the exit status.

use std::io::{self, Write};
use std::process::ExitCode;
use std::str::FromStr;
use std::time::Duration;

use crystal_state::front_end::{Ask, Ending, Event, FinishedCall, Report, TurnReport};
use crystal_state::id::SessionId;
use crystal_state::mode::Mode;
use jiff::Timestamp;
use serde::de::IgnoredAny;

use super::{denial, json, text};
use crate::cli;
use crate::printable::{printable, printable_json};

/// What `--format` chooses.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Format {
    #[default]
    Default,
    Json,
    Answer,
}

impl FromStr for Format {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        cli::choice(word, &[("default", Self::Default), ("json", Self::Json), ("answer", Self::Answer)])
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Done = 0,
    /// The task never began, as when `--command` names no command.
    Refused = 1,
    ModelFailed = 2,
    LimitReached = 3,
    Denied = 4,
    Interrupted = 5,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Where the reports come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Run,
    /// Its reader did not give the task, and somebody may have answered its questions.
    Recording,
}

/// One thing to print, whatever the format.
pub enum TraceItem<'a> {
    Started,
    Reasoning(&'a str),
    Reply(&'a str),
    Tool(&'a FinishedCall),
    Note(&'a str),
    Error(&'a str),
    Retry { attempt: u32, of: u32, delay: Duration, error: &'a str },
    Finished(&'a TurnReport),
    Stopped { exit: Exit, ending: Ending },
    Session { saved: bool },
}

/// The output of `crystal run` and `crystal replay`.
pub struct Trace {
    format: Format,
    show_thinking: bool,
    session: SessionId,
    turn: Option<TurnReport>,
    source: Source,
    has_error: bool,
    resumed: bool,
    stdout_closed: bool,
}

impl Trace {
    pub fn new(format: Format, show_thinking: bool, source: Source) -> Self {
        Self {
            format,
            show_thinking,
            session: SessionId::default(),
            turn: None,
            source,
            has_error: false,
            resumed: false,
            stdout_closed: false,
        }
    }

    pub fn exit(&self) -> Exit {
        if self.turn.is_none() && self.has_error {
            return Exit::Refused;
        }
        let Some(turn) = self.turn.as_ref().filter(|_| !self.stdout_closed) else { return Exit::Interrupted };
        match turn.ending {
            Ending::Completed if turn.denied => Exit::Denied,
            Ending::Completed => Exit::Done,
            Ending::Interrupted => Exit::Interrupted,
            Ending::Failed | Ending::ContentFiltered => Exit::ModelFailed,
            Ending::OutputLimit
            | Ending::ContextOverflow
            | Ending::ModelCallLimit
            | Ending::ToolCallLimit
            | Ending::DurationLimit
            | Ending::CostLimit
            | Ending::RepeatedFailure => Exit::LimitReached,
        }
    }

    /// Fails once stdout takes no more.
    pub fn follow(&mut self, at: Timestamp, report: Report) -> io::Result<()> {
        let event = match report {
            Report::Event(event) => event,
            Report::Ask(_, Ask::Approval(ask)) if self.source == Source::Run => Event::NoteWritten(denial::note(&ask)),
            Report::Ask(..) | Report::Withdraw(_) => return Ok(()),
        };
        if self.stdout_closed {
            return Ok(());
        }
        self.event(at, event).inspect_err(|_| self.stdout_closed = true)
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn event(&mut self, at: Timestamp, event: Event) -> io::Result<()> {
        match event {
            Event::SessionStarted(id) => self.session = id,
            Event::HistoryReplayed { .. } => self.resumed = true,
            Event::ChromeChanged(bar) if self.resumed && bar.mode == Mode::Plan => {
                self.print(
                    at,
                    TraceItem::Note("This session is in Plan mode, so nothing will be changed. --work leaves it."),
                )?;
            }
            Event::UserMessageSent(message) if self.is_readable_replay() => {
                self.print_block(&text::message(&message))?
            }
            Event::TurnStarted => self.print(at, TraceItem::Started)?,
            Event::ModelRoundClosed(reply) => {
                let (reasoning, text) = (reply.reasoning(), reply.text());
                if self.show_thinking && !reasoning.trim().is_empty() {
                    self.print(at, TraceItem::Reasoning(&reasoning))?;
                }
                if !text.trim().is_empty() {
                    self.print(at, TraceItem::Reply(&text))?;
                }
            }
            Event::ToolResultsReceived(calls) => {
                calls.iter().try_for_each(|call| self.print(at, TraceItem::Tool(call)))?;
            }
            Event::RetryScheduled { attempt, of, delay, error } => {
                self.print(at, TraceItem::Retry { attempt, of, delay, error: &error })?
            }
            Event::Compacted { summary } => {
                let panel = summary.map(|summary| format!("\n\nEarlier context\n\n{summary}")).unwrap_or_default();
                self.print(at, TraceItem::Note(&format!("Compacted context{panel}")))?;
            }
            Event::NoteWritten(text) => self.print(at, TraceItem::Note(&text))?,
            Event::ErrorWritten(text) | Event::AttachFailed(text) => {
                self.has_error = true;
                self.print(at, TraceItem::Error(&text))?;
            }
            Event::LaunchFailed(error) => self.print(at, TraceItem::Error(&error.to_string()))?,
            Event::TurnFinished(turn) => {
                if let Some(reason) = &turn.reason {
                    self.print(at, TraceItem::Error(reason))?;
                }
                self.print(at, TraceItem::Finished(&turn))?;
                if self.is_readable_replay() {
                    self.print_block(&text::receipt(&turn))?;
                }
                self.turn = Some(*turn);
            }
            Event::Closed { saved } => {
                if !matches!(self.exit(), Exit::Done | Exit::Refused) {
                    let ending = self.turn.as_ref().map_or(Ending::Interrupted, |turn| turn.ending);
                    self.print(at, TraceItem::Stopped { exit: self.exit(), ending })?;
                }
                self.print(at, TraceItem::Session { saved: saved.is_some() })?;
            }
            // The trace has whole replies and results, and nothing that is only for a screen or answers a command.
            Event::ChromeChanged(_)
            | Event::PreferencesChanged { .. }
            | Event::SlashCommandsChanged(_)
            | Event::PromptHistoryLoaded(_)
            | Event::ImageAttached { .. }
            | Event::ImageHistoryInvalidated
            | Event::ActivityChanged(_)
            | Event::Settled
            | Event::UserMessageSent(_)
            | Event::ModelRoundOpened
            | Event::StreamReceived(_)
            | Event::ToolCallsIssued(_)
            | Event::CallUnderReview { .. }
            | Event::CallStarted { .. }
            | Event::CallProgressed { .. }
            | Event::SubagentProgressed { .. }
            | Event::UsageChanged(_)
            | Event::QueueChanged(_)
            | Event::DraftReturned(_)
            | Event::SideQuestionAnswered { .. }
            | Event::ConversationCleared
            | Event::TodosChanged(_)
            | Event::NameChanged(_)
            | Event::JobCountChanged(_)
            | Event::JobsListed(_)
            | Event::CopyRequested(_)
            | Event::HelpRequested(_)
            | Event::StatusReported(_)
            | Event::ToolsListed(_)
            | Event::ChangesListed(_)
            | Event::TodosListed(_)
            | Event::SessionsListed { .. } => {}
        }
        Ok(())
    }

    /// The reader of a replay did not give the task, so they are also shown what the user said, and each receipt.
    fn is_readable_replay(&self) -> bool {
        self.source == Source::Recording && self.format == Format::Default
    }

    fn print_block(&self, block: &str) -> io::Result<()> {
        writeln!(io::stdout(), "{}\n", printable(block))
    }

    fn print(&self, at: Timestamp, line: TraceItem) -> io::Result<()> {
        let mut stdout = io::stdout();
        if self.format == Format::Json {
            return stdout.write_all(json::line(at, &self.session, &line).as_bytes());
        }
        let to_stderr = match (self.format, &line) {
            (Format::Answer, TraceItem::Finished(turn)) if !turn.answer.trim().is_empty() => {
                let is_json = serde_json::from_str::<IgnoredAny>(&turn.answer).is_ok();
                let answer = if is_json { printable_json(&turn.answer).into() } else { printable(&turn.answer) };
                return writeln!(stdout, "{}", answer.trim_end());
            }
            (Format::Answer, TraceItem::Note(_) | TraceItem::Retry { .. } | TraceItem::Stopped { .. })
            | (_, TraceItem::Error(_)) => true,
            (Format::Answer, _) => return Ok(()),
            _ => false,
        };
        let Some(block) = text::block(&self.session, self.show_thinking, &line) else { return Ok(()) };
        let block = printable(&block);
        if to_stderr {
            cli::warn(&block);
            return Ok(());
        }
        let gap = if matches!(line, TraceItem::Session { .. }) { "" } else { "\n" };
        stdout.write_all(format!("{}\n{gap}", block.trim_end()).as_bytes())
    }
}
