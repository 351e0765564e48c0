//! MCP servers: each is started in the background, lists its tools, and is started again if a call finds it dead.

mod client;
mod content;
mod definition;
mod http;
mod stdio;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use anyhow::anyhow;
use crossbeam_channel::{Receiver, Sender};
use crystal_state::extension::{ExtensionTool, ServerStatus, fit_schema, mcp_name};
use crystal_state::text::{head_and_end, preview};
use crystal_state::tool::{Outcome, ToolSpec};
pub use definition::{Definition, Endpoint};
use serde_json::{Value, json};

use self::client::Client;
use crate::jsonrpc::Error;
use crate::store::Blobs;
use crate::{Cancel, Secrets};

/// The least time between two listings, however often a server says that its tools have changed.
const LISTING_PAUSE: Duration = Duration::from_millis(250);
/// This limit is in characters.
const LONGEST_DESCRIPTION: usize = 4_000;
const LONGEST_REASON: usize = 400;
const MOST_NOTES: usize = 5;

/// A check that is made before a server is started, as what it runs may have changed since it was trusted.
type MayStart<'a> = &'a dyn Fn() -> anyhow::Result<()>;

/// One MCP server and its tools. Dropping it ends the server.
pub struct Server(Arc<Shared>);

struct Shared {
    name: String,
    definition: Definition,
    secrets: Secrets,
    /// The status, and the server's own name for each of the tools in it.
    listing: Mutex<(ServerStatus, BTreeMap<String, String>)>,
    /// This stays locked while a connection is being opened, so that only one is.
    client: Mutex<Option<Arc<Client>>>,
    /// Wakes the thread that lists the tools.
    stale: Sender<()>,
    stopped: Cancel,
}

impl Server {
    /// `changed` is called on another thread, with notes for the user, whenever the status has changed.
    pub(crate) fn start(
        name: String,
        definition: Definition,
        secrets: Secrets,
        changed: impl Fn(Vec<String>) + Send + 'static,
    ) -> Self {
        let (stale, wakes) = crossbeam_channel::bounded(1);
        let listing = Mutex::new((ServerStatus::Starting, BTreeMap::new()));
        let (client, stopped) = Default::default();
        let shared = Arc::new(Shared { name, definition, secrets, listing, client, stale, stopped });
        let keeper = shared.clone();
        if let Err(error) = thread::Builder::new().spawn(move || keeper.keep(&wakes, changed)) {
            shared.listing.lock().unwrap().0 = ServerStatus::Failed(error.to_string());
        }
        Self(shared)
    }

    pub(crate) fn status(&self) -> ServerStatus {
        self.0.listing.lock().unwrap().0.clone()
    }

    /// Whether starting a server from `definition` would change nothing.
    pub(crate) fn serves(&self, definition: &Definition) -> bool {
        self.0.definition == *definition && !matches!(self.0.listing.lock().unwrap().0, ServerStatus::Failed(_))
    }

    /// Gives `None` if the tool that the model knows by `name` is not this server's.
    pub(crate) fn call(
        &self,
        name: &str,
        arguments: &Value,
        blobs: &Blobs,
        cancel: &Cancel,
        may_restart: MayStart,
    ) -> Option<Outcome> {
        let shared = &self.0;
        let params = json!({"name": shared.listing.lock().unwrap().1.get(name)?, "arguments": arguments});
        let call = || shared.client(cancel, may_restart)?.request("tools/call", params.clone(), cancel);
        // A server that has forgotten the session has not run the call.
        Some(match call().or_else(|error| if error.code == http::EXPIRED { call() } else { Err(error) }) {
            Ok(result) => content::outcome(&result, blobs),
            Err(_) if cancel.is_cancelled() => Outcome::failure("Interrupted. It may have partly run."),
            Err(error) => Outcome::failure(format!("The MCP server {} failed: {}", shared.name, shared.mask(&error))),
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.stopped.cancel();
        let _ = self.0.stale.try_send(());
        // A server that is still starting is closed by the thread that starts it.
        if let Ok(Some(client)) = self.0.client.try_lock().map(|mut client| client.take()) {
            client.close();
        }
    }
}

impl Shared {
    /// Lists the tools, and again whenever they are said to have changed.
    fn keep(&self, wakes: &Receiver<()>, changed: impl Fn(Vec<String>)) {
        let mut may_start: MayStart = &|| Ok(());
        while !self.stopped.is_cancelled() {
            let mut notes = Vec::new();
            let listing = self.list(may_start, &mut notes).unwrap_or_else(|error| {
                self.client.lock().unwrap().take();
                let reason = preview(&self.mask(&error), LONGEST_REASON);
                notes.push(format!("The MCP server {} is left out, as {reason}. /mcp reload tries again.", self.name));
                (ServerStatus::Failed(reason), BTreeMap::new())
            });
            let before = std::mem::replace(&mut *self.listing.lock().unwrap(), listing.clone());
            if before != listing && !self.stopped.is_cancelled() {
                changed(notes);
            }
            if matches!(listing.0, ServerStatus::Failed(_)) {
                return;
            }
            may_start = &|| Err(anyhow!("it has stopped"));
            thread::sleep(LISTING_PAUSE);
            let _ = wakes.recv();
        }
    }

    fn client(&self, cancel: &Cancel, may_start: MayStart) -> Result<Arc<Client>, Error> {
        let mut slot = self.client.lock().unwrap();
        match slot.take().filter(|client| client.is_open()) {
            Some(client) => Ok(slot.insert(client).clone()),
            None => {
                may_start().map_err(|error| Error::new(Error::CLOSED, error))?;
                let client = Client::connect(&self.definition, &self.secrets, self.stale.clone(), cancel)?;
                Ok(slot.insert(client.into()).clone())
            }
        }
    }

    fn list(
        &self,
        may_start: MayStart,
        notes: &mut Vec<String>,
    ) -> Result<(ServerStatus, BTreeMap<String, String>), Error> {
        let client = self.client(&self.stopped, may_start)?;
        let (mut tools, mut names) = (Vec::new(), BTreeMap::new());
        for mut listed in client.tools(&self.stopped)? {
            let Some(own_name) = listed["name"].as_str().map(str::to_owned) else { continue };
            let (name, mut parameters) = (mcp_name(&self.name, &own_name), listed["inputSchema"].take());
            let subject = || format!("The tool {} of the MCP server {}", preview(&own_name, 80), self.name);
            match fit_schema(&mut parameters) {
                Ok(false) => {}
                Ok(true) => notes.push(format!("{} has alternative schemas, which were merged into one.", subject())),
                Err(why) => {
                    notes.push(format!("{} is left out, as {why}.", subject()));
                    continue;
                }
            }
            if names.insert(name.clone(), own_name).is_none() {
                let description = listed["description"].as_str().unwrap_or_default();
                let description = head_and_end(description, LONGEST_DESCRIPTION, |_| "…".into()).into();
                let in_plan = listed["annotations"]["readOnlyHint"] == true;
                tools.push(ExtensionTool {
                    spec: ToolSpec { name: name.into(), description, parameters },
                    in_plan,
                    in_work: true,
                });
            }
        }
        if notes.len() > MOST_NOTES {
            let more = notes.drain(MOST_NOTES..).count();
            notes.push(format!("So it is with {more} more of that server's tools."));
        }
        Ok((ServerStatus::Ready { instructions: preview(&client.instructions, LONGEST_DESCRIPTION), tools }, names))
    }

    /// A server that fails is apt to quote the token that it was given.
    fn mask(&self, error: &Error) -> String {
        self.definition.secrets().mask(&self.secrets.mask(error.message.trim_end_matches('.'))).into_owned()
    }
}
