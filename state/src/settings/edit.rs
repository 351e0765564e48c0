//! Changes one key of a JSON file, keeping its comments, order and layout.

use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde::de::Error;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Invalid, document};

/// One key of a JSON file to set or, with no value, to remove. The rest of the file stays as it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub key: Vec<String>,
    pub value: Option<Value>,
}

impl Edit {
    pub fn set(key: &[&str], value: impl Into<Value>) -> Self {
        Self { value: Some(value.into()), ..Self::remove(key) }
    }

    pub fn remove(key: &[&str]) -> Self {
        Self { key: key.iter().map(|name| name.to_string()).collect(), value: None }
    }

    /// The text of the file after this edit.
    pub fn apply(&self, text: &str) -> Result<String, Invalid> {
        let root = CstRootNode::parse(text, &document::syntax()).map_err(Invalid::custom)?;
        let mut object = match root.value().and_then(|value| value.as_null_keyword()) {
            Some(_) => root.object_value_or_set(),
            None => root.object_value_or_create().ok_or_else(|| Invalid::new("", "an object in { }"))?,
        };
        let Some((last, parents)) = self.key.split_last() else { return Ok(text.into()) };
        for name in parents {
            object = match (members(&object, name).pop(), &self.value) {
                (Some(member), _) => member.object_value_or_set(),
                (None, Some(_)) => object.object_value_or_set(name),
                (None, None) => return Ok(text.into()),
            };
        }
        let mut members = members(&object, last);
        if let Some(value) = self.value.as_ref().map(input) {
            match members.pop() {
                Some(member) => member.set_value(value),
                None => drop(object.append(last, value)),
            }
        }
        members.into_iter().for_each(CstObjectProp::remove);
        Ok(root.to_string())
    }
}

/// The members that a reader takes for `name`. A path or an id, unlike a plain word, must match exactly.
fn members(object: &CstObject, name: &str) -> Vec<CstObjectProp> {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphabetic());
    let matches = |found: String| found == name || is_word && document::stands_for(&found, name);
    object.properties().into_iter().filter(|member| member.decoded_name().is_some_and(matches)).collect()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_key_concerned_changes() {
        let text = "{\r\n\t// mine\r\n\t\"Model\": \"a\", // why\r\n\t\"apiKey\": \"{env:KEY}\",\r\n}\r\n";
        assert_eq!(Edit::set(&["model"], "b").apply(text).unwrap(), text.replace("\"a\"", "\"b\""));
        assert_eq!(Edit::remove(&["retry", "enabled"]).apply(text).unwrap(), text);
    }

    #[test]
    fn a_key_is_found_by_any_spelling_that_can_be_read() {
        assert_eq!(Edit::set(&["model"], "b").apply(r#"{" MODEL ": "a"}"#).unwrap(), r#"{" MODEL ": "b"}"#);
    }

    #[test]
    fn parents_are_created() {
        let text = Edit::set(&["retry", "enabled"], false).apply("").unwrap();
        assert_eq!(text, "{\n  \"retry\": {\n    \"enabled\": false\n  }\n}\n");
    }

    #[test]
    fn a_repeated_key_cannot_outlive_an_edit() {
        let text = r#"{"model":"a","model":"b"}"#;
        assert_eq!(Edit::set(&["model"], "c").apply(text).unwrap(), r#"{"model":"c"}"#);
        assert_eq!(Edit::remove(&["model"]).apply(text).unwrap(), "{}");
    }

    #[test]
    fn paths_that_differ_in_case_are_different_keys() {
        assert_eq!(Edit::remove(&["/src/A"]).apply(r#"{"/src/a": 1}"#).unwrap(), r#"{"/src/a": 1}"#);
    }

    #[test]
    fn fuzzed_settings_that_can_be_read_can_be_edited_and_keep_the_rest() {
        use crate::settings::Settings;

        let written = "// mine\r\n{ Model: 'a', \"retry\": { \"enabled\": true, }, /* why */ \"mcp\": null, }";
        let samples = [serde_json::json!(Settings::default()).to_string(), written.into(), "null".into()];
        assert!(samples.iter().all(|sample| Settings::parse(sample, &mut Vec::new()).is_ok()));
        crystal_fuzz::text(&samples, |text| {
            let Ok(mut expected) = Settings::parse(text, &mut Vec::new()) else { return };
            (expected.retry.enabled, expected.model) = (false, None);
            let edited = Edit::set(&["retry", "enabled"], false).apply(text).unwrap();
            let edited = Edit::remove(&["model"]).apply(&edited).unwrap();
            assert_eq!(Settings::parse(&edited, &mut Vec::new()), Ok(expected), "{edited}");
        });
    }
}
