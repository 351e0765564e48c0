//! Checking arguments against the flags under which a program only reads.

use crate::approval::command::text::is_among;
use crate::approval::command::word::{Kind, Word};

/// The first operand is a pattern, which can do no harm.
pub const ANY_PATTERN: Operands = Operands::Script(|_| true);

/// A way to call a program that changes nothing and runs nothing else. Only the flags that it lists are allowed.
///
/// Each list is separated by spaces, and `-abc` in one stands for `-a -b -c`.
pub struct Usage {
    names: &'static str,
    operands: Operands,
    switches: &'static str,
    values: &'static str,
    optional_values: &'static str,
    paths: &'static str,
    instead_of_operand: &'static str,
    numbers: bool,
    flags_first: bool,
}

/// What the words that are no flags stand for.
#[derive(Clone, Copy)]
pub enum Operands {
    Paths,
    /// No more paths than this, as the next would be written to.
    AtMost(usize),
    /// They name no files.
    Text,
    /// A pattern or script, which must pass this check, and then paths.
    Script(fn(&str) -> bool),
    /// Patterns, given only with a flag of [`Usage::instead_of_operand`].
    Listed,
}

/// What follows a flag.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Joined,
    Value,
    Path,
}

/// What the flags of one command have said so far.
#[derive(Default)]
struct FlagsSeen {
    paths: Vec<String>,
    replaces_operand: bool,
}

impl Usage {
    /// The usage of the programs with these `names`, as yet without flags.
    pub const fn of(names: &'static str, operands: Operands) -> Self {
        Self {
            names,
            operands,
            switches: "",
            values: "",
            optional_values: "",
            paths: "",
            instead_of_operand: "",
            numbers: false,
            flags_first: false,
        }
    }

    /// Flags that stand alone. A long one may still have a value after `=`.
    pub const fn switches(self, switches: &'static str) -> Self {
        Self { switches, ..self }
    }

    /// Flags that take a value which names no file.
    pub const fn values(self, values: &'static str) -> Self {
        Self { values, ..self }
    }

    /// Short flags that take a value only if it is joined to them, as in `-U3`.
    pub const fn optional_values(self, optional_values: &'static str) -> Self {
        Self { optional_values, ..self }
    }

    /// Flags that take the path of a file to read.
    pub const fn paths(self, paths: &'static str) -> Self {
        Self { paths, ..self }
    }

    /// Those of the flags that replace the first operand, as `-e` does the pattern of grep.
    pub const fn instead_of_operand(self, instead_of_operand: &'static str) -> Self {
        Self { instead_of_operand, ..self }
    }

    /// Allows a number as a flag, as in `head -5`.
    pub const fn numbers(self) -> Self {
        Self { numbers: true, ..self }
    }

    /// Allows no flag after an operand, as the program would take it for another operand.
    pub const fn flags_first(self) -> Self {
        Self { flags_first: true, ..self }
    }

    pub fn find<'a>(table: &'a [Self], name: &str) -> Option<&'a Self> {
        table.iter().find(|usage| is_among(usage.names, name))
    }

    /// The paths that `arguments` read, if they keep to this usage.
    pub fn paths_read(&self, arguments: &[Word]) -> Option<Vec<String>> {
        let (mut seen, mut operands) = (FlagsSeen::default(), Vec::new());
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            match word.text.as_str() {
                text if text.starts_with('-') && !operands.is_empty() && self.flags_first => return None,
                "--" => operands.extend(words.by_ref()),
                text if text.len() > 1 && text.starts_with('-') => self.flag(word, &mut words, &mut seen)?,
                _ => operands.push(word),
            }
        }
        let paths = match self.operands {
            Operands::Text => &[],
            Operands::Listed => (operands.is_empty() || seen.replaces_operand).then_some(&[][..])?,
            Operands::AtMost(most) if operands.len() > most || operands.iter().any(|word| word.literal().is_none()) => {
                return None;
            }
            Operands::Script(is_safe) if !seen.replaces_operand && !operands.is_empty() => {
                is_safe(operands[0].literal()?).then(|| &operands[1..])?
            }
            Operands::Paths | Operands::AtMost(_) | Operands::Script(_) => &operands[..],
        };
        for path in paths {
            seen.paths.push((path.kind <= Kind::Wildcard).then(|| path.text.clone())?);
        }
        // Even as mere text a wildcard lists files, and one of those could be named like a flag.
        let wildcards = arguments.iter().filter(|word| word.kind == Kind::Wildcard);
        seen.paths.extend(wildcards.map(|word| word.text.clone()));
        Some(seen.paths)
    }

    /// Reads one long flag, or one cluster of short ones, with its value.
    fn flag<'a>(&self, word: &Word, rest: &mut impl Iterator<Item = &'a Word>, seen: &mut FlagsSeen) -> Option<()> {
        let (takes, joined) = if word.text.starts_with("--") {
            let (name, joined) =
                word.text.split_once('=').map_or((&*word.text, None), |(name, value)| (name, Some(value)));
            (self.takes(name, seen)?, joined)
        } else {
            let mut letters = word.literal()?[1..].chars();
            loop {
                let Some(letter) = letters.next() else { return Some(()) };
                let takes = self.takes(&format!("-{letter}"), seen)?;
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
            seen.paths.push(if joined.is_some() && value.starts_with('~') {
                format!("./{value}")
            } else {
                value.to_owned()
            });
        }
        Some(())
    }

    /// What a single `flag` takes, if it is allowed.
    fn takes(&self, flag: &str, seen: &mut FlagsSeen) -> Option<Takes> {
        if self.numbers && flag[1..].chars().all(|character| character.is_ascii_digit()) {
            return Some(Takes::Nothing);
        }
        seen.replaces_operand |= lists(self.instead_of_operand, flag);
        let kinds = [
            (self.switches, Takes::Nothing),
            (self.values, Takes::Value),
            (self.optional_values, Takes::Joined),
            (self.paths, Takes::Path),
        ];
        kinds.into_iter().find(|(flags, _)| lists(flags, flag)).map(|(_, takes)| takes)
    }
}

fn lists(flags: &str, flag: &str) -> bool {
    let is_short = |flag: &str| !flag.starts_with("--");
    flags
        .split_whitespace()
        .any(|listed| listed == flag || (is_short(listed) && is_short(flag) && listed[1..].contains(&flag[1..])))
}
