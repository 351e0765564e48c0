//! An ask of the engine's, from when it appears until it is answered.

mod form;
mod wording;

use std::collections::BTreeMap;
use std::time::Duration;

use crystal_io::session_search::SessionMatches;
use crystal_io::terminal::Key;
use crystal_state::Time;
use crystal_state::front_end::{Answer, Ask};
use crystal_state::id::AskId;
pub use form::{Entry, Form, Kind, Response};

use super::layout::Paragraph;
use super::{ViewEffect, Viewport};

/// No key that comes sooner after a prompt appears can have been meant for it.
pub const TIME_TO_NOTICE: Duration = Duration::from_millis(250);
/// Someone who typed this recently is taken to be typing still.
const PAUSE_IN_TYPING: Duration = Duration::from_millis(1_000);

pub struct OpenAsk {
    pub id: AskId,
    ask: Ask,
    pub form: Form,
    /// The part of its diffs that could never fit on the screen, and so is not in the form.
    pub overflow: Option<Box<dyn Iterator<Item = Paragraph>>>,
    answers: Vec<Option<Answer>>,
    /// The form that Escape returns to from the user's own words.
    behind: Option<Form>,
    replies: Vec<String>,
    armed_at: Time,
    /// The words that were last looked for inside the sessions of a picker.
    searched: String,
}

impl OpenAsk {
    pub fn new(id: AskId, ask: Ask, viewport: &Viewport) -> Self {
        let (form, answers) = wording::form(&ask, viewport);
        let armed_at = if appears_by_itself(&ask) { viewport.now + TIME_TO_NOTICE } else { viewport.now };
        let mut diffs = wording::diffs(&ask, viewport).peekable();
        let form = form.with_diffs(diffs.by_ref().take(viewport.size.rows).collect());
        Self {
            id,
            ask,
            form,
            answers,
            behind: None,
            replies: Vec::new(),
            searched: String::new(),
            armed_at,
            overflow: diffs.peek().is_some().then(|| Box::new(diffs) as _),
        }
    }

    /// The model brought it up, so the user may be typing something else, or be away.
    pub fn is_unexpected(&self) -> bool {
        matches!(self.ask, Ask::Approval(_) | Ask::Questions(_))
    }

    pub fn stops_the_turn_if_dismissed(&self) -> bool {
        matches!(self.ask, Ask::Approval(_))
    }

    /// When it starts to take answers, given when the user last typed in the input box.
    pub fn armed_at(&self, typed_at: Time) -> Time {
        if self.is_unexpected() { self.armed_at.max(typed_at + PAUSE_IN_TYPING) } else { self.armed_at }
    }

    /// It has just come into view, or has ignored a key that may be one of a run.
    pub fn hold_off(&mut self, now: Time) {
        if appears_by_itself(&self.ask) {
            self.armed_at = now + TIME_TO_NOTICE;
        }
    }

    /// The search that a picker of sessions needs, if its words have changed since the last one.
    pub(super) fn next_search(&mut self) -> Option<ViewEffect> {
        let Ask::Session { sessions, .. } = &self.ask else { return None };
        if self.searched == self.form.query() {
            return None;
        }
        self.searched = self.form.query().into();
        Some(ViewEffect::SearchSessions(
            self.searched.clone(),
            sessions.iter().map(|header| header.id.clone()).collect(),
        ))
    }

    pub fn found(&mut self, SessionMatches { query, matches }: &SessionMatches) {
        if let Ask::Session { sessions, .. } = &self.ask
            && query == self.form.query()
        {
            let places: BTreeMap<_, _> = sessions.iter().map(|header| &header.id).zip(0..).collect();
            self.form.also_list(matches.iter().filter_map(|matched| {
                Some((*places.get(&matched.session)?, format!("{}: {}", matched.label, matched.excerpt)))
            }));
        }
    }

    pub fn key(&mut self, key: Key) -> Option<Answer> {
        let response = self.form.key(key)?;
        let question = if let Ask::Questions(questions) = &self.ask { questions.get(self.replies.len()) } else { None };
        let label = |index: usize| Some(question?.options.get(index)?.label.clone());
        match response {
            Response::Cancelled => match self.behind.take() {
                Some(form) => self.form = form,
                None => return Some(Answer::Dismissed),
            },
            Response::Chose(index) if let Some(Some(answer)) = self.answers.get(index) => return Some(answer.clone()),
            Response::Chose(index) => match label(index) {
                Some(label) => return self.reply(label),
                None => {
                    let title = question.map_or("What should it do instead?", |question| &question.question);
                    self.behind = Some(std::mem::replace(&mut self.form, wording::own_words(title)));
                }
            },
            Response::Ticked(indices) => {
                return self.reply(indices.into_iter().filter_map(label).collect::<Vec<_>>().join(", "));
            }
            Response::Typed(text) if self.stops_the_turn_if_dismissed() => {
                return Some(Answer::Deny(Some(text).filter(|text| !text.is_empty())));
            }
            Response::Typed(text) if text.is_empty() => {}
            Response::Typed(text) => return self.reply(text),
        }
        None
    }

    fn reply(&mut self, reply: String) -> Option<Answer> {
        self.replies.push(reply);
        match &self.ask {
            Ask::Questions(questions) if self.replies.len() < questions.len() => {
                (self.form, self.behind) = (wording::question(questions, self.replies.len()), None);
                None
            }
            _ => Some(Answer::Replies(std::mem::take(&mut self.replies))),
        }
    }
}

/// Any other ask answers a command of the user's, who is waiting for it.
fn appears_by_itself(ask: &Ask) -> bool {
    matches!(ask, Ask::Approval(_) | Ask::Questions(_) | Ask::Trust { .. })
}
