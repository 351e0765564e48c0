//! The loop around the engine: take an input, step, hand each effect to a worker or the front end.
//!
//! It sleeps until the next input or timer. Nothing polls.

mod clock;
mod launcher;
mod prompt_history;
mod recorder;
mod services;
mod session;
mod workers;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::Arc;

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender};
use crystal_state::front_end::{Event, Report};
use crystal_state::id::{RequestId, SessionId, TaskId};
use crystal_state::{Effect, Engine, Input, Time};

pub use self::clock::Clock;
pub use self::launcher::{Launcher, Untrusted};
use self::recorder::Recorder;
use self::services::Services;
pub use self::session::{Remote, Session};
use self::workers::Workers;
use crate::Cancel;

struct Driver {
    engine: Engine,
    clock: Clock,
    inbox: Receiver<Input>,
    sender: Sender<Input>,
    timers: BinaryHeap<Reverse<Time>>,
    services: Arc<Services>,
    workers: Workers,
    running: HashMap<Task, Cancel>,
    recorder: Option<Recorder>,
    /// For the front end, once the step that made them has been carried out.
    reports: Vec<Report>,
    session: Option<SessionId>,
    /// The last save failed and the user has been told, so a full disk costs one message.
    unsaved: bool,
    closed: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Task {
    Request(u64),
    Tool(u64),
}

impl Driver {
    fn run(mut self, mut observer: impl FnMut(Report)) {
        loop {
            self.reports.drain(..).for_each(&mut observer);
            if self.closed {
                return;
            }
            self.step();
        }
    }

    fn step(&mut self) {
        let input = self.next_input();
        match input {
            Input::Replied(RequestId(id), _) => drop(self.running.remove(&Task::Request(id))),
            Input::Finished(TaskId(id), _) => drop(self.running.remove(&Task::Tool(id))),
            _ => {}
        }
        let now = self.clock.now();
        if let Some(Err(error)) = self.recorder.as_mut().map(|recorder| recorder.step(now, &input)) {
            self.recorder = None;
            self.post(Input::Failed(format!("{error:#}. The recording stops here.")));
        }
        let effects = self.engine.step(now, input);
        self.carry_out(effects);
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
                    let cancel = self.track(Task::Request(id.0));
                    self.spawn(move |services, post| {
                        let on_delta = &mut |delta| post(Input::Streamed(id, delta));
                        Input::Replied(id, services.providers.stream(&request, &cancel, on_delta))
                    });
                }
                Effect::Inspect(id, inspection) => {
                    self.spawn(move |services, _| Input::Inspected(id, services.toolbox.inspect(&inspection)));
                }
                Effect::Execute(id, execution) => {
                    let cancel = self.track(Task::Tool(id.0));
                    self.spawn(move |services, post| {
                        let on_output = &mut |output: &str| post(Input::Progressed(id, output.into()));
                        let built_in = || services.toolbox.run(&execution, &cancel, on_output);
                        Input::Finished(id, services.extensions.run(&execution, &cancel, built_in))
                    });
                }
                Effect::Recall(id, recall) => {
                    let cancel = self.track(Task::Tool(id.0));
                    self.spawn(move |services, _| Input::Finished(id, services.store.recall(&recall, &cancel)));
                }
                Effect::EndTurn(id, end) => {
                    let cancel = self.track(Task::Tool(id.0));
                    self.spawn(move |services, _| Input::Finished(id, services.extensions.end_turn(&end, &cancel)));
                }
                Effect::Discover(number, search) => {
                    let (services, sender) = (self.services.clone(), self.sender.clone());
                    self.workers.run(move || {
                        let found = services.extensions.find(&search);
                        move || services.extensions.adopt(number, found, &sender)
                    });
                }
                Effect::Query(id, query) => self.spawn(move |services, post| {
                    let mut notes = Vec::new();
                    let found = services.answer(query, &mut notes).map_err(|error| format!("{error:#}"));
                    notes.into_iter().map(Input::Noticed).for_each(post);
                    Input::Found(id, found)
                }),
                Effect::CancelRequest(id) => self.cancel(Task::Request(id.0)),
                Effect::CancelTask(id) => self.cancel(Task::Tool(id.0)),
                Effect::StopJobs => self.services.toolbox.stop_jobs(),
                Effect::Append(archive, record) => {
                    // Only a whole save shows that the trouble is over.
                    if let Err(error) = self.services.store.append(&archive, &record) {
                        self.stored(Err(error));
                    }
                }
                Effect::Save(snapshot) => self.stored(self.services.store.save(&snapshot)),
                Effect::Release(session) => self.services.store.release(&session),
                Effect::Remember(preference) => {
                    if let Err(error) = self.services.remember(&preference) {
                        self.post(Input::Failed(format!("{error:#}\nThe choice holds for now, but was not saved.")));
                    }
                }
            }
        }
    }

    fn report(&mut self, mut report: Report) {
        match &mut report {
            Report::Event(Event::SessionStarted(id)) => self.session = Some(id.clone()),
            Report::Event(Event::Closed { saved }) => {
                self.closed = true;
                saved.take_if(|id| !self.services.store.is_saved(id));
                self.services.toolbox.stop_jobs();
                self.session.iter().for_each(|id| self.services.store.release(id));
            }
            _ => {}
        }
        self.reports.push(report);
    }

    /// Tells the front end itself, as the last save comes after the engine has stopped listening.
    fn stored(&mut self, result: Result<()>) {
        if let (Err(error), false) = (&result, self.unsaved) {
            let advice = "The session goes on, but what is said from here is lost if you leave it before there is room or permission.";
            self.reports.push(Report::Event(Event::ErrorWritten(format!("{error:#}. {advice}"))));
        }
        self.unsaved = result.is_err();
    }

    fn track(&mut self, task: Task) -> Cancel {
        self.running.entry(task).or_default().clone()
    }

    fn cancel(&mut self, task: Task) {
        if let Some(cancel) = self.running.remove(&task) {
            cancel.cancel();
        }
    }

    /// `work` may post inputs as it goes, and returns the last.
    fn spawn(&self, work: impl FnOnce(&Services, &dyn Fn(Input)) -> Input + Send + 'static) {
        let (services, sender) = (self.services.clone(), self.sender.clone());
        self.workers.run(move || {
            let last = work(&services, &|input| drop(sender.send(input)));
            move || drop(sender.send(last))
        });
    }
}
