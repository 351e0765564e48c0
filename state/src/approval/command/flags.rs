//! Checking arguments against the flags under which a program only reads.

use super::word::{Kind, Word};

/// A way to call a program that changes nothing and runs nothing else.
pub struct Usage {
    /// Separated by spaces, and the only ones allowed. `-abc` is three switches. After a flag, `=` means that it takes
    /// a value, `<` that it takes a path, and `?` that a value may be joined to it, as one may to any long flag.
    /// A `!` after that means that the flag stands in for the first operand. `-#` allows a number as a flag.
    /// `^` means that flags must come first, as the program takes later ones for operands.
    pub flags: &'static str,
    pub operands: Operands,
}

#[derive(Clone, Copy)]
pub enum Operands {
    Paths,
    /// No more paths than this, as the next would be written to.
    AtMost(usize),
    /// They name no files.
    Text,
    /// A pattern or script, which must pass this check, and then paths.
    Script(fn(&str) -> bool),
    /// Patterns, given only with a flag marked `!`.
    Listed,
}

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Joined,
    Value,
    Path,
}

#[derive(Default)]
struct Reading {
    paths: Vec<String>,
    has_stand_in: bool,
}

impl Usage {
    /// The paths that `arguments` read, if they keep to this usage.
    pub fn paths_read(&self, arguments: &[Word]) -> Option<Vec<String>> {
        let (mut reading, mut operands) = (Reading::default(), Vec::new());
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            match word.text.as_str() {
                text if text.starts_with('-') && !operands.is_empty() && self.flags.ends_with('^') => return None,
                "--" => operands.extend(words.by_ref()),
                text if text.len() > 1 && text.starts_with('-') => self.flag(word, &mut words, &mut reading)?,
                _ => operands.push(word),
            }
        }
        let paths = match self.operands {
            Operands::Text => &[],
            Operands::Listed => (operands.is_empty() || reading.has_stand_in).then_some(&[][..])?,
            Operands::AtMost(most) if operands.len() > most || operands.iter().any(|word| word.literal().is_none()) => {
                return None;
            }
            Operands::Script(is_safe) if !reading.has_stand_in && !operands.is_empty() => {
                is_safe(operands[0].literal()?).then(|| &operands[1..])?
            }
            Operands::Paths | Operands::AtMost(_) | Operands::Script(_) => &operands[..],
        };
        for path in paths {
            reading.paths.push((path.kind <= Kind::Wildcard).then(|| path.text.clone())?);
        }
        // Even as mere text a wildcard lists files, and one of those could be named like a flag.
        let wildcards = arguments.iter().filter(|word| word.kind == Kind::Wildcard);
        reading.paths.extend(wildcards.map(|word| word.text.clone()));
        Some(reading.paths)
    }

    /// Reads one long flag, or one cluster of short ones, with its value.
    fn flag<'a>(&self, word: &Word, rest: &mut impl Iterator<Item = &'a Word>, reading: &mut Reading) -> Option<()> {
        let (takes, joined) = if word.text.starts_with("--") {
            let (name, joined) =
                word.text.split_once('=').map_or((&*word.text, None), |(name, value)| (name, Some(value)));
            (self.find(name, reading)?, joined)
        } else {
            let mut letters = word.literal()?[1..].chars();
            loop {
                let Some(letter) = letters.next() else { return Some(()) };
                let takes = self.find(&format!("-{}", if letter.is_ascii_digit() { '#' } else { letter }), reading)?;
                if takes != Takes::Nothing {
                    break (takes, Some(letters.as_str()).filter(|value| !value.is_empty()));
                }
            }
        };
        let value = match (takes, joined) {
            (Takes::Nothing | Takes::Joined, _) => return Some(()),
            (_, Some(value)) => value,
            // Should some version of the program take no value here, what follows must not be a flag.
            (_, None) => {
                rest.next()?.literal().filter(|value| !value.starts_with('-') || value.parse::<i64>().is_ok())?
            }
        };
        if takes == Takes::Path {
            // Bash leaves a `~` inside a word alone.
            reading.paths.push(if joined.is_some() && value.starts_with('~') {
                format!("./{value}")
            } else {
                value.to_owned()
            });
        }
        Some(())
    }

    fn find(&self, flag: &str, reading: &mut Reading) -> Option<Takes> {
        self.flags.split_whitespace().find_map(|entry| {
            let name = entry.trim_end_matches(['=', '<', '?', '!']);
            let is_short = |flag: &str| !flag.starts_with("--");
            if name != flag && !(is_short(name) && is_short(flag) && name[1..].contains(&flag[1..])) {
                return None;
            }
            reading.has_stand_in |= entry.ends_with('!');
            Some(match entry[name.len()..].chars().next() {
                Some('=') => Takes::Value,
                Some('<') => Takes::Path,
                Some('?') => Takes::Joined,
                _ => Takes::Nothing,
            })
        })
    }
}
