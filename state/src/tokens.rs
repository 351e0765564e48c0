//! How many tokens a text will cost, before any server has counted it.
//!
//! Tokenizers split text where the kind of character changes, and common words are one token however long. So the
//! estimate prices each character by its kind and the kind before it. The prices were fitted to o200k, plus a tenth.

pub type Tokens = u64;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Lower,
    Upper,
    Digit,
    Space,
    Newline,
    Punctuation,
    Wide,
}

pub fn estimate(text: &str) -> Tokens {
    use Kind::{Digit, Lower, Newline, Punctuation, Space, Upper, Wide};

    let (mut hundredths, mut previous, mut before) = (0, '\0', Newline);
    let (mut run, mut consonants) = (0_usize, 0_usize);
    for character in text.chars() {
        let kind = match character {
            'a'..='z' => Lower,
            'A'..='Z' => Upper,
            '0'..='9' => Digit,
            ' ' | '\t' => Space,
            '\n' | '\r' => Newline,
            _ if character.is_ascii() => Punctuation,
            _ => Wide,
        };
        let repeated = character == previous;
        run = if kind == before || (before, kind) == (Upper, Lower) { run + 1 } else { 0 };
        consonants = if matches!(kind, Lower | Upper) && !is_vowel(character) { consonants + 1 } else { 0 };
        hundredths += match (before, kind) {
            (Punctuation, Lower | Upper) => 30,
            (Digit, Lower | Upper) | (Lower, Upper) => 120,
            (Space | Newline | Wide, Lower | Upper) => 105,
            // No word has so many consonants in a row: this is a hash or base64.
            (_, Lower | Upper) if consonants > 3 && !repeated => 140,
            (_, Upper) => 10,
            (_, Lower) if run >= 7 => 15,
            (Space, Digit) => 220,
            (_, Digit) if run % 3 == 0 => 105,
            (Punctuation, Punctuation) | (Newline, Newline) if repeated => 4,
            (Punctuation, Punctuation) => 40,
            (_, Punctuation) => 125,
            (Punctuation, Newline) => 0,
            (Newline, Newline) => 4,
            (_, Newline) => 135,
            (_, Space) if run % 32 == 1 => 85,
            (_, Wide) => wide(character),
            (_, Lower | Digit | Space) => 0,
        };
        (previous, before) = (character, kind);
    }
    Tokens::div_ceil(hundredths, 100)
}

fn is_vowel(letter: char) -> bool {
    matches!(letter.to_ascii_lowercase(), 'a' | 'e' | 'i' | 'o' | 'u' | 'y')
}

fn wide(character: char) -> Tokens {
    match character {
        ..'\u{800}' => 30,
        '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' => 78,
        '\u{3000}'..='\u{303f}' | '\u{ff00}'..='\u{ff20}' => 100,
        ..'\u{10000}' => 120,
        _ => 200,
    }
}
