//! What the model says in one round, while it says it.

use crystal_io::terminal::Line;
use crystal_state::Time;
use crystal_state::conversation::Reply;

use super::Page;
use crate::chat::layout::{Paragraph, last_rows, rows};
use crate::chat::markdown::Markdown;
use crate::chat::theme::{ASIDE, dim, margin};
use crate::chat::words;

const THOUGHT_ROWS: usize = 3;
/// The end of a thought is laid out from a multiple of this, so that its rows hold still while it grows.
const THOUGHT_STEP: usize = 1_024;

#[derive(Default)]
pub struct Streaming {
    /// Reasoning that no text has followed yet, and when it began.
    thought: Option<(Time, String)>,
    markdown: Markdown,
    bytes_streamed: usize,
    is_on_page: bool,
}

impl Streaming {
    pub fn has_text(&self) -> bool {
        self.bytes_streamed > 0
    }

    pub fn think(&mut self, text: &str, now: Time) {
        self.thought.get_or_insert((now, String::new())).1.push_str(text);
    }

    /// In full if `verbose`, or else as one line if it took long enough to notice.
    pub fn end_thought(&mut self, page: &mut Page, verbose: bool, now: Time, width: usize) {
        let Some((began, text)) = self.thought.take() else { return };
        if verbose {
            page.add(rows(&Paragraph::each_line(margin(), ASIDE, text.trim()), width));
        } else if now.since(began).as_secs() > 0 {
            page.add_brief(vec![dim(&format!("∴ Thought for {}", words::duration(now.since(began))))]);
        }
    }

    pub fn say(&mut self, text: &str, page: &mut Page, width: usize) {
        self.bytes_streamed += text.len();
        let rows = self.markdown.push(text, width);
        self.draw(rows, page);
    }

    /// Adds what of the `kept` reply did not come as a stream.
    pub fn end(mut self, kept: Option<&Reply>, page: &mut Page, width: usize) {
        let text = kept.map(Reply::text).unwrap_or_default();
        self.say(text.get(self.bytes_streamed..).unwrap_or_default(), page, width);
        let rows = std::mem::take(&mut self.markdown).finish(width);
        self.draw(rows, page);
    }

    pub fn live_rows(&self, width: usize) -> Vec<Line> {
        let mut live = self.markdown.preview(width);
        if let Some((_, text)) = &self.thought {
            let end = &text[text.floor_char_boundary((text.len() / THOUGHT_STEP).saturating_sub(1) * THOUGHT_STEP)..];
            live.extend(last_rows(rows(&Paragraph::each_line(margin(), ASIDE, end.trim()), width), THOUGHT_ROWS));
        }
        if !self.is_on_page && !live.is_empty() {
            live.insert(0, Line::default());
        }
        live
    }

    fn draw(&mut self, rows: Vec<Line>, page: &mut Page) {
        if !rows.is_empty() {
            if self.is_on_page {
                page.extend(rows)
            } else {
                page.add(rows)
            }
            self.is_on_page = true;
        }
    }
}
