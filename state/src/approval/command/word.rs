//! One word of a command, as bash would pass it on.

/// A word with its quotes and escapes undone.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    /// Without its quotes. The user's home is `~`.
    pub text: String,
    pub kind: Kind,
}

/// How much of a word is known before it runs, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Literal,
    /// It has `*` or `?`, so it stands for any number of file names.
    Wildcard,
    /// It has `$?`, which is some number.
    Status,
    /// Only running it would tell.
    Unknown,
}

impl Word {
    /// Reads the word from its source, so as not to depend on the parser's view of what is inside it.
    pub fn parse(source: &str) -> Self {
        let home =
            ["$HOME/", "${HOME}/", "~/"].iter().find_map(|home| source.strip_prefix(home).map(|rest| (None, rest)));
        let quoted_home =
            || ["\"$HOME/", "\"${HOME}/"].iter().find_map(|home| Some((Some('"'), source.strip_prefix(home)?)));
        let (text, (mut quote, rest)) = match home.or_else(quoted_home) {
            Some(rest) => ("~/", rest),
            None if source == "~" => ("~", (None, "")),
            None => ("", (None, source)),
        };
        let mut word = Self { text: text.to_owned(), kind: Kind::Literal };
        let mut characters = rest.chars().peekable();
        let mut has_brace = false;
        while let Some(character) = characters.next() {
            match (quote, character) {
                (None, '\'' | '"') => quote = Some(character),
                (Some(open), _) if open == character => quote = None,
                (Some('\''), _) => word.text.push(character),
                (_, '\\') => match characters.next() {
                    None | Some('\n') => word.add(Kind::Unknown, character),
                    Some(escaped) if quote.is_none() || "$`\"\\".contains(escaped) => word.text.push(escaped),
                    Some(other) => word.text.extend([character, other]),
                },
                (_, '$') if characters.next_if_eq(&'?').is_some() => word.add(Kind::Status, '0'),
                (Some(_), '$') if matches!(characters.peek(), Some('"' | ' ' | '|' | ')' | '/')) => word.text.push('$'),
                (_, '$' | '`') => word.add(Kind::Unknown, character),
                (Some(_), _) => word.text.push(character),
                (None, '*' | '?') => word.add(Kind::Wildcard, character),
                (None, '~' | '#') if word.text.is_empty() => word.add(Kind::Unknown, character),
                (None, '~') if word.text.ends_with(['=', ':']) => word.add(Kind::Unknown, character),
                (None, '[' | '(' | ')' | '<' | '>' | '|' | '&' | ';' | ' ' | '\t' | '\n') => {
                    word.add(Kind::Unknown, character)
                }
                (None, _) => {
                    has_brace |= character == '{';
                    word.text.push(character);
                }
            }
        }
        let expands_braces = has_brace && may_expand_braces(&word.text);
        // Before bash 5.2 these match `..` too.
        let may_climb = word.kind == Kind::Wildcard
            && word.text.split('/').any(|part| {
                part.starts_with('.') && part.chars().all(|c| ".*?".contains(c)) && part.contains(['*', '?'])
            });
        // Later on, a leading `~` is always taken for the home.
        let mimics_home = text.is_empty() && (word.text == "~" || word.text.starts_with("~/"));
        if quote.is_some() || expands_braces || may_climb || mimics_home {
            word.kind = Kind::Unknown;
        }
        word
    }

    pub fn of_text(text: &str) -> Self {
        Self { text: text.to_owned(), kind: Kind::Literal }
    }

    fn add(&mut self, kind: Kind, character: char) {
        self.kind = self.kind.max(kind);
        self.text.push(character);
    }

    pub fn literal(&self) -> Option<&str> {
        (self.kind == Kind::Literal).then_some(&self.text)
    }

    /// The name and the value, if the word is a plain `NAME=value`.
    pub fn assignment(&self) -> Option<(&str, &str)> {
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        self.text.split_once('=').filter(|(name, _)| self.kind <= Kind::Wildcard && is_name(name))
    }

    /// Every part of the word that an unknown program might take for a path: all of it, what is joined to a short
    /// flag, and what stands between separators, as in `--out=x`, `@x` and `x:y`.
    pub fn possible_paths(&self) -> Vec<String> {
        const LONGEST_PATH: usize = 4_096;
        const LONGEST_NAME: usize = 255;
        let text = self.text.replace("file://", "");
        if text.contains("://") || text.contains('\n') || text.len() > LONGEST_PATH {
            return Vec::new();
        }
        let mut paths: Vec<&str> = text.split(['=', '@', ':', ',']).chain([&*text]).collect();
        if let Some(cluster) = text.strip_prefix('-').filter(|cluster| !cluster.starts_with('-')) {
            // The value starts after the first letter, or after all of them.
            paths.extend(cluster.get(1..));
            paths.push(cluster.trim_start_matches(char::is_alphabetic));
        }
        paths.retain(|path| !path.is_empty() && !path.starts_with('-') && *path != "/dev/null");
        paths.retain(|path| path.split('/').all(|name| name.len() < LONGEST_NAME));
        paths.into_iter().map(String::from).collect()
    }
}

/// Whether bash may read a list or a range in the braces of `text`. Those of git's `@{u}..HEAD` hold neither.
fn may_expand_braces(text: &str) -> bool {
    let is_list = |text: &str| text.contains(',') || text.contains("..");
    let is_revision = |after_opening: &str| {
        after_opening.split_once('}').is_some_and(|(inside, rest)| !is_list(inside) && !rest.contains('}'))
    };
    is_list(text)
        && (text.matches('{').count() != text.matches("@{").count() || !text.split("@{").skip(1).all(is_revision))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_read_as_bash_reads_it() {
        for (source, text, kind) in [
            (r#"-'d'e"l"\ete"#, "-delete", Kind::Literal),
            (r#""a\.b\"c$""#, r#"a\.b"c$"#, Kind::Literal),
            ("'$(x) *'", "$(x) *", Kind::Literal),
            ("HEAD~2", "HEAD~2", Kind::Literal),
            ("stash@{0}", "stash@{0}", Kind::Literal),
            ("@{u}..HEAD", "@{u}..HEAD", Kind::Literal),
            ("main@{1}...@{push}", "main@{1}...@{push}", Kind::Literal),
            ("\"$HOME/a b\"", "~/a b", Kind::Literal),
            ("src/*.rs", "src/*.rs", Kind::Wildcard),
            ("\"exit $?\"", "exit 0", Kind::Status),
        ] {
            assert_eq!(Word::parse(source), Word { text: text.into(), kind });
        }
        for source in [
            "$x",
            "\"`x`\"",
            "${x:-`y`}",
            "$'\\x2d'",
            "{a,b}",
            "{1..3}",
            "@{a,b}",
            "@{u},-o}",
            "~root",
            "[ab]",
            ".*",
            "'~'/x",
            "a\\\nb",
        ] {
            assert_eq!(Word::parse(source).kind, Kind::Unknown, "{source}");
        }
    }
}
