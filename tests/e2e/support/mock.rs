//! A scripted model server on loopback, as strict as a hosted one.
//!
//! It refuses a malformed history, an unpaired call, stale reasoning and a prompt over the window. It reports usage,
//! with a prefix cache.

use std::collections::HashSet;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::http::{self, Incoming};
use super::request::tokens;
use super::wire::Answer;
use super::{Ending, Protocol, Reply, Request, wait_until};

pub const MODEL: &str = "scripted";

type Script = Mutex<Box<dyn FnMut(&Request) -> Reply + Send>>;

pub struct Mock {
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    script: Script,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    protocol: Protocol,
    window: u64,
    key: Option<String>,
    requests: Vec<Request>,
    lookups: Vec<String>,
    cache: HashSet<u64>,
    stopped: bool,
}

impl Mock {
    /// It speaks Chat Completions, with a window of 200,000 tokens. The script answers one request at a time.
    pub fn new(script: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = Mutex::new(State { window: 200_000, ..State::default() });
        let shared = Arc::new(Shared { script: Mutex::new(Box::new(script)), state });
        let mock = Self { address: listener.local_addr().unwrap(), shared: shared.clone() };
        thread::spawn(move || {
            for (number, socket) in listener.incoming().flatten().take_while(|_| !shared.state().stopped).enumerate() {
                let shared = shared.clone();
                thread::spawn(move || shared.serve(&socket, number));
            }
        });
        mock
    }

    /// Gives these replies in order, and refuses any request after them.
    pub fn replying(replies: impl IntoIterator<Item = Reply>) -> Self {
        let mut replies = Vec::from_iter(replies).into_iter();
        Self::new(move |_| replies.next().unwrap_or_else(|| Reply::error(400, "unscripted", "the script has ended")))
    }

    pub fn speaking(self, protocol: Protocol) -> Self {
        self.shared.state().protocol = protocol;
        self
    }

    pub fn window(self, tokens: u64) -> Self {
        self.shared.state().window = tokens;
        self
    }

    /// Answers 401 to anything that lacks this key.
    pub fn demanding(self, key: &str) -> Self {
        self.shared.state().key = Some(key.into());
        self
    }

    /// What to give `--base-url`.
    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// Its entry for `providers.json`, with the models `scripted` and `second`.
    pub fn provider(&self) -> Value {
        let state = self.shared.state();
        let model =
            json!({ "contextWindow": state.window, "maxTokens": 16_384.min(state.window / 8), "imageInput": true });
        json!({ "protocol": state.protocol.name(), "baseUri": self.url(), "models": { MODEL: model, "second": model } })
    }

    /// Every request for a reply so far, refused ones too.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.state().requests.clone()
    }

    /// Waits for the request of this number, from 0.
    #[track_caller]
    pub fn request(&self, number: usize) -> Request {
        wait_until(&format!("request {number} arrives"), || self.shared.state().requests.len() > number);
        self.shared.state().requests[number].clone()
    }

    #[track_caller]
    pub fn last(&self) -> Request {
        self.shared.state().requests.last().cloned().expect("no request has arrived")
    }

    /// Why each request that never reached the script was refused.
    pub fn refusals(&self) -> Vec<String> {
        self.shared.state().requests.iter().filter_map(|request| request.refused.clone()).collect()
    }

    /// The paths of all other requests, such as for the list of models.
    pub fn lookups(&self) -> Vec<String> {
        self.shared.state().lookups.clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.shared.state().stopped = true;
        _ = TcpStream::connect(self.address);
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn serve(&self, socket: &TcpStream, connection: usize) -> io::Result<()> {
        socket.set_nodelay(true)?;
        let mut reader = BufReader::new(socket);
        while let Some(incoming) = http::read(&mut reader) {
            let protocol = self.state().protocol;
            if incoming.method != "POST" || !protocol.serves(&incoming.target) {
                let reply = self.state().look_up(&incoming);
                send(socket, &reply, protocol, Vec::new(), Vec::new())?;
                continue;
            }
            let (mut request, refusal) = self.state().admit(incoming, connection);
            let reply = refusal.unwrap_or_else(|| self.script.lock().unwrap()(&request));
            request.reasoning = tokens(&reply.reasoning);
            let calls: u64 = reply.calls.iter().map(|(_, arguments)| tokens(arguments)).sum();
            request.output = 1 + request.reasoning + tokens(&reply.text) + calls;
            self.state().requests[request.number] = request.clone();

            let (events, closing) = protocol.write(&Answer { request: &request, reply: &reply });
            let sent = send(socket, &reply, protocol, events, closing);
            self.state().requests[request.number].hung_up = sent.is_err();
            if sent.is_err() || reply.ending == Ending::Cut {
                break;
            }
        }
        Ok(())
    }
}

impl State {
    fn check_key(&self, incoming: &Incoming) -> Option<Reply> {
        let (name, scheme) = self.protocol.key_header();
        let wanted = format!("{scheme}{}", self.key.as_ref()?);
        let given = incoming.headers.get(name).cloned().unwrap_or_default();
        (given != wanted).then(|| Reply::error(401, "authentication_error", &format!("Incorrect API key: {given}")))
    }

    fn look_up(&mut self, incoming: &Incoming) -> Reply {
        self.lookups.push(incoming.target.clone());
        let path = incoming.target.split('?').next().unwrap_or_default();
        let found = self.protocol.look_up(path, self.window).map(|body| Reply::raw(200, body));
        self.check_key(incoming).or(found).unwrap_or_else(|| Reply::error(404, "not_found_error", "no such path"))
    }

    /// Records a request, and gives the refusal that it earns, if any.
    fn admit(&mut self, incoming: Incoming, connection: usize) -> (Request, Option<Reply>) {
        let unauthorised = self.check_key(&incoming);
        let mut request = Request {
            number: self.requests.len(),
            connection,
            arrived: Instant::now(),
            target: incoming.target,
            headers: incoming.headers,
            body: serde_json::from_slice(&incoming.body).unwrap_or_default(),
            model: String::new(),
            tools: Vec::new(),
            items: Vec::new(),
            tokens: 0,
            cached: 0,
            output: 0,
            reasoning: 0,
            refused: None,
            hung_up: false,
        };
        let malformed = self.protocol.read(&mut request).err();
        let prefixes = request.prefixes();
        request.tokens = prefixes.last().map_or(0, |(_, tokens)| *tokens);
        request.cached = prefixes.iter().rfind(|(hash, _)| self.cache.contains(hash)).map_or(0, |(_, tokens)| *tokens);

        let invalid = malformed
            .or_else(|| request.unpaired().map(|id| format!("tool call and result are not paired: {id}")))
            .or_else(|| request.has_stale_reasoning().then(|| "reasoning is bound to a different conversation".into()))
            .or_else(|| (request.tokens > self.window).then(|| self.protocol.overflow(request.tokens, self.window)));
        let refusal = unauthorised.or(invalid.map(|message| Reply::error(400, "invalid_request_error", &message)));
        match refusal.as_ref().and_then(|reply| reply.raw.clone()) {
            Some((_, body)) => request.refused = Some(body),
            None => self.cache.extend(prefixes.into_iter().map(|(hash, _)| hash)),
        }
        self.requests.push(request.clone());
        (request, refusal)
    }
}

/// It fails if the client hangs up first.
fn send(
    socket: &TcpStream,
    reply: &Reply,
    protocol: Protocol,
    events: Vec<String>,
    closing: Vec<String>,
) -> io::Result<()> {
    let out = &mut BufWriter::new(socket);
    let (status, events, closing) = match &reply.raw {
        Some((status, body)) => (*status, vec![body.clone()], Vec::new()),
        None => (200, events, closing),
    };
    http::write_head(out, status, &reply.headers)?;
    for event in events.iter().filter(|event| !event.is_empty()) {
        http::write_chunk(out, event)?;
        if !reply.pause.is_zero() {
            out.flush()?;
            thread::sleep(reply.pause);
        }
    }
    if let Some(gate) = &reply.gate {
        out.flush()?;
        gate.wait();
    }
    let until_hung_up = |out: &mut BufWriter<_>| out.flush().and_then(|()| { socket }.read_exact(&mut [0]));
    match reply.ending {
        Ending::Cut => return out.flush(),
        Ending::Stall => return until_hung_up(out),
        Ending::KeepAlive => loop {
            http::write_chunk(out, protocol.keep_alive())?;
            out.flush()?;
            thread::sleep(Duration::from_millis(10));
        },
        Ending::Error(code) => http::write_chunk(out, &protocol.error(code))?,
        _ => closing.iter().try_for_each(|event| http::write_chunk(out, event))?,
    }
    if reply.ending == Ending::Linger {
        until_hung_up(out)
    } else {
        http::write_chunk(out, "").and_then(|()| out.flush())
    }
}
