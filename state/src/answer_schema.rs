//! The JSON Schema that a script wants the answer to fit.

use jsonschema::Validator;
use serde_json::Value;

use crate::text::{preview, without_fence};

/// The model is told of no more faults at once.
const MOST_FAULTS: usize = 8;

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
