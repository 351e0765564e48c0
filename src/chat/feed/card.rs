//! A tool call, while it runs and once it is done.

use crystal_io::terminal::{Line, Style};
use crystal_state::Text;
use crystal_state::change::Diff;
use crystal_state::conversation::Call;
use crystal_state::front_end::{Clearance, Event};
use crystal_state::text::{count, push_keeping_end};
use crystal_state::tool::{Fact, Invocation, Outcome};

use super::diff;
use crate::chat::layout::{Paragraph, clip, last_rows, rows};
use crate::chat::listing;
use crate::chat::theme::{ACCENT, BAD, DIM, GOOD, bold, dim, margin, plain, styled};
use crate::printable::printable;
use crate::words;

const LIVE_LINES: usize = 5;
/// Enough bytes of a running command's output to fill those lines.
const LIVE_BYTES: usize = 4_096;
const OUTPUT_LINES: usize = 4;
const FAILURE_LINES: usize = 10;
const DIFF_LINES: usize = 30;
/// About how many rows one long line may fill.
const LINE_ROWS: usize = 3;
const SUBJECT_CHARACTERS: usize = 2_000;

pub struct Card {
    pub id: Text,
    name: String,
    subject: String,
    shows: Shows,
    stage: Stage,
    output: String,
}

/// What is worth seeing of a result that succeeded.
#[derive(Clone, Copy, PartialEq)]
enum Shows {
    Length,
    Head,
    End,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Waiting,
    UnderReview,
    Running(Clearance),
}

impl Card {
    pub fn new(call: &Call) -> Self {
        let invocation = Invocation::parse(call).ok();
        let shows = match invocation {
            Some(Invocation::Bash { .. } | Invocation::Job { .. }) => Shows::End,
            Some(Invocation::Question { .. } | Invocation::Agent { .. } | Invocation::Extension { .. }) => Shows::Head,
            _ => Shows::Length,
        };
        // The result of a question repeats it.
        let subject = invocation.filter(|it| !matches!(it, Invocation::Question { .. }));
        let subject = subject.map(|it| it.subject().chars().take(SUBJECT_CHARACTERS).collect()).unwrap_or_default();
        Self {
            id: call.id.clone(),
            name: words::tool(&call.name),
            subject,
            shows,
            stage: Stage::Waiting,
            output: String::new(),
        }
    }

    /// For a result whose call is too far back to have been replayed.
    pub fn of_unknown_call(id: &Text, name: &Text) -> Self {
        Self::new(&Call { id: id.clone(), name: name.clone(), arguments: "".into() })
    }

    pub fn review(&mut self) {
        self.stage = Stage::UnderReview;
    }

    pub fn start(&mut self, clearance: Clearance) {
        self.stage = Stage::Running(clearance);
    }

    pub fn progress(&mut self, output: &str) {
        push_keeping_end(&mut self.output, output, LIVE_BYTES);
    }

    /// A subagent's calls show as its output.
    pub fn child_progress(&mut self, event: &Event) {
        if let Event::ToolCallsIssued(calls) = event {
            for Self { name, subject, .. } in calls.iter().map(Self::new) {
                self.progress(&format!("{name} {}\n", subject.lines().next().unwrap_or_default()));
            }
        }
    }

    pub fn live_rows(&self, width: usize) -> Vec<Line> {
        let (mark, note) = match self.stage {
            Stage::Waiting => (dim("○ "), Line::default()),
            Stage::UnderReview => (dim("○ "), dim(" · under review")),
            Stage::Running(_) => (styled(ACCENT, "● "), Line::default()),
        };
        let mut rows = self.heading(mark, note, width);
        let output = self.output.lines().map(|line| clip(dim("  │ ") + output_line(DIM, line), width));
        rows.extend(last_rows(output.collect(), LIVE_LINES));
        rows
    }

    /// With `whole`, nothing of the result is left out.
    pub fn finished_rows(&self, outcome: &Outcome, whole: bool, width: usize) -> Vec<Line> {
        let (mut note, mut body, mut files) = (Line::default(), None, Vec::new());
        for fact in &outcome.facts {
            match fact {
                // A subagent's changes come as a list, without their diffs.
                Fact::Changed(change) if change.diff == Diff::default() && self.name == "Agent" => {
                    let verb = if change.before.is_some() { "  changed " } else { "  created " };
                    files.extend(Paragraph::hanging(dim(verb), plain(&change.path.to_string_lossy())).rows(width));
                }
                Fact::Changed(change) => {
                    note += diff::counts(&change.diff);
                    body = Some(diff_rows(&change.diff, whole, width));
                }
                Fact::JobStarted { id, .. } => note += dim(&format!(" · job {id}")),
                Fact::Todos(todos) => body = Some(listing::todos(todos, width)),
                _ => {}
            }
        }
        let body = body.unwrap_or_else(|| {
            if self.shows == Shows::Length && outcome.success && !whole {
                note += dim(&format!(" · {}", count(length(&outcome.text), "line")));
                return Vec::new();
            }
            self.excerpt(outcome, whole, width)
        });
        if self.stage == Stage::Running(Clearance::Reviewer) {
            note += dim(" · reviewed");
        }
        let mark = if outcome.success { styled(GOOD, "● ") } else { styled(BAD, "✗ ") };
        self.heading(mark, note, width).into_iter().chain(body).chain(files).collect()
    }

    fn heading(&self, mark: Line, note: Line, width: usize) -> Vec<Line> {
        let mut lines = self.subject.trim().lines();
        let subject = lines.next().map_or_else(Line::default, |first| plain(&format!(" {first}")));
        let subject = subject + dim(if lines.next().is_some() { " …" } else { "" });
        let text = clip(bold(&self.name) + subject, LINE_ROWS * width);
        Paragraph::hanging(mark, text + note).rows(width)
    }

    fn excerpt(&self, outcome: &Outcome, whole: bool, width: usize) -> Vec<Line> {
        let lines: Vec<&str> = outcome.text.trim_end().lines().collect();
        let most = if outcome.success { OUTPUT_LINES } else { FAILURE_LINES };
        let hidden = if whole || lines.len() <= most + 1 { 0 } else { lines.len() - most };
        let style = if outcome.success && !whole { DIM } else { Style::PLAIN };
        let row = |line: &&str| {
            let text = output_line(style, line);
            let text = if whole { text } else { clip(text, (width - 4) * if outcome.success { 1 } else { LINE_ROWS }) };
            Paragraph { rest: dim("  │ "), ..Paragraph::hanging(dim("  │ "), text) }.rows(width)
        };
        match self.shows {
            Shows::End => left_out(hidden, "earlier").into_iter().chain(lines[hidden..].iter().flat_map(row)).collect(),
            _ => lines[..lines.len() - hidden].iter().flat_map(row).chain(left_out(hidden, "more")).collect(),
        }
    }
}

fn diff_rows(diff: &Diff, whole: bool, width: usize) -> Vec<Line> {
    let mut lines = diff::paragraphs(diff, printable);
    if whole {
        return rows(&lines.collect::<Vec<_>>(), width);
    }
    let shorten = |line: Paragraph| Paragraph { body: clip(line.body, LINE_ROWS * width), ..line };
    let shown: Vec<_> = lines.by_ref().take(DIFF_LINES).map(shorten).collect();
    // The hunks of a long diff are cut, and only its counts are whole.
    let changes_shown = shown.iter().filter(|line| line.body.tint.is_some()).count();
    let hidden = lines.next().map_or(0, |_| diff.added.saturating_add(diff.removed).saturating_sub(changes_shown));
    rows(&shown, width).into_iter().chain(left_out(hidden, "more changed")).collect()
}

/// A tool's remark in brackets, such as where to read on, is not a line of what it found.
fn length(text: &str) -> usize {
    let remark = text.lines().next_back().filter(|line| line.starts_with('[') && line.ends_with(".]"));
    text.lines().count() - usize::from(remark.is_some())
}

/// A progress bar redraws itself after carriage returns; only its last state counts.
fn output_line(style: Style, line: &str) -> Line {
    styled(style, line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default())
}

fn left_out(lines: usize, which: &str) -> Option<Line> {
    (lines > 0).then(|| margin() + dim(&format!("⋮ {}", count(lines, &format!("{which} line")))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chat::layout::texts;

    #[test]
    fn a_diff_that_was_cut_still_counts_all_that_is_hidden() {
        let diff = Diff { hunks: format!("@@ -0,0 +1,900 @@\n{}", "+a\n".repeat(50)).into(), added: 900, removed: 0 };
        assert_eq!(texts(&diff_rows(&diff, false, 80))[DIFF_LINES], "  ⋮ 870 more changed lines");
    }

    #[test]
    fn a_remark_is_not_counted_as_a_line() {
        assert_eq!(["1\ta\n[The file goes on.]", "[The file is empty.]", "a\n[id].tsx"].map(length), [1, 0, 2]);
    }
}
