//! From the bytes of a stream, split anywhere, to a reply.

use std::num::NonZeroUsize;

use crystal_state::request::{Completion, Delta};
use crystal_state::tokens::Tokens;
use serde::de::IgnoredAny;
use sse_core::{SseDecoder, SseEvent};

use super::draft::{Draft, Progress};
use super::lenient::with_controls_escaped;
use super::{Framing, Wire};
use crate::provider::failure::Failure;

const MAX_EVENT_BYTES: NonZeroUsize = NonZeroUsize::new(16 << 20).unwrap();
const MAX_REPLY_BYTES: usize = 64 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const OPENING_BYTES: usize = 4 << 10;

/// Builds one reply from the bytes of its stream, wherever they are split.
pub struct Decoder {
    wire: &'static Wire,
    events: SseDecoder,
    /// What may still come of a byte-order mark at the very start.
    expected_mark: &'static [u8],
    line: Vec<u8>,
    draft: Draft,
    /// The first bytes, kept until there is an event, to tell what came in place of a stream. Of JSON, all is kept.
    opening: Option<Vec<u8>>,
    /// Bytes since the last event.
    pending: usize,
}

impl Decoder {
    pub fn new(wire: &'static Wire, limit: Tokens) -> Self {
        let (events, draft) = (SseDecoder::with_limit(MAX_EVENT_BYTES), Draft { limit, ..Draft::default() });
        Self {
            wire,
            events,
            expected_mark: BYTE_ORDER_MARK,
            line: Vec::new(),
            draft,
            opening: Some(Vec::new()),
            pending: 0,
        }
    }

    /// Says whether the request asked for thinking to hold nothing but the model's notes between calls.
    pub fn showing_updates(mut self, shows_only_updates: bool) -> Self {
        self.draft.shows_only_updates = shows_only_updates;
        self
    }

    pub fn push(&mut self, mut bytes: &[u8]) -> Result<(), Failure> {
        self.skip_mark(&mut bytes);
        if let Some(opening) = &mut self.opening {
            let room = if is_json(opening) || is_json(bytes) {
                bytes.len()
            } else {
                OPENING_BYTES.saturating_sub(opening.len())
            };
            opening.extend(bytes.iter().take(room));
        }
        let too_large = || Failure::refused("an event of the stream is over the limit of 16 MiB");
        while !bytes.is_empty() && !self.has_ended() {
            let available = bytes.len();
            let event = match self.wire.framing {
                Framing::ServerSentEvents => match self.events.next(&mut bytes).transpose().map_err(|_| too_large())? {
                    Some(SseEvent::Message(message)) => Some(message.data.into_bytes()),
                    _ => None,
                },
                Framing::JsonLines => self.next_line(&mut bytes),
            };
            self.pending += available - bytes.len();
            if self.pending > MAX_EVENT_BYTES.get() {
                return Err(too_large());
            }
            if let Some(event) = event.filter(|event| !event.trim_ascii().is_empty()) {
                self.decode(&event)?;
            }
        }
        Ok(())
    }

    fn skip_mark(&mut self, bytes: &mut &[u8]) {
        let matched = self.expected_mark.iter().zip(*bytes).take_while(|(expected, byte)| expected == byte).count();
        *bytes = &bytes[matched..];
        self.expected_mark = if bytes.is_empty() { &self.expected_mark[matched..] } else { &[] };
    }

    fn next_line(&mut self, bytes: &mut &[u8]) -> Option<Vec<u8>> {
        let end = memchr::memchr(b'\n', bytes);
        self.line.extend_from_slice(bytes.split_off(..end.map_or(bytes.len(), |end| end + 1))?);
        end.map(|_| std::mem::take(&mut self.line))
    }

    fn decode(&mut self, event: &[u8]) -> Result<(), Failure> {
        if let Some(opening) = self.opening.take().filter(|opening| opening.trim_ascii().starts_with(b"<")) {
            return Err(Failure::foreign(&opening));
        }
        self.pending = 0;
        if is_keep_alive(event) {
            return Ok(());
        }
        (self.wire.decode)(&with_controls_escaped(event), &mut self.draft)?;
        if self.size() > MAX_REPLY_BYTES {
            Err(Failure::refused("the reply is over the limit of 64 MiB"))
        } else {
            Ok(())
        }
    }

    /// What has been written since the last call.
    pub fn deltas(&mut self) -> impl Iterator<Item = Delta> {
        self.draft.deltas.drain(..)
    }

    pub fn size(&self) -> usize {
        self.draft.size
    }

    pub fn has_ended(&self) -> bool {
        self.draft.progress == Progress::Ended
    }

    /// Ends the reply, and hands over the last of its deltas.
    pub fn finish(mut self, on_delta: &mut dyn FnMut(Delta)) -> Result<Completion, Failure> {
        match (
            self.wire.framing,
            self.opening.take_if(|opening| is_json(opening) || opening.trim_ascii().starts_with(b"<")),
        ) {
            (Framing::ServerSentEvents, Some(document)) => self.read_whole(&document)?,
            (_, opening) => {
                self.opening = opening;
                // The last event may lack its blank line.
                self.push(b"\n\n")?;
            }
        }
        if self.draft.progress == Progress::Streaming {
            return Err(Failure::cut_short());
        }
        self.draft.end_tags();
        self.deltas().for_each(on_delta);
        Ok(self.draft.into_completion())
    }

    /// Reads what came in place of a stream, which is a whole reply if it is one at all.
    fn read_whole(&mut self, document: &[u8]) -> Result<(), Failure> {
        let document = &*with_controls_escaped(document);
        match serde_json::from_slice::<IgnoredAny>(document) {
            Ok(_) => (self.wire.decode_whole)(document, &mut self.draft)?,
            Err(error) if error.is_eof() => return Err(Failure::cut_short()),
            Err(_) => {}
        }
        if self.draft.progress == Progress::Streaming { Err(Failure::foreign(document)) } else { Ok(()) }
    }
}

/// Whether an event is only a word such as `ping`. Anything with a brace may be a damaged part of the reply.
fn is_keep_alive(event: &[u8]) -> bool {
    memchr::memchr2(b'{', b'}', event).is_none() && event.trim_ascii() != b"[DONE]"
}

fn is_json(opening: &[u8]) -> bool {
    matches!(opening.trim_ascii_start().first(), Some(b'{' | b'['))
}
