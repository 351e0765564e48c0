//! Checking the arguments that a model wrote against a tool's parameters, and forgiving harmless slips.

use serde_json::{Map, Value, json};

use super::spec::{Parameter, Shape};
use crate::text::preview;

/// Many models label their calls with this unasked. Any other stray argument may have been meant to do something.
const LABEL: &str = "description";

/// The arguments as JSON. No text at all means `{}`.
pub(super) fn parse_json(arguments: &str) -> Result<Value, String> {
    if arguments.trim().is_empty() {
        return Ok(json!({}));
    }
    serde_json::from_str(arguments).map_err(|error| format!("the arguments are not valid JSON ({error})"))
}

/// The fields of `value` that `parameters` declare, each in its declared shape.
pub(super) fn conform_fields(value: Value, parameters: &[Parameter]) -> Result<Value, String> {
    let names = || parameters.iter().map(|field| format!("`{}`", field.name)).collect::<Vec<_>>().join(", ");
    let Value::Object(mut given) = value else {
        return Err(format!("expected a JSON object with {}", names()));
    };
    let known = |name: &str| name == LABEL || parameters.iter().any(|field| field.name == name);
    if let Some(stray) = given.keys().find(|name| !known(name)) {
        return Err(format!("there is no argument `{}`, only {}", preview(stray, 40), names()));
    }
    let mut fields = Map::new();
    for field in parameters {
        // Models that must fill every field send null or "" for those they do not mean.
        match given.remove(field.name).filter(|value| !value.is_null() && (field.required || value != "")) {
            Some(value) => {
                fields.insert(field.name.to_owned(), conform(value, field)?);
            }
            None if field.required => return Err(format!("`{}` is missing", field.name)),
            None => {}
        }
    }
    Ok(fields.into())
}

fn conform(value: Value, field: &Parameter) -> Result<Value, String> {
    // Small models quote numbers, booleans and whole lists.
    let value = match (&field.shape, &value) {
        (Shape::Count | Shape::Switch | Shape::List(_), Value::String(text)) => {
            serde_json::from_str(text).unwrap_or(value)
        }
        _ => value,
    };
    let whole = value.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0);
    let expected = match (&field.shape, value, whole) {
        (Shape::Text, value @ Value::String(_), _) | (Shape::Switch, value @ Value::Bool(_), _) => return Ok(value),
        (Shape::Count, _, Some(number)) => return Ok((number as u64).into()),
        (Shape::OneOf(values), Value::String(text), _) if values.contains(&&*text) => return Ok(text.into()),
        (Shape::List(fields), Value::Array(items), _) => {
            return items.into_iter().map(|item| conform_fields(item, fields)).collect();
        }
        (Shape::Text, ..) => "a string".to_owned(),
        (Shape::Count, ..) => "a whole number, not below 0".to_owned(),
        (Shape::Switch, ..) => "true or false".to_owned(),
        (Shape::OneOf(values), ..) => format!("one of {}", values.join(", ")),
        (Shape::List(_), ..) => "an array".to_owned(),
    };
    Err(format!("`{}` must be {expected}", field.name))
}
