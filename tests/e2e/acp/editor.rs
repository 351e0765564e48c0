//! A small editor, to drive `crystal acp` with.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use crate::support::{DEADLINE, Scratch, Value, json, wait_until};

pub struct Editor {
    pub child: Child,
    lines: Receiver<String>,
    cwd: Value,
    sent: u64,
    /// The session that was opened last.
    pub session: Value,
    /// All that Crystal has sent since this was last cleared.
    pub received: Vec<Value>,
}

impl Editor {
    pub fn start(scratch: &Scratch, flags: &[&str], capabilities: Value) -> Self {
        let mut command = scratch.command(["acp"].iter().chain(flags));
        let mut child = command.current_dir("/").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (stdout, (sender, lines)) = (child.stdout.take().unwrap(), mpsc::channel());
        thread::spawn(move || BufReader::new(stdout).lines().map_while(Result::ok).try_for_each(|it| sender.send(it)));
        let mut editor =
            Self { child, lines, cwd: json!(scratch.workspace), sent: 0, session: Value::Null, received: Vec::new() };
        let greeting = editor.call("initialize", json!({ "protocolVersion": 1, "clientCapabilities": capabilities }));
        assert_eq!(greeting["result"]["protocolVersion"], 1);
        editor
    }

    /// With a new session open.
    pub fn open(scratch: &Scratch, flags: &[&str]) -> Self {
        let mut editor = Self::start(scratch, flags, json!({}));
        editor.new_session();
        editor
    }

    pub fn new_session(&mut self) -> Value {
        let response = self.call("session/new", json!({ "cwd": self.cwd, "mcpServers": [] }));
        self.session = response["result"]["sessionId"].clone();
        response
    }

    pub fn load(&mut self, session: &Value) -> Value {
        self.session = session.clone();
        self.received.clear();
        self.call("session/load", json!({ "cwd": self.cwd, "mcpServers": [] }))
    }

    pub fn write(&mut self, line: impl ToString) {
        self.child.stdin.as_mut().unwrap().write_all((line.to_string() + "\n").as_bytes()).unwrap();
    }

    /// Adds the session to `params`, and returns the request's id.
    pub fn request(&mut self, method: &str, mut params: Value) -> String {
        self.sent += 1;
        let id = format!("request {}", self.sent);
        params["sessionId"] = self.session.clone();
        self.write(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        id
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        self.response(&id)
    }

    pub fn begin(&mut self, text: &str) -> String {
        self.received.clear();
        self.request("session/prompt", json!({ "prompt": [{ "type": "text", "text": text }] }))
    }

    /// Returns the stop reason, or the error's message.
    pub fn prompt(&mut self, text: &str) -> String {
        let id = self.begin(text);
        self.ending(&id)
    }

    pub fn ending(&mut self, id: &str) -> String {
        let response = self.response(id);
        response["result"]["stopReason"].as_str().or(response["error"]["message"].as_str()).unwrap().into()
    }

    pub fn cancel(&mut self) {
        self.write(json!({ "jsonrpc": "2.0", "method": "session/cancel", "params": { "sessionId": self.session } }));
    }

    pub fn answer(&mut self, request: &Value, result: Value) {
        self.write(json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }));
    }

    /// Waits for a permission request, picks the option that starts with `name`, and returns the call asked about.
    pub fn choose(&mut self, name: &str) -> Value {
        let request = self.asked("session/request_permission");
        let options = request["params"]["options"].as_array().unwrap();
        let option = options.iter().find(|option| option["name"].as_str().unwrap().starts_with(name)).unwrap();
        self.answer(&request, json!({ "outcome": { "outcome": "selected", "optionId": option["optionId"] } }));
        request["params"]["toolCall"].clone()
    }

    pub fn asked(&mut self, method: &str) -> Value {
        self.until(|message| message["method"] == method)
    }

    pub fn response(&mut self, id: &str) -> Value {
        self.until(|message| message["id"] == id)
    }

    pub fn until(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let line = self.lines.recv_timeout(DEADLINE).unwrap_or_else(|_| panic!("stuck after {:#?}", self.received));
            let message: Value = serde_json::from_str(&line).unwrap();
            assert_eq!(message["jsonrpc"], "2.0");
            self.received.push(message.clone());
            if wanted(&message) {
                return message;
            }
        }
    }

    pub fn updates(&self, kind: &str) -> Vec<&Value> {
        let updates = self.received.iter().map(|message| &message["params"]["update"]);
        updates.filter(|update| update["sessionUpdate"] == kind).collect()
    }

    pub fn text(&self, kind: &str) -> String {
        self.updates(kind).iter().map(|update| update["content"]["text"].as_str().unwrap()).collect()
    }

    pub fn said(&self) -> String {
        self.text("agent_message_chunk")
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        wait_until("Crystal exits", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
