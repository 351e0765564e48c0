//! Getting syntaxes ready before the chat's own thread needs them.
//!
//! The first lines in a language take up to a tenth of a second, as its patterns are compiled. So reports pass through a
//! thread that colours those lines once and throws the result away, and the keyboard never waits for that.

use std::collections::BTreeMap;
use std::path::Path;

use crystal_state::change::Diff;
use crystal_state::front_end::{Ask, Event, FinishedCall, Replayed, Report};
use crystal_state::request::Delta;
use crystal_state::tool::ToolKind;

use super::markdown::CodeBlock;
use super::syntax::{Highlighter, language_of};

/// After this many lines of a language, few of its patterns are still to be compiled.
const LINES: usize = 100;
const LONGEST_LINE: usize = 512;

#[derive(Default)]
pub struct SyntaxWarmer {
    /// How many lines of each language have been coloured.
    done: BTreeMap<String, usize>,
    /// The start of the line of a reply that is still streaming, and the code block that it is in.
    line: String,
    block: Option<CodeBlock>,
}

impl SyntaxWarmer {
    pub fn warm_for(&mut self, report: &Report) {
        match report {
            Report::Ask(_, Ask::Approval(ask)) => ask.previews.iter().for_each(|it| self.diff(&it.path, &it.diff)),
            Report::Event(Event::StreamReceived(Delta::Text(text))) => self.markdown(text),
            Report::Event(Event::ModelRoundOpened) => (self.line, self.block) = Default::default(),
            Report::Event(Event::SideQuestionAnswered { answer, .. }) => self.whole_markdown(answer),
            Report::Event(Event::ToolResultsReceived(calls)) => calls.iter().for_each(|call| self.call(call)),
            Report::Event(Event::ChangesListed(files)) => files.iter().for_each(|it| self.diff(&it.path, &it.diff)),
            Report::Event(Event::HistoryReplayed { items, .. }) => self.history(items),
            _ => {}
        }
    }

    pub fn history(&mut self, items: &[Replayed]) {
        for item in items {
            match item {
                Replayed::Reply(reply) => self.whole_markdown(&reply.text()),
                Replayed::Call(call) => self.call(call),
                Replayed::Message(_) | Replayed::Command(_) | Replayed::Compacted => {}
            }
        }
    }

    fn call(&mut self, call: &FinishedCall) {
        if call.call.heading.kind == ToolKind::Edit {
            call.changes.iter().for_each(|change| self.diff(&change.path, &change.diff));
        }
    }

    fn diff(&mut self, path: &Path, diff: &Diff) {
        let (language, mut highlighter) = (language_of(path), None);
        let done = self.done.entry(language.into()).or_default();
        for line in
            diff.hunks.lines().filter_map(|line| line.strip_prefix([' ', '+'])).take(LINES.saturating_sub(*done))
        {
            highlighter.get_or_insert_with(|| Highlighter::of(language)).line(line);
            *done += 1;
        }
    }

    fn whole_markdown(&mut self, text: &str) {
        let streaming = (std::mem::take(&mut self.line), self.block.take());
        self.markdown(text);
        (self.line, self.block) = streaming;
    }

    fn markdown(&mut self, text: &str) {
        for piece in text.split_inclusive('\n') {
            if self.line.len() < LONGEST_LINE {
                self.line += piece.trim_end_matches('\n');
            }
            if !piece.ends_with('\n') {
                return;
            }
            match &mut self.block {
                None => self.block = CodeBlock::opened_by(&self.line),
                Some(block) if block.is_closed_by(&self.line) => self.block = None,
                Some(block) => {
                    let done = self.done.entry(block.language.clone()).or_default();
                    if *done < LINES {
                        block.line(&self.line);
                        *done += 1;
                    }
                }
            }
            self.line.clear();
        }
    }
}
