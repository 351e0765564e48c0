//! What the pager looks for.

use crystal_io::terminal::{Line, Style};

use crate::chat::theme::WARNING;

/// It must not look like a changed word of a diff.
const MATCH: Style = Style { underline: true, ..WARNING.bold().marked() };

/// Plain text. Case matters only if it has a capital.
#[derive(Clone, Debug, PartialEq)]
pub struct Needle(pub String);

impl Needle {
    pub fn is_in(&self, text: &str) -> bool {
        if self.heeds_case() { text.contains(&self.0) } else { text.to_lowercase().contains(&self.0) }
    }

    fn heeds_case(&self) -> bool {
        self.0.chars().any(char::is_uppercase)
    }

    /// `row` with every match marked.
    pub fn mark(&self, row: &Line) -> Line {
        let same_length =
            |letter: char| letter.to_lowercase().next().filter(|lower| lower.len_utf8() == letter.len_utf8());
        let folded: String = match self.heeds_case() {
            true => row.text().into(),
            false => row.text().chars().map(|letter| same_length(letter).unwrap_or(letter)).collect(),
        };
        folded
            .match_indices(&self.0)
            .fold(row.clone(), |row, (start, found)| row.restyled(start..start + found.len(), |_| MATCH))
    }
}
