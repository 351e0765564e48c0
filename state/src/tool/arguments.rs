//! Checking the arguments that a model wrote against a built-in tool's parameters, and forgiving harmless slips.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::aliases::{self, bare};
use super::spec::{Builtin, Parameter, Shape};
use crate::text::preview;

/// The arguments as JSON. No text at all means `{}`, and an object may come in quotes.
pub(super) fn parse_json(arguments: &str) -> Result<Value, String> {
    if arguments.trim().is_empty() {
        return Ok(json!({}));
    }
    let value: Value =
        serde_json::from_str(arguments).map_err(|error| format!("the arguments are not valid JSON ({error})"))?;
    Ok(unquote(&value).filter(Value::is_object).unwrap_or(value))
}

/// The JSON inside a string. Small models quote numbers, switches and whole lists, and some write `True`.
pub(super) fn unquote(value: &Value) -> Option<Value> {
    let text = value.as_str()?;
    serde_json::from_str(text).ok().or_else(|| text.to_lowercase().parse::<bool>().ok().map(Value::Bool))
}

/// The arguments in the names and shapes that `tool` declares. What the model should know of that joins `remarks`.
pub(super) fn conform(tool: &Builtin, mut arguments: Value, remarks: &mut Vec<String>) -> Result<Value, String> {
    if let Some(fields) = arguments.as_object_mut() {
        aliases::translate(tool.name, fields, remarks);
    }
    let mut check = Check { tool: tool.name, dropped: BTreeSet::new() };
    let conformed = check.fields(arguments, tool.parameters)?;
    if !check.dropped.is_empty() {
        remarks.push(format!("Ignored, as `{}` has no such argument: {}.", tool.name, quoted(&check.dropped)));
    }
    Ok(conformed)
}

fn quoted(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    names.into_iter().map(|name| format!("`{}`", preview(name.as_ref(), 40))).collect::<Vec<_>>().join(", ")
}

/// The check of one call.
struct Check {
    tool: &'static str,
    /// The harmless extras that it has met.
    dropped: BTreeSet<String>,
}

impl Check {
    fn fields(&mut self, value: Value, parameters: &[Parameter]) -> Result<Value, String> {
        let names = || quoted(parameters.iter().map(|field| field.name));
        let mut given = match (value, parameters) {
            (Value::Object(given), _) => given,
            // An object that needs only one text, such as an option with its label, may be given as that text.
            (Value::String(text), [first, rest @ ..]) if first.required && !rest.iter().any(|field| field.required) => {
                Map::from_iter([(first.name.to_owned(), text.into())])
            }
            _ => return Err(format!("expected a JSON object with {}", names())),
        };
        let values: Vec<_> = parameters.iter().map(|field| take(&mut given, field)).collect();
        // Models that must fill every field send null or "" for those that they do not mean.
        for (stray, _) in given.into_iter().filter(|(_, value)| !value.is_null() && value != "") {
            if !aliases::is_harmless(self.tool, &stray) {
                return Err(format!("there is no argument {}, only {}", quoted([stray]), names()));
            }
            // So many models label every call that a remark on it would only cost tokens.
            if stray != "description" {
                self.dropped.insert(stray);
            }
        }
        let mut fields = Map::new();
        for (field, value) in parameters.iter().zip(values) {
            match value {
                Some(value) => drop(fields.insert(field.name.to_owned(), self.value(value, field)?)),
                None if field.required => return Err(format!("`{}` is missing", field.name)),
                None => {}
            }
        }
        Ok(fields.into())
    }

    fn value(&mut self, value: Value, field: &Parameter) -> Result<Value, String> {
        let value = match field.shape {
            Shape::Count | Shape::Switch | Shape::List(_) => unquote(&value).unwrap_or(value),
            Shape::Text | Shape::TextOrEmpty | Shape::OneOf(_) => value,
        };
        let whole = value.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0);
        let expected = match (&field.shape, value) {
            (Shape::Text | Shape::TextOrEmpty, value @ Value::String(_)) | (Shape::Switch, value @ Value::Bool(_)) => {
                return Ok(value);
            }
            // A fraction may have lost digits on its way to a number.
            (Shape::Text | Shape::TextOrEmpty, value) if value.is_u64() => return Ok(value.to_string().into()),
            (Shape::Count, _) if let Some(number) = whole => return Ok((number as u64).into()),
            (Shape::OneOf(words), Value::String(text))
                if let Some(word) = words.iter().find(|word| bare(word) == bare(&text)) =>
            {
                return Ok((*word).into());
            }
            (Shape::List(fields), Value::Array(items)) => {
                return items.into_iter().map(|item| self.fields(item, fields)).collect();
            }
            (Shape::List(fields), item @ Value::Object(_)) => return Ok(json!([self.fields(item, fields)?])),
            (Shape::Text | Shape::TextOrEmpty, _) => "a string".to_owned(),
            (Shape::Count, _) => "a whole number, not below 0".to_owned(),
            (Shape::Switch, _) => "true or false".to_owned(),
            (Shape::OneOf(words), _) => format!("one of {}", words.join(", ")),
            (Shape::List(_), _) => "an array".to_owned(),
        };
        Err(format!("`{}` must be {expected}", field.name))
    }
}

/// Removes the value of `field`, under its own name or else another. A second value stays, as a stray argument.
fn take(given: &mut Map<String, Value>, field: &Parameter) -> Option<Value> {
    let may_be_empty = field.required || matches!(field.shape, Shape::TextOrEmpty);
    let named = |name: &str| {
        let mut meant = given.iter().filter(|(_, value)| !value.is_null() && (may_be_empty || *value != ""));
        meant.find(|(key, _)| bare(key) == name).map(|(key, _)| key.clone())
    };
    let key = named(&bare(field.name)).or_else(|| aliases::other_names_of(field.name).find_map(named))?;
    given.shift_remove(&key)
}
