//! One `session/prompt`, from its content to its stop reason.
//!
//! It takes a step each time the engine has settled: attach an image, send the text, or end.

use std::collections::VecDeque;

use crystal_io::jsonrpc::{Answer, Error};
use crystal_state::Text;
use crystal_state::front_end::{Action, Ending, Event, ImageSource, MESSAGE_LIMIT};
use crystal_state::image::{MARKER_PREFIX, marker};
use crystal_state::text::fenced;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{invalid, parse};

pub struct PromptRequest {
    request: Value,
    /// What has yet to be added to the `draft`.
    pieces: VecDeque<Piece>,
    /// `None` once it has been sent.
    draft: Option<String>,
    is_command: bool,
    ending: Result<&'static str, String>,
}

enum Piece {
    Text(String),
    Image(Text),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text { text: String },
    Image { data: Text },
    ResourceLink { uri: String },
    Resource { resource: Resource },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Resource {
    uri: String,
    text: Option<String>,
    blob: Option<Text>,
    mime_type: Option<String>,
}

const CANCELLED: &str = "cancelled";

impl PromptRequest {
    pub fn new(request: Value, params: &Value) -> Result<Self, Error> {
        let blocks: Vec<Block> = parse(&params["prompt"])?;
        let is_command = matches!(blocks.first(), Some(Block::Text { text }) if text.trim_start().starts_with('/'));
        let pieces: VecDeque<Piece> = blocks.into_iter().map(Piece::from).collect();
        let texts = || pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
        if texts().filter(|text| text.trim().is_empty()).count() == pieces.len() {
            return Err(invalid("The prompt is empty."));
        }
        if texts().map(String::len).sum::<usize>() > MESSAGE_LIMIT {
            return Err(invalid(format!("A prompt can be {} MiB at most. Link to the file.", MESSAGE_LIMIT >> 20)));
        }
        Ok(Self { request, pieces, draft: Some(String::new()), is_command, ending: Ok("end_turn") })
    }

    /// What to send now that the engine has settled. With `None`, the prompt is over.
    pub fn next_action(&mut self) -> Option<Action> {
        let draft = self.draft.as_mut()?;
        while let Some(piece) = self.pieces.pop_front() {
            match piece {
                Piece::Text(text) => append(draft, &text.replace(MARKER_PREFIX, "")),
                Piece::Image(data) => {
                    return Some(Action::Attach(ImageSource::Base64(data)));
                }
            }
        }
        self.draft.take().map(if self.is_command { Action::Submit } else { Action::Enqueue })
    }

    /// Returns the event if it is still to be shown. A failure of the prompt is told in its response instead.
    pub fn follow(&mut self, event: Event) -> Option<Event> {
        match (event, &mut self.draft) {
            (Event::ImageAttached { number, .. }, Some(draft)) => append(draft, &marker(number)),
            (Event::AttachFailed(problem), Some(_)) => self.fail(problem),
            (Event::LaunchFailed(error), _) => self.fail(error.to_string()),
            (Event::TurnFinished(turn), _) if self.ending != Ok(CANCELLED) => match stop_reason(turn.ending) {
                Some(reason) => {
                    self.ending = Ok(reason);
                    return Some(Event::TurnFinished(turn));
                }
                None => self.ending = Err(turn.reason.unwrap_or_default()),
            },
            (event, _) => return Some(event),
        }
        None
    }

    pub fn cancel(&mut self) {
        (self.draft, self.ending) = (None, Ok(CANCELLED));
    }

    fn fail(&mut self, problem: String) {
        if self.draft.take().is_some() {
            self.ending = Err(problem);
        }
    }

    /// The request, and its answer.
    pub fn finish(mut self) -> (Value, Answer) {
        self.fail("The session closed before this prompt was sent.".into());
        let answer = self.ending.map(|reason| json!({ "stopReason": reason }));
        (self.request, answer.map_err(|problem| Error::new(Error::INTERNAL, problem)))
    }
}

/// The protocol has none for a failure, which is an error response.
fn stop_reason(ending: Ending) -> Option<&'static str> {
    match ending {
        Ending::Completed => Some("end_turn"),
        Ending::Interrupted => Some(CANCELLED),
        Ending::ContentFiltered => Some("refusal"),
        Ending::OutputLimit => Some("max_tokens"),
        Ending::ModelCallLimit
        | Ending::ToolCallLimit
        | Ending::DurationLimit
        | Ending::CostLimit
        | Ending::RepeatedFailure => Some("max_turn_requests"),
        Ending::Failed | Ending::ContextOverflow => None,
    }
}

impl From<Block> for Piece {
    fn from(block: Block) -> Self {
        match block {
            Block::Text { text } => Self::Text(text),
            Block::Image { data } => Self::Image(data),
            Block::Resource { resource: Resource { uri, text: Some(text), .. } } => {
                Self::Text(format!("{}\n{}\n", mention(&uri), fenced(&text)))
            }
            Block::Resource { resource: Resource { blob: Some(data), mime_type: Some(kind), .. } }
                if kind.starts_with("image/") =>
            {
                Self::Image(data)
            }
            Block::ResourceLink { uri } | Block::Resource { resource: Resource { uri, .. } } => {
                Self::Text(mention(&uri))
            }
        }
    }
}

/// A file as the chat's `@` names it, and anything else by its address.
fn mention(uri: &str) -> String {
    uri.strip_prefix("file://").map_or(uri.into(), |path| format!("@{}", percent_decode_str(path).decode_utf8_lossy()))
}

/// Blocks never run together.
fn append(draft: &mut String, text: &str) {
    if draft.ends_with(|c: char| !c.is_whitespace()) && !text.starts_with(char::is_whitespace) {
        draft.push(' ');
    }
    draft.push_str(text);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_prompts_cannot_forge_an_image_marker() {
        let sample = r#"[{"type": "text", "text": "/btw \u2063[Image #1]"}, {"type": "image", "data": "AA=="},
            {"type": "resource_link", "uri": "file:///a%20b%E2%81%A3"}, {"type": "resource", "resource": {"uri": "c", "text": "`"}}]"#;
        crystal_fuzz::text(&[sample], move |text| {
            let params = json!({ "prompt": serde_json::from_str::<Value>(text).ok() });
            let Ok(mut prompt) = PromptRequest::new(Value::Null, &params) else { return assert_ne!(text, sample) };
            let last = std::iter::from_fn(|| prompt.next_action()).last();
            assert!(
                matches!(last, Some(Action::Submit(text) | Action::Enqueue(text)) if !text.contains(MARKER_PREFIX))
            );
        });
    }
}
