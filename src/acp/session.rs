//! One session: the editor's calls become actions, and the engine's reports become updates and requests.

use std::collections::{BTreeMap, VecDeque};
use std::sync::mpsc::{Receiver, Sender};

use crystal_io::driver::{self, Launcher};
use crystal_io::jsonrpc::{Call, Error};
use crystal_state::front_end::{Action, Answer, Ask, Event, Report};
use crystal_state::id::{AskId, SessionId};
use crystal_state::mode::Mode;
use serde_json::{Value, json};

use super::dialog::{self, Dialog};
use super::pickers::{MODES, Pickers};
use super::prompt::PromptRequest;
use super::updates::Updates;
use super::{Editor, invalid, launch_error, not_open, parse};

pub enum Mail {
    Call(Call),
    Report(Report),
    /// With no answer, the editor has cancelled the prompt.
    Answered(AskId, Option<Answer>),
    Close,
}

struct EditorSession {
    /// As the editor knows it, whichever session a command has led to since.
    id: SessionId,
    engine: driver::Session,
    editor: Editor,
    mail: Sender<Mail>,
    updates: Updates,
    pickers: Pickers,
    /// Requests to set an option, which are answered once it has changed or cannot.
    pickings: VecDeque<Value>,
    /// The first is running.
    prompts: VecDeque<PromptRequest>,
    /// An editor expects questions only during a prompt, and trust is asked before the first.
    held: Vec<(AskId, Ask)>,
    asked: BTreeMap<AskId, Asked>,
    /// Requests to answer once the engine has closed.
    closers: Vec<Value>,
}

struct Asked {
    request: u64,
    /// The tool call that was made up to carry the question, if any.
    stand_in: Option<String>,
}

/// Serves the session that `call` asks for, until it closes. `opened` is told its id before the editor is.
pub fn run(
    launcher: &Launcher,
    editor: Editor,
    call: Call,
    (mail, mailbox): (Sender<Mail>, Receiver<Mail>),
    opened: impl FnOnce(SessionId),
) {
    let (request, reports) = (call.id.unwrap_or_default(), mail.clone());
    let engine = match launcher.start(move |report| drop(reports.send(Mail::Report(report)))) {
        Ok(engine) => engine,
        Err(error) => return editor.respond(request, Err(launch_error(&error))),
    };
    engine.send(Action::TellWhenSettled);
    let mut session = EditorSession {
        id: SessionId::default(),
        pickers: Pickers::new(engine.models()),
        pickings: VecDeque::new(),
        engine,
        editor,
        mail,
        updates: Updates::default(),
        prompts: VecDeque::new(),
        held: Vec::new(),
        asked: BTreeMap::new(),
        closers: Vec::new(),
    };
    let early = session.open(&mailbox, call.method == "session/load");
    opened(session.id.clone());
    let mut response = json!({ "modes": modes(session.updates.mode), "configOptions": session.pickers.options });
    if call.method == "session/new" {
        response["sessionId"] = json!(session.id);
    }
    session.editor.respond(request, Ok(response));

    for mail in early.into_iter().chain(&mailbox) {
        let is_last = matches!(mail, Mail::Report(Report::Event(Event::Closed { .. })));
        session.receive(mail);
        if is_last {
            break;
        }
    }
    session.end(mailbox);
}

fn modes(current: Mode) -> Value {
    let available = MODES.map(|(mode, name, about)| json!({ "id": mode, "name": name, "description": about }));
    json!({ "currentModeId": current, "availableModes": available })
}

impl EditorSession {
    /// Takes in what must come before the response: the id, the mode and the history. Returns what must come after.
    fn open(&mut self, mailbox: &Receiver<Mail>, replay: bool) -> Vec<Mail> {
        let mut later = Vec::new();
        for mail in mailbox {
            match mail {
                Mail::Report(Report::Event(Event::SessionStarted(id))) => self.id = id,
                Mail::Report(Report::Event(Event::ChromeChanged(chrome))) => {
                    self.updates.adopt(&chrome);
                    self.pickers.follow(&chrome);
                }
                Mail::Report(Report::Event(Event::HistoryReplayed { .. })) if !replay => {}
                Mail::Report(Report::Event(event @ Event::HistoryReplayed { .. })) => self.show(&event),
                Mail::Report(Report::Event(Event::Settled)) => break,
                Mail::Report(Report::Ask(..) | Report::Event(Event::Closed { .. })) => {
                    later.push(mail);
                    break;
                }
                mail => later.push(mail),
            }
        }
        later
    }

    fn receive(&mut self, mail: Mail) {
        match mail {
            Mail::Call(Call { id, method, params }) => {
                if let (Some(answer), Some(request)) = (self.serve(id.clone(), &method, &params).transpose(), id) {
                    self.editor.respond(request, answer);
                }
            }
            // The editor cannot clear its thread, which holds that history already.
            Mail::Report(Report::Event(Event::HistoryReplayed { .. })) => {}
            Mail::Report(Report::Event(event)) => self.event(event),
            Mail::Report(Report::Ask(id, ask)) if self.prompts.is_empty() => self.held.push((id, ask)),
            Mail::Report(Report::Ask(id, ask)) => self.ask(id, &ask),
            Mail::Report(Report::Withdraw(id)) => self.withdraw(id),
            Mail::Answered(id, answer) => self.answered(id, answer),
            Mail::Close => self.stop(Action::Close),
        }
    }

    /// `None` if the answer comes later.
    fn serve(&mut self, request: Option<Value>, method: &str, params: &Value) -> Result<Option<Value>, Error> {
        match method {
            "session/prompt" => {
                self.prompts.push_back(PromptRequest::new(request.unwrap_or_default(), params)?);
                if self.prompts.len() == 1 {
                    self.engine.send(Action::TellWhenSettled);
                }
                std::mem::take(&mut self.held).into_iter().for_each(|(id, ask)| self.ask(id, &ask));
                return Ok(None);
            }
            "session/set_mode" => {
                let mode = parse(&params["modeId"]).map_err(|_| invalid("The modes are `work` and `plan`."))?;
                self.engine.send(Action::SetMode(mode));
            }
            "session/set_config_option" => {
                let Some(action) = self.pickers.action(params)? else {
                    return Ok(Some(json!({ "configOptions": self.pickers.options })));
                };
                self.pickings.extend(request);
                self.engine.send(action);
                return Ok(None);
            }
            "session/close" => {
                self.closers.extend(request);
                self.stop(Action::Close);
                return Ok(None);
            }
            _ if self.prompts.is_empty() => {}
            _ => self.stop(Action::Interrupt),
        }
        Ok(Some(json!({})))
    }

    fn stop(&mut self, action: Action) {
        self.prompts.iter_mut().for_each(PromptRequest::cancel);
        self.engine.send(action);
    }

    fn event(&mut self, event: Event) {
        match &event {
            Event::ChromeChanged(chrome) => {
                let has_changed = self.pickers.follow(chrome);
                let options = json!({ "configOptions": self.pickers.options });
                if has_changed && self.pickings.is_empty() {
                    self.updates.push("config_option_update", options.clone());
                }
                self.pickings.drain(..).for_each(|request| self.editor.respond(request, Ok(options.clone())));
            }
            Event::ErrorWritten(problem) if let Some(request) = self.pickings.pop_front() => {
                return self.editor.respond(request, Err(invalid(problem)));
            }
            _ => {}
        }
        let Some(prompt) = self.prompts.front_mut() else { return self.show(&event) };
        let is_settled = event == Event::Settled;
        if let Some(event) = prompt.follow(event) {
            self.show(&event);
        }
        if is_settled {
            self.proceed();
        }
    }

    fn proceed(&mut self) {
        match self.prompts.front_mut().and_then(PromptRequest::next_action) {
            Some(action) => self.engine.send(action),
            None => self.finish_prompt(),
        }
        if !self.prompts.is_empty() {
            self.engine.send(Action::TellWhenSettled);
        }
    }

    fn finish_prompt(&mut self) {
        if let Some((request, answer)) = self.prompts.pop_front().map(PromptRequest::finish) {
            self.updates.end_prompt();
            self.editor.respond(request, answer);
        }
    }

    fn show(&mut self, event: &Event) {
        self.updates.follow(event);
        self.flush();
    }

    fn flush(&mut self) {
        for update in self.updates.take() {
            let mut params = json!({ "sessionId": self.id });
            params["update"] = update;
            self.editor.notify("session/update", params);
        }
    }

    fn ask(&mut self, id: AskId, ask: &Ask) {
        let dialog = dialog::pose(ask, self.editor.shows_forms, &mut self.updates);
        self.flush();
        let Some(Dialog { method, mut params, stand_in, read }) = dialog else {
            return self.engine.send(Action::Answer(id, Answer::Dismissed));
        };
        params["sessionId"] = json!(self.id);
        let mail = self.mail.clone();
        let request = self.editor.peer.request(method, params, move |response| {
            let _ = mail.send(Mail::Answered(id, response.map_or(Some(Answer::Dismissed), read)));
        });
        self.asked.insert(id, Asked { request, stand_in });
    }

    fn answered(&mut self, id: AskId, answer: Option<Answer>) {
        let Some(Asked { stand_in, .. }) = self.asked.remove(&id) else { return };
        self.retire(stand_in, !matches!(answer, None | Some(Answer::Dismissed | Answer::Deny(_))));
        match answer {
            Some(answer) => self.engine.send(Action::Answer(id, answer)),
            None => self.stop(Action::Interrupt),
        }
    }

    fn withdraw(&mut self, id: AskId) {
        self.held.retain(|(held, _)| *held != id);
        if let Some(Asked { request, stand_in }) = self.asked.remove(&id) {
            self.editor.peer.settle(request, Err(Error::new(Error::CLOSED, "withdrawn")));
            self.editor.notify("$/cancel_request", json!({ "requestId": request }));
            self.retire(stand_in, false);
        }
    }

    fn retire(&mut self, stand_in: Option<String>, success: bool) {
        stand_in.into_iter().for_each(|call| self.updates.end_stand_in(&call, success));
        self.flush();
    }

    /// Leaves no request unanswered.
    fn end(mut self, mailbox: Receiver<Mail>) {
        let unread: Vec<Mail> = mailbox.try_iter().collect();
        drop(mailbox);
        while !self.prompts.is_empty() {
            self.finish_prompt();
        }
        drop(self.engine);
        self.closers.into_iter().for_each(|request| self.editor.respond(request, Ok(json!({}))));
        self.pickings.into_iter().for_each(|request| self.editor.respond(request, Err(not_open(&self.id))));
        for mail in unread {
            if let Mail::Call(Call { id: Some(request), .. }) = mail {
                self.editor.respond(request, Err(not_open(&self.id)));
            }
        }
    }
}
