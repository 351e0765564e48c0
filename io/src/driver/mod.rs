//! The loop around the engine: take an input, step, hand each effect to a worker or the front end.
//!
//! It sleeps until the next input or timer. Nothing polls, and all that can wait for a lock or a disk, but for the
//! append to an archive, is left to other threads.

mod clock;
mod lane;
mod launcher;
mod prompt_history;
mod recorder;
mod services;
mod session;
mod storage;
mod workers;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};

use crystal_state::extension::Search;
use crystal_state::front_end::{Event, Report};
use crystal_state::id::{QueryId, RequestId, SessionId, TaskId};
use crystal_state::query::Query;
use crystal_state::text::few_notes;
use crystal_state::tool::Outcome;
use crystal_state::{Effect, Engine, Input, Time};

pub use self::clock::Clock;
pub use self::launcher::Launcher;
use self::recorder::Recorder;
use self::services::Services;
pub use self::session::{Remote, Session};
use self::storage::Storage;
use self::workers::Workers;
use crate::Cancel;
use crate::tool::{Progress, Toolbox};

struct Driver {
    engine: Engine,
    clock: Clock,
    inbox: Receiver<Input>,
    sender: Sender<Input>,
    timers: BinaryHeap<Reverse<Time>>,
    services: Arc<Services>,
    storage: Storage,
    workers: Workers,
    running: BTreeMap<Running, Cancel>,
    recorder: Option<Recorder>,
    /// For the front end, once the step that made them has been carried out.
    reports: Vec<Report>,
    session: Option<SessionId>,
    closed: Option<Closed>,
}

/// The engine's last event, which the front end gets once all is written.
struct Closed {
    saved: Option<SessionId>,
}

/// Something that a worker is doing, and that can be cancelled.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Running {
    Request(RequestId),
    Task(TaskId),
}

impl Driver {
    fn run(mut self, mut observer: impl FnMut(Report)) {
        loop {
            self.reports.drain(..).for_each(&mut observer);
            if let Some(closed) = self.closed.take() {
                return self.finish(closed, observer);
            }
            self.step();
        }
    }

    fn step(&mut self) {
        let input = self.next_input();
        match input {
            Input::Replied(id, _) => self.running.remove(&Running::Request(id)),
            Input::Finished(id, _) => self.running.remove(&Running::Task(id)),
            _ => None,
        };
        let now = self.clock.now();
        if let Some(recorder) = &self.recorder {
            recorder.step(now, &input);
        }
        let has_changes = matches!(input, Input::Changed(..));
        let effects = self.engine.step(now, input);
        self.carry_out(effects);
        if let Some(session) = self.session.as_ref().filter(|_| has_changes) {
            self.services.toolbox.checkpoints.settle(session);
        }
    }

    fn next_input(&mut self) -> Input {
        loop {
            let Some(&Reverse(due)) = self.timers.peek() else {
                return self.inbox.recv().expect("the driver holds a sender");
            };
            let wait = due.since(self.clock.now());
            if wait.is_zero() {
                self.timers.pop();
                return Input::Wake;
            }
            if let Ok(input) = self.inbox.recv_timeout(wait) {
                return input;
            }
        }
    }

    fn post(&self, input: Input) {
        let _ = self.sender.send(input);
    }

    fn carry_out(&mut self, effects: Vec<Effect>) {
        for effect in effects {
            match effect {
                Effect::Report(report) => self.report(report),
                Effect::Wake(at) => self.timers.push(Reverse(at)),
                Effect::Request(id, request) => {
                    let cancel = self.track(Running::Request(id));
                    self.spawn(move |services, post| {
                        let on_delta = &mut |delta| post(Input::Streamed(id, delta));
                        Input::Replied(id, services.providers.stream(&request, &cancel, on_delta))
                    });
                }
                Effect::Inspect(id, inspection) => {
                    self.spawn(move |services, _| Input::Inspected(id, services.toolbox.inspect(&inspection)));
                }
                Effect::Execute(id, execution) => {
                    self.start_task(id, move |toolbox, cancel, report| toolbox.run(&execution, cancel, report));
                }
                Effect::PassReplies(id, replies) => {
                    self.services.askers.lock().unwrap().remove(&id).map(|asker| asker.send(replies));
                }
                Effect::RunHook(id, run) => {
                    self.start_task(id, move |toolbox, cancel, _| toolbox.extensions.run_hook(&run, cancel));
                }
                Effect::PrepareCheckpoint(roots) => {
                    roots.iter().for_each(|root| self.services.toolbox.checkpoints.prepare(root))
                }
                Effect::BeginCheckpoint(id, roots) => {
                    let session = self.session.clone().expect("programs run only in a session");
                    self.start_task(id, move |toolbox, cancel, _| {
                        roots.iter().for_each(|root| toolbox.checkpoints.begin(root, &session, cancel));
                        Outcome::success("")
                    });
                }
                Effect::EndCheckpoint(id, roots) => {
                    let session = self.session.clone().expect("programs run only in a session");
                    self.start_task(id, move |toolbox, _, report| {
                        let changes = roots.iter().map(|root| toolbox.checkpoints.end(root, &session));
                        changes.filter(|changes| !changes.is_empty()).map(Progress::Changed).for_each(report);
                        Outcome::success("")
                    });
                }
                Effect::Discover(number, search) => self.discover(number, search),
                Effect::Query(id, query) => self.query(id, query),
                Effect::CancelRequest(id) => self.cancel(Running::Request(id)),
                Effect::CancelTask(id) => self.cancel(Running::Task(id)),
                Effect::DetachTask(id) => self.running.get(&Running::Task(id)).into_iter().for_each(Cancel::detach),
                Effect::StopJob(id) => self.services.toolbox.cancel_job(id),
                Effect::StopJobs => self.services.toolbox.cancel_jobs(),
                Effect::Append(archive, record) => self.storage.append(&archive, &record),
                Effect::Save(snapshot) => self.storage.save(*snapshot),
                Effect::Release(session) => self.storage.release(session),
                Effect::Remember(preference) => self.storage.remember(preference),
            }
        }
    }

    fn report(&mut self, report: Report) {
        match report {
            Report::Event(Event::Closed { saved }) => self.closed = Some(Closed { saved }),
            Report::Event(Event::SessionStarted(ref id)) => {
                self.session = Some(id.clone());
                self.reports.push(report);
            }
            report => self.reports.push(report),
        }
    }

    /// Waits for the last writes, now that the engine has stopped, and tells the front end how they went.
    fn finish(self, Closed { saved }: Closed, mut observer: impl FnMut(Report)) {
        self.services.toolbox.stop_jobs();
        if let Some(session) = self.session {
            self.storage.release(session);
        }
        self.storage.barrier()();
        if let Some(recorder) = self.recorder {
            recorder.finish();
        }
        for input in self.inbox.try_iter() {
            if let Input::Failed(problem) = input {
                observer(Report::Event(Event::ErrorWritten(problem)));
            }
        }
        observer(Report::Event(Event::Closed { saved: saved.filter(|id| self.storage.has_all_of(id)) }));
    }

    fn start_task(
        &mut self,
        id: TaskId,
        task: impl FnOnce(&Toolbox, &Cancel, &(dyn Fn(Progress) + Sync)) -> Outcome + Send + 'static,
    ) {
        let cancel = self.track(Running::Task(id));
        self.spawn(move |services, post| {
            let report = |progress| match progress {
                Progress::Output(output) => post(Input::Progressed(id, output)),
                Progress::Changed(changes) => post(Input::Changed(id, changes)),
                Progress::Asked(questions, replies) => {
                    services.askers.lock().unwrap().insert(id, replies);
                    post(Input::Asked(id, questions));
                }
            };
            Input::Finished(id, task(&services.toolbox, &cancel, &report))
        });
    }

    fn discover(&self, number: u64, search: Search) {
        let (services, sender, wait_for_writes) = (self.services.clone(), self.sender.clone(), self.storage.barrier());
        self.workers.run(move || {
            wait_for_writes();
            let found = services.toolbox.extensions.find(&search, &services.given_servers);
            move || services.toolbox.extensions.adopt(number, found, &sender)
        });
    }

    fn query(&self, id: QueryId, query: Query) {
        let wait_for_writes = self.storage.barrier();
        self.spawn(move |services, post| {
            wait_for_writes();
            let mut notes = Vec::new();
            let found = services.answer(query, &mut notes).map_err(|error| format!("{error:#}"));
            few_notes(notes).into_iter().map(Input::Noticed).for_each(post);
            Input::Found(id, found)
        });
    }

    fn track(&mut self, work: Running) -> Cancel {
        self.running.entry(work).or_default().clone()
    }

    fn cancel(&mut self, work: Running) {
        if let Some(cancel) = self.running.remove(&work) {
            cancel.cancel();
        }
    }

    /// `work` may post inputs as it goes, and returns the last.
    fn spawn(&self, work: impl FnOnce(&Services, &(dyn Fn(Input) + Sync)) -> Input + Send + 'static) {
        let (services, sender) = (self.services.clone(), self.sender.clone());
        self.workers.run(move || {
            let last = work(&services, &|input| drop(sender.send(input)));
            move || drop(sender.send(last))
        });
    }
}
