//! Fits a history to the chat templates, such as Mistral's and Gemma's, in which the user and the model take turns.
//!
//! Calls and their results do not count as a turn there. So a message may not follow another, as it does after a summary
//! or an interrupt, nor follow results, as it does after a stop or a crash.

use serde_json::Value;

use super::passage::{Passage, Said, Written};

/// Stands between messages that are sent as one.
const BETWEEN_MESSAGES: &str = "\n\n* * *\n\n";
/// The turns that nobody took.
const MODEL_YIELDS: &str = "(paused)";
const USER_YIELDS: &str = "(continue)";

/// What it adds depends only on the step before, so each request still extends the last.
pub fn alternate(steps: Vec<Passage>) -> Vec<Passage> {
    let mut fitted = Vec::with_capacity(steps.len());
    for step in steps {
        let (is_users_turn, step) = match (fitted.last_mut(), step) {
            (Some(Passage::User(earlier)), Passage::User(said)) => {
                earlier.text.to_mut().extend([BETWEEN_MESSAGES, &said.text]);
                earlier.images.extend(said.images);
                earlier.is_cache_edge |= said.is_cache_edge;
                continue;
            }
            (Some(Passage::User(_)), step) => (false, step),
            (Some(Passage::Model { answers, .. }), step) => (answers.is_empty(), step),
            (None, step) => (true, step),
        };
        match (is_users_turn, step) {
            (false, step @ Passage::User(_)) => {
                let parts = vec![Written::Text(MODEL_YIELDS, &Value::Null)];
                fitted.extend([Passage::Model { parts, answers: Vec::new() }, step]);
            }
            (true, step @ Passage::Model { .. }) => {
                let said = Said { text: USER_YIELDS.into(), images: Vec::new(), is_cache_edge: false };
                fitted.extend([Passage::User(said), step]);
            }
            (_, step) => fitted.push(step),
        }
    }
    fitted
}
