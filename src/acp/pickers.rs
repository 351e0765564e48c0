//! The editor's pickers for the mode, the model and its thinking: a session's `configOptions`.

use crystal_io::jsonrpc::Error;
use crystal_state::dial::Dial;
use crystal_state::front_end::{Action, StatusBar};
use crystal_state::mode::Mode;
use crystal_state::model::{Model, Thinking};
use serde_json::{Value, json};

use super::{invalid, parse};

/// Each mode, with its name and what it does.
pub const MODES: [(Mode, &str, &str); 2] = [
    (Mode::Work, "Work", "Reads, edits and runs commands"),
    (Mode::Plan, "Plan", "Reads and plans, and changes nothing"),
];

pub struct Pickers {
    models: Vec<Model>,
    /// The pickers with their current values, as the editor is sent them.
    pub options: Vec<Value>,
}

impl Pickers {
    pub fn new(models: Vec<Model>) -> Self {
        Self { models, options: Vec::new() }
    }

    /// Takes up what is in force, and tells whether the editor must be told.
    pub fn follow(&mut self, chrome: &StatusBar) -> bool {
        let modes = MODES.map(|(mode, name, about)| json!({ "value": mode, "name": name, "description": about }));
        let current = self.models.iter().find(|model| model.id == chrome.model);
        let ids = self.models.iter().map(|model| &model.id).chain(current.is_none().then_some(&chrome.model));
        let models = ids.map(|id| json!({ "value": id.to_string(), "name": id.name, "description": id.provider }));
        let mut options = vec![
            select("mode", "Mode", "mode", json!(chrome.mode), modes.into()),
            select("model", "Model", "model", chrome.model.to_string().into(), models.collect()),
        ];
        if let Some(levels) = current.map(|model| Dial::Thinking.options(model)).filter(|levels| levels.len() > 1) {
            let level = match &chrome.thinking {
                Thinking::Omitted | Thinking::Default => "default",
                Thinking::Off => "off",
                Thinking::Effort(effort) => effort,
            };
            let levels = levels.iter().map(|level| json!({ "value": level, "name": level }));
            options.push(select("thinking", "Thinking", "thought_level", level.into(), levels.collect()));
        }
        std::mem::replace(&mut self.options, options) != self.options
    }

    /// The action that `session/set_config_option` asks for. `None` if its value is in force already.
    pub fn action(&self, params: &Value) -> Result<Option<Action>, Error> {
        let (id, value) = (&params["configId"], &params["value"]);
        let option = self.options.iter().find(|option| option["id"] == *id);
        let option = option.ok_or_else(|| invalid(format!("There is no option {id}.")))?;
        if !option["options"].as_array().into_iter().flatten().any(|choice| choice["value"] == *value) {
            return Err(invalid(format!("{value} is not one of the choices for {id}.")));
        }
        let word = value.as_str().unwrap_or_default();
        Ok(match id.as_str() {
            _ if option["currentValue"] == *value => None,
            Some("mode") => Some(Action::SetMode(parse(value)?)),
            Some("model") => Some(Action::Submit(format!("/model {}", word.replacen('/', " ", 1)))),
            _ => Some(Action::Submit(format!("/thinking {word}"))),
        })
    }
}

fn select(id: &str, name: &str, category: &str, current: Value, choices: Vec<Value>) -> Value {
    json!({
        "id": id,
        "name": name,
        "category": category,
        "type": "select",
        "currentValue": current,
        "options": choices,
    })
}
