//! A tool call, while it runs and once it is done.

use std::sync::Arc;
use std::time::Duration;

use crystal_io::terminal::{Line, Style};
use crystal_state::Time;
use crystal_state::change::{Change, Changes, Diff};
use crystal_state::front_end::{Clearance, Event, FinishedCall, IssuedCall};
use crystal_state::text::{count, push_keeping_end};
use crystal_state::tool::marker::count_with_cut_lines;
use crystal_state::tool::{Detail, Fact, Outcome, ToolKind};

use super::diff;
use crate::chat::layout::{Paragraph, clip, last_rows, rows};
use crate::chat::listing;
use crate::chat::theme::{ACCENT, BAD, DIM, GOOD, WARNING, bold, dim, margin, plain, styled};
use crate::printable::printable;
use crate::words;

const SLOW: Duration = Duration::from_secs(2);
const LIVE_LINES: usize = 5;
/// Enough bytes of a running command's output to fill those lines.
const LIVE_BYTES: usize = 4_096;
const OUTPUT_LINES: usize = 4;
const FAILURE_LINES: usize = 10;
const DIFF_LINES: usize = 30;
const DIFF_FILES: usize = 4;
/// About how many rows one long line may fill.
const LINE_ROWS: usize = 3;
const SUBJECT_BYTES: usize = 4_000;

/// One call on the screen.
pub struct Card {
    pub call: Arc<IssuedCall>,
    stage: Stage,
    output: String,
    started: Option<Time>,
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
    pub fn new(call: &Arc<IssuedCall>) -> Self {
        Self { call: call.clone(), stage: Stage::Waiting, output: String::new(), started: None }
    }

    fn shows(&self) -> Shows {
        match self.call.heading.kind {
            ToolKind::Run => Shows::End,
            ToolKind::Question | ToolKind::Delegate | ToolKind::Other => Shows::Head,
            ToolKind::Read | ToolKind::Search | ToolKind::Fetch | ToolKind::Edit | ToolKind::Plan => Shows::Length,
        }
    }

    pub fn review(&mut self) {
        self.stage = Stage::UnderReview;
    }

    pub fn start(&mut self, clearance: Clearance, now: Time) {
        (self.stage, self.started) = (Stage::Running(clearance), Some(now));
    }

    pub fn progress(&mut self, output: &str) {
        push_keeping_end(&mut self.output, output, LIVE_BYTES);
    }

    /// A subagent's calls show as its output.
    pub fn subagent_progress(&mut self, event: &Event) {
        if let Event::ToolCallsIssued(calls) = event {
            for call in calls {
                self.progress(&format!("{} {}\n", call.title, call.heading.subject.lines().next().unwrap_or_default()));
            }
        }
    }

    /// Whether it is a command that is running in the foreground.
    pub fn is_running_a_command(&self) -> bool {
        self.started.is_some() && self.call.heading.detail == Some(Detail::Command { background: false })
    }

    /// How long it has run, if that is long enough to notice.
    fn slow_time(&self, now: Time) -> Option<Duration> {
        self.started.map(|started| now.since(started)).filter(|time| *time >= SLOW)
    }

    pub fn live_rows(&self, now: Time, can_detach: bool, width: usize) -> Vec<Line> {
        let (mark, note) = match self.stage {
            Stage::Waiting => (dim("○ "), Line::default()),
            Stage::UnderReview => (dim("○ "), dim(" · under review")),
            Stage::Running(_) if can_detach && self.is_running_a_command() && self.slow_time(now).is_some() => {
                (styled(ACCENT, "● "), dim(" · Ctrl+B moves it to the background"))
            }
            Stage::Running(_) => (styled(ACCENT, "● "), Line::default()),
        };
        let mut rows = self.heading(mark, note, width);
        let output = self.output.lines().map(|line| clip(dim("  │ ") + output_line(DIM, line), width));
        rows.extend(last_rows(output.collect(), LIVE_LINES));
        rows
    }

    /// With `whole`, nothing of the result is left out.
    pub fn finished_rows(&self, finished: &FinishedCall, whole: bool, now: Time, width: usize) -> Vec<Line> {
        let FinishedCall { outcome, changes, .. } = finished;
        let (edits, mut note) = (edits_of(finished), Line::default());
        let todos =
            outcome.facts.iter().find_map(|fact| if let Fact::Todos(todos) = fact { Some(todos) } else { None });
        let body = if let Some(todos) = todos {
            listing::todos(todos, width)
        } else if self.call.heading.kind == ToolKind::Edit && !edits.is_empty() {
            let added = edits.iter().map(|edit| edit.diff.added).sum();
            let removed = edits.iter().map(|edit| edit.diff.removed).sum();
            note += diff::counts(&Diff { added, removed, ..Diff::default() });
            edit_rows(&edits, whole, width)
        } else if self.shows() == Shows::Length && outcome.success && !whole {
            let found =
                outcome.facts.iter().find_map(|fact| if let Fact::Lines(lines) = fact { Some(*lines) } else { None });
            note += dim(&format!(
                " · {}",
                count(found.unwrap_or_else(|| outcome.text_for_people().lines().count()), "line")
            ));
            Vec::new()
        } else {
            self.excerpt(outcome, whole, width)
        };
        let files =
            if self.call.heading.kind == ToolKind::Delegate { file_rows(changes, whole, width) } else { Vec::new() };
        note += self.slow_time(now).map(|time| dim(&format!(" · {}", words::duration(time)))).unwrap_or_default();
        if self.stage == Stage::Running(Clearance::Reviewer) {
            note += dim(" · reviewed");
        }
        self.finished_heading(outcome, note, width).into_iter().chain(body).chain(files).collect()
    }

    /// The heading with how the call ended, and then `note`.
    pub fn finished_heading(&self, outcome: &Outcome, note: Line, width: usize) -> Vec<Line> {
        let ending = outcome.facts.iter().filter_map(|fact| {
            Some(match fact {
                Fact::JobStarted { id, .. } => dim(&format!("job {id}")),
                Fact::JobOver(_) => dim("ended"),
                Fact::Exited(status) if *status != 0 => styled(BAD, &format!("exit {status}")),
                Fact::TimedOut(_) => styled(WARNING, "timed out"),
                Fact::Interrupted => styled(WARNING, "interrupted"),
                Fact::Denied => styled(WARNING, "denied"),
                _ => return None,
            })
        });
        let ending = ending.fold(Line::default(), |line, fact| line + dim(" · ") + fact);
        let mark = if outcome.success { styled(GOOD, "● ") } else { styled(BAD, "✗ ") };
        self.heading(mark, ending + note, width)
    }

    fn heading(&self, mark: Line, note: Line, width: usize) -> Vec<Line> {
        // The result of a question repeats it.
        let subject = if self.call.heading.kind == ToolKind::Question { "" } else { &self.call.heading.subject };
        let mut lines = subject[..subject.floor_char_boundary(SUBJECT_BYTES)].trim().lines();
        let subject = lines.next().map_or_else(Line::default, |first| plain(&format!(" {first}")));
        let subject = subject + dim(if lines.next().is_some() { " …" } else { "" });
        let text = clip(bold(&self.call.title) + subject, LINE_ROWS * width);
        Paragraph::hanging(mark, text + note).rows(width)
    }

    fn excerpt(&self, outcome: &Outcome, whole: bool, width: usize) -> Vec<Line> {
        let text = outcome.text_for_people();
        let lines: Vec<&str> = text.trim_end().trim_start_matches('\n').lines().collect();
        let most = if outcome.success { OUTPUT_LINES } else { FAILURE_LINES };
        let hidden = if whole || lines.len() <= most + 1 { 0 } else { lines.len() - most };
        let style = if outcome.success && !whole { DIM } else { Style::PLAIN };
        let row = |line: &&str| {
            let text = output_line(style, line);
            let text = if whole { text } else { clip(text, (width - 4) * if outcome.success { 1 } else { LINE_ROWS }) };
            output_rows(text, width)
        };
        if self.shows() == Shows::End {
            let (earlier, shown) = lines.split_at(hidden);
            left_out(count_with_cut_lines(earlier), "earlier").into_iter().chain(shown.iter().flat_map(row)).collect()
        } else {
            let (shown, more) = lines.split_at(lines.len() - hidden);
            shown.iter().flat_map(row).chain(left_out(count_with_cut_lines(more), "more")).collect()
        }
    }
}

/// The changes of a call that have a diff to show.
pub fn edits_of(call: &FinishedCall) -> Vec<&Change> {
    call.changes.iter().filter(|change| !change.diff.hunks.is_empty()).collect()
}

/// One line of a result, behind its bar.
pub fn output_rows(text: Line, width: usize) -> Vec<Line> {
    Paragraph { rest: dim("  │ "), ..Paragraph::hanging(dim("  │ "), text) }.rows(width)
}

fn diff_rows(Change { path, diff, .. }: &Change, whole: bool, width: usize) -> Vec<Line> {
    let mut lines = diff::paragraphs(path, diff, printable);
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

/// The diff of each edit, under its file's name if there are several.
fn edit_rows(edits: &[&Change], whole: bool, width: usize) -> Vec<Line> {
    let mut rows = Vec::new();
    for (index, edit) in edits.iter().enumerate() {
        if index == DIFF_FILES && !whole {
            rows.push(margin() + dim(&format!("⋮ {} · Ctrl+O", count(edits.len() - index, "more file"))));
            break;
        }
        if edits.len() > 1 {
            rows.extend(Paragraph::indented(dim(&edit.path.to_string_lossy())).rows(width));
        }
        rows.extend(diff_rows(edit, whole, width));
    }
    rows
}

/// Each file that a subagent changed, and what became of it in the end.
fn file_rows(changes: &[Change], whole: bool, width: usize) -> Vec<Line> {
    let files = Changes { files: changes.into(), gaps: Vec::new() }.net();
    let shown = if whole { files.len() } else { files.len().min(FAILURE_LINES) };
    let rows = files.iter().take(shown).flat_map(|file| {
        let verb = dim(&format!("  {} ", words::what_became_of(file)));
        Paragraph::hanging(verb, plain(&file.path.to_string_lossy())).rows(width)
    });
    let hidden = files.len() - shown;
    rows.chain((hidden > 0).then(|| margin() + dim(&format!("⋮ {}", count(hidden, "more file"))))).collect()
}

/// A progress bar redraws itself after carriage returns; only its last state counts.
pub fn output_line(style: Style, line: &str) -> Line {
    styled(style, line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default())
}

fn left_out(lines: usize, which: &str) -> Option<Line> {
    (lines > 0).then(|| margin() + dim(&format!("⋮ {} · Ctrl+O", count(lines, &format!("{which} line")))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chat::layout::texts;

    #[test]
    fn a_diff_that_was_cut_still_counts_all_that_is_hidden() {
        let diff = Diff { hunks: format!("@@ -0,0 +1,900 @@\n{}", "+a\n".repeat(50)).into(), added: 900, removed: 0 };
        let change = Change { diff, ..Change::new("a".into(), None, None) };
        assert_eq!(texts(&diff_rows(&change, false, 80))[DIFF_LINES], "  ⋮ 870 more changed lines · Ctrl+O");
    }
}
