//! The other side of a connection, and the requests that wait for it.

use std::collections::BTreeMap;
use std::io;
use std::sync::Mutex;

use serde_json::Value;

use super::{Answer, Call, Error, Message};

/// The other side of a connection. Each request that is sent to it is answered exactly once, if only by an error.
pub struct Peer {
    send: Box<dyn Fn(Message) -> io::Result<()> + Send + Sync>,
    requests: Mutex<Requests>,
}

#[derive(Default)]
struct Requests {
    sent: u64,
    waiting: BTreeMap<u64, Box<dyn FnOnce(Answer) + Send>>,
    closed: Option<Error>,
}

impl Peer {
    pub fn new(send: impl Fn(Message) -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self { send: Box::new(send), requests: Mutex::default() }
    }

    /// Sends a request and returns its id. `then` runs once, with the answer or with why there will be none.
    pub fn request(&self, method: &str, params: Value, then: impl FnOnce(Answer) + Send + 'static) -> u64 {
        let mut requests = self.requests.lock().unwrap();
        requests.sent += 1;
        let (id, closed) = (requests.sent, requests.closed.clone());
        requests.waiting.insert(id, Box::new(then));
        drop(requests);
        let call = Message::Call(Call { id: Some(id.into()), method: method.into(), params });
        if let Some(error) = closed.or_else(|| (self.send)(call).err().map(|error| Error::new(Error::CLOSED, error))) {
            self.settle(id, Err(error));
        }
        id
    }

    /// Ends a request with `answer`, if it is still waiting. What the other side says to it later is dropped.
    pub fn settle(&self, id: u64, answer: Answer) {
        let then = self.requests.lock().unwrap().waiting.remove(&id);
        if let Some(then) = then {
            then(answer);
        }
    }

    pub fn notify(&self, method: &str, params: Value) -> io::Result<()> {
        (self.send)(Message::Call(Call { id: None, method: method.into(), params }))
    }

    pub fn respond(&self, id: Value, answer: Answer) -> io::Result<()> {
        (self.send)(Message::Response { id, answer })
    }

    /// Gives a response to the request that waits for it. A call is handed back, for the caller to serve.
    pub fn receive(&self, message: Message) -> Option<Call> {
        match message {
            Message::Call(call) => Some(call),
            Message::Response { id, answer } => {
                self.settle(id.as_u64()?, answer);
                None
            }
        }
    }

    /// Fails every request that waits, and every later one, with `reason`.
    pub fn close(&self, reason: &str) {
        self.close_with(Error::new(Error::CLOSED, reason));
    }

    pub fn close_with(&self, error: Error) {
        let mut requests = self.requests.lock().unwrap();
        let error = requests.closed.get_or_insert(error).clone();
        let waiting = std::mem::take(&mut requests.waiting);
        drop(requests);
        waiting.into_values().for_each(|then| then(Err(error.clone())));
    }

    pub fn is_closed(&self) -> bool {
        self.requests.lock().unwrap().closed.is_some()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_request_is_answered_once() {
        let peer = Peer::new(|_| Ok(()));
        let (sender, answers) = std::sync::mpsc::channel();
        let ask = |name: &'static str| {
            let sender = sender.clone();
            peer.request(name, Value::Null, move |answer| sender.send((name, answer)).unwrap())
        };
        let (_, second) = (ask("first"), ask("second"));
        for _ in 0..2 {
            assert_eq!(peer.receive(Message::Response { id: second.into(), answer: Ok(json!(2)) }), None);
        }
        peer.close("gone");
        ask("third");
        let gone = || Err(Error::new(Error::CLOSED, "gone"));
        let expected = [("second", Ok(json!(2))), ("first", gone()), ("third", gone())];
        assert_eq!(answers.try_iter().collect::<Vec<_>>(), expected);
    }
}
