//! The chat's styles. All text becomes a [`Line`] here, and is made printable on the way.

use crystal_io::terminal::{Color, Line, Style};

use crate::printable::printable;

pub const DIM: Style = Style { dim: true, ..Style::PLAIN };
pub const ASIDE: Style = Style { italic: true, ..DIM };
pub const ACCENT: Style = Style::colored(Color::Cyan);
pub const GOOD: Style = Style::colored(Color::Green);
pub const WARNING: Style = Style::colored(Color::Yellow);
pub const BAD: Style = Style::colored(Color::Red);
pub const SPECIAL: Style = Style::colored(Color::Magenta);

pub fn styled(style: Style, text: &str) -> Line {
    Line::new(style, &printable(text))
}

pub fn plain(text: &str) -> Line {
    styled(Style::PLAIN, text)
}

pub fn bold(text: &str) -> Line {
    styled(Style::PLAIN.bold(), text)
}

pub fn dim(text: &str) -> Line {
    styled(DIM, text)
}

pub fn accent(text: &str) -> Line {
    styled(ACCENT, text)
}

pub fn spaces(count: usize) -> Line {
    Line::new(Style::PLAIN, &" ".repeat(count))
}

/// What stands left of all text but the marks that begin a message, a call or a choice.
pub fn margin() -> Line {
    spaces(2)
}
