//! Characters that a model cannot tell from the plain ones, and so does not copy faithfully.

use unicode_normalization::UnicodeNormalization;

/// The plain character that this one passes for. `None` if it cannot be seen at all.
fn plain(character: char) -> Option<char> {
    Some(match character {
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{fe0f}' | '\u{feff}' => {
            return None;
        }
        '\u{2018}'..='\u{201b}' | '\u{2032}' | '\u{2bc}' => '\'',
        '\u{201c}'..='\u{201f}' => '"',
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        other => other,
    })
}

/// Compatibility decomposition makes plain the odd spaces, ligatures, wide forms, ellipses and accents.
pub fn plain_form(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter_map(plain).nfkd()
}

pub fn are_alike(first: &str, second: &str) -> bool {
    if first.is_ascii() && second.is_ascii() { first == second } else { plain_form(first).eq(plain_form(second)) }
}

/// The first few characters outside ASCII that `text` has and `other` lacks, each with its code.
pub fn only_in(text: &str, other: &str) -> Vec<String> {
    let mut characters = Vec::new();
    for character in text.chars().filter(|&character| !character.is_ascii()) {
        if characters.len() < 5 && !characters.contains(&character) && !other.contains(character) {
            characters.push(character);
        }
    }
    characters.into_iter().map(|character| format!("`{character}` (U+{:04X})", u32::from(character))).collect()
}
