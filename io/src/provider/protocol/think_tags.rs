//! Thinking that a server leaves in the text, between `<think>` tags at its start.

use std::mem;

pub const OPENING: &str = "<think>";
pub const CLOSING: &str = "</think>";
/// The tag is not waited for through more white space than this.
const LONGEST_START: usize = 256;

/// Splits a reply's text, as it streams, into thinking and the answer.
#[derive(Default)]
pub struct ThinkTags {
    place: Place,
    /// What may turn out to be the start of a tag.
    held: Vec<u8>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Start,
    Thinking,
    /// The blank lines after the closing tag.
    Gap,
    Answer,
}

/// Text that is sure to be of one kind or the other.
#[derive(Default)]
pub struct Split {
    pub thinking: Vec<u8>,
    pub answer: Vec<u8>,
}

impl ThinkTags {
    /// Whether all that follows is the answer, so that it need not be pushed.
    pub fn has_passed(&self) -> bool {
        self.place == Place::Answer
    }

    pub fn push(&mut self, piece: &[u8]) -> Split {
        let mut split = Split::default();
        self.held.extend_from_slice(piece);
        if self.place == Place::Start {
            let text = self.held.trim_ascii_start();
            if self.held.len() - text.len() > LONGEST_START {
                self.place = Place::Answer;
            } else if let Some(rest) = text.strip_prefix(OPENING.as_bytes()) {
                (self.held, self.place) = (rest.into(), Place::Thinking);
            } else if !OPENING.as_bytes().starts_with(text) {
                self.place = Place::Answer;
            }
        }
        if self.place == Place::Thinking {
            let closing = memchr::memmem::find(&self.held, CLOSING.as_bytes());
            let may_close = |length: &usize| self.held.ends_with(&CLOSING.as_bytes()[..*length]);
            let end = closing.unwrap_or_else(|| self.held.len() - (1..CLOSING.len()).rfind(may_close).unwrap_or(0));
            split.thinking.extend(self.held.drain(..end));
            if closing.is_some() {
                self.held.drain(..CLOSING.len());
                self.place = Place::Gap;
            }
        }
        if self.place == Place::Gap {
            self.held.drain(..self.held.iter().take_while(|byte| b"\r\n".contains(byte)).count());
            self.place = if self.held.is_empty() { Place::Gap } else { Place::Answer };
        }
        if self.place == Place::Answer {
            split.answer = mem::take(&mut self.held);
        }
        split
    }

    /// What is still held when the text ends.
    pub fn end(&mut self) -> Split {
        let held = mem::take(&mut self.held);
        match mem::replace(&mut self.place, Place::Answer) {
            Place::Thinking => Split { thinking: held, answer: Vec::new() },
            _ => Split { thinking: Vec::new(), answer: held },
        }
    }
}

/// The thinking and the answer of a text whose opening tag was in the prompt, where some templates put it.
pub fn split_unopened(text: &str) -> Option<(&str, &str)> {
    let (thinking, answer) = text.split_once(CLOSING)?;
    // An answer that only speaks of the tag shows it within a sentence, beside the opening one, or in code.
    let ends_a_thought = thinking.ends_with(['\n', '.', '!', '?', '。', '！', '？']);
    let is_in_code = thinking.matches("```").count() % 2 == 1
        || thinking.rsplit('\n').next().is_some_and(|line| line.matches('`').count() % 2 == 1);
    (ends_a_thought && !is_in_code && !thinking.contains(OPENING))
        .then(|| (thinking.trim_end_matches('\n'), answer.trim_start_matches('\n')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_replies_are_divided_alike_however_they_arrive() {
        let divide = |text: &[u8], piece: usize| {
            let mut tags = ThinkTags::default();
            let mut splits: Vec<_> = text.chunks(piece).map(|piece| tags.push(piece)).collect();
            splits.push(tags.end());
            let (thinking, answer): (Vec<_>, Vec<_>) = splits.into_iter().map(|it| (it.thinking, it.answer)).unzip();
            (thinking.concat(), answer.concat())
        };
        crystal_fuzz::bytes(&[" <think>Hm </thin.</think>\r\n\nYes.", "Hm.</think>`<think>`"], move |text| {
            assert_eq!(divide(text, 1), divide(text, usize::MAX));
            split_unopened(&String::from_utf8_lossy(text));
        });
    }
}
