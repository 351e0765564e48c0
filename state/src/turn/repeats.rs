//! Noticing a model that goes round in circles.

use std::collections::BTreeMap;

use const_fnv1a_hash::fnv1a_hash_str_64;

use super::Stop;
use crate::front_end::{Ending, FinishedCall};
use crate::tool::ToolKind;

/// The model is told when a call has given the same result in this many rounds, with no progress between them.
const TOLD_AT: u32 = 3;
/// The turn stops when it has failed in the same way in this many.
const STOPPED_AT: u32 = 6;
/// More different calls than this are no circle, so the count starts afresh.
const MOST_REMEMBERED: usize = 1_024;

/// The calls of one turn, each with its result.
///
/// Progress is a call that is new to the turn and changes a file, or succeeds at more than reading. So a test that
/// fails after each of many different edits is no loop, and two edits that undo each other are one.
#[derive(Default)]
pub struct Repeats {
    by_hash: BTreeMap<u64, Seen>,
    round: u64,
    /// How many calls have made progress.
    progress: u64,
    /// Set once the turn is to stop.
    pub stop: Option<Stop>,
}

/// When a call last gave a result, and in how many rounds it has since the last progress.
#[derive(Clone, Copy)]
struct Seen {
    round: u64,
    progress: u64,
    rounds: u32,
}

impl Repeats {
    pub fn begin_round(&mut self) {
        self.round += 1;
        if self.by_hash.len() > MOST_REMEMBERED {
            self.by_hash.clear();
        }
    }

    /// Counts a call, and returns what the model should be told with its result.
    pub fn count(&mut self, finished @ FinishedCall { call, outcome, changes }: &FinishedCall) -> Option<String> {
        let hash = hash(finished);
        let earlier = self.by_hash.get(&hash).copied();
        let only_reads = matches!(call.heading.kind, ToolKind::Read | ToolKind::Search | ToolKind::Fetch);
        if earlier.is_none() && (!changes.is_empty() || (outcome.success && !only_reads)) {
            self.progress += 1;
        }
        let rounds = match earlier {
            Some(earlier) if earlier.round == self.round => return None,
            Some(earlier) if earlier.progress == self.progress => earlier.rounds + 1,
            _ => 1,
        };
        self.by_hash.insert(hash, Seen { round: self.round, progress: self.progress, rounds });

        if !outcome.success && rounds >= STOPPED_AT {
            let reason = format!(
                "The turn was stopped, as the same call of `{}` failed {rounds} times in the same way. \
                 Tell the model what to do instead, or try another model.",
                call.tool
            );
            self.stop = Some(Stop::because(Ending::RepeatedFailure, reason));
        }
        let warning = if outcome.success { "" } else { " If it keeps failing, the turn will be stopped." };
        (rounds == TOLD_AT).then(|| {
            format!("This call has now given the same result {rounds} times. Try another way, or say what blocks you.{warning}")
        })
    }
}

fn hash(FinishedCall { call, outcome, .. }: &FinishedCall) -> u64 {
    let result = if outcome.success { outcome.text.to_string() } else { without_varying_numbers(&outcome.text) };
    fnv1a_hash_str_64(&[&*call.written.name, &call.written.arguments, "\n", &result].concat())
}

/// A failure is the same one whatever times, process ids and addresses it prints. A small count that stands before a
/// word, as in `4 pending`, is kept: when that changes, something is moving.
fn without_varying_numbers(text: &str) -> String {
    const UNITS: [&str; 8] = ["ms", "s", "sec", "secs", "second", "seconds", "min", "minutes"];
    let (mut words, mut kept) = (text.split_whitespace().peekable(), String::new());
    while let Some(word) = words.next() {
        let next = words.peek().map_or("", |next| next.trim_end_matches(|sign: char| sign.is_ascii_punctuation()));
        let is_count = word.len() <= 2 && next.starts_with(char::is_alphabetic) && !UNITS.contains(&next);
        kept.extend(word.chars().filter(|character| is_count || !character.is_ascii_digit()));
    }
    kept
}
