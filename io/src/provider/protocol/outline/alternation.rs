//! Fits a history to the chat templates, such as Mistral's and Gemma's, in which the user and the model take turns.
//!
//! Calls and their results do not count as a turn there. So a message may not follow another, as it does after a summary
//! or an interrupt, nor follow results, as it does after a stop or a crash.

use serde_json::Value;

use super::step::{ReplyPart, Said, Step};

/// Stands between messages that are sent as one.
const BETWEEN_MESSAGES: &str = "\n\n* * *\n\n";
/// The turns that nobody took.
const MODEL_YIELDS: &str = "(paused)";
const USER_YIELDS: &str = "(continue)";

/// What it adds depends only on the step before, so each request still extends the last.
pub fn alternate(steps: Vec<Step>) -> Vec<Step> {
    let mut fitted = Vec::with_capacity(steps.len());
    for step in steps {
        let (is_users_turn, step) = match (fitted.last_mut(), step) {
            (Some(Step::User(earlier)), Step::User(said)) => {
                earlier.text.to_mut().extend([BETWEEN_MESSAGES, &said.text]);
                earlier.images.extend(said.images);
                earlier.is_cache_edge |= said.is_cache_edge;
                continue;
            }
            (Some(Step::User(_)), step) => (false, step),
            (Some(Step::Model { results, .. }), step) => (results.is_empty(), step),
            (None, step) => (true, step),
        };
        match (is_users_turn, step) {
            (false, step @ Step::User(_)) => {
                let parts = vec![ReplyPart::Text(MODEL_YIELDS, &Value::Null)];
                fitted.extend([Step::Model { parts, results: Vec::new() }, step]);
            }
            (true, step @ Step::Model { .. }) => {
                let said = Said { text: USER_YIELDS.into(), images: Vec::new(), is_cache_edge: false };
                fitted.extend([Step::User(said), step]);
            }
            (_, step) => fitted.push(step),
        }
    }
    fitted
}
