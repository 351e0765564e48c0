//! One line of Markdown outside code blocks and tables.

use crystal_io::terminal::{Line, Style};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::chat::layout::Paragraph;
use crate::chat::theme::{ACCENT, GOOD, accent, dim, margin, plain, spaces, styled};

pub fn parser(source: &str) -> Parser<'_> {
    Parser::new_ext(source, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS)
}

/// `in_list` tells an item's indented text from indented code, and is kept up to date.
pub fn line(source: &str, in_list: &mut bool, width: usize) -> Paragraph {
    let text = source.trim_start();
    let indent = plain(&source[..source.len() - text.len()]);
    *in_list &= indent.width() > 0;
    let is_code = indent.width() >= 4 && !*in_list;
    let mut paragraph = Paragraph::hanging(margin() + indent, Line::default());
    let mut inline = Inline::default();
    let mut events = parser(text).peekable();
    // A link's definition makes no events, but its address is still worth reading.
    if is_code || events.peek().is_none() {
        return Paragraph { body: plain(text), ..paragraph };
    }
    for event in events {
        let mark = match event {
            Event::Start(Tag::BlockQuote(_)) => {
                paragraph.first += dim("│ ");
                paragraph.rest += dim("│ ");
                continue;
            }
            Event::Start(Tag::List(number)) => {
                *in_list = true;
                accent(&number.map_or("• ".into(), |number| format!("{number}. ")))
            }
            Event::TaskListMarker(true) => styled(GOOD, "✓ "),
            Event::TaskListMarker(false) => dim("○ "),
            Event::Rule => return Paragraph::indented(dim(&"─".repeat(width.min(42) - 2))),
            event => {
                inline.push(event);
                continue;
            }
        };
        paragraph.rest += spaces(mark.width());
        paragraph.first += mark;
    }
    // The parser drops a last space, which the next piece of a long line needs.
    Paragraph { body: inline.line + spaces(usize::from(text.ends_with(' '))), ..paragraph }
}

/// Gathers text with its emphasis, code and links.
#[derive(Default)]
pub struct Inline {
    pub line: Line,
    styles: Vec<Style>,
    addresses: Vec<String>,
}

impl Inline {
    pub fn in_style(style: Style) -> Self {
        Self { styles: vec![style], ..Self::default() }
    }

    pub fn push(&mut self, event: Event) {
        let style = self.styles.last().copied().unwrap_or_default();
        match event {
            Event::Start(tag) => self.styles.push(match tag {
                Tag::Heading { level: HeadingLevel::H1 | HeadingLevel::H2, .. } => ACCENT.bold(),
                Tag::Heading { .. } | Tag::Strong => style.bold(),
                Tag::Emphasis => Style { italic: true, ..style },
                Tag::Strikethrough => Style { strike: true, ..style },
                Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                    self.addresses.push(dest_url.into_string());
                    Style { underline: true, ..style }
                }
                _ => style,
            }),
            Event::End(tag) => {
                self.styles.pop();
                let address = self.addresses.pop_if(|_| matches!(tag, TagEnd::Link | TagEnd::Image));
                if let Some(address) = address.filter(|address| !self.line.text().ends_with(address)) {
                    self.line += dim(&format!(" ({address})"));
                }
            }
            Event::Code(text) => self.line += styled(Style { color: ACCENT.color, ..style }, &text),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.line += styled(style, &text),
            _ => {}
        }
    }
}
