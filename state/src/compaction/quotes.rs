//! Quotes the user's words after a summary, whole for as long as they fit their budget.

use std::borrow::Cow;
use std::fmt::Write;

use crate::conversation::{Occasion, Saying, abridge};
use crate::id::ItemNumber;
use crate::tokens::{Tokens, estimate};

const PREFACE: &str = "## What the user said earlier\n\
    These are exact words, oldest first. Their rules hold unless a later message changes them. \
    Do not take up a request again if it was finished.";
/// A text is a long paste if it has more tokens than this, and the shortest keeps about as many.
const LONG: Tokens = 150;
/// If more sayings than this are left out in a row, only the first and the last are named.
const MOST_NAMED: usize = 12;

/// The quotation of `sayings`, within `budget` unless even their item numbers are over it.
///
/// Long pastes give way first, then the middle of the session. The first message, the latest plan and the newest
/// words go last. Whatever gives way leaves its item number.
pub fn write(sayings: &[&Saying], budget: Tokens) -> String {
    if sayings.is_empty() {
        return String::new();
    }
    let quotation = Quotation::new(sayings);
    let fits = |limits| estimate(&quotation.write(limits)) <= budget;
    // Each of the sayings that are cut last may have a quarter of the budget while anything else is quoted.
    let keeping = |tokens: Tokens| Limits { tokens, tokens_if_kept_longest: tokens.max(budget / 4), left_out: 0 };

    let whole = keeping(Tokens::MAX);
    let limits = if fits(whole) {
        whole
    } else if let Some(tokens) = largest(LONG, budget, |tokens| fits(keeping(tokens))) {
        keeping(tokens)
    } else {
        let others = quotation.leaving_order.len() as u64;
        let quoting = |kept: u64| Limits { left_out: (others - kept) as usize, ..keeping(LONG) };
        let only_kept_longest = |tokens_if_kept_longest| Limits { tokens_if_kept_longest, ..quoting(0) };
        match largest(0, others, |kept| fits(quoting(kept))) {
            Some(kept) => quoting(kept),
            None => only_kept_longest(largest(0, budget, |tokens| fits(only_kept_longest(tokens))).unwrap_or(0)),
        }
    };
    quotation.write(limits)
}

/// The largest number from `least` to `most` that `fits`, if any does.
fn largest(mut least: u64, mut most: u64, fits: impl Fn(u64) -> bool) -> Option<u64> {
    if !fits(least) {
        return None;
    }
    while least < most {
        let middle = most - (most - least) / 2;
        if fits(middle) {
            least = middle;
        } else {
            most = middle - 1;
        }
    }
    Some(least)
}

/// How much of the sayings a quotation keeps.
#[derive(Clone, Copy)]
struct Limits {
    /// The most that one saying keeps.
    tokens: Tokens,
    tokens_if_kept_longest: Tokens,
    /// How many sayings are only pointed to.
    left_out: usize,
}

struct Quotation<'a> {
    sayings: &'a [&'a Saying],
    tokens: Vec<Tokens>,
    /// The indices of the first saying, the newest and the latest plan, which are the last to be cut.
    kept_longest: Vec<usize>,
    /// The indices of all others, from the middle of the session outwards.
    leaving_order: Vec<usize>,
}

impl<'a> Quotation<'a> {
    fn new(sayings: &'a [&'a Saying]) -> Self {
        let last = sayings.len() - 1;
        let latest_plan = sayings.iter().rposition(|saying| saying.occasion == Occasion::Plan);
        let kept_longest: Vec<usize> = [0, last].into_iter().chain(latest_plan).collect();
        let mut leaving_order: Vec<usize> = (0..=last).filter(|index| !kept_longest.contains(index)).collect();
        leaving_order.sort_by_key(|index| (2 * index).abs_diff(last));
        let tokens = sayings.iter().map(|saying| saying.text.as_deref().map_or(0, estimate)).collect();
        Self { sayings, tokens, kept_longest, leaving_order }
    }

    fn write(&self, limits: Limits) -> String {
        let mut is_left_out = vec![false; self.sayings.len()];
        self.leaving_order[..limits.left_out].iter().for_each(|&index| is_left_out[index] = true);

        let (mut text, mut left_out) = (PREFACE.to_owned(), Vec::new());
        for (index, saying) in self.sayings.iter().enumerate() {
            let Some(words) = saying.text.as_deref().filter(|_| !is_left_out[index]) else {
                left_out.push(saying.item);
                continue;
            };
            let most = if self.kept_longest.contains(&index) { limits.tokens_if_kept_longest } else { limits.tokens };
            let words = shortened(words, self.tokens[index], most, saying.item);
            text += &pointer(&std::mem::take(&mut left_out));
            let _ = write!(text, "\n\n[item {}: {}]\n{words}", saying.item, describe(&saying.occasion));
        }
        text + &pointer(&left_out)
    }
}

/// The head and end of a `text` of this many `tokens`, about `most` of them.
fn shortened(text: &str, tokens: Tokens, most: Tokens, item: ItemNumber) -> Cow<'_, str> {
    if tokens <= most {
        return text.into();
    }
    abridge(text, (text.chars().count() as u64 * most / tokens) as usize, item)
}

fn describe(occasion: &Occasion) -> String {
    match occasion {
        Occasion::Message { answered_in: Some(reply) } => format!("message, answered in item {reply}"),
        Occasion::Message { answered_in: None } => "message, whose turn was cut short".into(),
        Occasion::Response { to } => format!("response to {to}"),
        Occasion::Plan => "your plan, with which the user went ahead".into(),
    }
}

fn pointer(items: &[ItemNumber]) -> String {
    match items {
        [] => String::new(),
        [first, .., last] if items.len() > MOST_NAMED => {
            format!("\n\n[{} more from item {first} through {last} are left out: recall them]", items.len())
        }
        _ => {
            let numbers: Vec<String> = items.iter().map(|item| format!("item {item}")).collect();
            format!("\n\n[Left out, for you to recall: {}]", numbers.join(", "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Quotes messages whose item numbers are 1, 2, 3 and so on.
    fn quote(texts: &[String], budget: Tokens) -> String {
        let occasion = || Occasion::Message { answered_in: None };
        let sayings = texts.iter().zip(1..).map(|(text, item)| Saying {
            item,
            occasion: occasion(),
            text: Some(text[..].into()),
        });
        let quoted = write(&sayings.collect::<Vec<_>>().iter().collect::<Vec<_>>(), budget);
        assert!(estimate(&quoted) <= budget, "{} tokens:\n{quoted}", estimate(&quoted));
        quoted
    }

    fn rules(count: usize) -> Vec<String> {
        (1..=count).map(|number| format!("Keep to rule {number}, always.")).collect()
    }

    fn paste() -> String {
        format!("HEAD {}END", "a line of a long log\n".repeat(2_000))
    }

    #[test]
    fn a_long_paste_gives_way_before_any_rule_wherever_it_stands() {
        for place in [0, 5, 10] {
            let mut texts = rules(10);
            texts.insert(place, paste());
            let quoted = quote(&texts, 1_000);
            assert!(rules(10).iter().all(|rule| quoted.contains(rule)), "{quoted}");
            assert!(["HEAD", "END", &format!("recall item {}", place + 1)].iter().all(|part| quoted.contains(part)));
            assert!(estimate(&quoted) > 950, "the paste keeps all that there is room for");
        }
    }

    #[test]
    fn then_the_middle_of_the_session_gives_way() {
        let quoted = quote(&rules(200), 600);
        let kept: Vec<usize> = (1..=200).filter(|number| quoted.contains(&format!("rule {number},"))).collect();
        let (early, late) = kept.split_at(kept.partition_point(|&number| number < 100));
        assert!(early.len() > 5 && late.len() > 5 && early[0] == 1 && late.ends_with(&[200]), "{kept:?}");
        let (first, last) = (early.len() + 1, late[0] - 1);
        assert!(quoted.contains(&format!("[{} more from item {first} through {last} ", 200 - kept.len())), "{quoted}");
    }

    #[test]
    fn the_first_and_the_newest_go_last() {
        let quoted = quote(&[paste(), "In between.".into(), paste()], 170);
        assert!(quoted.contains("recall: item 2]") && quoted.matches("HEAD").count() == 2, "{quoted}");
    }
}
