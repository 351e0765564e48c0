//! The choice that follows a plan. It stands above the input box, and typing anything else goes on planning.

use std::time::Duration;

use crystal_io::terminal::{Key, Line};
use crystal_state::Time;
use crystal_state::front_end::Action;

use super::prompt::{Entry, Form, Kind, Response, TIME_TO_NOTICE};

/// A reply to a plan often starts with a number, as in "2. Keep the old API", so one counts only if no more follows.
const TIME_TO_GO_ON: Duration = Duration::from_millis(800);

pub struct PlanChoice {
    form: Form,
    armed_at: Time,
    /// A number that has been typed, and when it becomes the answer.
    number: Option<(char, Time)>,
}

/// What a key means to the choice.
pub enum Reaction {
    Stays,
    Closes(Option<Action>),
    /// It closes, and the key is for the input box, after any number that turned out to start a message.
    GivesWay(Option<char>),
}

impl PlanChoice {
    pub fn new(now: Time) -> Self {
        let entries = [
            Entry::new("Yes", ""),
            Entry::new("Yes, and allow edits for this session", ""),
            Entry::new("No, go on planning", "or just type"),
        ];
        let entries = entries.into_iter().map(Entry::needing_enter).collect();
        Self {
            form: Form::new(Kind::One, "Carry out this plan?", entries).with_escape("closes"),
            armed_at: now + TIME_TO_NOTICE,
            number: None,
        }
    }

    pub fn key(&mut self, key: Key, now: Time) -> Reaction {
        let number = self.take_number();
        let is_typing = matches!(key, Key::Char(_)) && (now < self.armed_at || number.is_some());
        if is_typing || !self.form.takes(key) {
            return Reaction::GivesWay(number);
        }
        if let Key::Char(digit) = key {
            self.number = Some((digit, now + TIME_TO_GO_ON));
        }
        if now < self.armed_at && key == Key::Enter {
            return Reaction::Stays;
        }
        match self.form.key(key) {
            Some(Response::Chose(index @ (0 | 1))) => {
                Reaction::Closes(Some(Action::AcceptPlan { allow_edits: index == 1 }))
            }
            Some(_) => Reaction::Closes(None),
            None => Reaction::Stays,
        }
    }

    /// Whether a number has stood alone for long enough to be the answer.
    pub fn is_answered(&self, now: Time) -> bool {
        self.number.is_some_and(|(_, at)| at <= now)
    }

    /// A number that is not yet the answer, and now will not be.
    pub fn take_number(&mut self) -> Option<char> {
        self.number.take().map(|(digit, _)| digit)
    }

    /// When it will change with no key.
    pub fn next_change(&self, now: Time) -> Option<Time> {
        self.number.map(|(_, at)| at).or((self.armed_at > now).then_some(self.armed_at))
    }

    pub fn rows(&self, now: Time, width: usize, height: usize) -> Vec<Line> {
        [Line::default()].into_iter().chain(self.form.rows(now >= self.armed_at, width, height).0).collect()
    }
}
