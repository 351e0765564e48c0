//! A call of an external or MCP tool, made directly or through `mcp_call`.

use serde_json::{Value, json};

use super::arguments::parse_json;
use super::definition::*;
use super::schema;
use super::spec::ToolSpec;
use crate::Text;
use crate::text::preview;

/// The tool through which the model calls MCP tools that are too many to declare.
pub(crate) const MCP_CALL: &str = "mcp_call";
/// How the name of every MCP tool starts. The server's name follows, then `__`, then the tool's own.
pub(crate) const MCP_PREFIX: &str = "mcp__";

/// A call of a tool that an extension serves. The extension judges its own arguments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExtensionCall {
    pub name: Text,
    /// Always an object.
    pub arguments: Value,
}

impl ExtensionCall {
    pub(super) fn new(name: &str, arguments: Value) -> Result<Self, String> {
        if name == MCP_CALL {
            return Self::unwrap(arguments);
        }
        if !arguments.is_object() {
            return Err("the arguments are not a JSON object".into());
        }
        Ok(Self { name: name.into(), arguments })
    }

    /// The call inside the arguments of `mcp_call`.
    fn unwrap(outer: Value) -> Result<Self, String> {
        let name = outer["name"].as_str().filter(|name| *name != MCP_CALL).ok_or("`name` must name an MCP tool")?;
        let arguments = match &outer["arguments"] {
            Value::Null => json!({}),
            Value::String(quoted) => parse_json(quoted)?,
            arguments => arguments.clone(),
        };
        Self::new(name, arguments)
    }

    pub(crate) fn mcp_call_spec() -> ToolSpec {
        let properties =
            json!({"name": {"type": "string"}, "arguments": {"type": "object", "additionalProperties": true}});
        ToolSpec {
            name: MCP_CALL.into(),
            description: "Call an MCP tool that you have looked up.".into(),
            parameters: json!({"type": "object", "properties": properties, "required": ["name"]}),
        }
    }

    /// Puts right the slips that `spec` shows, such as a number in quotes.
    pub(crate) fn mend(&mut self, spec: &ToolSpec) {
        schema::mend(&mut self.arguments, &spec.parameters);
    }

    /// The first argument that `spec` requires and this call lacks. Nobody is asked about such a call.
    pub(crate) fn missing<'a>(&self, spec: &'a ToolSpec) -> Option<&'a str> {
        let required = spec.parameters["required"].as_array()?;
        required.iter().filter_map(Value::as_str).find(|field| self.arguments.get(field).is_none())
    }
}

impl Tool for ExtensionCall {
    fn access(&self) -> Access {
        Access::running(Runs::Extension(self.name.clone()))
    }

    fn heading(&self) -> Heading {
        let subject = preview(&self.arguments.to_string(), PREVIEW_LENGTH);
        Heading { detail: Some(Detail::Arguments(self.arguments.clone())), ..Heading::new(ToolKind::Other, subject) }
    }
}
