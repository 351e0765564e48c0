//! A tool as the model is told of it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::Text;
use crate::mode::{Mode, Role};

/// What a request declares of a tool, whether it is built in or an extension's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: Text,
    pub description: Text,
    /// A JSON Schema of the arguments.
    pub parameters: Value,
}

impl ToolSpec {
    /// The spec much as a provider is sent it, for estimating what it costs.
    pub fn declaration(&self) -> String {
        json!(self).to_string()
    }
}

/// The declaration of a built-in tool. Its schema and the checks on its arguments both follow from it.
pub(crate) struct Builtin {
    pub name: &'static str,
    /// What front ends call it.
    pub title: &'static str,
    pub offered: Offered,
    pub description: &'static str,
    pub parameters: &'static [Parameter],
}

/// Which agents are offered a tool.
pub(crate) enum Offered {
    Always,
    InWork,
    InPlan,
    /// In both modes, but not to a subagent, which has no user.
    ToTheLead,
    /// The prompt adds it when there is a use and room for it.
    WhenUseful,
}

/// One argument of a built-in tool.
pub(crate) struct Parameter {
    pub name: &'static str,
    pub shape: Shape,
    pub required: bool,
    description: &'static str,
}

/// The JSON that an argument takes.
pub(crate) enum Shape {
    Text,
    /// Text in which "" is a value of its own, even where the argument is optional.
    TextOrEmpty,
    Count,
    Switch,
    OneOf(&'static [&'static str]),
    /// A list of objects with these fields.
    List(&'static [Parameter]),
}

pub(crate) const fn required(name: &'static str, shape: Shape, description: &'static str) -> Parameter {
    Parameter { name, shape, required: true, description }
}

pub(crate) const fn optional(name: &'static str, shape: Shape, description: &'static str) -> Parameter {
    Parameter { name, shape, required: false, description }
}

impl Builtin {
    pub fn is_offered(&self, mode: Mode, role: Role) -> bool {
        match self.offered {
            Offered::Always => true,
            Offered::InWork => mode == Mode::Work,
            Offered::InPlan => mode == Mode::Plan,
            Offered::ToTheLead => role == Role::Lead,
            Offered::WhenUseful => false,
        }
    }

    pub fn spec(&self) -> ToolSpec {
        ToolSpec { name: self.name.into(), description: self.description.into(), parameters: schema(self.parameters) }
    }
}

fn schema(parameters: &[Parameter]) -> Value {
    let properties: Map<_, _> = parameters.iter().map(|field| (field.name.to_owned(), field.schema())).collect();
    let required: Vec<_> = parameters.iter().filter(|field| field.required).map(|field| field.name).collect();
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

impl Parameter {
    fn schema(&self) -> Value {
        let mut property = match self.shape {
            Shape::Text | Shape::TextOrEmpty => json!({"type": "string"}),
            Shape::Count => json!({"type": "integer"}),
            Shape::Switch => json!({"type": "boolean"}),
            Shape::OneOf(values) => json!({"type": "string", "enum": values}),
            Shape::List(fields) => json!({"type": "array", "items": schema(fields)}),
        };
        if !self.description.is_empty() {
            property["description"] = self.description.into();
        }
        property
    }
}
