//! The JSON Schema that a script wants the answer to fit.

use std::collections::BTreeMap;

use jsonschema::Validator;
use serde_json::Value;

use crate::text::{preview, without_fence};

/// The model is told of no more faults at once.
const MOST_FAULTS: usize = 8;
/// Alternatives that refer to further alternatives multiply, and a value is tried against each.
const MOST_ALTERNATIVES: u64 = 100_000;
const DEEPEST_ALTERNATIVE: usize = 128;

/// A schema that is known to be sound.
pub struct AnswerSchema {
    pub schema: Value,
    validator: Validator,
}

impl AnswerSchema {
    pub fn new(schema: Value) -> Result<Self, String> {
        // Unknown keywords are ignored, so any answer would fit a schema that is wrapped as for OpenAI's API.
        if let Some(wrapper) = ["schema", "json_schema"].into_iter().find(|key| schema[key].is_object()) {
            return Err(format!("the schema is wrapped in `{wrapper}`. Leave only the schema itself in the file."));
        }
        // By default `format` is only a remark, but a script that asks for a date relies on getting one.
        if !Alternatives::are_few_in(&schema) {
            return Err(format!(
                "with its `$ref`s followed, one value has over {MOST_ALTERNATIVES} alternatives, or they nest over \
                 {DEEPEST_ALTERNATIVE} deep. Use fewer of `anyOf`, `oneOf` and `allOf`."
            ));
        }
        let validator = jsonschema::options().should_validate_formats(true).build(&schema);
        let validator = validator.map_err(|error| match error.instance_path().as_str() {
            "" => error.to_string(),
            place => format!("at `{place}`, {error}"),
        })?;
        Ok(Self { schema, validator })
    }

    /// What is added to the task.
    pub fn instruction(&self) -> String {
        format!("Make your last reply only JSON, with no other text, that fits this JSON Schema:\n{}", self.schema)
    }

    /// The JSON in an answer, without any fence around it, or what is wrong with it.
    pub fn check<'a>(&self, answer: &'a str) -> Result<&'a str, String> {
        let json = without_fence(answer.trim());
        let value: Value = serde_json::from_str(json).map_err(|error| format!("it is not JSON ({error})"))?;
        let faults = self.validator.iter_errors(&value).take(MOST_FAULTS);
        let faults: Vec<_> = faults
            .map(|fault| format!("at `{}`, {}", fault.instance_path(), preview(&fault.to_string(), 200)))
            .collect();
        if faults.is_empty() { Ok(json) } else { Err(faults.join("; ")) }
    }
}

/// Counts the schemas that one value is tried against.
struct Alternatives<'a> {
    root: &'a Value,
    by_reference: BTreeMap<&'a str, u64>,
}

impl<'a> Alternatives<'a> {
    fn are_few_in(root: &'a Value) -> bool {
        let (mut counter, mut unvisited) = (Self { root, by_reference: BTreeMap::new() }, vec![root]);
        while let Some(part) = unvisited.pop() {
            if counter.count(part, 0) > MOST_ALTERNATIVES {
                return false;
            }
            unvisited.extend(part.as_object().into_iter().flat_map(|members| members.values()));
            unvisited.extend(part.as_array().into_iter().flatten());
        }
        true
    }

    fn count(&mut self, schema: &'a Value, depth: usize) -> u64 {
        if depth > DEEPEST_ALTERNATIVE {
            return u64::MAX;
        }
        let referred = schema["$ref"].as_str().map_or(0, |reference| self.count_at(reference, depth));
        let listed = ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
        let single = ["not", "if", "then", "else"].into_iter().filter_map(|key| schema.get(key));
        let counts = listed.chain(single).map(|inner| self.count(inner, depth + 1));
        counts.fold(referred.max(1), u64::saturating_add)
    }

    fn count_at(&mut self, reference: &'a str, depth: usize) -> u64 {
        if !self.by_reference.contains_key(reference) {
            // A reference that leads back to itself adds nothing.
            self.by_reference.insert(reference, 0);
            let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
            let count = target.map_or(0, |target| self.count(target, depth + 1));
            self.by_reference.insert(reference, count);
        }
        self.by_reference[reference]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_answers_pass_only_as_json_whatever_the_schema() {
        let samples = [
            "{\"type\": \"object\", \"required\": [\"a\"], \"properties\": {\"a\": {\"$ref\": \"#\"}}}\n```json\n{\"a\": 1}\n```",
            "{\"anyOf\": [{\"pattern\": \"^a+$\"}, {\"$ref\": \"#/$defs/n\"}], \"$defs\": {\"n\": {\"multipleOf\": 2}}}\n4",
        ];
        crystal_fuzz::text(&samples, |text| {
            let (schema, answer) = text.split_once('\n').unwrap_or_default();
            let Some(schema) = serde_json::from_str(schema).ok().and_then(|it| AnswerSchema::new(it).ok()) else {
                return;
            };
            assert!(schema.check(answer).map_or(true, |json| serde_json::from_str::<Value>(json).is_ok()));
        });
    }
}
