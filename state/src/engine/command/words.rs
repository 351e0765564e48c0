//! Reading the words of a command.

/// The name in a line that has the shape of a command, which `/usr/bin/env` and `/notes.txt` have not.
pub fn name(line: &str) -> Option<&str> {
    let name = first_word(line).0.strip_prefix('/')?;
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c));
    (plain && name.starts_with(|c: char| c.is_ascii_alphabetic())).then_some(name)
}

/// The first word, and the rest without the space around it.
pub fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// `on` or `off`; with neither, the opposite of what it is `now`.
pub fn toggle(argument: &str, now: bool) -> Result<bool, String> {
    match argument.to_lowercase().as_str() {
        "" => Ok(!now),
        "on" => Ok(true),
        "off" => Ok(false),
        _ => Err(format!("Expected `on` or `off`, not `{argument}`.")),
    }
}

pub fn on_or_off(on: bool) -> &'static str {
    if on { "on" } else { "off" }
}
