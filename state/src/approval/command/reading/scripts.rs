//! Scripts in the little languages of sed, awk, jq and printf that can do nothing but print.

use std::iter::Peekable;
use std::str::Chars;

type Cursor<'a> = Peekable<Chars<'a>>;

/// Whether `script` only prints, drops or substitutes lines. Other commands and flags read, write or run things.
pub fn is_plain_sed(script: &str) -> bool {
    let mut script = script.chars().peekable();
    while script.peek().is_some() {
        if sed_command(&mut script).is_none() {
            return false;
        }
    }
    true
}

fn sed_command(script: &mut Cursor) -> Option<()> {
    loop {
        match script.next()? {
            '0'..='9' | '$' | ',' | '+' | '~' | '!' | ' ' | '{' => {}
            '/' => delimited(script, '/')?,
            'p' | 'd' | 'q' | '=' | 'l' | '}' => break,
            's' => {
                let delimiter = script.next().filter(|delimiter| "/|#,@:".contains(*delimiter))?;
                delimited(script, delimiter)?;
                delimited(script, delimiter)?;
                while script.next_if(|flag| flag.is_ascii_digit() || "gpiI".contains(*flag)).is_some() {}
                break;
            }
            _ => return None,
        }
    }
    while script.next_if(|next| " }".contains(*next)).is_some() {}
    script.next().is_none_or(|next| next == ';').then_some(())
}

/// Skips past the next `delimiter`. Versions of sed disagree on one inside brackets, so that is not understood.
fn delimited(script: &mut Cursor, delimiter: char) -> Option<()> {
    let mut brackets = 0_usize;
    loop {
        match script.next()? {
            '\n' => return None,
            next if next == delimiter => return (brackets == 0).then_some(()),
            '\\' if brackets == 0 => drop(script.next()?),
            '[' => {
                brackets += 1;
                // In first place, a closing bracket closes nothing.
                script.next_if_eq(&'^');
                script.next_if_eq(&']');
            }
            ']' => brackets = brackets.saturating_sub(1),
            _ => {}
        }
    }
}

/// Whether `script` has none of awk's ways to reach a file, a command or the environment.
pub fn is_plain_awk(script: &str) -> bool {
    const REACHING: &[&str] = &["system", "getline", "ARGV", "ENVIRON", "SYMTAB", "extension", "@", "\\\n"];
    // Before any `print`, `>` can only compare and `|` can only be part of a pattern.
    let printing = script.find("print").map_or("", |start| &script[start..]).replace(">=", "").replace("||", "");
    !REACHING.iter().any(|word| script.contains(word)) && !printing.contains(['>', '|'])
}

/// Whether `filter` looks at nothing but its input.
pub fn is_plain_jq(filter: &str) -> bool {
    let mut words = filter.split(|character: char| !character.is_alphanumeric());
    !words.any(|word| ["env", "ENV", "import", "include", "modulemeta"].contains(&word))
}

/// Whether printf takes `format` as one, and it only lays out strings and numbers.
pub fn is_plain_format(format: &str) -> bool {
    let converts =
        |rest: &str| rest.trim_start_matches(|c: char| c.is_ascii_digit() || "-.".contains(c)).starts_with(['s', 'd']);
    !format.starts_with('-') && format.split('%').skip(1).all(converts)
}
