//! A request as the mock understood it, in no protocol's dialect.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Kind {
    System,
    User,
    Assistant,
    Reasoning,
    /// Its text is the tool's name, a space and the arguments.
    Call,
    Result,
    /// Its text is the image in base64.
    Image,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Item {
    pub kind: Kind,
    pub text: String,
    /// The id of a call or of the call that a result answers, or the signature of reasoning.
    pub id: String,
}

impl Item {
    pub(super) fn new(kind: Kind, text: &Value, id: &Value) -> Self {
        Self { kind, text: text.as_str().unwrap_or_default().into(), id: id.as_str().unwrap_or_default().into() }
    }

    pub(super) fn said(kind: Kind, text: &Value) -> Self {
        Self::new(kind, text, &Value::Null)
    }

    /// Like a real server, it accepts only a JSON object as arguments.
    pub(super) fn call(id: &Value, name: &Value, arguments: &Value) -> Result<Self, String> {
        let parsed = arguments.as_str().map_or(Some(arguments.clone()), |text| serde_json::from_str(text).ok());
        let arguments = parsed.filter(Value::is_object).ok_or("the arguments of a call are not a JSON object")?;
        Ok(Self::new(Kind::Call, &format!("{} {arguments}", name.as_str().unwrap_or_default()).into(), id))
    }

    pub(super) fn image(data: &Value) -> Self {
        Self::said(Kind::Image, &data.as_str().and_then(|url| url.rsplit(',').next()).into())
    }

    /// The items as they were before roles were made to alternate: messages apart, and no turn that nobody took.
    pub(super) fn into_written(self) -> Vec<Self> {
        match (self.kind, &*self.text) {
            (Kind::Assistant, "(paused)") | (Kind::User, "(continue)") => Vec::new(),
            (Kind::User, all) => all.split("\n\n* * *\n\n").map(|text| Self::said(Kind::User, &text.into())).collect(),
            _ => vec![self],
        }
    }

    fn tokens(&self) -> u64 {
        3 + if self.kind == Kind::Image { 1_000 } else { tokens(&self.text) }
    }
}

/// Four characters of ASCII, or one of anything else.
pub(super) fn tokens(text: &str) -> u64 {
    let ascii = text.bytes().filter(u8::is_ascii).count();
    (ascii / 4 + text.chars().count() - ascii) as u64
}

#[derive(Clone, Debug)]
pub struct Request {
    /// Its place among the mock's requests, from 0.
    pub number: usize,
    /// Which of the mock's connections it came on, from 0.
    pub connection: usize,
    pub arrived: Instant,
    pub target: String,
    /// By name, in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    pub model: String,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    pub items: Vec<Item>,
    pub tokens: u64,
    /// How many of those an earlier request began with.
    pub cached: u64,
    /// The tokens of the reply, and how many of them were reasoning.
    pub output: u64,
    pub reasoning: u64,
    /// Why the mock refused it without asking the script.
    pub refused: Option<String>,
    /// The client closed the connection before the reply was whole.
    pub hung_up: bool,
}

impl Request {
    /// Without the overview that comes before the first message.
    pub fn texts(&self, kind: Kind) -> Vec<&str> {
        let texts = self.items.iter().filter(|item| item.kind == kind).map(|item| item.text.as_str());
        texts.map(|text| text.split_once("</overview>\n\n").map_or(text, |(_, own)| own)).collect()
    }

    pub fn system(&self) -> String {
        self.texts(Kind::System).concat()
    }

    pub fn results(&self) -> Vec<&str> {
        self.texts(Kind::Result)
    }

    /// All of it, an item a line.
    pub fn text(&self) -> String {
        self.items.iter().map(|item| item.text.as_str()).collect::<Vec<_>>().join("\n")
    }

    pub fn offers(&self, tool: &str) -> bool {
        self.tools.iter().any(|name| name == tool)
    }

    /// For each prefix, from the tools alone to the whole request: its hash and its tokens.
    pub(super) fn prefixes(&self) -> Vec<(u64, u64)> {
        let (tools, mut hasher) = (self.body["tools"].to_string(), DefaultHasher::new());
        (&self.model, &tools).hash(&mut hasher);
        let mut prefixes = vec![(hasher.finish(), tokens(&tools))];
        for item in &self.items {
            item.hash(&mut hasher);
            prefixes.push((hasher.finish(), prefixes[prefixes.len() - 1].1 + item.tokens()));
        }
        prefixes
    }

    /// The signature of reasoning that answers this request. It binds the model, the tools and every item.
    pub(super) fn signature(&self) -> String {
        format!("{:016x}", self.prefixes()[self.items.len()].0)
    }

    /// Whether some reasoning is signed for another history than the one before it.
    pub(super) fn has_stale_reasoning(&self) -> bool {
        let signed = |(item, _): &(&Item, _)| item.kind == Kind::Reasoning && !item.id.is_empty();
        self.items.iter().zip(self.prefixes()).filter(signed).any(|(item, (hash, _))| item.id != format!("{hash:016x}"))
    }

    /// The id of a call with no result before the next user text, of a result with no call, or of two calls.
    pub(super) fn unpaired(&self) -> Option<&str> {
        let (mut waiting, mut seen) = (BTreeSet::new(), BTreeSet::new());
        for Item { kind, id, .. } in &self.items {
            match kind {
                Kind::Call if seen.insert(id) => drop(waiting.insert(id)),
                Kind::Result if waiting.remove(id) => {}
                Kind::Call | Kind::Result => return Some(id),
                Kind::User if !waiting.is_empty() => break,
                _ => {}
            }
        }
        waiting.first().map(|id| id.as_str())
    }
}
