//! A reply as it is put together from events.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use crystal_state::conversation::{Call, Content, Opaque, Part};
use crystal_state::request::{Completion, Delta, Finish};
use crystal_state::tokens::Tokens;
use crystal_state::usage::Usage;
use serde::de::{Deserialize, Deserializer, Error, Visitor};
use serde_json::Value;

use super::think_tags::{self, Split, ThinkTags};
use crate::provider::failure::Failure;

/// The key of opaque state that names the field in which reasoning came, and its value for reasoning between tags.
pub const FIELD: &str = "field";
pub const IN_TAGS: &str = "tags";

/// Each part counts as this many bytes against the limit on a reply, however little it holds.
const PART_BYTES: usize = 1024;

/// How far the stream of a reply has come.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Progress {
    #[default]
    Streaming,
    /// The reply is whole, though its usage may follow.
    Whole,
    /// The stream has ended.
    Ended,
}

/// What a part of a reply holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Reasoning,
    Call,
}

/// A part of a reply that may still grow.
pub struct OpenPart {
    pub kind: Kind,
    pub id: String,
    pub name: String,
    pub opaque: Option<Opaque>,
    /// Its text, or a call's arguments.
    bytes: Vec<u8>,
}

/// A reply that is still arriving. The decoder of each protocol writes its events into one.
#[derive(Default)]
pub struct Draft {
    pub progress: Progress,
    pub finish: Finish,
    pub usage: Option<Usage>,
    pub served_as: Option<String>,
    /// Why the provider stopped the reply, in its own words.
    pub explanation: Option<String>,
    /// Thinking that has text is a note for the user, if a call follows it.
    pub shows_only_updates: bool,
    pub tags: ThinkTags,
    /// The request's output limit.
    pub limit: Tokens,
    /// Parts that the server has sent again in their final form. If there are any, they are the reply.
    pub final_parts: Vec<Part>,
    /// Which part each of the server's own indexes stands for.
    pub places: BTreeMap<u64, usize>,
    pub parts: Vec<OpenPart>,
    pub deltas: Vec<Delta>,
    /// Roughly how many bytes it holds.
    pub size: usize,
}

impl Draft {
    /// Starts a part, and gives its place.
    pub fn open(&mut self, kind: Kind) -> usize {
        self.size += PART_BYTES;
        self.parts.push(OpenPart { kind, id: String::new(), name: String::new(), opaque: None, bytes: Vec::new() });
        self.parts.len() - 1
    }

    pub fn open_call(&mut self, id: &str, name: &str) -> usize {
        let place = self.open(Kind::Call);
        self.parts[place].id = id.into();
        self.size += id.len();
        self.name_call(place, name);
        place
    }

    /// The first name stays, as some servers repeat it with each piece.
    pub fn name_call(&mut self, place: usize, name: &str) {
        if self.parts[place].name.is_empty() && !name.is_empty() {
            self.size += name.len();
            self.parts[place].name = name.into();
            self.deltas.push(Delta::Call(name.into()));
        }
    }

    /// The last part if it is of this kind and unsigned, and otherwise a new one.
    pub fn current(&mut self, kind: Kind) -> usize {
        match self.parts.last() {
            Some(last) if last.kind == kind && last.opaque.is_none() => self.parts.len() - 1,
            _ => self.open(kind),
        }
    }

    /// Adds to the current text or reasoning.
    pub fn write(&mut self, kind: Kind, piece: &[u8]) {
        if !piece.is_empty() {
            let place = self.current(kind);
            self.append(place, piece);
        }
    }

    /// Adds to the text of an open model, which may begin with thinking between tags.
    pub fn write_tagged(&mut self, piece: &[u8]) {
        if self.tags.has_passed() {
            return self.write(Kind::Text, piece);
        }
        let split = self.tags.push(piece);
        self.write_split(split);
    }

    /// Writes what [`write_tagged`](Self::write_tagged) still holds back.
    pub fn end_tags(&mut self) {
        let split = self.tags.end();
        self.write_split(split);
    }

    fn write_split(&mut self, Split { thinking, answer }: Split) {
        if !thinking.is_empty() {
            let is_tagged = |part: &OpenPart| part.opaque.as_ref().is_some_and(|opaque| opaque.state[FIELD] == IN_TAGS);
            let place = self.parts.iter().rposition(is_tagged).unwrap_or_else(|| self.open(Kind::Reasoning));
            self.state(place, false, 0)[FIELD] = IN_TAGS.into();
            self.append(place, &thinking);
        }
        self.write(Kind::Text, &answer);
    }

    /// Makes text of the thinking that comes just before a call, if that can only be a note for the user.
    pub fn show_update(&mut self) {
        let is_update =
            |last: &&mut OpenPart| self.shows_only_updates && last.kind == Kind::Reasoning && !last.bytes.is_empty();
        if let Some(update) = self.parts.last_mut().filter(is_update) {
            update.kind = Kind::Text;
            self.deltas.push(Delta::Text(String::from_utf8_lossy(&update.bytes).into()));
        }
    }

    pub fn append(&mut self, place: usize, piece: &[u8]) {
        let part = &mut self.parts[place];
        let piece = rejoin_surrogates(&mut part.bytes, piece);
        part.bytes.extend_from_slice(&piece);
        self.size += piece.len();
        let shown = || String::from_utf8_lossy(without_high_surrogate(&piece));
        match (part.kind, self.deltas.last_mut()) {
            _ if piece.is_empty() => {}
            (Kind::Text, Some(Delta::Text(text))) | (Kind::Reasoning, Some(Delta::Reasoning(text))) => {
                *text += &shown()
            }
            (Kind::Text, _) => self.deltas.push(Delta::Text(shown().into())),
            (Kind::Reasoning, _) => self.deltas.push(Delta::Reasoning(shown().into())),
            (Kind::Call, _) => {}
        }
    }

    /// The opaque state of a part, about to grow by `bytes`.
    pub fn state(&mut self, place: usize, signed: bool, bytes: usize) -> &mut Value {
        self.size += bytes;
        let opaque = self.parts[place].opaque.get_or_insert(Opaque { state: Value::Null, signed });
        opaque.signed |= signed;
        &mut opaque.state
    }

    pub fn end(&mut self, progress: Progress, finish: Finish) {
        (self.progress, self.finish) = (progress, finish);
    }

    /// Takes in why the reply ended. A reason that is not known to mean success never passes for it.
    pub fn finish_for(&mut self, reason: &str) -> Result<(), Failure> {
        match &*reason.to_lowercase() {
            // Some servers follow the true reason with a `stop` on the chunk of usage, so this overrides none.
            "stop" | "end" | "end_turn" | "eos" | "eos_token" | "stop_sequence" | "complete" | "tool_calls"
            | "tool_call" | "tool_use" | "function_call" => {}
            "length" | "max_tokens" | "model_length" | "pause_turn" => self.finish = Finish::Length,
            "content_filter" | "refusal" | "sensitive" | "safety" => self.finish = Finish::Filtered,
            "model_context_window_exceeded" => return Err(Failure::out_of_room(reason)),
            _ => return Err(Failure::gave_up(reason)),
        }
        Ok(())
    }

    pub fn into_completion(self) -> Completion {
        let part = |OpenPart { kind, id, name, opaque, bytes }| {
            let text = String::from_utf8_lossy(&bytes);
            let content = match kind {
                Kind::Text | Kind::Reasoning if text.is_empty() && opaque.is_none() => return None,
                Kind::Text => Content::Text(text.into()),
                Kind::Reasoning => Content::Reasoning(text.into()),
                Kind::Call => Content::Call(Call { id: id.into(), name: name.into(), arguments: text.into() }),
            };
            Some(Part { content, opaque })
        };
        let mut parts: Vec<_> = if self.final_parts.is_empty() {
            self.parts.into_iter().filter_map(part).collect()
        } else {
            self.final_parts
        };
        if let Some(Part { content: Content::Text(text), opaque: None }) = parts.first().cloned()
            && let Some((thinking, answer)) = think_tags::split_unopened(&text)
        {
            parts.splice(..1, [Content::Reasoning(thinking.into()).into(), Content::Text(answer.into()).into()]);
        }
        for part in &mut parts {
            if let Content::Call(call) = &mut part.content
                && call.arguments.trim().is_empty()
            {
                call.arguments = "{}".into();
            }
        }
        Completion {
            parts,
            finish: self.finish,
            usage: self.usage.filter(|usage| usage.total() > 0),
            served_as: self.served_as,
            notes: Vec::from_iter(self.explanation.map(|why| format!("The provider explains: {why}"))),
        }
    }
}

/// The bytes of a JSON string. Servers that count in UTF-16 split an emoji between two, which no `str` can hold.
#[derive(Default)]
pub struct Piece<'a>(Cow<'a, [u8]>);

impl std::ops::Deref for Piece<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Piece<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;

        impl<'de> Visitor<'de> for Bytes {
            type Value = Piece<'de>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a string or null")
            }

            fn visit_none<E: Error>(self) -> Result<Self::Value, E> {
                Ok(Piece::default())
            }

            fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
                deserializer.deserialize_bytes(self)
            }

            fn visit_borrowed_bytes<E: Error>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Piece(bytes.into()))
            }

            fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Piece(bytes.to_vec().into()))
            }
        }

        deserializer.deserialize_option(Bytes)
    }
}

fn without_high_surrogate(bytes: &[u8]) -> &[u8] {
    if let [rest @ .., 0xED, 0xA0..=0xAF, _] = bytes { rest } else { bytes }
}

/// If `before` ends with half a pair and `piece` starts with the other, moves the whole character to `piece`.
fn rejoin_surrogates<'a>(before: &mut Vec<u8>, piece: &'a [u8]) -> Cow<'a, [u8]> {
    let ([.., 0xED, a @ 0xA0..=0xAF, b], [0xED, c @ 0xB0..=0xBF, d, rest @ ..]) = (&before[..], piece) else {
        return piece.into();
    };
    let unit = |first: u8, second: u8| 0xD000 | u16::from(first & 0x3F) << 6 | u16::from(second & 0x3F);
    let character = String::from_utf16_lossy(&[unit(*a, *b), unit(*c, *d)]);
    before.truncate(before.len() - 3);
    [character.as_bytes(), rest].concat().into()
}
