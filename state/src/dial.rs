//! The four things that can be set on a model. A flag and a slash command of the same name share each.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Model, Thinking};
use crate::settings::{Edit, Selections, Settings};
use crate::tokens::Tokens;

const DEFAULT: &str = "default";
const OFF: &str = "off";
const SMALLEST_WINDOW: Tokens = 4_000;

/// A setting whose options depend on the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dial {
    Thinking,
    Context,
    Tier,
    Speed,
}

impl Dial {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Thinking => "thinking level",
            Self::Context => "context window",
            Self::Tier => "service tier",
            Self::Speed => "speed",
        }
    }

    /// What this model offers, `default` first.
    pub fn options(self, model: &Model) -> Vec<String> {
        let offered = match self {
            Self::Thinking => {
                let off = model.thinking_can_disable.then(|| OFF.to_owned());
                off.into_iter().chain(model.thinking_efforts.iter().filter(|_| model.thinks).cloned()).collect()
            }
            Self::Context => model.windows.iter().map(Tokens::to_string).collect(),
            Self::Tier => model.tiers.clone(),
            Self::Speed => model.speeds.clone(),
        };
        [DEFAULT.to_owned()].into_iter().chain(offered.into_iter().filter(|option| option != DEFAULT)).collect()
    }

    /// The setting, if there is one that this model offers.
    pub fn selected(self, settings: &Settings, model: &Model) -> Option<String> {
        let saved = match self {
            Self::Thinking => settings.thinking_effort.as_ref(),
            Self::Context => return selection(&settings.context_selections, model).map(Tokens::to_string),
            Self::Tier => selection(&settings.tier_selections, model),
            Self::Speed => selection(&settings.speed_selections, model),
        };
        self.parse(model, saved?).ok().flatten()
    }

    /// The option that `word` names, or `None` if that is the default.
    pub fn parse(self, model: &Model, word: &str) -> Result<Option<String>, String> {
        let options = self.options(model);
        match options.iter().find(|option| option.eq_ignore_ascii_case(word)) {
            Some(option) => Ok(Some(option.clone()).filter(|option| option != DEFAULT)),
            None if self == Self::Context => parse_window(model, word).map(|size| Some(size.to_string())),
            None => Err(format!("{} has no {} `{word}`. It offers: {}.", model.id, self.noun(), options.join(", "))),
        }
    }

    /// Turns the dial to `word`, and returns the edit that would save the change.
    pub fn set(self, settings: &mut Settings, model: &Model, word: &str) -> Result<Edit, String> {
        let choice = self.parse(model, word)?;
        Ok(match self {
            Self::Thinking => {
                settings.thinking_effort.clone_from(&choice);
                Edit { key: vec!["thinkingEffort".into()], value: choice.map(Value::from) }
            }
            Self::Context => {
                let size = choice.and_then(|size| size.parse().ok());
                select("contextSelections", &mut settings.context_selections, model, size)
            }
            Self::Tier => select("tierSelections", &mut settings.tier_selections, model, choice),
            Self::Speed => select("speedSelections", &mut settings.speed_selections, model, choice),
        })
    }
}

/// What a request says for a saved level. A level that the model lacks counts as none.
pub fn thinking(model: &Model, level: Option<&str>) -> Thinking {
    match level.and_then(|level| Dial::Thinking.parse(model, level).ok()?) {
        Some(level) if level == OFF => Thinking::Off,
        _ if !model.thinks => Thinking::Omitted,
        None => model.default_effort.clone().map_or(Thinking::Default, Thinking::Effort),
        Some(level) => Thinking::Effort(level),
    }
}

/// The window that the user selected, or else the model's own. A working window moves up until it holds `needed`.
pub fn window(settings: &Settings, model: &Model, needed: Tokens) -> Tokens {
    match selection(&settings.context_selections, model) {
        Some(&size) => size.min(model.whole_window()),
        None if model.is_working_window && needed > model.window => {
            model.windows.iter().copied().filter(|&size| size >= needed).min().unwrap_or(model.whole_window())
        }
        None => model.window,
    }
}

fn parse_window(model: &Model, word: &str) -> Result<Tokens, String> {
    let lower = word.to_ascii_lowercase().replace([',', '_'], "");
    let scaled = |suffix, scale: f64| Some(lower.strip_suffix(suffix)?.parse::<f64>().ok()? * scale);
    let size = scaled('k', 1e3).or(scaled('m', 1e6)).map(|size| size as Tokens).or(lower.parse().ok());
    let largest = model.whole_window();
    size.filter(|size| (SMALLEST_WINDOW.min(largest)..=largest).contains(size)).ok_or_else(|| {
        format!(
            "`{word}` is no context window of {}. Give a size up to {largest}, such as 32k, or `default`.",
            model.id
        )
    })
}

fn selection<'a, T>(selections: &'a Selections<T>, model: &Model) -> Option<&'a T> {
    selections.get(&model.id.provider)?.get(&model.id.name)
}

fn select<T: Clone + Into<Value>>(key: &str, selections: &mut Selections<T>, model: &Model, choice: Option<T>) -> Edit {
    let (provider, name) = (model.id.provider.clone(), model.id.name.clone());
    let by_model = selections.entry(provider.clone()).or_default();
    match &choice {
        Some(choice) => by_model.insert(name.clone(), choice.clone()),
        None => by_model.remove(&name),
    };
    Edit { key: vec![key.into(), provider, name], value: choice.map(Into::into) }
}
