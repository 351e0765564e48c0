//! A slash command that stands for a message, and how its text is filled in.

use serde::{Deserialize, Serialize};

use crate::Text;

/// A slash command that an extension adds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CustomCommand {
    pub arguments: String,
    pub summary: String,
    /// `None` for a skill or an MCP prompt, whose text is fetched when it is called for.
    pub text: Option<Text>,
}

/// A part of the message that a command stands for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    Text(String),
    /// A shell command, whose output takes its place.
    Inline(String),
}

impl Piece {
    /// The pieces of `template`, with `arguments` filled in. Nothing in the arguments can become an inline command.
    pub fn all_of(template: &str, arguments: &str) -> Vec<Self> {
        let words = typed_words(arguments);
        // Claude Code once counted from `$1` and now counts from `$0`, and files of both kinds are in use.
        let counts_from_zero = template.contains("$ARGUMENTS[")
            || template.match_indices('$').any(|(at, _)| numbered(&template[at + 1..]) == Some(0));
        let mut filler = Filler { arguments, words, first: usize::from(!counts_from_zero), has_filled: false };

        let (mut pieces, mut rest) = (Vec::new(), template);
        while let Some((before, command, after)) = next_inline(rest) {
            pieces.extend([Self::Text(filler.fill(before)), Self::Inline(filler.fill(command.trim()))]);
            rest = after;
        }
        let mut last = filler.fill(rest);
        if !filler.has_filled && !arguments.is_empty() {
            last = format!("{last}\n\n{arguments}");
        }
        pieces.push(Self::Text(last));
        pieces
    }
}

struct Filler<'a> {
    arguments: &'a str,
    words: Vec<String>,
    /// The number of the first word.
    first: usize,
    has_filled: bool,
}

impl Filler<'_> {
    fn fill(&mut self, mut text: &str) -> String {
        let mut filled = String::new();
        while let Some((before, rest)) = text.split_once('$') {
            let found = self.placeholder(rest);
            let (value, after) = found.unwrap_or(("$", rest));
            filled.extend([before, value]);
            self.has_filled |= after.len() < rest.len();
            text = after;
        }
        filled + text
    }

    /// The value of the placeholder that `text` starts with, and what follows that.
    fn placeholder<'t>(&self, text: &'t str) -> Option<(&str, &'t str)> {
        let Some(rest) = text.strip_prefix("ARGUMENTS") else {
            return Some((self.words.get(numbered(text)?.checked_sub(self.first)?)?, &text[1..]));
        };
        let indexed = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        Some(match indexed.and_then(|(index, after)| Some((index.parse::<usize>().ok()?, after))) {
            Some((index, after)) => (self.words.get(index).map_or("", String::as_str), after),
            None => (self.arguments, rest),
        })
    }
}

/// The digit that `text` starts with, unless it begins an amount such as 100, 1.50 or 5k.
fn numbered(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [_, b'.' | b',', b'0'..=b'9', ..] => None,
        [_, next, ..] if next.is_ascii_alphanumeric() => None,
        [digit @ b'0'..=b'9', ..] => Some(usize::from(digit - b'0')),
        _ => None,
    }
}

/// The text before the first inline command, that command, and the text after it.
fn next_inline(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices('!').find_map(|(at, _)| {
        let (before, rest) = (&text[..at], &text[at + 1..]);
        if let Some(before) = before.strip_suffix("```").filter(|_| rest.starts_with('\n')) {
            return rest.split_once("```").map(|(command, after)| (before, command, after));
        }
        let starts_a_word = before.is_empty() || before.ends_with(char::is_whitespace);
        let (command, after) = rest.strip_prefix('`').filter(|_| starts_a_word)?.split_once('`')?;
        (!command.trim().is_empty() && !command.contains('\n')).then_some((before, command, after))
    })
}

/// What the user typed after a command's name, word by word. Quotes join words, and `#12` or `a\b` stay as they are.
pub fn typed_words(arguments: &str) -> Vec<String> {
    let words = shlex::split(arguments).filter(|_| !arguments.contains(['#', '\\']));
    words.unwrap_or_else(|| arguments.split_whitespace().map(String::from).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_filled_in_once_however_they_are_counted() {
        for (template, arguments, message) in [
            ("Move $1 to $2.", "a 'b c' d", "Move a to b c."),
            ("Move $0 to $1.", "a b", "Move a to b."),
            ("$ARGUMENTS[1] $ARGUMENTS[7]of $ARGUMENTS", "a b", "b of a b"),
            ("Say $ARGUMENTS", "$1 !`ls` isn't", "Say $1 !`ls` isn't"),
            ("Fix $1", "#12", "Fix #12"),
            ("Spend $100, $0.50 or $1k, and $3", "now", "Spend $100, $0.50 or $1k, and $3\n\nnow"),
            ("Wow!`no` and `!`", "", "Wow!`no` and `!`"),
        ] {
            assert_eq!(Piece::all_of(template, arguments), [Piece::Text(message.into())]);
        }
    }

    #[test]
    fn inline_commands_come_in_spans_and_in_blocks() {
        let (text, inline) = (|text: &str| Piece::Text(text.into()), |text: &str| Piece::Inline(text.into()));
        assert_eq!(
            Piece::all_of("A !`log $1` b\n```!\nls\npwd\n```\nc", "x"),
            [text("A "), inline("log x"), text(" b\n"), inline("ls\npwd"), text("\nc")]
        );
    }

    #[test]
    fn fuzzed_arguments_never_add_an_inline_command() {
        crystal_fuzz::text(&["压$0 !`a $ARGUMENTS[1]` ```!\nb```$é"], |text| {
            let count = |arguments| Piece::all_of(text, arguments).len();
            assert_eq!(count(text), count(""));
        });
    }
}
