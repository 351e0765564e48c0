//! What must hold after every step, judged from the effects alone.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use crystal_state::Text;

use super::words;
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

#[derive(Default)]
pub struct Checker {
    pub turns: u64,
    pub summaries: u64,
    pub clearings: u64,
    /// How often some words of the user's were only pointed to.
    pub pointers: usize,
    smallest_window: Option<Tokens>,
    process: Process,
}

#[derive(Default)]
struct Process {
    in_turn: bool,
    planning: bool,
    /// The user's words in the running turn.
    task: Vec<Text>,
    /// In the order asked.
    unanswered: VecDeque<Text>,
    /// How many have begun and not ended.
    checkpoints: u32,
    denied: bool,
    /// The request of the last round, unless history has been edited since.
    previous: Option<Arc<Request>>,
    /// The session's total of tokens, as the server has billed it.
    total: Option<Tokens>,
    /// Each archive as a fold of its records.
    folds: BTreeMap<SessionId, (usize, Conversation)>,
}

impl Checker {
    pub fn restart(&mut self) {
        self.process = Process::default();
    }

    pub fn billed(&mut self, usage: &Usage) {
        self.process.total = self.process.total.map(|total| total + usage.total());
    }

    pub fn answered(&mut self, ask: &Ask, answer: &Answer) {
        self.process.denied |=
            matches!((ask, answer), (Ask::Approval(_) | Ask::Questions(_), Answer::Dismissed | Answer::Deny(_)));
    }

    pub fn check(&mut self, bench: &mut Bench) {
        let effects = std::mem::take(&mut bench.effects);
        for (index, effect) in effects.iter().enumerate() {
            match effect {
                Effect::Request(_, request) => {
                    check_request(request);
                    if effects.get(index + 1) == Some(&Effect::Report(Report::Event(Event::ModelRoundOpened))) {
                        self.process.check_round(request);
                        let window = self.smallest_window.unwrap_or(Tokens::MAX).min(bench.usage.window);
                        self.smallest_window = Some(window);
                        self.pointers += words::check(request, bench.store.archive(&request.session), window);
                    }
                }
                Effect::BeginCheckpoint(..) => self.process.checkpoints += 1,
                Effect::EndCheckpoint(..) => {
                    self.process.checkpoints =
                        self.process.checkpoints.checked_sub(1).expect("no checkpoint has begun");
                }
                Effect::RunHook(..) => assert!(self.process.checkpoints > 0, "a hook runs outside a checkpoint"),
                Effect::Execute(_, execution) if let Operation::Bash(bash) = &execution.operation => {
                    assert!(bash.unsandboxed || self.process.checkpoints > 0, "a command runs outside a checkpoint");
                }
                Effect::Execute(_, execution) if matches!(execution.operation, Operation::Write(_)) => {
                    assert!(!self.process.planning, "a write ran in Plan mode");
                }
                Effect::Append(ArchiveId { child: None, .. }, record) => self.archived(&record.item),
                Effect::Save(snapshot) if effects[index..].iter().all(|later| !matches!(later, Effect::Append(..))) => {
                    self.process.check_snapshot(snapshot, bench);
                }
                Effect::Report(Report::Event(event)) => self.observe(event),
                _ => {}
            }
        }
        let total = bench.usage.session.map(|usage| usage.total());
        assert_eq!(
            *self.process.total.get_or_insert(total.unwrap()),
            total.unwrap(),
            "the total is not what was billed"
        );
    }

    fn archived(&mut self, item: &Item) {
        if let Item::Summary(_) | Item::Revision(_) = item {
            self.process.previous = None;
        }
        self.clearings += u64::from(matches!(item, Item::Revision(Revision::Clear { .. })));
        self.summaries += u64::from(matches!(item, Item::Summary(_)));
    }

    fn observe(&mut self, event: &Event) {
        let process = &mut self.process;
        match event {
            Event::SessionStarted(_) => (process.previous, process.total) = (None, None),
            Event::ChromeChanged(chrome) => (process.planning, process.previous) = (chrome.mode == Mode::Plan, None),
            Event::UserMessageSent(message) => process.task.push(message.text.clone()),
            Event::TurnStarted => {
                assert!(!std::mem::replace(&mut process.in_turn, true), "two turns at once");
                assert_eq!(process.checkpoints, 0, "a checkpoint was never ended");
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
                assert!(report.model_calls <= 25 && report.tool_calls <= 60, "a budget was overspent");
                process.task.clear();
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
