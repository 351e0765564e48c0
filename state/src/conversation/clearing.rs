//! What economy leaves of an old round: the model's prose, and a line for each call.
//!
//! The lines are in the user's role. In its own role, a model would learn from them to write lines instead of calls.

use std::fmt::Write;
use std::sync::Arc;

use super::entry::NumberedResult;
use super::{Call, Entry, Message, Reply, Round};
use crate::id::ItemNumber;
use crate::text::{count, preview};
use crate::tokens::{Tokens, estimate};
use crate::tool::builtin::skill;
use crate::tool::{Invocation, Outcome, ToolKind};

/// Stands before the first line of each clearing.
const PREFACE: &str = "[Crystal has cleared your older calls to a line each. They did run, and their changes stand. \
    Quoted text is their output. Do not guess at the rest: `recall` an item, or read the file as it is now.]\n";
/// About how many tokens the line of one call has.
const LINE: Tokens = 40;
/// The most characters of a result that its line quotes.
const QUOTED: usize = 80;
/// Arguments with more bytes than this say more than the line does, so it names their item too.
const LONG_ARGUMENTS: usize = 120;

/// The round, unless it has nothing to clear, or holds the user's words or a skill's instructions.
fn clearable(entry: &Entry) -> Option<&Round> {
    entry.round().filter(|round| {
        round.results().next().is_some()
            && !round.results().any(|result| result.outcome.has_users_words() || *result.name == *skill::NAME)
    })
}

/// About how many tokens a clearing would leave of an entry. It is `None` for one that stays as it is.
pub(super) fn tokens_left(entry: &Entry) -> Option<Tokens> {
    clearable(entry).map(|round| estimate(&round.reply().text()) + LINE * round.results().count() as Tokens)
}

/// The entries that take the place of one, if it can be cleared. The lines have the number of its first result.
pub(super) fn clear(number: ItemNumber, entry: &Entry, is_first: bool) -> Option<Vec<(ItemNumber, Entry)>> {
    let round = clearable(entry)?;
    let (reply, results) = (round.reply(), round.numbered_results());
    let mut entries = Vec::new();
    if !reply.text().trim().is_empty() {
        let parts = reply.parts.iter().filter(|part| part.text().is_some()).map(|part| part.content.clone().into());
        let prose = Reply { model: reply.model.clone(), parts: parts.collect(), usage: None };
        entries.push((number, Entry::Round(Arc::new(Round::new(prose.into(), |_| Outcome::default())))));
    }
    let lines: Vec<String> = reply.calls().zip(results).map(|(call, result)| line(number, call, result)).collect();
    let text = format!("{}{}", if is_first { PREFACE } else { "" }, lines.join("\n"));
    let first_result = results.iter().map(|result| result.number).min()?;
    entries.push((first_result, Entry::Message(Arc::new(Message::from_engine(text)))));
    Some(entries)
}

fn line(reply: ItemNumber, call: &Call, NumberedResult { number, result, .. }: &NumberedResult) -> String {
    let mut line = format!("[cleared, item {number}] {}", call.brief());
    if call.arguments.len() > LONG_ARGUMENTS {
        let _ = write!(line, " (arguments: item {reply})");
    }
    let ending = if result.outcome.success { "ok" } else { "FAILED" };
    format!("{line}: {ending}, {}", gist(call, &result.outcome))
}

/// A short result whole. Of a long one, its size and the part that tells most: a program's end, or else the start.
fn gist(call: &Call, outcome: &Outcome) -> String {
    let text = outcome.text.trim();
    let size = count(text.lines().count(), "line");
    let kind = Invocation::parse(&call.name, &call.arguments).map(|invocation| invocation.tool().heading().kind);
    match (kind, text.char_indices().rev().nth(QUOTED)) {
        (_, None) => format!("{text:?}"),
        (Ok(ToolKind::Read | ToolKind::Search | ToolKind::Plan), _) if outcome.success => size,
        (Ok(ToolKind::Run), Some((start, _))) => format!("{size} ending {:?}", preview(&text[start..], QUOTED + 1)),
        _ => format!("{size} starting {:?}", preview(text, QUOTED)),
    }
}
