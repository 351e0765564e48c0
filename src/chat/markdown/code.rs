//! Fenced code, highlighted in the terminal's own colours.

use std::sync::LazyLock;

use crystal_io::terminal::{Color, Line, Style};
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use crate::chat::layout::Paragraph;
use crate::chat::theme::{ACCENT, BAD, DIM, GOOD, SPECIAL, WARNING, plain, spaces, styled};

/// Highlighting costs far more than drawing, so the rest of a longer block is plain.
const HIGHLIGHTED_LINES: usize = 1_000;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The first that fits the innermost scope wins.
static STYLES: LazyLock<Vec<(Scope, Style)>> = LazyLock::new(|| {
    let styles = [
        ("comment", DIM),
        ("string markup.inserted", GOOD),
        ("markup.deleted", BAD),
        ("constant", WARNING),
        ("keyword.user", Style::PLAIN),
        ("keyword storage", SPECIAL),
        ("entity.name.function support.function support.macro variable.function", Style::colored(Color::Blue)),
        ("entity support meta.diff markup.heading", ACCENT),
    ];
    let scopes = |(names, style): (&'static str, _)| names.split(' ').flat_map(Scope::new).map(move |it| (it, style));
    styles.into_iter().flat_map(scopes).collect()
});

pub struct CodeBlock {
    fence: String,
    indent: usize,
    language: String,
    highlighter: Option<Highlighter>,
    lines: usize,
}

impl CodeBlock {
    pub fn opened_by(line: &str) -> Option<Self> {
        let text = line.trim_start();
        let mark = text.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let info = text.trim_start_matches(mark);
        let fence = &text[..text.len() - info.len()];
        let language = info.trim().split([' ', ',', ':', '{']).next().unwrap_or_default().into();
        let block =
            Self { fence: fence.into(), indent: line.len() - text.len(), language, highlighter: None, lines: 0 };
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
        match self.lines {
            0 if !self.language.is_empty() => self.highlighter = Highlighter::of(&self.language),
            HIGHLIGHTED_LINES => self.highlighter = None,
            _ => {}
        }
        self.lines += 1;
        let body = self.highlighter.as_mut().and_then(|highlighter| highlighter.line(code));
        Paragraph::hanging(spaces(4 + self.indent), body.unwrap_or_else(|| plain(code))).verbatim()
    }
}

struct Highlighter {
    state: ParseState,
    scopes: ScopeStack,
}

impl Highlighter {
    fn of(language: &str) -> Option<Self> {
        let language = match language {
            "shell" | "console" => "bash",
            "jsx" => "tsx",
            "jsonc" => "json",
            language => language,
        };
        Some(Self { state: ParseState::new(SYNTAXES.find_syntax_by_token(language)?), scopes: ScopeStack::new() })
    }

    fn line(&mut self, code: &str) -> Option<Line> {
        let code = format!("{code}\n");
        let changes = self.state.parse_line(&code, &SYNTAXES).ok()?;
        let mut line = Line::default();
        for (text, change) in ScopeRegionIterator::new(&changes, &code) {
            self.scopes.apply(change).ok()?;
            let style_of = |scope: &Scope| STYLES.iter().find(|(prefix, _)| prefix.is_prefix_of(*scope));
            let style =
                self.scopes.as_slice().iter().rev().find_map(style_of).map_or(Style::PLAIN, |(_, style)| *style);
            line += styled(style, text.trim_end_matches('\n'));
        }
        Some(line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
