//! The readable trace. Labels are in [square] brackets, an exit status in (round) ones, omitted lines in <angle> ones.

use crystal_state::change::Change;
use crystal_state::conversation::Message;
use crystal_state::front_end::{Ending, FinishedCall, TurnReport};
use crystal_state::id::SessionId;
use crystal_state::text::{count, head_and_end, preview};
use crystal_state::tool::marker::count_with_cut_lines;
use crystal_state::tool::{Outcome, ToolKind};

use super::trace::TraceItem;
use crate::words;

const HEAD_LINES: usize = 5;
const END_LINES: usize = 5;
const FAILED_END_LINES: usize = 30;
const LINE_LENGTH: usize = 240;

pub fn block(session: &SessionId, label_reply: bool, line: &TraceItem) -> Option<String> {
    Some(match *line {
        TraceItem::Reasoning(text) => format!("[Thinking]\n{}", text.trim()),
        TraceItem::Reply(text) if label_reply => format!("[Assistant]\n{}", text.trim_start_matches('\n')),
        TraceItem::Reply(text) => text.trim_start_matches('\n').into(),
        TraceItem::Tool(finished) => tool(finished),
        TraceItem::Note(text) => format!("[Note] {text}"),
        TraceItem::Error(text) => format!("[Error] {text}"),
        TraceItem::Retry { attempt, of, delay, error } => {
            format!("[Retry] {attempt} of {of} in {:.1} s: {error}", delay.as_secs_f64())
        }
        TraceItem::Stopped { ending: Ending::Interrupted, .. } => "[Stopped] Interrupted.".into(),
        TraceItem::Stopped { ending: Ending::Completed, .. } => {
            "[Stopped] A call or a question needed you. To let more pass unasked, see --approval.".into()
        }
        TraceItem::Session { saved: true } => format!("[Session] {session}"),
        TraceItem::Started | TraceItem::Finished(_) | TraceItem::Stopped { .. } | TraceItem::Session { .. } => {
            return None;
        }
    })
}

pub fn message(message: &Message) -> String {
    format!("[User] {}", message.text.trim().replace('\n', "\n  "))
}

pub fn receipt(TurnReport { receipt, usage, .. }: &TurnReport) -> String {
    let file = |file: &Change| {
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        format!("{name} {} +{} -{}", words::what_became_of(file), file.diff.added, file.diff.removed)
    };
    let command = receipt.command.iter().map(|command| {
        let ending = command.status.map_or("stopped".into(), |status| format!("exit {status}"));
        format!("{} ({ending})", preview(&command.script, 60))
    });
    let spent = [Some(words::duration(receipt.duration)), usage.turn.cost.map(words::cost)];
    let facts: Vec<_> = receipt.files.iter().map(file).chain(command).chain(spent.into_iter().flatten()).collect();
    format!("[Receipt] {}", facts.join(" · "))
}

fn tool(FinishedCall { call, outcome, .. }: &FinishedCall) -> String {
    let status = outcome.exit_status();
    let mut lines: Vec<&str> = outcome.text.lines().collect();
    // That line is for the model. The trace has its own form of it.
    lines.pop_if(|last| status.is_some_and(|status| **last == Outcome::exit_line(status)));
    let excerpt = |lines: &[&str]| -> Vec<String> {
        lines.iter().map(|line| head_and_end(line, LINE_LENGTH, |_| " … ".into()).into()).collect()
    };
    let omitted = |lines: &[&str]| {
        (!lines.is_empty()).then(|| format!("<{} omitted>", count(count_with_cut_lines(lines), "line")))
    };

    let body: Vec<String> = match status {
        // A command that was stopped has no status, and its output may be just as long.
        _ if status.is_some() || call.heading.kind == ToolKind::Run => {
            let hidden = lines.len().saturating_sub(if outcome.success { END_LINES } else { FAILED_END_LINES });
            let exit = status.map(|status| format!("(exit {status})"));
            omitted(&lines[..hidden]).into_iter().chain(excerpt(&lines[hidden..])).chain(exit).collect()
        }
        _ if !outcome.success || call.heading.kind == ToolKind::Edit => lines.into_iter().map(String::from).collect(),
        _ => {
            let (head, rest) = lines.split_at(lines.len().min(HEAD_LINES));
            excerpt(head).into_iter().chain(omitted(rest)).collect()
        }
    };
    let failed = if outcome.success || status.is_some() { "" } else { " failed" };
    let title = format!("[{}{failed}] {}", call.tool, call.heading.subject.replace('\n', "\n  "));
    body.iter().fold(title.trim_end().to_owned(), |block, line| block + format!("\n  {line}").trim_end_matches(' '))
}
