//! Code in the terminal's own colours.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::LazyLock;

use crystal_io::terminal::{Color, Line, Style};
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use super::theme::{ACCENT, BAD, DIM, GOOD, SPECIAL, WARNING, plain, styled};

/// A longer line is plain, as it is most likely generated.
const LONGEST_LINE: usize = 512;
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

/// Colours the lines of one piece of code, in their order.
#[derive(Default)]
pub struct Highlighter {
    /// `None` if the language is not known.
    parser: Option<(ParseState, ScopeStack)>,
    lines: usize,
}

/// What to give [`Highlighter::of`] for a file.
pub fn language_of(path: &Path) -> &str {
    path.extension().or(path.file_name()).and_then(OsStr::to_str).unwrap_or_default()
}

impl Highlighter {
    /// `language` is a name or a file's ending.
    pub fn of(language: &str) -> Self {
        let language = match language {
            "" | "txt" | "text" => return Self::default(),
            "shell" | "console" => "bash",
            "jsx" => "tsx",
            "jsonc" => "json",
            language => language,
        };
        let syntax = SYNTAXES.find_syntax_by_token(language);
        Self { parser: syntax.map(|syntax| (ParseState::new(syntax), ScopeStack::new())), lines: 0 }
    }

    /// Forgets any string or comment that is open, as the next line comes from elsewhere in the file.
    pub fn skip(&mut self, language: &str) {
        *self = Self { lines: self.lines, ..Self::of(language) };
    }

    pub fn line(&mut self, code: &str) -> Line {
        self.lines += 1;
        let is_worth_it = self.lines <= HIGHLIGHTED_LINES && code.len() < LONGEST_LINE;
        is_worth_it.then(|| self.colored(code)).flatten().unwrap_or_else(|| plain(code))
    }

    fn colored(&mut self, code: &str) -> Option<Line> {
        let (state, scopes) = self.parser.as_mut()?;
        let code = format!("{code}\n");
        let changes = state.parse_line(&code, &SYNTAXES).ok()?;
        let mut line = Line::default();
        for (text, change) in ScopeRegionIterator::new(&changes, &code) {
            scopes.apply(change).ok()?;
            let style_of = |scope: &Scope| STYLES.iter().find(|(prefix, _)| prefix.is_prefix_of(*scope));
            let style = scopes.as_slice().iter().rev().find_map(style_of).map_or(Style::PLAIN, |(_, style)| *style);
            line += styled(style, text.trim_end_matches('\n'));
        }
        Some(line)
    }
}
