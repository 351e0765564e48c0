//! Text from a model, a tool or a file, made safe to write to a terminal.

use std::borrow::Cow;
use std::iter::Peekable;
use std::str::Chars;

const ESCAPE: char = '\x1b';

/// `text` without escape sequences, controls or reordering marks. Newlines and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(acts_on_terminal) {
        return text.into();
    }
    let mut kept = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        if character == ESCAPE {
            skip_sequence(&mut characters);
        } else if !acts_on_terminal(character) {
            kept.push(character);
        }
    }
    kept.into()
}

/// The same JSON value, with an escape for each character in its strings that [`printable`] would drop.
pub fn printable_json(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    // Valid JSON can hold a bare carriage return only between its tokens, and the others only in a string.
    for character in json.chars().filter(|character| *character != '\r') {
        if acts_on_terminal(character) {
            escaped.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// `text` with all that cannot be seen spelled out, for when the user must judge exactly what it says.
pub fn revealed(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_hidden(character) {
            shown.push_str(&format!("<U+{:04X}>", u32::from(character)));
        } else {
            shown.push(character);
        }
    }
    shown.into()
}

fn acts_on_terminal(character: char) -> bool {
    let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (character.is_control() && !matches!(character, '\n' | '\t'))
}

fn is_hidden(character: char) -> bool {
    let passes_for_a_space = character.is_whitespace() && !matches!(character, ' ' | '\n' | '\t');
    let blank = matches!(character,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
        | '\u{2060}'..='\u{206f}' | '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0e}' | '\u{feff}' | '\u{ffa0}'
        | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e0fff}');
    blank || passes_for_a_space || acts_on_terminal(character)
}

/// Skips what follows an escape. A sequence that is never closed hides no more than the rest of its line.
fn skip_sequence(characters: &mut Peekable<Chars>) {
    let mut skip_up_to = |last: char| {
        while characters.next_if(|next| (' '..last).contains(next)).is_some() {}
        characters.next_if(|next| (last..='~').contains(next))
    };
    match skip_up_to('0') {
        Some('[') => drop(skip_up_to('@')),
        Some(']' | 'P' | 'X' | '^' | '_') => {
            while characters.next_if(|next| !matches!(*next, '\x07' | '\n' | ESCAPE)).is_some() {}
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sequences_and_controls_are_removed() {
        for (text, expected) in [
            ("plain\ttext\n你好", "plain\ttext\n你好"),
            ("\x1b[31mred\x1b[0m\r\n", "red\n"),
            ("a\x1b[2A\x1b[?1049hb", "ab"),
            ("\x1b]0;title\x07a\x1b]8;;link\x1b\\b", "ab"),
            ("\x1b]0;never closed\nnext", "\nnext"),
            ("\x1b(Ba\x1bcb\u{9b}\x08\x00\x1b", "ab"),
            ("a\u{202e}b\u{2066}", "ab"),
        ] {
            assert_eq!(printable(text), expected, "{text:?}");
        }
    }

    #[test]
    fn hidden_characters_are_spelled_out() {
        assert_eq!(revealed("ls\r\x1b[K\u{200b}\u{a0}"), "ls<U+000D><U+001B>[K<U+200B><U+00A0>");
        assert_eq!(revealed("cafe\u{301} 你好\n\t"), "cafe\u{301} 你好\n\t");
    }

    #[test]
    fn fuzzed_text_is_left_with_no_control() {
        crystal_fuzz::text(&["\x1b[1;2m你\x1b]0;a\x07\x1bP\x1b\\\u{9b}\u{9d}\r\0\u{202e}"], |text| {
            let shown = printable(text) + revealed(text);
            assert!(!shown.contains(|c: char| c == '\u{202e}' || c.is_control() && !"\n\t".contains(c)));
        });
    }
}
