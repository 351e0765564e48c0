//! The head of a transcript as text for the summariser, in as much detail as fits.

use std::fmt::Write;

use crate::conversation::{Author, Content, Entry, Round, Slot, abridge, abridge_arguments};
use crate::tokens::{Tokens, estimate};

/// How many characters each piece of a round keeps.
#[derive(Clone, Copy)]
struct Detail {
    reasoning: bool,
    result: usize,
    said: usize,
}

const DETAILS: [Detail; 5] = [
    Detail { reasoning: true, result: 2_000, said: usize::MAX },
    Detail { reasoning: false, result: 2_000, said: usize::MAX },
    Detail { reasoning: false, result: 800, said: 2_000 },
    Detail { reasoning: false, result: 300, said: 600 },
    Detail { reasoning: false, result: 100, said: 200 },
];

const LEAST: Detail = DETAILS[DETAILS.len() - 1];

/// The text that a summariser is shown.
pub struct History {
    pub text: String,
    /// More was left out than the middles of long results.
    pub squeezed: bool,
}

/// How many slots of the head can be shown at all.
pub fn longest(earlier: Option<&str>, head: &[Slot], budget: Tokens) -> usize {
    let lengths: Vec<usize> = (1..=head.len()).collect();
    lengths.partition_point(|&length| estimate(&write(earlier, &head[..length], LEAST, length)) <= budget)
}

/// `None` if it cannot fit, as the user's words and the earlier summary never give way.
pub fn render(earlier: Option<&str>, head: &[Slot], budget: Tokens) -> Option<History> {
    let attempt = |detail, omitted| Some(write(earlier, head, detail, omitted)).filter(|text| estimate(text) <= budget);
    if let Some((level, text)) =
        DETAILS.iter().enumerate().find_map(|(level, &detail)| Some((level, attempt(detail, 0)?)))
    {
        return Some(History { text, squeezed: level > 0 });
    }
    let counts: Vec<usize> = (1..=head.len()).collect();
    let omitted = counts.get(counts.partition_point(|&omitted| attempt(LEAST, omitted).is_none()))?;
    Some(History { text: attempt(LEAST, *omitted)?, squeezed: true })
}

/// Of the first `omitted` slots only the user's messages are shown.
fn write(earlier: Option<&str>, head: &[Slot], detail: Detail, omitted: usize) -> String {
    let mut text =
        earlier.map(|earlier| format!("<earlier_summary>\n{earlier}\n</earlier_summary>\n\n")).unwrap_or_default();
    text.push_str("<history>\n");
    for run in head[..omitted].chunk_by(|a, b| !a.is_users() && !b.is_users()) {
        match run {
            [slot] if slot.is_users() => write_slot(&mut text, slot, detail),
            _ => drop(writeln!(text, "[items from {} left out: the agent can recall them]\n", run[0].number)),
        }
    }
    for slot in &head[omitted..] {
        write_slot(&mut text, slot, detail);
    }
    text + "</history>"
}

fn write_slot(text: &mut String, slot: &Slot, detail: Detail) {
    let number = slot.number;
    match &slot.entry {
        Entry::Message(message) if message.author == Author::Engine => {
            let _ = writeln!(text, "[item {number}: notice]\n{}\n", abridge(&message.text, detail.result, number));
        }
        Entry::Message(message) => drop(writeln!(text, "[item {number}: user]\n{}\n", message.text)),
        Entry::Round(round) => write_round(text, slot, round, detail),
    }
}

fn write_round(text: &mut String, &Slot { number, .. }: &Slot, round: &Round, detail: Detail) {
    let _ = writeln!(text, "[item {number}: agent]");
    for part in &round.reply().parts {
        let _ = match &part.content {
            Content::Reasoning(thought) if detail.reasoning => writeln!(text, "(thinking) {thought}"),
            Content::Reasoning(_) => Ok(()),
            Content::Text(said) => writeln!(text, "{}", abridge(said, detail.said, number)),
            Content::Call(call) => {
                writeln!(text, "calls {} {}", call.name, abridge_arguments(&call.arguments, detail.said, number))
            }
        };
    }
    for answer in round.numbered_results() {
        let (result, number) = (&answer.result, answer.number);
        let status = if result.outcome.success { "result" } else { "failure" };
        let keep = if result.outcome.has_users_words() { usize::MAX } else { detail.result };
        let output = abridge(&result.outcome.text, keep, number);
        let _ = writeln!(text, "[item {number}: {status} of {}]\n{output}", result.name);
    }
    text.push('\n');
}
