//! Following a session's reports, to print them in one of three formats and to choose the exit status.

use std::collections::HashMap;
use std::io::{self, Write};
use std::process::ExitCode;
use std::str::FromStr;
use std::time::Duration;

use crystal_state::Text;
use crystal_state::conversation::{Call, ToolResult};
use crystal_state::front_end::{Ending, Event, Report, TurnReport};
use crystal_state::id::SessionId;
use crystal_state::mode::Mode;
use jiff::Timestamp;

use super::{json, text};
use crate::cli;
use crate::printable::printable;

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

/// Status 1, for a bad command or configuration, comes before there is anything to trace.
#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Done = 0,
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

/// One thing to print, whatever the format.
pub enum TraceItem<'a> {
    Started,
    Reasoning(&'a str),
    Reply(&'a str),
    Tool(&'a Call, &'a ToolResult),
    Note(&'a str),
    Error(&'a str),
    Retry { attempt: u32, of: u32, delay: Duration, error: &'a str },
    Finished(&'a TurnReport),
    Stopped { exit: Exit, ending: Ending },
    Session { saved: bool },
}

pub struct Trace {
    format: Format,
    show_thinking: bool,
    session: SessionId,
    calls: HashMap<Text, Call>,
    turn: Option<TurnReport>,
    resumed: bool,
    stdout_closed: bool,
}

impl Trace {
    pub fn new(format: Format, show_thinking: bool) -> Self {
        let (session, calls) = Default::default();
        Self { format, show_thinking, session, calls, turn: None, resumed: false, stdout_closed: false }
    }

    pub fn exit(&self) -> Exit {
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
            | Ending::DurationLimit => Exit::LimitReached,
        }
    }

    /// Fails once stdout takes no more.
    pub fn follow(&mut self, at: Timestamp, report: Report) -> io::Result<()> {
        let Report::Event(event) = report else { return Ok(()) };
        if self.stdout_closed {
            return Ok(());
        }
        self.event(at, event).inspect_err(|_| self.stdout_closed = true)
    }

    fn event(&mut self, at: Timestamp, event: Event) -> io::Result<()> {
        match event {
            Event::SessionStarted(id) => self.session = id,
            Event::HistoryReplayed { .. } => self.resumed = true,
            Event::ChromeChanged(chrome) if self.resumed && chrome.mode == Mode::Plan => {
                self.print(
                    at,
                    TraceItem::Note("This session is in Plan mode, so nothing will be changed. --work leaves it."),
                )?;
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
            Event::ToolCallsIssued(calls) => {
                self.calls = calls.into_iter().map(|call| (call.id.clone(), call)).collect();
            }
            Event::ToolResultsReceived(results) => {
                let pairs = results.iter().filter_map(|result| Some((self.calls.get(&result.call)?, result)));
                pairs.into_iter().try_for_each(|(call, result)| self.print(at, TraceItem::Tool(call, result)))?;
            }
            Event::RetryScheduled { attempt, of, delay, error } => {
                self.print(at, TraceItem::Retry { attempt, of, delay, error: &error })?
            }
            Event::Compacted { summary } => {
                let panel = summary.map(|summary| format!("\n\nEarlier context\n\n{summary}")).unwrap_or_default();
                self.print(at, TraceItem::Note(&format!("Compacted context{panel}")))?;
            }
            Event::NoteWritten(text) => self.print(at, TraceItem::Note(&text))?,
            Event::ErrorWritten(text) | Event::LaunchFailed(text) => self.print(at, TraceItem::Error(&text))?,
            Event::TurnFinished(turn) => {
                self.print(at, TraceItem::Finished(&turn))?;
                self.turn = Some(turn);
            }
            Event::Closed { saved } => {
                if self.exit() != Exit::Done {
                    let ending = self.turn.as_ref().map_or(Ending::Interrupted, |turn| turn.ending);
                    self.print(at, TraceItem::Stopped { exit: self.exit(), ending })?;
                }
                self.print(at, TraceItem::Session { saved: saved.is_some() })?;
            }
            _ => {}
        }
        Ok(())
    }

    fn print(&self, at: Timestamp, line: TraceItem) -> io::Result<()> {
        let mut stdout = io::stdout();
        if self.format == Format::Json {
            return stdout.write_all(json::line(at, &self.session, &line).as_bytes());
        }
        let to_stderr = match (self.format, &line) {
            (Format::Answer, TraceItem::Finished(turn)) if !turn.answer.trim().is_empty() => {
                return writeln!(stdout, "{}", printable(&turn.answer).trim_end());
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
