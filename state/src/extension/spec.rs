//! Names and schemas that every provider accepts. One that a provider refuses would fail every request.

use serde_json::{Map, Value, json};

use crate::tool::{self, MCP_PREFIX};

const LONGEST_NAME: usize = 64;
const LONGEST_SERVER_NAME: usize = 32;
const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_-".contains(character)
}

/// Whether an external tool may have this name.
pub fn check_name(name: &str) -> Result<(), String> {
    if name.len() > LONGEST_NAME || !name.starts_with(|c: char| c.is_ascii_alphabetic()) || !name.chars().all(is_plain)
    {
        Err(format!("its name must be a letter and then letters, digits, _ or -, {LONGEST_NAME} at most"))
    } else if tool::is_built_in(name) || name.starts_with("mcp_") {
        Err(format!("the name `{name}` is kept for Crystal's own tools"))
    } else {
        Ok(())
    }
}

/// What the model calls a server's tool.
pub fn mcp_name(server: &str, tool: &str) -> String {
    let prefix = format!("{MCP_PREFIX}{}__", alias(server, LONGEST_SERVER_NAME));
    let tool = alias(tool, LONGEST_NAME - prefix.len());
    prefix + &tool
}

/// If [`mcp_name`] has to change a tool's name: the name that Claude Code gives it, and the one with nothing changed.
pub fn written_mcp_names(server: &str, tool: &str) -> Vec<String> {
    let unchanged = format!("{MCP_PREFIX}{server}__{tool}");
    let mut names = vec![unchanged.replace(|character| !is_plain(character), "_"), unchanged];
    names.dedup();
    names.retain(|name| *name != mcp_name(server, tool));
    names
}

/// The part that names the server, and the rest.
pub(super) fn split_mcp_name(name: &str) -> (&str, &str) {
    name.split_at(name.match_indices("__").nth(1).map_or(0, |(at, gap)| at + gap.len()))
}

/// `name` if it will do. Otherwise its start, and a hash that keeps it apart from others and the same every time.
fn alias(name: &str, length: usize) -> String {
    if name.len() <= length && name.chars().all(is_plain) {
        return name.to_owned();
    }
    let hash = format!("_{:08x}", const_fnv1a_hash::fnv1a_hash_str_32(name));
    let start: String = name.chars().map(|c| if is_plain(c) { c } else { '_' }).take(length - hash.len()).collect();
    start + &hash
}

/// Makes `schema` a plain object with properties, and tells whether alternatives had to be merged for that.
pub fn fit_schema(schema: &mut Value) -> Result<bool, &'static str> {
    if schema.is_null() {
        *schema = json!({});
    }
    let schema = schema.as_object_mut().ok_or("its schema is not a JSON object")?;
    if schema.insert("type".into(), "object".into()).is_some_and(|kind| kind != "object") {
        return Err("its schema does not describe an object");
    }
    for refused in ["$schema", "enum", "not"] {
        schema.shift_remove(refused);
    }
    modernise(schema);
    let branches: Vec<Value> = COMBINATORS.iter().filter_map(|key| schema.shift_remove(*key)).collect();
    let mut properties = properties_of(&Value::Object(schema.clone()), schema);
    for branch in branches.iter().filter_map(Value::as_array).flatten() {
        for (name, property) in properties_of(branch, schema) {
            match properties.get_mut(&name) {
                Some(known) if *known == property => {}
                Some(known) => *known = json!({"anyOf": [known.take(), property]}),
                None => drop(properties.insert(name, property)),
            }
        }
    }
    schema.insert("properties".into(), properties.into());
    Ok(!branches.is_empty())
}

/// Rewrites what older drafts of JSON Schema allow and that of 2020, by which providers judge, refuses.
fn modernise(schema: &mut Map<String, Value>) {
    if let Some(items) = schema.get_mut("items").filter(|items| items.is_array()) {
        // Not `prefixItems`, as some providers demand `items` of every list. The server still checks the order.
        let mut forms = items.as_array().cloned().unwrap_or_default();
        forms.dedup();
        *items = if forms.len() > 1 { json!({"anyOf": forms}) } else { forms.pop().unwrap_or(json!({})) };
        schema.shift_remove("additionalItems");
    }
    if schema.get("required").is_some_and(|required| !required.is_array()) {
        schema.shift_remove("required");
    }
    for (exclusive, inclusive) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if let Some(is_exclusive) = schema.get(exclusive).and_then(Value::as_bool) {
            schema.shift_remove(exclusive);
            let bound = is_exclusive.then(|| schema.shift_remove(inclusive)).flatten();
            schema.extend(bound.map(|bound| (exclusive.into(), bound)));
        }
    }
    for (keyword, value) in schema {
        let inner: Vec<&mut Value> = match (keyword.as_str(), value) {
            ("properties" | "patternProperties" | "$defs" | "definitions", Value::Object(named)) => {
                named.values_mut().collect()
            }
            ("allOf" | "anyOf" | "oneOf" | "prefixItems", Value::Array(listed)) => listed.iter_mut().collect(),
            ("items" | "additionalProperties" | "not" | "if" | "then" | "else" | "contains", one) => vec![one],
            _ => continue,
        };
        inner.into_iter().filter_map(Value::as_object_mut).for_each(modernise);
    }
}

/// The properties of `branch`, which may refer to a definition in `root`.
fn properties_of(branch: &Value, root: &Map<String, Value>) -> Map<String, Value> {
    let referred = branch["$ref"].as_str().and_then(|pointer| {
        let (section, name) = pointer.strip_prefix("#/")?.split_once('/')?;
        root.get(section)?.get(name)
    });
    referred.unwrap_or(branch)["properties"].as_object().cloned().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_names_become_short_plain_and_distinct() {
        assert_eq!(mcp_name("git-hub", "create_issue"), "mcp__git-hub__create_issue");
        let long = "x".repeat(70);
        let pairs = [("a", "b.c"), ("a", "b/c"), ("a", "b_c"), ("数据", "查"), (&long, &long), (&long, &long[1..])];
        let names = std::collections::BTreeSet::from(pairs.map(|(server, tool)| mcp_name(server, tool)));
        assert_eq!(names.len(), pairs.len());
        assert!(names.iter().all(|name| name.len() <= 64 && name.chars().all(is_plain)), "{names:?}");
    }

    #[test]
    fn alternatives_at_the_top_are_merged() {
        let definitions = json!({"B": {"properties": {"kind": {"const": "b"}, "url": {}}}});
        let mut schema = json!({
            "$defs": definitions,
            "oneOf": [{"properties": {"kind": {"const": "a"}, "id": {}}, "required": ["id"]}, {"$ref": "#/$defs/B"}],
        });
        assert_eq!(fit_schema(&mut schema), Ok(true));
        let properties = json!({"kind": {"anyOf": [{"const": "a"}, {"const": "b"}]}, "id": {}, "url": {}});
        assert_eq!(schema, json!({"$defs": definitions, "type": "object", "properties": properties}));
    }

    #[test]
    fn older_drafts_are_brought_up_to_date() {
        let number = json!({"type": "number", "minimum": 0, "exclusiveMinimum": true, "required": true});
        let mut schema = json!({"properties": {"items": {"items": [number, number]}, "pair": {"items": [{}, true]}}});
        fit_schema(&mut schema).unwrap();
        let expected = json!({"items": {"items": {"type": "number", "exclusiveMinimum": 0}}, "pair": {"items": {"anyOf": [{}, true]}}});
        assert_eq!(schema["properties"], expected);
    }

    #[test]
    fn fuzzed_schemas_are_refused_or_become_plain_objects() {
        let sample = r##"{"$defs": {"B": {"properties": {"a": 1}}}, "required": ["a"], "properties": {"a": {}},
            "oneOf": [{"properties": {"a": {"const": "a"}}}, {"$ref": "#/$defs/B"}]}"##;
        crystal_fuzz::text(&[sample], |text| {
            let Ok(mut schema) = serde_json::from_str(text) else { return };
            if fit_schema(&mut schema).is_ok() {
                assert!(schema["type"] == "object" && schema["properties"].is_object());
                assert!(COMBINATORS.iter().all(|key| schema.get(key).is_none()));
            }
        });
    }
}
