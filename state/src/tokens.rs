//! How many tokens a text will cost, before any server has counted it.
//!
//! Tokenizers split text where the kind of character changes, and common words are one token however long. So the
//! estimate prices each character by its kind and the kind before it. The prices were fitted to o200k, plus a tenth.

use std::array;
use std::sync::LazyLock;

use Kind::{Digit, Lower, Newline, Punctuation, Space, Upper, Wide};

/// A number of tokens, as a provider counts them or as [`estimate`] does.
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

const KINDS: [Kind; 7] = [Lower, Upper, Digit, Space, Newline, Punctuation, Wide];

// What else bears on a character's price, as bits. The last three are its place in a run of its kind.
const REPEATED: usize = 1;
const FOURTH_CONSONANT: usize = 2;
const LATE_IN_A_RUN: usize = 4;
const FIRST_OF_THREE: usize = 8;
const SECOND_OF_THIRTY_TWO: usize = 16;

/// In hundredths of a token.
fn price(before: Kind, kind: Kind, traits: usize) -> u8 {
    let is = |wanted: usize| traits & wanted != 0;
    match (before, kind) {
        (Punctuation, Lower | Upper) => 30,
        (Digit, Lower | Upper) | (Lower, Upper) => 120,
        (Space | Newline | Wide, Lower | Upper) => 105,
        // No word has so many consonants in a row: this is a hash or base64.
        (_, Lower | Upper) if is(FOURTH_CONSONANT) && !is(REPEATED) => 140,
        (_, Upper) => 10,
        (_, Lower) if is(LATE_IN_A_RUN) => 15,
        (Space, Digit) => 220,
        (_, Digit) if is(FIRST_OF_THREE) => 105,
        (Punctuation, Punctuation) if is(REPEATED) => 4,
        (Punctuation, Punctuation) => 40,
        (_, Punctuation) => 125,
        (Punctuation, Newline) => 0,
        (Newline, Newline) => 4,
        (_, Newline) => 135,
        (_, Space) if is(SECOND_OF_THIRTY_TWO) => 85,
        (_, Lower | Digit | Space | Wide) => 0,
    }
}

/// The rules, looked up and not branched on: no processor can predict the next character.
struct Tables {
    /// Each one's kind, and whether it is a consonant.
    ascii: [(Kind, bool); 128],
    prices: [[[u8; 32]; KINDS.len()]; KINDS.len()],
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| Tables {
    ascii: array::from_fn(|code| classify(code as u8)),
    prices: KINDS.map(|before| KINDS.map(|kind| array::from_fn(|traits| price(before, kind, traits)))),
});

pub fn estimate(text: &str) -> Tokens {
    let Tables { ascii, prices } = &*TABLES;
    let (mut hundredths, mut previous, mut before) = (0, '\0', Newline);
    let (mut run, mut consonants) = (0_usize, 0_usize);
    for character in text.chars() {
        let (kind, is_consonant) = ascii.get(character as usize).copied().unwrap_or_else(|| {
            hundredths += wide(character);
            (Wide, false)
        });
        run = (run + 1) * usize::from((kind == before) | ((before == Upper) & (kind == Lower)));
        consonants = (consonants + 1) * usize::from(is_consonant);
        let traits = REPEATED * usize::from(character == previous)
            + FOURTH_CONSONANT * usize::from(consonants > 3)
            + LATE_IN_A_RUN * usize::from(run >= 7)
            + FIRST_OF_THREE * usize::from(run % 3 == 0)
            + SECOND_OF_THIRTY_TWO * usize::from(run % 32 == 1);
        hundredths += Tokens::from(prices[before as usize][kind as usize][traits]);
        (previous, before) = (character, kind);
    }
    Tokens::div_ceil(hundredths, 100)
}

fn classify(ascii: u8) -> (Kind, bool) {
    let kind = match ascii {
        b'a'..=b'z' => Lower,
        b'A'..=b'Z' => Upper,
        b'0'..=b'9' => Digit,
        b' ' | b'\t' => Space,
        b'\n' | b'\r' => Newline,
        _ => Punctuation,
    };
    (kind, ascii.is_ascii_alphabetic() && !b"aeiouy".contains(&ascii.to_ascii_lowercase()))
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
