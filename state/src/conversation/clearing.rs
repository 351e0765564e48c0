//! What economy leaves of an old round: the model's prose, and a line for each call.
//!
//! The lines are in the user's role. In its own role, a model would learn from them to write lines instead of calls.

use std::sync::Arc;

use super::entry::NumberedResult;
use super::{Call, Entry, Reply, Round};
use crate::id::ItemNumber;
use crate::text::{count, preview};
use crate::tokens::{Tokens, estimate};
use crate::tool::builtin::skill;
use crate::tool::{Heading, Invocation, Outcome, ToolKind};

/// Stands before the first line in a transcript.
pub(super) const PREFACE: &str = "[Crystal has cleared your older calls to a line each. Their changes stand, unless they FAILED. \
    The numbers are items that `recall` returns whole. Do not guess at what you no longer see: recall it, or read the \
    file as it is now.]\n";
/// About how many tokens the line of one call has.
const LINE: Tokens = 40;
/// The most characters that a line has of a command, and of the result of a call that failed.
const COMMAND: usize = 60;
const QUOTED: usize = 100;
/// A result of at most this many characters is cheaper to quote than to recall.
const SHORT: usize = 40;
/// Arguments with more bytes than this say much more than the line does, so it names their item too.
const LONG_ARGUMENTS: usize = 200;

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

/// What takes the place of a round.
pub(super) struct Cleared {
    /// The reply without its calls and its reasoning, if it said anything.
    pub prose: Option<Entry>,
    pub lines: String,
    /// The number of the round's first result, which the lines take.
    pub number: ItemNumber,
}

/// It is `None` for an entry that stays as it is.
pub(super) fn clear(number: ItemNumber, entry: &Entry) -> Option<Cleared> {
    let round = clearable(entry)?;
    let (reply, results) = (round.reply(), round.numbered_results());
    let prose = (!reply.text().trim().is_empty()).then(|| {
        let parts = reply.parts.iter().filter(|part| part.text().is_some()).map(|part| part.content.clone().into());
        let prose = Reply { model: reply.model.clone(), parts: parts.collect(), usage: None };
        Entry::Round(Arc::new(Round::new(prose.into(), |_| Outcome::default())))
    });
    let lines: Vec<String> = reply.calls().zip(results).map(|(call, result)| line(number, call, result)).collect();
    Some(Cleared { prose, lines: lines.join("\n"), number: results.iter().map(|result| result.number).min()? })
}

fn line(reply: ItemNumber, call: &Call, NumberedResult { number, result, .. }: &NumberedResult) -> String {
    let invocation = Invocation::parse(&call.name, &call.arguments);
    let Heading { kind, location, .. } = invocation.map(|it| it.tool().heading()).unwrap_or_default();
    let brief = match (kind, location.and_then(|location| location.line)) {
        (ToolKind::Run, _) => preview(&call.brief(), COMMAND),
        (ToolKind::Read, Some(line @ 2..)) => format!("{} from line {line}", call.brief()),
        _ => call.brief(),
    };
    let says_more = kind == ToolKind::Edit || call.arguments.len() > LONG_ARGUMENTS;
    let arguments = if says_more { format!(" (call {reply})") } else { String::new() };
    format!("[cleared {number}] {brief}{arguments}: {}", ending(kind, &result.outcome))
}

/// How a call ended. A failure keeps the part that tells most: a program's end, or else the start.
fn ending(kind: ToolKind, outcome: &Outcome) -> String {
    let text = outcome.text.trim();
    match (outcome.success, kind) {
        // The result of a change only repeats its path, unless a hook has added to it.
        (true, ToolKind::Edit | ToolKind::Plan) if !text.contains('\n') => "ok".into(),
        (true, _) if text.chars().nth(SHORT).is_none() => format!("{text:?}"),
        (true, _) => count(text.lines().count(), "line"),
        (false, ToolKind::Run) => {
            let start = text.char_indices().rev().take(QUOTED).last().map_or(0, |(start, _)| start);
            format!("FAILED, ending {:?}", preview(&text[start..], QUOTED))
        }
        (false, _) => format!("FAILED, {:?}", preview(text, QUOTED)),
    }
}
