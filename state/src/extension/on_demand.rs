//! MCP tools too many to declare. The model is given their names, and two tools to look one up and to call it.
//!
//! The declared tools stay the same meanwhile, so providers' caches keep hitting.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::{Value, json};

use super::spec::split_mcp_name;
use crate::conversation::Call;
use crate::prompt::declaration;
use crate::text::{count, nearest, preview};
use crate::tokens::{Tokens, estimate};
use crate::tool::{Allowance, Outcome, ToolSpec};

const LOOK_UP: &str = "mcp_lookup";
const CALL: &str = "mcp_call";
const MOST_NAME_TOKENS: Tokens = 1_800;
const MOST_MATCHES: usize = 5;

#[derive(Debug, Default)]
pub struct OnDemand(pub(super) Vec<ToolSpec>);

impl OnDemand {
    pub(super) fn specs() -> [ToolSpec; 2] {
        let spec = |name: &str, description: &str, properties: Value, required: &str| ToolSpec {
            name: name.into(),
            description: description.into(),
            parameters: json!({"type": "object", "properties": properties, "required": [required]}),
        };
        [
            spec(
                LOOK_UP,
                "Get the descriptions and schemas of MCP tools, by their names or by words for what they do.",
                json!({"query": {"type": "string"}}),
                "query",
            ),
            spec(
                CALL,
                "Call an MCP tool that you have looked up.",
                json!({"name": {"type": "string"}, "arguments": {"type": "object", "additionalProperties": true}}),
                "name",
            ),
        ]
    }

    /// The names by server, each server getting a fair share of the room.
    pub(super) fn index(&self) -> String {
        let mut servers = BTreeMap::<_, Vec<_>>::new();
        for (prefix, name) in self.0.iter().map(|tool| split_mcp_name(&tool.name)) {
            servers.entry(prefix).or_default().push(name);
        }
        let mut servers = Vec::from_iter(servers);
        servers.sort_by_key(|(_, names)| names.len());

        let mut text = format!("\n# MCP tools\n\nLook one up with {LOOK_UP}, then use it with {CALL}.\n");
        let mut room = MOST_NAME_TOKENS;
        for (index, (prefix, names)) in servers.iter().enumerate() {
            let mut share = room / (servers.len() - index) as Tokens;
            let _ = write!(text, "- {prefix} +");
            for (shown, name) in names.iter().enumerate() {
                let cost = estimate(name);
                if cost > share {
                    let _ = write!(text, " and {}", count(names.len() - shown, "other"));
                    break;
                }
                (share, room) = (share - cost, room - cost);
                let _ = write!(text, " {name}");
            }
            text.push('\n');
        }
        text
    }

    pub fn find(&self, name: &str) -> Option<&ToolSpec> {
        self.0.iter().find(|tool| *tool.name == *name)
    }

    /// The call inside `call`, if it is one of `mcp_call`.
    pub fn inner_call(&self, call: &Call) -> Result<Option<Call>, String> {
        let Some(outer) = self.arguments_of(CALL, call) else { return Ok(None) };
        let outer = outer?;
        let name = outer["name"].as_str().unwrap_or_default();
        let Some(tool) = self.find(name) else {
            let nearest = nearest(&preview(name, 80), self.0.iter().map(|tool| &*tool.name)).unwrap_or_default();
            return Err(format!("There is no MCP tool `{name}`. The nearest is `{nearest}`; {LOOK_UP} finds others."));
        };
        let arguments = match &outer["arguments"] {
            Value::Null => "".into(),
            Value::String(quoted) => quoted.as_str().into(),
            arguments => arguments.to_string().into(),
        };
        Ok(Some(Call { id: call.id.clone(), name: tool.name.clone(), arguments }))
    }

    /// The result of `call`, if it is one of `mcp_lookup`.
    pub fn look_up(&self, call: &Call, allowance: Allowance) -> Option<Outcome> {
        let found = self.arguments_of(LOOK_UP, call)?.and_then(|arguments| {
            let matches = self.matches(arguments["query"].as_str().unwrap_or_default());
            let mut room = allowance.room();
            let mut text = String::new();
            for line in matches.into_iter().map(|tool| declaration(tool) + "\n") {
                if text.is_empty() || room.holds(&line) {
                    room = room.less(&line);
                    text += &line;
                }
            }
            if text.is_empty() { Err("No MCP tool matches that `query`. Try other words.".into()) } else { Ok(text) }
        });
        Some(found.map_or_else(Outcome::failure, |text| Outcome::success(allowance.fit(&text))))
    }

    fn arguments_of(&self, name: &str, call: &Call) -> Option<Result<Value, String>> {
        let arguments = || call.parsed_arguments().map_err(|problem| format!("`{name}` did not run: {problem}."));
        (!self.0.is_empty() && *call.name == *name).then(arguments)
    }

    /// The tools that `query` names, or else those that have most of its words.
    fn matches(&self, query: &str) -> Vec<&ToolSpec> {
        let words = query.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).filter(|word| !word.is_empty());
        let words: Vec<_> = words.take(32).map(str::to_lowercase).collect();
        let is_named = |word: &String| {
            let named = |tool: &&ToolSpec| {
                [&tool.name, split_mcp_name(&tool.name).1].iter().any(|name| name.eq_ignore_ascii_case(word))
            };
            Some(self.0.iter().filter(named).collect::<Vec<_>>()).filter(|tools| !tools.is_empty())
        };
        if let Some(named) = words.iter().map(is_named).collect::<Option<Vec<_>>>() {
            return named.concat();
        }
        let score = |tool: &ToolSpec| -> usize {
            let (name, description) = (tool.name.to_lowercase(), tool.description.to_lowercase());
            words
                .iter()
                .map(|word| 3 * usize::from(name.contains(word)) + usize::from(description.contains(word)))
                .sum()
        };
        let mut scored: Vec<_> =
            self.0.iter().map(|tool| (score(tool), tool)).filter(|(score, _)| *score > 0).collect();
        scored.sort_by_key(|(score, _)| Reverse(*score));
        scored.into_iter().take(MOST_MATCHES).map(|(_, tool)| tool).collect()
    }
}
