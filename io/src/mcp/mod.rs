//! MCP servers: each is started in the background, lists its tools, and is started again if a call finds it dead.

mod client;
mod content;
mod definition;
mod elicitation;
mod http;
mod oauth;
mod prompts;
mod resources;
mod stdio;

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use anyhow::{anyhow, bail, ensure};
use crystal_state::extension::{CustomCommand, ExtensionTool, ServerStatus, fit_schema, mcp_name, written_mcp_names};
use crystal_state::text::{head_and_end, preview};
use crystal_state::tool::{Outcome, ToolSpec};
pub use definition::{Definition, Endpoint};
pub(crate) use elicitation::AskUser;
use serde_json::{Value, json};

use self::client::{Client, Waiter};
use self::oauth::Tokens;
use self::prompts::Prompt;
use crate::home::Home;
use crate::jsonrpc::{Answer, Error};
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
    home: Home,
    secrets: Secrets,
    listing: Mutex<Listing>,
    /// This stays locked while a connection is being opened, so that only one is.
    client: Mutex<Option<Arc<Client>>>,
    /// Wakes the thread that lists the tools.
    stale: SyncSender<()>,
    stopped: Cancel,
}

/// What a server has said that it offers.
#[derive(Clone, PartialEq)]
struct Listing {
    status: ServerStatus,
    /// By the names that the model knows.
    tools: BTreeMap<String, Served>,
    /// By the names of their commands.
    prompts: BTreeMap<String, Prompt>,
}

/// What serves a tool.
#[derive(Clone, PartialEq)]
enum Served {
    /// The server's own, by its name there.
    Tool(String),
    Resources,
}

impl From<ServerStatus> for Listing {
    fn from(status: ServerStatus) -> Self {
        Self { status, tools: BTreeMap::new(), prompts: BTreeMap::new() }
    }
}

impl Server {
    /// `changed` is called on another thread, with notes for the user, whenever the status has changed.
    pub(crate) fn start(
        name: String,
        definition: Definition,
        home: Home,
        secrets: Secrets,
        changed: impl Fn(Vec<String>) + Send + 'static,
    ) -> Self {
        // A server may quote its token in a result.
        definition.tokens().filter(|token| secrets.mask(token) == *token).for_each(|token| secrets.add_key(token));
        let (stale, wakes) = mpsc::sync_channel(1);
        let listing = Mutex::new(ServerStatus::Starting.into());
        let (client, stopped) = Default::default();
        let shared = Arc::new(Shared { name, definition, home, secrets, listing, client, stale, stopped });
        let lister = shared.clone();
        if let Err(error) = thread::Builder::new().spawn(move || lister.keep_listing(&wakes, changed)) {
            shared.listing.lock().unwrap().status = ServerStatus::Failed(error.to_string());
        }
        Self(shared)
    }

    pub(crate) fn status(&self) -> ServerStatus {
        self.0.listing.lock().unwrap().status.clone()
    }

    /// Its prompts, by the names of their commands.
    pub(crate) fn commands(&self) -> Vec<(String, CustomCommand)> {
        self.0.listing.lock().unwrap().prompts.iter().map(|(name, prompt)| (name.clone(), prompt.command())).collect()
    }

    /// Whether starting a server from `definition` would change nothing.
    pub(crate) fn serves(&self, definition: &Definition) -> bool {
        self.0.definition == *definition && !matches!(self.0.listing.lock().unwrap().status, ServerStatus::Failed(_))
    }

    /// Gives `None` if the tool that the model knows by `name` is not this server's.
    pub(crate) fn call(
        &self,
        name: &str,
        arguments: &Value,
        blobs: &Blobs,
        cancel: &Cancel,
        ask: AskUser,
        may_restart: MayStart,
    ) -> Option<Outcome> {
        let shared = &self.0;
        let served = shared.listing.lock().unwrap().tools.get(name)?.clone();
        let elicit = |params: &Value| elicitation::answer(&shared.name, params, ask);
        let waiter = Waiter { cancel, elicit: Some(&elicit) };
        let answer = shared.with_client(cancel, may_restart, |client| match &served {
            Served::Tool(name) => client.request("tools/call", json!({"name": name, "arguments": arguments}), waiter),
            Served::Resources => resources::call(client, arguments, waiter),
        });
        Some(match answer {
            Ok(result) => content::outcome(&result, blobs),
            Err(_) if cancel.is_cancelled() => Outcome::failure("Interrupted. It may have partly run."),
            Err(error) => Outcome::failure(shared.failure(&error)),
        })
    }

    /// The message that a prompt stands for. `None` if the command of this `name` is not this server's.
    pub(crate) fn prompt(&self, name: &str, typed: &str, may_restart: MayStart) -> Option<anyhow::Result<String>> {
        let (shared, cancel) = (&self.0, &Cancel::default());
        let params = shared.listing.lock().unwrap().prompts.get(name)?.params(typed);
        Some(params.and_then(|params| {
            let get = |client: &Client| client.request("prompts/get", params.clone(), cancel.into());
            let result =
                shared.with_client(cancel, may_restart, get).map_err(|error| anyhow!(shared.failure(&error)))?;
            prompts::message(&result)
        }))
    }
}

/// Signs in to the server of a `definition`. `visit` sends the user to an address.
pub(crate) fn sign_in(
    definition: &Definition,
    home: &Home,
    secrets: &Secrets,
    visit: &dyn Fn(&str),
) -> anyhow::Result<()> {
    let Endpoint::Http { url, headers } = &definition.endpoint else {
        bail!("it is a program, which needs no sign-in")
    };
    let has_own_token = headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"));
    ensure!(!has_own_token, "its `headers` have an Authorization, which is sent in place of any sign-in");
    let (cancel, stale) = (&Cancel::default(), mpsc::sync_channel(1).0);
    let client = Client::connect(definition, home, secrets, stale, cancel);
    let challenge = match client.and_then(|client| client.list("tools/list", "tools", cancel.into())) {
        Err(error) if error.code == http::UNAUTHORIZED => serde_json::from_value(error.data)?,
        Err(error) => bail!("{}", definition.secrets().mask(&secrets.mask(&error.message))),
        // It may still have tools that need a sign-in.
        Ok(_) => Default::default(),
    };
    oauth::sign_in(url, &definition.oauth, challenge, &Tokens::new(home, secrets, url), visit)
}

/// Forgets the sign-in at the server of a `definition`, if there is one.
pub(crate) fn sign_out(definition: &Definition, home: &Home) -> anyhow::Result<()> {
    let Endpoint::Http { url, .. } = &definition.endpoint else { return Ok(()) };
    Tokens::new(home, &Secrets::default(), url).save(None)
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
    fn keep_listing(&self, wakes: &Receiver<()>, changed: impl Fn(Vec<String>)) {
        let mut may_start: MayStart = &|| Ok(());
        while !self.stopped.is_cancelled() {
            let mut notes = Vec::new();
            let listing = self.list(may_start, &mut notes).unwrap_or_else(|error| {
                self.client.lock().unwrap().take();
                let reason = preview(&self.mask(&error), LONGEST_REASON);
                notes.push(format!("The MCP server {} is left out, as {reason}. /mcp reload tries again.", self.name));
                ServerStatus::Failed(reason).into()
            });
            let before = std::mem::replace(&mut *self.listing.lock().unwrap(), listing.clone());
            if before != listing && !self.stopped.is_cancelled() {
                changed(notes);
            }
            if matches!(listing.status, ServerStatus::Failed(_)) {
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
                let client = Client::connect(&self.definition, &self.home, &self.secrets, self.stale.clone(), cancel)?;
                Ok(slot.insert(client.into()).clone())
            }
        }
    }

    /// A server that has forgotten the session has not served the request, so that is made once more.
    fn with_client(&self, cancel: &Cancel, may_start: MayStart, request: impl Fn(&Client) -> Answer) -> Answer {
        let attempt = || request(&*self.client(cancel, may_start)?);
        attempt().or_else(|error| if error.code == http::EXPIRED { attempt() } else { Err(error) })
    }

    fn list(&self, may_start: MayStart, notes: &mut Vec<String>) -> Result<Listing, Error> {
        let client = self.client(&self.stopped, may_start)?;
        let (mut tools, mut names) = (Vec::new(), BTreeMap::new());
        let waiter = Waiter::from(&self.stopped);
        let own = client.list("tools/list", "tools", waiter)?.into_iter().map(|listed| (listed, true));
        for (mut listed, is_own) in own.chain(client.has("resources").then(|| (resources::tool(), false))) {
            let own_name = listed["name"].as_str().map(str::to_owned);
            let Some(own_name) = own_name.filter(|name| self.definition.offers(name)) else { continue };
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
            if !names.contains_key(&name) {
                let written_names = written_mcp_names(&self.name, &own_name);
                names.insert(name.clone(), if is_own { Served::Tool(own_name) } else { Served::Resources });
                let description = listed["description"].as_str().unwrap_or_default();
                let description = head_and_end(description, LONGEST_DESCRIPTION, |_| "…".into()).into();
                let in_plan = listed["annotations"]["readOnlyHint"] == true;
                tools.push(ExtensionTool {
                    spec: ToolSpec { name: name.into(), description, parameters },
                    written_names,
                    in_plan,
                    in_work: true,
                });
            }
        }
        if notes.len() > MOST_NOTES {
            let more = notes.drain(MOST_NOTES..).count();
            notes.push(format!("The same holds for {more} more of that server's tools."));
        }
        let listed =
            if client.has("prompts") { client.list("prompts/list", "prompts", waiter) } else { Ok(Vec::new()) };
        let listed = listed.map_err(|error| notes.push(format!("{} Its prompts are left out.", self.failure(&error))));
        let prompts = listed.into_iter().flatten().filter_map(|prompt| serde_json::from_value::<Prompt>(prompt).ok());
        let prompts = prompts.map(|prompt| (prompt.command_name(&self.name), prompt)).collect();
        let instructions =
            preview(client.server_info["instructions"].as_str().unwrap_or_default(), LONGEST_DESCRIPTION);
        Ok(Listing { status: ServerStatus::Ready { instructions, tools }, tools: names, prompts })
    }

    fn failure(&self, error: &Error) -> String {
        format!("The MCP server {} failed: {}.", self.name, self.mask(error))
    }

    /// A server that fails is apt to quote the token that it was given.
    fn mask(&self, error: &Error) -> String {
        if error.code == http::UNAUTHORIZED {
            return format!("{error}. Run `crystal mcp login {}`, or give it a token in `headers`", self.name);
        }
        self.definition.secrets().mask(&self.secrets.mask(error.message.trim_end_matches('.'))).into_owned()
    }
}
