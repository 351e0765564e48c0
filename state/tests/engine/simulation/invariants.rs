//! What must hold after every step, judged from the effects alone.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use crystal_state::Text;

use super::files::History;
use super::guards::{self, Verdicts};
use super::jobs::Jobs;
use super::setup::{FORBIDDEN, MODEL_CALLS, READER, SUBFOLDER_RULE, TOOL_CALLS, dollars};
use super::{context, words};
use crate::bench::*;

/// What a provider would sign reasoning with, after the first `entries` of a request.
pub fn signature(request: &Request, entries: usize) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&request.model.id.name, &request.system, request.tools.len()).hash(&mut hasher);
    for entry in &request.entries[..entries] {
        match entry {
            Entry::Message(message) => message.text.len().hash(&mut hasher),
            Entry::Round(round) => {
                round.results().for_each(|result| (&result.call, result.outcome.text.len()).hash(&mut hasher))
            }
        }
    }
    hasher.finish()
}

/// How often the simulation has reached each stage, by its name.
pub type Reached = BTreeMap<&'static str, u64>;

#[derive(Default)]
pub struct Checker {
    pub turns: u64,
    pub reached: Reached,
    pub files: History,
    pub jobs: Jobs,
    pub verdicts: Verdicts,
    /// The command that ended last in this session, and whether it failed.
    pub last_command: Option<(String, bool)>,
    /// The session that the last undo left, and the one that it made.
    pub last_undo: Option<(SessionId, SessionId)>,
    smallest_window: Option<Tokens>,
    process: Process,
}

#[derive(Default)]
struct Process {
    in_turn: bool,
    planning: bool,
    /// The user's words in the running turn.
    task: Vec<Text>,
    job_count: usize,
    /// In the order asked.
    unanswered: VecDeque<Text>,
    /// How many have begun and not ended.
    checkpoints: u32,
    denied: bool,
    /// A command or a write has run in this turn.
    has_acted: bool,
    /// The tokens of the prompts of this turn, which are all that has a price.
    billed_in_turn: Tokens,
    /// How many turns in a row a hook has started.
    hooked_turns: u32,
    /// The lead has been given the instructions of the subfolder, or is due them.
    knows_subfolder: bool,
    /// The next session goes on with the same work.
    is_branching: bool,
    has_opened: bool,
    /// A summary was asked for since the last round.
    has_compacted: bool,
    /// The request of the last round, unless history has been edited since.
    previous: Option<Arc<Request>>,
    /// The session's total of tokens, as the server has billed it.
    total: Option<Tokens>,
    /// Each archive as a fold of its records.
    folds: BTreeMap<SessionId, (usize, Conversation)>,
}

impl Checker {
    pub fn restart(&mut self) {
        (self.process, self.jobs) = Default::default();
    }

    pub fn reach(&mut self, stage: &'static str, times: u64) {
        *self.reached.entry(stage).or_default() += times;
    }

    /// The number of the running turn, if one is running.
    pub fn turn(&self) -> Option<u64> {
        self.process.in_turn.then_some(self.turns)
    }

    pub fn has_acted(&self) -> bool {
        self.process.in_turn && self.process.has_acted
    }

    pub fn billed(&mut self, usage: &Usage) {
        self.process.billed_in_turn += usage.input;
        self.process.total = self.process.total.map(|total| total + usage.total());
    }

    pub fn answered(&mut self, ask: &Ask, answer: &Answer) {
        self.process.denied |=
            matches!((ask, answer), (Ask::Approval(_) | Ask::Questions(_), Answer::Dismissed | Answer::Deny(_)));
    }

    pub fn check(&mut self, bench: &mut Bench) {
        let effects = std::mem::take(&mut bench.effects);
        self.smallest_window = Some(self.smallest_window.unwrap_or(Tokens::MAX).min(bench.usage.window));
        for (index, effect) in effects.iter().enumerate() {
            match effect {
                Effect::Request(_, request) => {
                    check_request(request);
                    match effects.get(index + 1) {
                        Some(Effect::Report(Report::Event(Event::ModelRoundOpened))) => {
                            self.check_round(request, bench)
                        }
                        Some(Effect::Report(Report::Event(Event::SubagentProgressed { event, .. })))
                            if **event == Event::ModelRoundOpened =>
                        {
                            self.check_cost(bench)
                        }
                        _ => {}
                    }
                }
                Effect::BeginCheckpoint(..) => self.process.checkpoints += 1,
                Effect::EndCheckpoint(..) => {
                    self.process.checkpoints =
                        self.process.checkpoints.checked_sub(1).expect("no checkpoint has begun");
                }
                Effect::RunHook(..) => assert!(self.process.checkpoints > 0, "a hook runs outside a checkpoint"),
                Effect::Execute(_, execution) => self.check_execution(execution, bench),
                Effect::StopJob(id) => _ = self.jobs.stopping.insert(*id),
                Effect::StopJobs => {
                    assert!(!self.process.is_branching, "a branch stopped the jobs");
                    self.jobs.running.clear();
                }
                Effect::Query(_, query) => self.follow_query(query, bench),
                Effect::Append(ArchiveId { child: None, .. }, record) => self.archived(record, bench),
                Effect::Append(_, first) if first.number == 1 => {
                    assert!(!guards::task_of(first).starts_with(FORBIDDEN), "an agent ran that a rule denies");
                    self.reach("named agents", guards::task_of(first).starts_with(READER).into());
                }
                Effect::Save(snapshot) if effects[index..].iter().all(|later| !matches!(later, Effect::Append(..))) => {
                    self.process.check_snapshot(snapshot, bench);
                }
                Effect::Report(Report::Event(event)) => self.observe(event, bench),
                _ => {}
            }
        }
        // A job counts from the result of its call, which may wait for a hook.
        if bench.tools.is_empty() {
            assert_eq!(self.process.job_count, self.jobs.running.len(), "the count of jobs is wrong");
        }
        let total = bench.usage.session.map(|usage| usage.total());
        assert_eq!(
            *self.process.total.get_or_insert(total.unwrap()),
            total.unwrap(),
            "the total is not what was billed"
        );
    }

    fn check_round(&mut self, request: &Arc<Request>, bench: &Bench) {
        let records = bench.store.archive(&request.session);
        let window = self.smallest_window.unwrap_or(bench.usage.window);
        self.reach("words that were only pointed to", words::check(request, records, window) as u64);
        self.process.check_round(request);
        self.check_cost(bench);
        context::check_calls(request, records);
        if self.process.knows_subfolder {
            context::check_instructions(request);
        }
        // A job may end while a summary is written, and is then told of a round later.
        if !std::mem::take(&mut self.process.has_compacted) {
            self.jobs.check_archive(records);
        }
    }

    fn check_cost(&self, bench: &Bench) {
        let spent = dollars(self.process.billed_in_turn);
        assert!(
            bench.launch.budgets.cost.is_none_or(|limit| spent < limit + 1e-9),
            "a round began past the cost limit"
        );
    }

    fn check_execution(&mut self, execution: &Execution, bench: &Bench) {
        guards::check_rules(execution, bench);
        match &execution.operation {
            Operation::Bash(bash) if !bash.unsandboxed => {
                assert!(self.process.checkpoints > 0, "a command runs outside a checkpoint");
                self.process.has_acted = true;
            }
            Operation::Write(write) => {
                assert!(!self.process.planning, "a write ran in Plan mode");
                self.verdicts.check_write(&write.content, &bench.store.extensions.hooks);
                self.process.has_acted = true;
            }
            Operation::Read(read) => {
                self.process.knows_subfolder |= execution.archive.child.is_none() && read.path.starts_with("sub/");
            }
            _ => {}
        }
    }

    fn follow_query(&mut self, query: &Query, bench: &Bench) {
        match query {
            Query::Branch(query::Branch { before, .. }) => {
                self.process.is_branching = true;
                before.iter().for_each(|message| self.files.goes_back_to(*message));
            }
            Query::Undo(query::Undo { plan, session, branch, .. }) => {
                self.files.check_undo(&bench.files);
                self.reach("restored files", plan.steps.len() as u64);
                self.last_undo = Some((session.clone(), branch.clone()));
            }
            _ => {}
        }
    }

    fn archived(&mut self, Record { number, item, .. }: &Record, bench: &Bench) {
        if let Item::Summary(_) | Item::Revision(_) = item {
            self.process.previous = None;
        }
        match item {
            Item::Message(message) if message.author == Author::User => {
                self.files.message_archived(*number, &bench.files)
            }
            Item::Message(message) => self.reach("lost jobs", message.text.ends_with("no longer running.]").into()),
            Item::Revision(Revision::Clear { .. }) => self.reach("clearings", 1),
            Item::Changes(item) if item.call.is_none() && self.process.in_turn => {
                self.reach("files changed by jobs", item.changes.files.len() as u64);
            }
            Item::Summary(summary) => {
                self.last_command.iter().for_each(|command| context::check_ledger(&summary.ledger, command));
                self.reach("summaries", 1);
                self.reach("instructions in a ledger", summary.ledger.contains(SUBFOLDER_RULE).into());
            }
            _ => {}
        }
    }

    fn check_report(&mut self, report: &TurnReport, bench: &Bench) {
        assert!(report.model_calls <= MODEL_CALLS && report.tool_calls <= TOOL_CALLS, "a budget was overspent");
        if bench.launch.answer_schema.is_some() && report.ending == Ending::Completed {
            let answer: Value = serde_json::from_str(&report.answer).expect("the answer is JSON");
            assert!(answer.get("done").is_some(), "the answer does not fit the schema");
            self.reach("answers that fit a schema", 1);
        }
        self.files.check_receipt(&report.receipt, &bench.files);
        self.reach(
            "named files",
            report.receipt.gaps.iter().filter(|gap| matches!(gap, Gap::File { .. })).count() as u64,
        );
        self.reach("cost limits", (report.ending == Ending::CostLimit).into());
    }

    fn observe(&mut self, event: &Event, bench: &Bench) {
        let process = &mut self.process;
        match event {
            Event::SessionStarted(_) => {
                (process.previous, process.total, process.knows_subfolder) = (None, None, false);
                self.last_command = None;
                if !std::mem::take(&mut process.is_branching) && process.has_opened {
                    self.files.forget();
                }
                process.has_opened = true;
            }
            Event::JobCountChanged(count) => process.job_count = *count,
            Event::ActivityChanged(Activity::Compacting) => process.has_compacted = true,
            Event::ChromeChanged(chrome) => (process.planning, process.previous) = (chrome.mode == Mode::Plan, None),
            Event::UserMessageSent(message) => {
                if message.author == Author::Engine {
                    process.hooked_turns += 1;
                    assert!(process.hooked_turns <= 8, "a hook starts turns without end");
                    return self.reach("turns that a hook began", 1);
                }
                process.task.push(message.text.clone());
                if message.author == Author::User {
                    process.hooked_turns = 0;
                }
            }
            Event::TurnStarted => {
                assert!(!std::mem::replace(&mut process.in_turn, true), "two turns at once");
                assert_eq!(process.checkpoints, 0, "a checkpoint was never ended");
                (process.denied, process.has_acted, process.billed_in_turn) = (false, false, 0);
                self.files.turn_began(&bench.files);
            }
            Event::ToolCallsIssued(calls) => process.unanswered.extend(calls.iter().map(|call| call.id().clone())),
            Event::ToolResultsReceived(results) => {
                assert!(
                    results.iter().all(|result| process.unanswered.pop_front().as_ref() == Some(result.call.id())),
                    "a result is out of order, or for no open call"
                );
            }
            Event::TurnFinished(report) => {
                assert!(std::mem::take(&mut process.in_turn) && process.unanswered.is_empty(), "a call has no result");
                assert_eq!(report.denied, std::mem::take(&mut process.denied), "denials are misreported");
                assert_eq!(process.checkpoints, 0, "a turn ends inside a checkpoint");
                process.task.clear();
                self.check_report(report, bench);
                self.turns += 1;
            }
            _ => {}
        }
    }
}

fn check_request(request: &Request) {
    assert!(request.max_tokens > 0 && request.max_tokens < request.window);
    // The engine may go by the server's count, which is up to a fifth under the estimate.
    let size = request.tokens();
    assert!(size * 4 / 5 <= request.window, "a request of {size} is over the window of {}", request.window);

    let is_summary =
        |entry: &Entry| entry.message().is_some_and(|message| message.text.starts_with("The earlier part"));
    assert!(!request.entries.iter().skip(1).any(is_summary), "a summary is not alone at the start");

    let mut ids = BTreeSet::new();
    for (index, round) in request.entries.iter().enumerate().filter_map(|(index, entry)| Some((index, entry.round()?)))
    {
        assert!(round.reply().calls().map(|call| &call.id).eq(round.results().map(|result| &result.call)), "unpaired");
        assert!(round.results().all(|result| ids.insert(&result.call)), "a call id is used twice");
        assert!(
            round.results().all(|result| !result.outcome.text.starts_with("This result was lost")),
            "a result was never recorded"
        );
        for opaque in round.reply().parts.iter().filter_map(|part| part.opaque.as_ref()) {
            assert_eq!(opaque.state, json!(signature(request, index)), "reasoning is signed for another history");
        }
    }
}

impl Process {
    fn check_round(&mut self, request: &Arc<Request>) {
        let mut messages = request.entries.iter().filter_map(Entry::message).map(|message| &message.text);
        assert!(
            self.task.iter().all(|words| messages.any(|text| text == words)),
            "the running task is not word for word"
        );
        if let Some(previous) =
            self.previous.replace(request.clone()).filter(|previous| previous.system == request.system)
        {
            let same_footing = previous.model == request.model && previous.tools == request.tools;
            assert!(!same_footing || request.entries.starts_with(&previous.entries), "the cached prefix changed");
        }
    }

    /// A snapshot holds nothing of the conversation that its archive could not rebuild.
    fn check_snapshot(&mut self, snapshot: &Snapshot, bench: &Bench) {
        let (applied, fold) = self.folds.entry(snapshot.header.id.clone()).or_default();
        let records = bench.store.archive(&snapshot.header.id);
        records[*applied..].iter().for_each(|record| fold.apply(record));
        *applied = records.len();
        assert!(
            fold.entries().map(gist).eq(snapshot.conversation.entries().map(gist)),
            "the snapshot and the archive disagree"
        );
    }
}

/// An entry without its opaque state, which a fold keeps until it is next sent.
fn gist(entry: &Entry) -> (Option<&Message>, Vec<&Content>, Vec<&ToolResult>) {
    let parts = entry.round().into_iter().flat_map(|round| &round.reply().parts).map(|part| &part.content);
    (entry.message(), parts.collect(), entry.round().into_iter().flat_map(Round::results).collect())
}
