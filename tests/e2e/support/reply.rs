//! What a script has the model answer.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use serde_json::json;

use super::DEADLINE;

#[derive(Clone, Default)]
pub struct Reply {
    pub text: String,
    pub reasoning: String,
    /// The name and arguments of each.
    pub calls: Vec<(String, String)>,
    pub ending: Ending,
    /// Characters in each delta; 64 if none is set.
    pub piece: Option<usize>,
    /// The time between events.
    pub pause: Duration,
    /// Holds back the closing events until it is opened.
    pub gate: Option<Gate>,
    /// A status and a body, in place of all of the above.
    pub raw: Option<(u16, String)>,
    pub headers: Vec<(String, String)>,
}

#[derive(Clone, Default, PartialEq)]
pub enum Ending {
    #[default]
    Stop,
    /// The output limit is reached.
    Length,
    Filtered,
    /// The socket closes before the closing events.
    Cut,
    /// Nothing more is sent, until the client hangs up.
    Stall,
    /// Only keep-alives are sent, until the client hangs up.
    KeepAlive,
    /// The stream is whole, but its body never ends.
    Linger,
    /// An error with this code arrives inside the stream.
    Error(&'static str),
}

impl Reply {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// `arguments` is a `json!` value, or text that need not be JSON.
    pub fn call(name: &str, arguments: impl ToString) -> Self {
        Self::default().and_call(name, arguments)
    }

    pub fn bash(command: &str) -> Self {
        Self::call("bash", json!({ "command": command }))
    }

    pub fn raw(status: u16, body: impl ToString) -> Self {
        Self { raw: Some((status, body.to_string())), ..Self::default() }
    }

    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::raw(status, json!({ "type": "error", "error": { "type": code, "code": code, "message": message } }))
    }

    pub fn and_call(mut self, name: &str, arguments: impl ToString) -> Self {
        self.calls.push((name.into(), arguments.to_string()));
        self
    }

    pub fn saying(self, text: impl Into<String>) -> Self {
        Self { text: text.into(), ..self }
    }

    pub fn thinking(self, reasoning: impl Into<String>) -> Self {
        Self { reasoning: reasoning.into(), ..self }
    }

    pub fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }

    /// Sends `piece` characters at a time, with a `pause` after each.
    pub fn paced(self, piece: usize, pause: Duration) -> Self {
        Self { piece: Some(piece), pause, ..self }
    }

    pub fn held_by(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// `text` as it is streamed.
    pub(super) fn pieces(&self, text: &str) -> Vec<String> {
        let characters: Vec<char> = text.chars().collect();
        characters.chunks(self.piece.unwrap_or(64)).map(String::from_iter).collect()
    }
}

/// Lets a test act in the middle of a reply, without racing it.
#[derive(Clone, Default)]
pub struct Gate(Arc<(Mutex<bool>, Condvar)>);

impl Gate {
    pub fn open(&self) {
        *self.0.0.lock().unwrap() = true;
        self.0.1.notify_all();
    }

    pub fn wait(&self) {
        drop(self.0.1.wait_timeout_while(self.0.0.lock().unwrap(), DEADLINE, |open| !*open).unwrap());
    }
}
