//! The choice that follows a plan. It stands above the input box, and typing anything else goes on planning.

use crystal_io::terminal::{Key, Line};
use crystal_state::Time;
use crystal_state::front_end::Action;

use super::prompt::{Entry, Form, Kind, Response, TIME_TO_NOTICE};

pub struct PlanChoice {
    form: Form,
    pub armed_at: Time,
}

/// What a key means to the choice.
pub enum Reaction {
    Stays,
    Closes(Option<Action>),
    /// It closes, and the key is for the input box.
    GivesWay,
}

impl PlanChoice {
    pub fn new(now: Time) -> Self {
        let entries = vec![
            Entry::new("Yes", ""),
            Entry::new("Yes, and allow edits for this session", ""),
            Entry::new("No, go on planning", "or just type"),
        ];
        Self {
            form: Form::new(Kind::One, "Carry out this plan?", entries).with_escape("closes"),
            armed_at: now + TIME_TO_NOTICE,
        }
    }

    pub fn key(&mut self, key: Key, now: Time) -> Reaction {
        if !self.form.takes(key) || (now < self.armed_at && matches!(key, Key::Char(_))) {
            return Reaction::GivesWay;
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

    pub fn rows(&self, now: Time, width: usize, height: usize) -> Vec<Line> {
        [Line::default()].into_iter().chain(self.form.rows(now >= self.armed_at, width, height).0).collect()
    }
}
