//! What has been done to files: the receipt of a turn, and `/diff`.

use std::path::Path;
use std::time::Duration;

use crystal_io::terminal::Line;
use crystal_state::change::{Change, Gap};
use crystal_state::front_end::TurnReport;
use crystal_state::receipt::EndedCommand;
use crystal_state::text::{count, preview};

use super::diff;
use crate::chat::layout::{Paragraph, clip};
use crate::chat::theme::{BAD, DIM, WARNING, bold, dim, margin, styled};
use crate::printable::{printable, revealed};
use crate::words;

/// `/diff` lists no more files than this.
const MOST_FILES: usize = 300;
/// A receipt that would hold nothing but a shorter time is left out.
const WORTH_TELLING: Duration = Duration::from_secs(10);

/// One quiet line, after another of the files if any changed.
pub fn receipt(turn: &TurnReport, workspace: &Path, width: usize) -> Vec<Line> {
    let receipt = &turn.receipt;
    let mut facts = Vec::new();
    match &receipt.command {
        Some(EndedCommand { script, status }) => {
            let script = dim(&format!("{} ", revealed(&preview(script, width / 3))));
            facts.push(match status {
                Some(0) => script + dim("(exit 0)"),
                Some(status) => script + styled(BAD, &format!("(exit {status})")),
                None => script + styled(WARNING, "(stopped)"),
            });
        }
        None if receipt.files.is_empty() => {}
        None => facts.push(dim("no command since")),
    }
    facts.push(dim(&words::duration(receipt.duration)));
    facts.extend(turn.usage.turn.cost.map(|cost| dim(&words::cost(cost))));
    // Every turn that starts a server has a gap, and only one that names a file is worth a colour.
    let style = if matches!(receipt.gaps.last(), Some(Gap::File { .. })) { WARNING } else { DIM };
    facts.extend(not_covered(&receipt.gaps, workspace).map(|text| styled(style, &revealed(&text))));
    if facts.len() == 1 && receipt.duration < WORTH_TELLING {
        return Vec::new();
    }
    let facts = facts.into_iter().reduce(|line, fact| line + dim(" · ") + fact).unwrap_or_default();

    let files =
        (!receipt.files.is_empty()).then(|| clip(margin() + files_line(&receipt.files, workspace, width), width));
    files.into_iter().chain(Paragraph::indented(facts).rows(width)).collect()
}

/// Each file with its counts if they all fit, and otherwise their totals and as many names as do.
fn files_line(files: &[Change], workspace: &Path, width: usize) -> Line {
    let counts = |added, removed| {
        let counts = [('+', added), ('-', removed)].into_iter().filter(|(_, lines)| *lines > 0);
        counts.map(|(sign, lines)| format!(" {sign}{lines}")).collect::<String>()
    };
    // Compiled files and the like have no lines, and must not crowd out the source.
    let (with_lines, without): (Vec<_>, Vec<_>) = files.iter().partition(|it| it.diff.added + it.diff.removed > 0);
    let each = with_lines.into_iter().chain(without).take(width).map(|file| {
        let deleted = if file.after.is_none() { " deleted" } else { "" };
        format!("{}{deleted}{}", name(&file.path, workspace), counts(file.diff.added, file.diff.removed))
    });
    let each = each.collect::<Vec<_>>().join(", ");
    if files.len() == 1 || (margin() + dim(&each)).width() <= width {
        return dim(&each);
    }
    let (added, removed) = files.iter().fold((0, 0), |sum, file| (sum.0 + file.diff.added, sum.1 + file.diff.removed));
    dim(&format!("{}{}: {each}", count(files.len(), "file"), counts(added, removed)))
}

fn not_covered(gaps: &[Gap], workspace: &Path) -> Option<String> {
    let (subject, reason) = match gaps.last()? {
        Gap::Workspace { reason } => ("a command".into(), reason),
        Gap::File { path, reason } if gaps.len() == 1 => (name(path, workspace), reason),
        Gap::File { path, reason } => (format!("{} and {} more", name(path, workspace), gaps.len() - 1), reason),
    };
    Some(format!("/undo does not cover {subject}: {reason}"))
}

/// Each file's name and counts, over its diff.
pub fn listing(files: &[Change], workspace: &Path) -> impl Iterator<Item = Paragraph> + use<> {
    let file = |file: &Change| {
        let heading = bold(&name(&file.path, workspace)) + dim(&format!(" {}", words::what_became_of(file)));
        let heading = Paragraph::indented(heading + diff::counts(&file.diff));
        [Paragraph::default(), heading].into_iter().chain(diff::paragraphs(&file.path, &file.diff, printable))
    };
    let rest = files.len().checked_sub(MOST_FILES).filter(|rest| *rest > 0);
    let rest = rest.map(|rest| Paragraph::indented(dim(&format!("⋮ {}", count(rest, "more file")))));
    Vec::from_iter(files.iter().take(MOST_FILES).map(file)).into_iter().flatten().chain(rest)
}

fn name(path: &Path, workspace: &Path) -> String {
    revealed(&path.strip_prefix(workspace).unwrap_or(path).to_string_lossy()).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_receipt_names_changed_lines_before_binary_files() {
        let deleted = |path: &str, removed: usize| {
            let diff = json!({ "hunks": "", "added": 0, "removed": removed });
            serde_json::from_value(json!({ "path": path, "before": null, "after": null, "diff": diff })).unwrap()
        };
        let line = files_line(&[deleted("/a.pyc", 0), deleted("/b.py", 2)], "/".as_ref(), 80);
        assert_eq!(line, dim("b.py deleted -2, a.pyc deleted"));
    }
}
