//! Fenced code. It has no margin and the terminal wraps it, so that a selection holds the code and nothing else.

use crystal_io::terminal::Line;

use crate::chat::layout::Paragraph;
use crate::chat::syntax::Highlighter;

pub struct CodeBlock {
    fence: String,
    indent: usize,
    pub language: String,
    /// It is made for the first line.
    highlighter: Option<Highlighter>,
}

impl CodeBlock {
    pub fn opened_by(line: &str) -> Option<Self> {
        let text = line.trim_start();
        let mark = text.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let info = text.trim_start_matches(mark);
        let fence = &text[..text.len() - info.len()];
        let language = info.trim().split([' ', ',', ':', '{']).next().unwrap_or_default().into();
        let block = Self { fence: fence.into(), indent: line.len() - text.len(), language, highlighter: None };
        (fence.len() >= 3 && !info.contains('`')).then_some(block)
    }

    pub fn is_closed_by(&self, line: &str) -> bool {
        let is_nested = line.len() - line.trim_start().len() >= self.indent + 4;
        !is_nested
            && line.trim().strip_prefix(&self.fence).is_some_and(|rest| rest.chars().all(|it| self.fence.contains(it)))
    }

    pub fn without_colors(&self) -> Self {
        Self { fence: self.fence.clone(), language: String::new(), highlighter: None, ..*self }
    }

    pub fn line(&mut self, source: &str) -> Paragraph {
        let indent = (source.len() - source.trim_start_matches(' ').len()).min(self.indent);
        let code = &source[indent..];
        let highlighter = self.highlighter.get_or_insert_with(|| Highlighter::of(&self.language));
        Paragraph::hanging(Line::default(), highlighter.line(code)).verbatim()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chat::theme::{DIM, SPECIAL};

    #[test]
    fn a_comment_stays_one_across_lines() {
        let mut block = CodeBlock::opened_by("```ts").unwrap();
        assert_eq!(block.line("const a = 1 /* one").body.spans().next(), Some((SPECIAL, "const")));
        assert_eq!(block.line("const").body.spans().next(), Some((DIM, "const")));
    }

    #[test]
    fn only_a_fence_as_long_closes_a_block() {
        let block = CodeBlock::opened_by("````md").unwrap();
        assert_eq!(
            ["```", "````rust", "~~~~", "````` "].map(|line| block.is_closed_by(line)),
            [false, false, false, true]
        );
        assert!(CodeBlock::opened_by("```inline``` code").is_none());
    }
}
