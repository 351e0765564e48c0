//! What stands around the input box: progress, todos and queued text above it, and the status bar below.

use std::time::Duration;

use crystal_io::terminal::Line;
use crystal_state::approval::ApprovalMode;
use crystal_state::front_end::{Activity, Event, StatusBar};
use crystal_state::mode::Mode;
use crystal_state::request::Delta;
use crystal_state::text::{count, preview};
use crystal_state::todo::{Todo, TodoStatus};
use crystal_state::usage::UsageReport;
use crystal_state::{Text, Time};

use super::layout::{Paragraph, clip, window};
use super::theme::{BAD, DIM, SPECIAL, WARNING, accent, dim, margin, plain, styled};
use super::{listing, words};

const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
const SPINNER_STEP_MS: u64 = 100;
/// Loading that is over sooner is never shown.
const NOTICEABLE: Duration = Duration::from_millis(200);
/// The most characters that are shown of the folder's name, and of the branch's.
const LONGEST_NAME: usize = 24;
const TODO_ROWS: usize = 5;
const QUEUE_ROWS: usize = 3;

#[derive(Default)]
pub struct Dashboard {
    pub bar: Option<StatusBar>,
    pub branch: Option<String>,
    pub job_count: usize,
    activity: Activity,
    busy_since: Time,
    /// What the stream shows the model to be doing.
    doing: Option<String>,
    retry: Option<Retry>,
    usage: UsageReport,
    todos: Vec<Todo>,
    queue: Vec<Text>,
}

struct Retry {
    at: Time,
    attempt: String,
    error: String,
}

impl Dashboard {
    pub fn update(&mut self, event: &Event, now: Time) {
        match event {
            Event::ChromeChanged(bar) => self.bar = Some(bar.clone()),
            Event::ActivityChanged(activity) => {
                if !self.is_busy() {
                    self.busy_since = now;
                }
                self.retry.take_if(|_| *activity != Activity::BackingOff);
                (self.activity, self.doing) = (*activity, None);
            }
            Event::StreamReceived(delta) => {
                self.doing = Some(match delta {
                    Delta::Text(_) => "Writing".into(),
                    Delta::Reasoning(_) => "Thinking".into(),
                    Delta::Call(title) => format!("Preparing {title}"),
                });
            }
            Event::RetryScheduled { attempt, of, delay, error } => {
                self.retry =
                    Some(Retry { at: now + *delay, attempt: format!("{attempt} of {of}"), error: preview(error, 300) });
            }
            Event::UsageChanged(usage) => self.usage = *usage,
            Event::TurnFinished(report) => self.usage = report.usage,
            Event::JobCountChanged(count) => self.job_count = *count,
            Event::TodosChanged(todos) => self.todos = todos.clone(),
            Event::QueueChanged(queue) => self.queue = queue.clone(),
            _ => {}
        }
    }

    pub fn is_busy(&self) -> bool {
        self.activity != Activity::Idle
    }

    pub fn is_stopping(&self) -> bool {
        self.activity == Activity::Stopping
    }

    pub fn elapsed(&self, now: Time) -> Duration {
        now.since(self.busy_since)
    }

    pub fn next_tick(&self, now: Time) -> Option<Time> {
        self.is_busy().then_some(Time((now.0 / SPINNER_STEP_MS + 1) * SPINNER_STEP_MS))
    }

    pub fn placeholder(&self, width: usize) -> &'static str {
        match (self.queue.is_empty(), self.activity) {
            (false, _) => "Enter sends what is queued now",
            (_, Activity::Idle | Activity::Loading) if width < 50 => "Ask anything · /help",
            (_, Activity::Idle | Activity::Loading) => "Ask anything · / commands · @ files · ! shell",
            _ => "Type to queue a follow-up",
        }
    }

    pub fn rows_above(&self, now: Time, width: usize) -> Vec<Line> {
        let mut rows = self.progress(now, width);
        if let Some(open) = self.todos.iter().position(|todo| todo.status != TodoStatus::Completed) {
            let shown = window(open + 1, self.todos.len(), if self.is_busy() { TODO_ROWS } else { 3 });
            rows.extend(
                self.todos[shown].chunks(1).map(|todo| clip(listing::todos(todo, usize::MAX).remove(0), width)),
            );
        }
        let queued = self.queue.iter().take(QUEUE_ROWS).map(|text| dim("  ↳ Queued: ") + plain(&preview(text, width)));
        let more = self.queue.len().checked_sub(QUEUE_ROWS + 1).map(|more| dim(&format!("  ↳ and {} more", more + 1)));
        rows.extend(queued.chain(more).map(|row| clip(row, width)));
        rows
    }

    fn progress(&self, now: Time, width: usize) -> Vec<Line> {
        let retry = self.retry.as_ref().filter(|retry| retry.at > now);
        let activity = match (retry, self.activity) {
            (_, Activity::Idle) => return Vec::new(),
            (_, Activity::Loading) if self.elapsed(now) < NOTICEABLE => return Vec::new(),
            (Some(Retry { at, attempt, .. }), _) => {
                &format!("Retry {attempt} in {}", words::duration(at.since(now) + Duration::from_millis(999)))
            }
            (_, Activity::Loading) => "Loading",
            (_, Activity::Requesting | Activity::BackingOff) => self.doing.as_deref().unwrap_or("Waiting"),
            (_, Activity::RunningTools) => "Running",
            (_, Activity::Compacting) => "Compacting",
            (_, Activity::AnsweringSideQuestion) => "Answering",
            (_, Activity::Stopping) => "Stopping",
        };
        let spinner = SPINNER[(now.0 / SPINNER_STEP_MS % SPINNER.len() as u64) as usize];
        let facts = dim(&format!(" · {} · Esc interrupts", words::duration(self.elapsed(now))));
        let mut rows = vec![clip(accent(&format!("{spinner} {activity}")) + facts, width)];
        rows.extend(retry.into_iter().flat_map(|retry| Paragraph::indented(dim(&retry.error)).rows(width)));
        rows
    }

    /// On a narrow screen, the parts that matter least give way.
    pub fn status_bar(&self, width: usize) -> Line {
        let Some(bar) = &self.bar else { return Line::default() };
        let UsageReport { percent, session, .. } = self.usage;
        let model = [Some(&*bar.model.name), bar.thinking.level().filter(|level| *level != "default")];
        let model = model.into_iter().chain([bar.tier.as_deref(), bar.speed.as_deref()]).flatten();
        let is_unchecked = bar.approval == ApprovalMode::Full;
        let approval = styled(if is_unchecked { BAD } else { DIM }, &format!("{} approval", bar.approval));
        let session = session.filter(|usage| usage.total() > 0);
        let tokens = session.map(|usage| format!("↑{} ↓{}", words::tokens(usage.input), words::tokens(usage.output)));
        let mut parts = vec![
            (0, if bar.mode == Mode::Plan { styled(SPECIAL.bold(), "Plan") } else { accent("Work") }),
            (2, dim(&model.collect::<Vec<_>>().join(" "))),
            (if is_unchecked { 1 } else { 5 }, approval),
            (0, styled(if percent >= 70 { WARNING } else { DIM }, &format!("CTX {percent}%"))),
        ];
        parts.extend(tokens.map(|tokens| (6, dim(&tokens))));
        parts.extend(session.and_then(|usage| usage.cost).map(|cost| (3, dim(&words::cost(cost)))));
        parts.extend((self.job_count > 0).then(|| (1, accent(&count(self.job_count, "job")))));
        let folder = preview(&bar.workspace.file_name().unwrap_or("/".as_ref()).to_string_lossy(), LONGEST_NAME);
        let branch = self.branch.as_ref().map(|branch| format!(" ({})", preview(branch, LONGEST_NAME)));
        parts.push((4, dim(&(folder + branch.as_deref().unwrap_or_default()))));
        let joined = |rank: usize| {
            let kept = parts.iter().filter(|(its_rank, _)| *its_rank <= rank).map(|(_, part)| part.clone());
            margin() + kept.reduce(|bar, part| bar + dim(" · ") + part).unwrap_or_default()
        };
        (0..=6).rev().map(joined).find(|bar| bar.width() <= width).unwrap_or_else(|| clip(joined(0), width))
    }
}
