//! `crystal acp`: an editor is the front end, over version 1 of the Agent Client Protocol on stdio.
//!
//! This file serves the connection. Each session has an engine and a thread of its own, in [`session`].

mod calls;
mod dialog;
mod markdown;
mod pickers;
mod place;
mod prompt;
mod session;
mod updates;

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crystal_io::driver::Launcher;
use crystal_io::jsonrpc::{self, Answer, Call, Error, Message, Peer};
use crystal_io::provider::NoKey;
use crystal_io::signals;
use crystal_io::store::Store;
use crystal_state::catalogue::NoChoice;
use crystal_state::id::SessionId;
use crystal_state::launch::Opening;
use crystal_state::session::{Header, no_such_session};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::session::Mail;
use crate::words;

const PROTOCOL_VERSION: u16 = 1;
const AUTH_REQUIRED: i64 = -32000;
const NOT_FOUND: i64 = -32002;
/// After a signal, how long the sessions get to stop their tools and save, however stuck the output is.
const GRACE: Duration = Duration::from_secs(3);

/// The editor at the other end of stdio, which all sessions share.
#[derive(Clone)]
struct Editor {
    peer: Arc<Peer>,
    shows_forms: bool,
}

impl Editor {
    /// A failure to write ends the connection, so no sender need look at it.
    fn respond(&self, request: Value, answer: Answer) {
        let _ = self.peer.respond(request, answer);
    }

    fn notify(&self, method: &str, params: Value) {
        let _ = self.peer.notify(method, params);
    }
}

enum Incoming {
    Message(Result<Message, Error>),
    /// The session on this thread has an id, which the editor is about to learn.
    Opened(thread::ThreadId, SessionId),
    End,
}

/// The sessions that one editor has open, and what it takes to open more.
struct Connection {
    editor: Editor,
    launcher: Launcher,
    inbox: Sender<Incoming>,
    sessions: Vec<Running>,
}

/// A session's thread. It has no `id` until its engine has started.
struct Running {
    id: Option<SessionId>,
    mail: Sender<Mail>,
    thread: JoinHandle<()>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Addressed {
    session_id: SessionId,
}

pub fn serve(launcher: Launcher) -> anyhow::Result<()> {
    let (inbox, incoming) = mpsc::channel();
    let [reader, writer, signal] = [(); 3].map(|()| inbox.clone());
    signals::on_termination(GRACE, 1, move || drop(signal.send(Incoming::End)))?;
    thread::spawn(move || {
        let messages = jsonrpc::messages(io::stdin().lock()).map(Incoming::Message);
        messages.chain([Incoming::End]).try_for_each(|message| reader.send(message).ok())
    });
    let peer = Peer::new(move |message| {
        io::stdout().write_all(message.into_line().as_bytes()).inspect_err(|_| drop(writer.send(Incoming::End)))
    });

    let editor = Editor { peer: Arc::new(peer), shows_forms: false };
    let mut connection = Connection { editor, launcher, inbox, sessions: Vec::new() };
    for incoming in incoming {
        match incoming {
            Incoming::Message(Ok(message)) => connection.receive(message),
            Incoming::Message(Err(error)) => connection.editor.respond(Value::Null, Err(error)),
            Incoming::Opened(thread, id) => connection.name(thread, id),
            Incoming::End => break,
        }
    }
    connection.sessions.iter().for_each(Running::close);
    connection.sessions.into_iter().for_each(Running::join);
    Ok(())
}

impl Connection {
    fn receive(&mut self, message: Message) {
        let Some(call) = self.editor.peer.receive(message) else { return };
        let request = call.id.clone();
        if let (Some(answer), Some(request)) = (self.dispatch(call).transpose(), request) {
            self.editor.respond(request, answer);
        }
    }

    /// The result of `call`, or `None` if it was passed to a session, which will answer it.
    fn dispatch(&mut self, call: Call) -> Result<Option<Value>, Error> {
        match call.method.as_str() {
            "initialize" => return Ok(Some(self.initialize(&call.params))),
            "authenticate" => {
                return self.launcher.check().map(|()| Some(json!({}))).map_err(|error| launch_error(&error));
            }
            "session/list" => return Ok(Some(self.list(&call.params))),
            "session/new" => self.open(call, None)?,
            "session/load" | "session/resume" => {
                let Addressed { session_id } = parse(&call.params)?;
                if self.store().find(&session_id.0).as_ref() != Some(&session_id) {
                    return Err(Error::new(NOT_FOUND, no_such_session(&session_id.0)));
                }
                self.open(call, Some(session_id))?;
            }
            "session/prompt"
            | "session/cancel"
            | "session/set_mode"
            | "session/set_config_option"
            | "session/close" => {
                let Addressed { session_id } = parse(&call.params)?;
                let sent = self.position(&session_id).and_then(|at| self.sessions[at].mail.send(Mail::Call(call)).ok());
                sent.ok_or_else(|| not_open(&session_id))?;
            }
            method => return Err(Error::method_not_found(method)),
        }
        Ok(None)
    }

    fn initialize(&mut self, params: &Value) -> Value {
        self.editor.shows_forms = params["clientCapabilities"]["elicitation"]["form"].is_object();
        json!({
            "protocolVersion": PROTOCOL_VERSION,
            "agentInfo": { "name": "crystal", "title": "Crystal", "version": env!("CARGO_PKG_VERSION") },
            "agentCapabilities": {
                "loadSession": true,
                "promptCapabilities": { "image": true, "embeddedContext": true },
                "mcpCapabilities": { "http": true },
                "sessionCapabilities": { "list": {}, "resume": {}, "close": {} },
            },
            "authMethods": [self.auth_method()],
        })
    }

    /// The chat asks for a key when it has none, and an editor that knows `terminal-auth` opens it in a terminal.
    fn auth_method(&self) -> Value {
        let program = std::env::current_exe().ok().and_then(|path| path.to_str().map(String::from));
        let terminal = json!({
            "command": program.unwrap_or("crystal".into()),
            "args": ["--home", self.launcher.home.path()],
            "label": "Crystal",
        });
        json!({
            "id": "set-up",
            "name": "Set up a model",
            "description": "Run `crystal` in a terminal and enter an API key, or set the provider's variable. \
                            Then try again.",
            "_meta": { "terminal-auth": terminal },
        })
    }

    fn list(&self, params: &Value) -> Value {
        let workspace = params["cwd"].as_str().map(|cwd| std::fs::canonicalize(cwd).unwrap_or_else(|_| cwd.into()));
        let info = |header: &Header| {
            json!({
                "sessionId": header.id,
                "cwd": header.workspace,
                "title": words::session_title(header, markdown::TITLE_LENGTH),
                "updatedAt": words::timestamp(header.updated),
            })
        };
        json!({ "sessions": Value::from_iter(self.store().list(workspace.as_deref()).iter().map(info)) })
    }

    fn open(&mut self, call: Call, saved: Option<SessionId>) -> Result<(), Error> {
        let (workspace, servers) = place::read(&call.params)?;
        let opening = saved.as_ref().map_or(Opening::Fresh, |id| Opening::Resume(id.to_string()));
        // A recording holds one session.
        let launcher =
            Launcher { workspace, servers, opening, record: self.launcher.record.take(), ..self.launcher.clone() };

        self.sessions.retain(|session| !session.thread.is_finished());
        let earlier = saved.as_ref().and_then(|id| self.position(id)).map(|at| self.sessions.remove(at));
        let (editor, inbox) = (self.editor.clone(), self.inbox.clone());
        let (mail, mailbox) = mpsc::channel();
        let own = mail.clone();
        let thread = thread::spawn(move || {
            // A session that is loaded again must be closed first, as it holds the lock on its files.
            if let Some(earlier) = earlier {
                earlier.close();
                earlier.join();
            }
            let opened = |id| drop(inbox.send(Incoming::Opened(thread::current().id(), id)));
            session::run(&launcher, editor, call, (own, mailbox), opened);
        });
        self.sessions.push(Running { id: saved, mail, thread });
        Ok(())
    }

    fn name(&mut self, thread: thread::ThreadId, id: SessionId) {
        if let Some(session) = self.sessions.iter_mut().find(|session| session.thread.thread().id() == thread) {
            session.id = Some(id);
        }
    }

    fn position(&self, id: &SessionId) -> Option<usize> {
        self.sessions.iter().position(|session| session.id.as_ref() == Some(id))
    }

    fn store(&self) -> Store {
        Store::new(self.launcher.home.clone())
    }
}

impl Running {
    fn close(&self) {
        let _ = self.mail.send(Mail::Close);
    }

    fn join(self) {
        let _ = self.thread.join();
    }
}

fn parse<T: DeserializeOwned>(params: &Value) -> Result<T, Error> {
    T::deserialize(params).map_err(invalid)
}

fn invalid(problem: impl ToString) -> Error {
    Error::new(Error::INVALID_PARAMS, problem)
}

fn launch_error(error: &anyhow::Error) -> Error {
    let lacks_key = error.is::<NoKey>() || error.downcast_ref() == Some(&NoChoice::NothingConfigured);
    Error::new(if lacks_key { AUTH_REQUIRED } else { Error::INTERNAL }, format!("{error:#}"))
}

fn not_open(id: &SessionId) -> Error {
    Error::new(NOT_FOUND, format!("The session `{id}` is not open. Load it, or start a new one."))
}
