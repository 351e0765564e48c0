//! A stretch of a session, cut into parts so small that any one can be laid out between two keys.

use std::ops::Range;
use std::path::PathBuf;

use crystal_io::store::Stretch;
use crystal_io::terminal::{Line, Style};
use crystal_state::change::Diff;
use crystal_state::front_end::{FinishedCall, Replayed};
use crystal_state::text::count;
use crystal_state::tool::{Outcome, ToolKind};

use crate::chat::feed::card::{Card, edits_of, output_line, output_rows};
use crate::chat::feed::{diff, message_rows};
use crate::chat::layout::{Paragraph, rows};
use crate::chat::markdown::Markdown;
use crate::chat::theme::{ASIDE, dim, margin};
use crate::printable::printable;

/// About the most text in one part. Only a reply is never cut, as its Markdown has to be read from its start.
const PART_BYTES: usize = 4_096;

/// Some rows of the pager.
pub struct Part {
    /// Where in the archive its stretch is.
    pub stretch: Range<u64>,
    /// What a search looks in.
    pub text: String,
    kind: Kind,
}

enum Kind {
    Gap,
    Message { is_start: bool },
    Thinking,
    Reply,
    Heading(Box<(Card, Outcome)>),
    Output,
    FileName,
    Diff(PathBuf),
    Note,
}

/// The parts of a stretch. There is always at least one, which keeps the stretch's place.
pub fn of(stretch: &Stretch) -> Vec<Part> {
    let mut parts = Vec::new();
    for item in &stretch.items {
        match item {
            Replayed::Message(message) => {
                parts.push((Kind::Gap, String::new()));
                let pieces = pieces(&message.text).enumerate();
                parts.extend(pieces.map(|(index, text)| (Kind::Message { is_start: index == 0 }, text)));
                parts.extend(message.files.iter().map(|file| (Kind::Note, format!("  ↳ {}", file.name))));
            }
            Replayed::Reply(reply) => {
                let (reasoning, text) = (reply.reasoning(), reply.text());
                if !reasoning.trim().is_empty() {
                    parts.push((Kind::Gap, String::new()));
                    parts.extend(pieces(reasoning.trim()).map(|text| (Kind::Thinking, text)));
                }
                if !text.trim().is_empty() {
                    parts.extend([(Kind::Gap, String::new()), (Kind::Reply, text)]);
                }
            }
            Replayed::Call(call) | Replayed::Command(call) => add_call(call, &mut parts),
            Replayed::Compacted => {
                parts.extend([(Kind::Gap, String::new()), (Kind::Note, "· Compacted context".into())])
            }
        }
    }
    if parts.is_empty() {
        parts.push((Kind::Gap, String::new()));
    }
    parts.into_iter().map(|(kind, text)| Part { stretch: stretch.range.clone(), text, kind }).collect()
}

fn add_call(finished @ FinishedCall { call, outcome, .. }: &FinishedCall, parts: &mut Vec<(Kind, String)>) {
    let ending = Outcome { success: outcome.success, facts: outcome.facts.clone(), ..Outcome::default() };
    let subject = &call.heading.subject;
    parts.push((Kind::Gap, String::new()));
    parts.push((
        Kind::Heading((Card::new(call), ending).into()),
        format!("{} {}", call.title, subject.lines().next().unwrap_or_default()),
    ));
    // A heading has only the first line of a script.
    parts.extend(
        pieces(subject.trim().split_once('\n').map_or("", |(_, rest)| rest)).map(|text| (Kind::Thinking, text)),
    );

    let (edits, is_edit) = (edits_of(finished), call.heading.kind == ToolKind::Edit);
    if !is_edit || edits.is_empty() {
        parts.extend(pieces(outcome.text_for_people().trim_end()).map(|text| (Kind::Output, text)));
    }
    for edit in &edits {
        if !is_edit || edits.len() > 1 {
            parts.push((Kind::FileName, edit.path.to_string_lossy().into_owned()));
        }
        parts.push((Kind::Diff(edit.path.clone()), edit.diff.hunks.to_string()));
        let saved = edit.diff.hunks.lines().filter(|line| line.starts_with(['+', '-'])).count();
        if let Some(missing @ 1..) = edit.diff.added.saturating_add(edit.diff.removed).checked_sub(saved) {
            parts.push((Kind::Note, format!("  ⋮ {} · /diff", count(missing, "more changed line"))));
        }
    }
}

/// `text` in whole lines, unless one line is too long for a part.
fn pieces(mut text: &str) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        let most = text.floor_char_boundary(PART_BYTES);
        let end = text[..most].rfind('\n').filter(|_| most < text.len()).map_or(most, |at| at + 1);
        let piece;
        (piece, text) = text.split_at(end);
        (!piece.is_empty()).then(|| piece.into())
    })
}

impl Part {
    /// Its rows, of which there is always at least one.
    pub fn rows(&self, width: usize) -> Vec<Line> {
        let text = &*self.text;
        let rows = match &self.kind {
            Kind::Gap => Vec::new(),
            Kind::Message { is_start } => message_rows(text, *is_start, width),
            Kind::Thinking => rows(&Paragraph::each_line(margin(), ASIDE, text), width),
            Kind::Reply => Markdown::render(text, width),
            Kind::Heading(call) => call.0.finished_heading(&call.1, Line::default(), width),
            Kind::Output => text.lines().flat_map(|line| output_rows(output_line(Style::PLAIN, line), width)).collect(),
            Kind::FileName => Paragraph::indented(dim(text)).rows(width),
            Kind::Diff(path) => {
                let diff = Diff { hunks: text.into(), ..Diff::default() };
                diff::paragraphs(path, &diff, printable).flat_map(|paragraph| paragraph.rows(width)).collect()
            }
            Kind::Note => Paragraph::hanging(Line::default(), dim(text)).rows(width),
        };
        if rows.is_empty() { vec![Line::default()] } else { rows }
    }
}
