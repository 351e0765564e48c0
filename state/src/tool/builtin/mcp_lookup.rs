//! `mcp_lookup`: the schemas of MCP tools that are too many to declare.

use crate::tool::definition::*;

pub(crate) const BUILTIN: Builtin = Builtin {
    name: "mcp_lookup",
    title: "MCP lookup",
    offered: Offered::WhenUseful,
    description: "Get the descriptions and schemas of MCP tools, by their names or by words for what they do.",
    parameters: &[required("query", Shape::Text, "")],
};

/// The arguments of a call of `mcp_lookup`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct McpLookup {
    pub query: String,
}

impl Tool for McpLookup {
    fn access(&self) -> Access {
        Access::default()
    }

    fn heading(&self) -> Heading {
        Heading::new(ToolKind::Search, &self.query)
    }
}
