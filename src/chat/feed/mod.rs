//! The conversation as it scrolls by: messages, replies, calls and notes.

pub mod card;
mod changes;
pub mod diff;
mod page;
mod reply;

use std::path::PathBuf;

use card::Card;
use crystal_io::terminal::{Line, Style, Tint};
use crystal_state::Time;
use crystal_state::conversation::{AttachedFile, Message, Reply};
use crystal_state::front_end::{Ending, Event, FinishedCall, Replayed};
use crystal_state::request::Delta;
use crystal_state::text::{count, head_and_end};
pub use page::Page;
use reply::Streaming;

use super::layout::{Paragraph, clip, panel, rows};
use super::markdown::Markdown;
use super::theme::{ACCENT, BAD, DIM, WARNING, dim, styled};
use super::{Viewport, listing};
use crate::words;

const MESSAGE_CHARACTERS: usize = 2_000;
const MESSAGE_LINES: usize = 24;

#[derive(Default)]
pub struct Feed {
    pub page: Page,
    pub verbose: bool,
    reply: Streaming,
    cards: Vec<Card>,
    /// Calls outside a turn are the user's own commands, whose output they want whole.
    in_turn: bool,
    /// Files are named from here.
    workspace: PathBuf,
}

impl Feed {
    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn show(&mut self, event: &Event, viewport: &Viewport) {
        let width = viewport.width();
        match event {
            Event::ChromeChanged(bar) => self.workspace.clone_from(&bar.workspace),
            Event::TurnStarted => self.in_turn = true,
            Event::UserMessageSent(message) => self.message(message, width),
            Event::StreamReceived(Delta::Reasoning(text)) => self.reply.think(text, viewport.now),
            Event::StreamReceived(Delta::Text(text)) => {
                self.reply.end_thought(&mut self.page, self.verbose, viewport.now, width);
                self.reply.say(text, &mut self.page, width);
            }
            Event::RetryScheduled { .. } => {
                let had_text = self.reply.has_text();
                self.end_reply(None, viewport);
                if had_text {
                    self.remark(styled(WARNING, "↻ "), DIM, "That reply broke off and is discarded", width);
                }
            }
            Event::ModelRoundClosed(reply) => self.end_reply(Some(reply), viewport),
            Event::ToolCallsIssued(calls) => self.cards.extend(calls.iter().map(Card::new)),
            Event::CallUnderReview { call } => self.card(call).for_each(Card::review),
            Event::CallStarted { call, clearance } => {
                self.card(call).for_each(|card| card.start(*clearance, viewport.now))
            }
            Event::CallProgressed { call, output } => self.card(call).for_each(|card| card.progress(output)),
            Event::SubagentProgressed { call, event } => self.card(call).for_each(|card| card.subagent_progress(event)),
            Event::ToolResultsReceived(results) => {
                results.iter().for_each(|result| self.result(result, self.verbose || !self.in_turn, viewport));
            }
            Event::TurnFinished(report) => {
                self.in_turn = false;
                self.end_reply(None, viewport);
                if let Some(reason) = &report.reason {
                    self.error(reason, width);
                }
                if report.ending == Ending::Interrupted {
                    self.remark(styled(WARNING, "■ "), DIM, "Interrupted", width);
                }
                self.page.add(changes::receipt(report, &self.workspace, width));
            }
            Event::Compacted { summary } => self.compacted(summary.as_deref(), width),
            Event::SideQuestionAnswered { question, answer } => {
                self.page.add(panel(&format!("btw: {question}"), width, |width| Markdown::render(answer, width)));
            }
            Event::HistoryReplayed { earlier, items } => self.replay(*earlier, items, viewport),
            Event::ConversationCleared => {
                self.page.add(vec![clip(dim("── The conversation above is closed ──"), width)])
            }
            Event::NoteWritten(text) => self.note(text, width),
            Event::ErrorWritten(text) | Event::AttachFailed(text) => self.error(text, width),
            Event::HelpRequested(commands) => self.page.add(listing::help(commands, width)),
            Event::StatusReported(status) => self.page.add(listing::status(status, viewport)),
            Event::ToolsListed(tools) => self.page.add(listing::tools(tools, width)),
            Event::ChangesListed(files) => self.page.extend_gradually(changes::listing(files, &self.workspace), width),
            Event::JobsListed(jobs) => self.page.add(listing::jobs(jobs, width)),
            Event::TodosListed(todos) if todos.is_empty() => self.note("No todos", width),
            Event::TodosListed(todos) => self.page.add(listing::todos(todos, width)),
            Event::SessionsListed { sessions, .. } if sessions.is_empty() => self.note("No saved sessions", width),
            Event::SessionsListed { sessions, current, all_workspaces } => {
                self.page.add(listing::sessions(sessions, current, *all_workspaces, viewport));
            }
            // The dashboard, the input box and the view itself show these.
            Event::StreamReceived(Delta::Call(_))
            | Event::ActivityChanged(_)
            | Event::UsageChanged(_)
            | Event::TodosChanged(_)
            | Event::NameChanged(_)
            | Event::JobCountChanged(_)
            | Event::CopyRequested(_)
            | Event::QueueChanged(_)
            | Event::PreferencesChanged { .. }
            | Event::SlashCommandsChanged(_)
            | Event::PromptHistoryLoaded(_)
            | Event::ImageAttached { .. }
            | Event::ImageHistoryInvalidated
            | Event::DraftReturned(_)
            | Event::LaunchFailed(_)
            | Event::Closed { .. } => {}
            Event::SessionStarted(_) | Event::Settled | Event::ModelRoundOpened => {}
        }
    }

    pub fn is_running_a_command(&self) -> bool {
        self.cards.iter().any(Card::is_running_a_command)
    }

    /// With `can_detach`, a slow command says how it is moved to the background.
    pub fn live_rows(&self, now: Time, can_detach: bool, width: usize) -> Vec<Line> {
        let cards: Vec<Line> = self.cards.iter().flat_map(|card| card.live_rows(now, can_detach, width)).collect();
        let gap = (!cards.is_empty() && !self.page.would_join(&cards)).then(Line::default);
        self.reply.live_rows(width).into_iter().chain(gap).chain(cards).collect()
    }

    pub fn note(&mut self, text: &str, width: usize) {
        self.remark(dim("· "), Style::PLAIN, text, width);
    }

    pub fn error(&mut self, text: &str, width: usize) {
        self.remark(styled(BAD, "✗ "), BAD, text, width);
    }

    fn remark(&mut self, mark: Line, style: Style, text: &str, width: usize) {
        self.page.add(rows(&Paragraph::each_line(mark, style, text), width));
    }

    fn card(&mut self, id: &str) -> impl Iterator<Item = &mut Card> {
        self.cards.iter_mut().filter(move |card| **card.call.id() == *id)
    }

    fn message(&mut self, message: &Message, width: usize) {
        self.page.add(message_rows(&shortened(&message.text), true, width));
        let attached = message.files.iter().map(|AttachedFile { name, text }| {
            clip(dim(&format!("  ↳ {name} · {}", count(text.lines().count(), "line"))), width)
        });
        self.page.extend(attached.collect());
    }

    fn end_reply(&mut self, kept: Option<&Reply>, viewport: &Viewport) {
        self.reply.end_thought(&mut self.page, self.verbose, viewport.now, viewport.width());
        std::mem::take(&mut self.reply).end(kept, &mut self.page, viewport.width());
    }

    fn result(&mut self, finished: &FinishedCall, whole: bool, viewport: &Viewport) {
        let card = self.cards.extract_if(.., |card| card.call.id() == finished.call.id()).next();
        let card = card.unwrap_or_else(|| Card::new(&finished.call));
        self.page.add_brief(card.finished_rows(finished, whole, viewport.now, viewport.width()));
    }

    fn compacted(&mut self, summary: Option<&str>, width: usize) {
        self.note("Compacted context", width);
        if let Some(summary) = summary.filter(|summary| !summary.trim().is_empty()) {
            self.page.add(panel("Earlier context", width, |width| Markdown::render(summary, width)));
        }
    }

    fn replay(&mut self, earlier: u64, items: &[Replayed], viewport: &Viewport) {
        let width = viewport.width();
        if earlier > 0 {
            self.note(&words::not_replayed(earlier), width);
        }
        for item in items {
            match item {
                Replayed::Message(message) => self.message(message, width),
                Replayed::Reply(reply) => {
                    self.reply.think(&reply.reasoning(), viewport.now);
                    self.end_reply(Some(reply), viewport);
                }
                Replayed::Call(call) => self.result(call, self.verbose, viewport),
                Replayed::Command(call) => self.result(call, true, viewport),
                Replayed::Compacted => self.compacted(None, width),
            }
        }
    }
}

/// What the user said, or with `is_start` false a later part of that.
pub fn message_rows(text: &str, is_start: bool, width: usize) -> Vec<Line> {
    let mark = styled(ACCENT.bold(), if is_start { "❯ " } else { "  " });
    let rows = rows(&Paragraph::each_line(mark, Style::PLAIN.bold(), text), width);
    rows.into_iter().map(|row| row.tinted(Tint::Neutral)).collect()
}

/// `text` without its middle: whole lines go if it has many, and characters if it is still too long.
fn shortened(text: &str) -> String {
    let lines: Vec<&str> = text.lines().collect();
    let (head, rest) = lines.split_at(lines.len().min(MESSAGE_LINES / 2));
    let (middle, end) = rest.split_at(rest.len().saturating_sub(MESSAGE_LINES / 2));
    let gap = |left_out, unit| format!("\n⋮ {}\n", count(left_out, unit));
    let fit = |text: &str, keep| head_and_end(text, keep, |left_out| gap(left_out, "more character")).into_owned();
    match middle.len() {
        0 | 1 => fit(text, MESSAGE_CHARACTERS),
        left_out => {
            [head, end].map(|half| fit(&half.join("\n"), MESSAGE_CHARACTERS / 2)).join(&gap(left_out, "more line"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_message_loses_whole_lines() {
        let numbers =
            |range: std::ops::RangeInclusive<u32>| range.map(|n| n.to_string()).collect::<Vec<_>>().join("\n");
        assert_eq!(shortened(&numbers(1..=25)), numbers(1..=25));
        assert_eq!(
            shortened(&numbers(1..=100)),
            format!("{}\n⋮ 76 more lines\n{}", numbers(1..=12), numbers(89..=100))
        );
        assert_eq!(shortened(&"é".repeat(2_005)), format!("{0}\n⋮ 5 more characters\n{0}", "é".repeat(1_000)));
    }
}
