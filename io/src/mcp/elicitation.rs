//! A form that a server wants filled in, put to the user as questions.

use crystal_state::text::preview;
use crystal_state::tool::{Choice, Question};
use serde_json::{Map, Value, json};

const MOST_FIELDS: usize = 32;
const LONGEST_QUESTION: usize = 1_000;
const ATTEMPTS: usize = 3;
const LEAVE_OUT: &str = "Leave it out";

/// Puts questions to the user, and blocks until there is a reply to each. `None` if they were dismissed.
pub type AskUser<'a> = &'a dyn Fn(Vec<Question>) -> Option<Vec<String>>;

/// One property of the requested schema.
struct Field<'a> {
    name: &'a str,
    schema: &'a Value,
    is_required: bool,
}

/// The result of an `elicitation/create` of this `server`'s.
pub fn answer(server: &str, params: &Value, ask: AskUser) -> Value {
    let schema = &params["requestedSchema"];
    let is_required =
        |name: &str| schema["required"].as_array().is_some_and(|required| required.contains(&name.into()));
    let properties = schema["properties"].as_object().into_iter().flatten();
    let mut fields: Vec<_> =
        properties.map(|(name, schema)| Field { name, schema, is_required: is_required(name) }).collect();
    if params["mode"] == "url" || fields.len() > MOST_FIELDS {
        return json!({"action": "decline"});
    }
    let message = preview(params["message"].as_str().unwrap_or_default(), LONGEST_QUESTION);
    let mut opening = format!("The MCP server {server} asks: {message}");
    if fields.is_empty() {
        let replies =
            ask(vec![Question { question: opening, options: choices(["Accept", "Decline"]), multiple: false }]);
        return match replies.as_deref() {
            Some([reply]) if reply == "Accept" => json!({"action": "accept", "content": {}}),
            Some(_) => json!({"action": "decline"}),
            None => json!({"action": "cancel"}),
        };
    }

    let mut content = Map::new();
    for _ in 0..ATTEMPTS {
        let Some(replies) = ask(fields.iter().map(|field| field.question(&opening)).collect()) else { break };
        let mut replies = replies.iter();
        fields.retain(|field| match field.value(replies.next().map_or("", |reply| reply.trim())) {
            Some(Value::Null) => false,
            Some(value) => content.insert(field.name.into(), value).is_some(),
            None => true,
        });
        if fields.is_empty() {
            return json!({"action": "accept", "content": content});
        }
        opening = format!("That is not an answer that {server} takes.");
    }
    json!({"action": "cancel"})
}

impl Field<'_> {
    fn question(&self, opening: &str) -> Question {
        let title = self.schema["title"].as_str().unwrap_or(self.name);
        let description = self.schema["description"].as_str().map(|text| format!(": {text}")).unwrap_or_default();
        let kind = if self.schema["type"] == "number" || self.schema["type"] == "integer" { " (a number)" } else { "" };
        let question = format!("{opening}\n{}{kind}", preview(&format!("{title}{description}"), LONGEST_QUESTION));

        let (mut options, default) = (self.options(), &self.schema["default"]);
        options.sort_by_key(|(_, value)| value != default);
        if options.is_empty() && !default.is_null() {
            options.push((label_of(default), default.clone()));
        }
        let labels = options.iter().map(|(label, _)| label.as_str()).chain((!self.is_required).then_some(LEAVE_OUT));
        Question { question, options: choices(labels), multiple: self.schema["type"] == "array" }
    }

    /// The values that it may have, each with its label. There are none if it takes any of its type.
    fn options(&self) -> Vec<(String, Value)> {
        if self.schema["type"] == "boolean" {
            return vec![("Yes".into(), true.into()), ("No".into(), false.into())];
        }
        let schema = self.schema.get("items").unwrap_or(self.schema);
        let plain = schema["enum"].as_array().into_iter().flatten().enumerate();
        let plain =
            plain.map(|(index, value)| (label_of(schema["enumNames"].get(index).unwrap_or(value)), value.clone()));
        let titled = ["oneOf", "anyOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
        plain
            .chain(
                titled
                    .map(|option| (label_of(option.get("title").unwrap_or(&option["const"])), option["const"].clone())),
            )
            .collect()
    }

    /// What `reply` stands for: null if the field is left out, and `None` if the reply does not fit.
    fn value(&self, reply: &str) -> Option<Value> {
        let options = self.options();
        let chosen =
            |label: &str| Some(options.iter().find(|(own, _)| own.eq_ignore_ascii_case(label.trim()))?.1.clone());
        let in_range = |number: &Value| {
            let limit = |key: &str, open: f64| self.schema[key].as_f64().unwrap_or(open);
            number
                .as_f64()
                .is_some_and(|number| (limit("minimum", f64::MIN)..=limit("maximum", f64::MAX)).contains(&number))
        };
        match self.schema["type"].as_str() {
            _ if reply.is_empty() && !self.schema["default"].is_null() => Some(self.schema["default"].clone()),
            _ if reply.is_empty() || reply == LEAVE_OUT => (!self.is_required).then_some(Value::Null),
            Some("array") => chosen(reply).map(|one| json!([one])).or_else(|| reply.split(',').map(chosen).collect()),
            _ if !options.is_empty() => chosen(reply),
            Some("integer") => reply.parse::<i64>().ok().map(Value::from).filter(in_range),
            Some("number") => reply.parse::<f64>().ok().map(Value::from).filter(in_range),
            _ => Some(reply.into()),
        }
    }
}

fn label_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn choices<'a>(labels: impl IntoIterator<Item = &'a str>) -> Vec<Choice> {
    labels.into_iter().map(|label| Choice { label: label.into(), description: String::new() }).collect()
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn replies_become_values_of_their_types_and_a_bad_one_is_asked_for_again() {
        let properties = json!({
            "age": {"type": "integer", "maximum": 150},
            "sure": {"type": "boolean"},
            "size": {"type": "string", "oneOf": [{"const": "s", "title": "Small"}]},
            "tags": {"type": "array", "items": {"enum": ["a", "b"]}},
            "note": {"type": "string"},
        });
        let params = json!({"message": "Who?", "requestedSchema": {"properties": properties, "required": ["age"]}});
        let rounds = RefCell::new(vec![vec!["40"], vec!["400", "No", "Small", "a, b", LEAVE_OUT]]);
        let ask = |questions: Vec<Question>| {
            let replies = rounds.borrow_mut().pop().unwrap();
            assert_eq!(questions.len(), replies.len());
            Some(replies.into_iter().map(String::from).collect())
        };
        let content = json!({"age": 40, "sure": false, "size": "s", "tags": ["a", "b"]});
        assert_eq!(answer("db", &params, &ask), json!({"action": "accept", "content": content}));
        assert_eq!(answer("db", &params, &|_| None), json!({"action": "cancel"}));
    }

    #[test]
    fn fuzzed_forms_get_only_the_fields_that_they_ask_for() {
        let sample = r#"{"requestedSchema": {"required": ["a"], "properties": {"a": {"type": "integer", "minimum": 0},
            "b": {"type": "array", "items": {"enum": ["1"], "enumNames": []}}, "c": {"oneOf": [{"const": 1}], "default": 1}}}}"#;
        crystal_fuzz::text(&[sample], |text| {
            let params: Value = serde_json::from_str(text).unwrap_or_default();
            let answered = answer("s", &params, &|questions| Some(vec!["1".into(); questions.len()]));
            let mut names = answered["content"].as_object().into_iter().flat_map(Map::keys);
            assert!(names.all(|name| params["requestedSchema"]["properties"].get(name).is_some()));
        });
    }
}
