//! Mending the slips in the arguments of an extension's tool, as far as its JSON Schema shows them to be slips.
//!
//! Nothing is refused or dropped here. The extension judges its own arguments.

use serde_json::Value;

use super::arguments::unquote;
use super::dialect::bare;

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
        let as_text = || value.is_u64().then(|| value.to_string().into());
        if let Some(meant) = unquote(value).or_else(as_text).filter(fits) {
            *value = meant;
        }
    }
    match value {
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
}
