//! The names and values in a `.env` file, or in a tool's settings.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// One name with its value.
pub struct Assignment<'a> {
    pub name: &'a str,
    /// Without its quotes.
    pub value: &'a str,
    /// The text from the start of the name to the start of the value.
    pub lead: &'a str,
}

/// The lines of a `.env` file. One that is commented out counts, as its secret may still be valid.
pub fn of_dotenv(text: &str) -> impl Iterator<Item = Assignment<'_>> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?mRx) ^ [\ \t\#]* (?: export [\ \t]+ )? ([A-Za-z0-9_.-]+) [\ \t]* (?: = | :[\ \t] ) [\ \t]*
               (?: "((?: [^"\\] | \\. )*)" | '([^']*)' | `([^`]*)` | ([^\r\n]*) )"#,
        )
    });
    LINE.captures_iter(text).filter_map(|captures| {
        let assignment = assignment(text, &captures)?;
        let is_bare = captures.get(5).is_some();
        let value = if is_bare {
            assignment.value.split(" #").next()?.split("\t#").next()?.trim_end()
        } else {
            assignment.value
        };
        Some(Assignment { value, ..assignment })
    })
}

/// The pairs in an INI, TOML, YAML, JSON, properties or XML file, found by their look and not by its grammar.
pub fn of_settings(text: &str) -> impl Iterator<Item = Assignment<'_>> {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?x) ([A-Za-z0-9_.-]+) (?: "\ value= | ["']? [\ \t]* (?: = | :[\ \t] ) [\ \t]* | ": | > )
               (?: "([^"\r\n]*)" | '([^'\r\n]*)' | ((?i-u: basic\ | bearer\ )? [^\ \t\r\n<{]+) )"#,
        )
    });
    // Pairs can overlap, as in `extraheader = Authorization: Bearer …`, so each search starts at the last value.
    let mut from = 0;
    std::iter::from_fn(move || {
        let captures = PAIR.captures_at(text, from)?;
        let assignment = assignment(text, &captures)?;
        let (name_start, end) = (captures.get(1)?.start(), captures.get(0)?.end());
        // In `<add key="Password" value="…" />` the first value is the name of the second.
        let is_a_name = assignment.value.ends_with(':') || text[end..].starts_with(" value=");
        from = if is_a_name { name_start + assignment.lead.len() } else { end };
        Some((!is_a_name).then_some(assignment))
    })
    .flatten()
}

/// The passwords of a `.netrc` file, in which only a space follows a name.
pub fn of_netrc(text: &str) -> impl Iterator<Item = Assignment<'_>> {
    static PAIR: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)(?:^[ \t]*|login [!-~]+[ \t]+)(password)[ \t]+([!-9;<>-~][!-~]*)"));
    PAIR.captures_iter(text).filter_map(|captures| assignment(text, &captures))
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// The first group of `captures` is the name, and whichever other one matched is the value.
fn assignment<'a>(text: &'a str, captures: &Captures<'a>) -> Option<Assignment<'a>> {
    let (name, value) = (captures.get(1)?, captures.iter().skip(2).flatten().next()?);
    Some(Assignment { name: name.as_str(), value: value.as_str(), lead: &text[name.start()..value.start()] })
}
