//! Styles as the escape sequences that this terminal should get.

use std::env;

use super::{Color, Line, Style, Tint};

/// A colour as red, green and blue.
pub type Rgb = [u8; 3];

/// The colours that this terminal can show, and that its user wants.
#[derive(Default)]
pub struct Palette {
    colored: bool,
    true_color: bool,
    /// Tints are mixed from the background, so there are none until the terminal has reported its colour.
    pub background: Option<Rgb>,
}

impl Palette {
    pub fn from_environment() -> Self {
        let colored = env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let true_color = env::var_os("COLORTERM").is_some_and(|value| value == "truecolor" || value == "24bit");
        Self { colored, true_color, background: None }
    }

    pub fn can_tint(&self) -> bool {
        self.colored && self.true_color
    }

    /// Replaces the row that the cursor is at the start of.
    pub fn draw(&self, line: &Line, with_tabs: bool, output: &mut String) {
        let wash = line.tint.and_then(|tint| self.mix(tint, false));
        let marking = line.tint.and_then(|tint| self.mix(tint, true));
        // Where a row cannot be washed, its plain text tells by its colour what became of it.
        let plain_color = match line.tint.filter(|_| wash.is_none()) {
            Some(Tint::Added) => Some(Color::Green),
            Some(Tint::Removed) => Some(Color::Red),
            Some(Tint::Neutral) | None => None,
        };
        let select = |style: Style, output: &mut String| {
            output.push_str("\x1b[0");
            let effects = [
                (style.bold, ";1"),
                (style.dim, ";2"),
                (style.italic, ";3"),
                (style.underline, ";4"),
                (style.marked && marking.is_none(), ";7"),
                (style.strike, ";9"),
            ];
            output.extend(effects.into_iter().filter_map(|(on, code)| on.then_some(code)));
            if let Some(color) = style.color.filter(|_| self.colored) {
                output.extend([';', '3', char::from(b'0' + color as u8)]);
            }
            if let Some([red, green, blue]) = if style.marked { marking } else { wash } {
                output.push_str(&format!(";48;2;{red};{green};{blue}"));
            }
            output.push('m');
        };
        if wash.is_some() {
            select(Style::PLAIN, output);
        }
        // Erasing fills the row with the wash but adds no text, so there is none to rewrap on a resize.
        output.push_str("\x1b[K");
        let mut current = Style::PLAIN;
        for (style, text) in line.spans() {
            let tabs = (with_tabs && style.is_tab).then(|| text.replace(Line::TAB, "\t"));
            let style = Style { color: style.color.or(plain_color.filter(|_| !style.dim)), is_tab: false, ..style };
            if style != current {
                select(style, output);
                current = style;
            }
            output.push_str(tabs.as_deref().unwrap_or(text));
        }
        if current != Style::PLAIN || wash.is_some() {
            output.push_str("\x1b[m");
        }
    }

    fn mix(&self, tint: Tint, is_strong: bool) -> Option<Rgb> {
        let background = self.background?;
        let (toward, percent): (Rgb, u16) = match tint {
            Tint::Neutral => ([128, 132, 144], 14),
            Tint::Added => ([40, 190, 90], 13),
            Tint::Removed => ([250, 70, 70], 13),
        };
        let percent = if is_strong { percent * 3 } else { percent };
        let channel = |at: usize| (u16::from(background[at]) * (100 - percent) + u16::from(toward[at]) * percent) / 100;
        Some(std::array::from_fn(|at| channel(at) as u8))
    }
}
