//! Figures and names as people like to read them.

pub mod ask;
mod spending;
mod status;

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use crystal_state::Time;
use crystal_state::change::Change;
use crystal_state::front_end::ToolInfo;
use crystal_state::session::Header;
use crystal_state::text::{count, preview};
use crystal_state::tokens::Tokens;
use jiff::Timestamp;
use jiff::tz::TimeZone;
pub use status::status;
use unicode_width::UnicodeWidthStr;

pub fn tokens(count: Tokens) -> String {
    let (figure, unit) = match count {
        0..1_000 => return count.to_string(),
        1_000..999_500 => (count as f64 / 1e3, 'k'),
        _ => (count as f64 / 1e6, 'M'),
    };
    let figure = format!("{figure:.*}", usize::from(figure < 100.0));
    format!("{}{unit}", figure.trim_end_matches(".0"))
}

pub fn cost(dollars: f64) -> String {
    format!("${dollars:.*}", if dollars > 0.0 && dollars < 0.1 { 3 } else { 2 })
}

/// Aligns `rows` in columns. Those that hold `figures` are set to the right.
pub fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]], figures: Range<usize>) -> String {
    let widths: [usize; COLUMNS] = std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
    let cell = |(column, text): (usize, &String)| {
        let gap = " ".repeat(widths[column] - text.width());
        if figures.contains(&column) { gap + text } else { format!("{text}{gap}") }
    };
    let line = |row: &[String; COLUMNS]| row.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ");
    rows.iter().map(|row| line(row).trim_end().to_owned() + "\n").collect()
}

pub fn duration(span: Duration) -> String {
    match span.as_secs() {
        seconds @ 0..60 => format!("{seconds}s"),
        seconds @ 60..3_600 => format!("{}m {}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {}m", seconds / 3_600, seconds / 60 % 60),
    }
}

pub fn ago(span: Duration) -> String {
    match span.as_secs() / 60 {
        0 => "just now".into(),
        minutes @ 1..60 => format!("{minutes}m ago"),
        minutes @ 60..1_440 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1_440),
    }
}

pub fn instant(time: Time) -> Timestamp {
    Timestamp::from_millisecond(time.0 as i64).unwrap_or_default()
}

/// To the minute, in the user's time zone.
pub fn local_time(time: Time) -> String {
    TimeZone::system().to_datetime(instant(time)).strftime("%Y-%m-%d %H:%M").to_string()
}

/// In UTC, as RFC 3339 writes it.
pub fn timestamp(time: Time) -> String {
    format!("{:.3}", instant(time))
}

/// With `~` for the user's `home`.
pub fn path(path: &Path, home: Option<&Path>) -> String {
    match home.and_then(|home| path.strip_prefix(home).ok()) {
        Some(rest) => Path::new("~").join(rest).components().as_path().display().to_string(),
        None => path.display().to_string(),
    }
}

/// The first sentence of a tool's description.
pub fn purpose(tool: &ToolInfo) -> String {
    preview(tool.description.split_inclusive(". ").next().unwrap_or_default(), 160)
}

/// A session in a list: its name or first message, then its latest. An arrow marks a branch that an undo made.
pub fn session_title(header: &Header, length: usize) -> String {
    let title = match (&header.label.name, &header.latest) {
        (Some(name), latest) => {
            let room = length.saturating_sub(name.width() + 2).max(12);
            format!("{name}: {}", preview(latest.as_ref().unwrap_or(&header.preview), room))
        }
        (None, Some(latest)) => [&header.preview, latest].map(|text| preview(text, length / 2)).join(" → "),
        (None, None) => preview(&header.preview, length),
    };
    if header.label.source.is_some() { format!("↳ {title}") } else { title }
}

pub fn what_became_of(file: &Change) -> &'static str {
    match (&file.before, &file.after) {
        (_, None) => "deleted",
        (None, _) => "created",
        _ => "changed",
    }
}

pub fn not_replayed(items: u64) -> String {
    format!("{} not shown; /export has them all.", count(items as usize, "earlier item"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn token_counts_keep_three_figures_at_most() {
        let counts = [999, 1_000, 12_340, 99_990, 200_000, 999_499, 999_500, 1_250_001];
        assert_eq!(counts.map(tokens), ["999", "1k", "12.3k", "100k", "200k", "999k", "1M", "1.3M"]);
    }

    #[test]
    fn only_the_home_itself_becomes_a_tilde() {
        let short = |full: &str| path(Path::new(full), Some(Path::new("/home/a")));
        assert_eq!(["/home/a", "/home/a/b", "/home/ab"].map(short), ["~", "~/b", "/home/ab"]);
    }
}
