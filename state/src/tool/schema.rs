//! Mending the slips in the arguments of an extension's tool, as far as its JSON Schema shows them to be slips.
//!
//! Nothing is refused here, and only a `null` that stands for "not given" is dropped.
//! The extension judges its own arguments.

use serde_json::Value;

use super::aliases::bare;
use super::arguments::unquote;

/// A schema may refer to itself, so the forms of one value are followed only this far.
const MOST_FORMS: usize = 32;

pub(super) fn mend(arguments: &mut Value, schema: &Value) {
    mend_value(arguments, &[schema], schema);
}

fn mend_value(value: &mut Value, schemas: &[&Value], root: &Value) {
    let forms = forms(schemas, root);
    let allows = |kind: &str| {
        let names =
            |types: &Value| types == kind || types.as_array().is_some_and(|types| types.iter().any(|own| own == kind));
        forms.iter().any(|form| names(&form["type"]))
    };
    let fits = |value: &Value| match value {
        Value::Null => allows("null"),
        Value::Bool(_) => allows("boolean"),
        Value::Number(number) => allows("number") || (allows("integer") && !number.is_f64()),
        Value::String(_) => allows("string"),
        Value::Array(_) => allows("array"),
        Value::Object(_) => allows("object"),
    };
    if !fits(value) {
        // A fraction may have lost digits on its way to a number.
        let as_text = (value.is_u64() || value.is_i64() || value.is_boolean()).then(|| value.to_string().into());
        // A text that begins as a list does is a broken list, and not an item.
        let is_item = value.is_number() || value.as_str().is_some_and(|text| !text.trim_start().starts_with('['));
        let as_list = is_item.then(|| Value::Array(vec![value.clone()]));
        if let Some(meant) = [unquote(value), as_text, as_list].into_iter().flatten().find(fits) {
            *value = meant;
        }
    }
    match value {
        Value::String(word) => {
            let choices = forms.iter().filter_map(|form| form["enum"].as_array()).flatten().filter_map(Value::as_str);
            if let [choice] = Vec::from_iter(choices.filter(|choice| choice.eq_ignore_ascii_case(word)))[..] {
                *word = choice.into();
            }
        }
        Value::Array(items) => {
            let schemas: Vec<_> = forms.iter().filter_map(|form| form.get("items")).collect();
            items.iter_mut().for_each(|item| mend_value(item, &schemas, root));
        }
        Value::Object(fields) => {
            let declared: Vec<_> = forms.iter().filter_map(|form| form["properties"].as_object()).flatten().collect();
            let is_open = forms.iter().any(|form| form.get("additionalProperties").is_some_and(|more| more != false));
            for (name, _) in declared.iter().filter(|_| !is_open) {
                let is_stray = |key: &&String| declared.iter().all(|(other, _)| other != key);
                let respelled =
                    fields.keys().filter(is_stray).find(|key| !bare(key).is_empty() && bare(key) == bare(name));
                if let Some(key) = respelled.filter(|_| !fields.contains_key(*name)).cloned() {
                    let field = fields.shift_remove(&key).unwrap_or_default();
                    fields.insert((*name).clone(), field);
                }
            }
            // Models that must fill every field send null for those that they do not mean.
            let refuses_null = |name: &String| {
                let is_plain = |schema: &Value| schema["type"].as_str().is_some_and(|kind| kind != "null");
                let is_nullable = |schema: &Value| !is_plain(schema) || schema["nullable"] == true;
                let mut schemas = declared.iter().filter(|(own, _)| *own == name).peekable();
                schemas.peek().is_some() && !schemas.any(|(_, schema)| is_nullable(schema))
            };
            fields.retain(|name, field| !(field.is_null() && refuses_null(name)));
            for (name, field) in fields {
                let schemas = declared.iter().filter(|(own, _)| *own == name).map(|(_, schema)| *schema);
                mend_value(field, &Vec::from_iter(schemas), root);
            }
        }
        _ => {}
    }
}

/// The `schemas`, and all that they offer as alternatives or refer to.
fn forms<'a>(schemas: &[&'a Value], root: &'a Value) -> Vec<&'a Value> {
    let mut forms = schemas.to_vec();
    for index in 0..MOST_FORMS {
        let Some(&form) = forms.get(index) else { break };
        forms.extend(["anyOf", "oneOf", "allOf"].iter().filter_map(|word| form[word].as_array()).flatten());
        forms.extend(form["$ref"].as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?)));
    }
    forms
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_the_schema_rules_out_is_changed() {
        let schema = json!({
            "type": "object",
            "$defs": {"Point": {"type": "object", "properties": {"x": {"type": "number"}}}, "Loop": {"$ref": "#/$defs/Loop"}},
            "properties": {
                "pageSize": {"type": "integer"},
                "tags": {"anyOf": [{"type": "array", "items": {"type": "integer"}}, {"type": "null"}]},
                "at": {"$ref": "#/$defs/Point"},
                "either": {"type": ["string", "integer"]},
                "code": {"type": "string"},
                "loop": {"$ref": "#/$defs/Loop"},
                "on": {"type": "boolean"},
            },
        });
        let mut arguments = json!({
            "page_size": "5", "tags": "[\"1\", 2]", "at": "{\"x\": \"1.5\"}", "either": "7", "code": 404, "loop": "1",
            "on": "True", "other": "1",
        });
        mend(&mut arguments, &schema);
        let expected = json!({
            "pageSize": 5, "tags": [1, 2], "at": {"x": 1.5}, "either": "7", "code": "404", "loop": "1", "on": true,
            "other": "1",
        });
        assert_eq!(arguments, expected);
    }

    #[test]
    fn a_choice_in_another_case_a_lone_item_and_a_null_are_mended() {
        let schema = json!({"properties": {
            "level": {"type": "string", "enum": ["error", "debug"]},
            "names": {"type": "array", "items": {"type": "string"}},
            "count": {"type": "number"},
            "owner": {"type": ["string", "null"]},
            "text": {"type": "string"},
        }});
        let mut arguments = json!({"level": "Error", "names": "a", "count": null, "owner": null, "text": -4});
        mend(&mut arguments, &schema);
        assert_eq!(arguments, json!({"level": "error", "names": ["a"], "owner": null, "text": "-4"}));
    }
}
