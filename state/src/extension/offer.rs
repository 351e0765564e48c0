//! What extensions add to a prompt, kept within a budget however many there are.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::on_demand::OnDemand;
use super::{ExtensionTool, Extensions, ServerStatus};
use crate::mode::Mode;
use crate::text::preview;
use crate::tokens::{Tokens, estimate};
use crate::tool::builtin::{agent, mcp_lookup, skill};
use crate::tool::{ExtensionCall, ToolSpec};

/// Past this, the schemas of MCP tools are looked up when they are needed.
const MOST_SCHEMA_TOKENS: Tokens = 2_000;
/// For the list of skills. That of agents gets half as much.
const MOST_LIST_TOKENS: Tokens = 5_000;
/// In characters, the longest first. The first is all that the convention allows.
const DESCRIPTION_LENGTHS: [usize; 5] = [1_024, 400, 200, 100, 0];
/// In characters, for all servers together.
const INSTRUCTIONS_LENGTH: usize = 2_000;

/// The part of a prompt that comes from extensions.
#[derive(Default)]
pub struct Offer {
    /// For the end of the system prompt.
    pub text: String,
    pub tools: Vec<ToolSpec>,
    pub on_demand: OnDemand,
}

impl Offer {
    /// The external tools, which no window is too small for.
    pub fn essential(extensions: &Extensions, mode: Mode) -> Vec<ToolSpec> {
        suited(&extensions.tools, mode).collect()
    }

    /// Agents, skills and MCP tools, for a conversation that is compacted at `trigger` tokens.
    pub fn optional(extensions: &Extensions, mode: Mode, trigger: Tokens, may_use: &dyn Fn(&str) -> bool) -> Self {
        let (mut offer, budget) = (Self::default(), MOST_LIST_TOKENS.min(trigger / 8));
        if may_use(agent::BUILTIN.name) {
            let agents = extensions.agents.iter().map(|(name, agent)| (name, &agent.description));
            offer.tools.push(agent::spec(!extensions.agents.is_empty()));
            offer.add_list("Agents", agents.collect(), budget / 2);
        }
        let skills = extensions.skills.iter().filter(|(_, skill)| !skill.user_only);
        let skills: Vec<_> = skills.map(|(name, skill)| (name, &skill.description)).collect();
        if may_use(skill::NAME) && !skills.is_empty() {
            offer.tools.push(skill::BUILTIN.spec());
            offer.add_list("Skills", skills, budget);
        }
        offer.add_servers(extensions, mode, may_use);
        offer
    }

    /// Lists names with their descriptions, which are as long as `budget` allows.
    fn add_list(&mut self, title: &str, entries: Vec<(&String, &String)>, budget: Tokens) {
        let mut list = String::new();
        for length in DESCRIPTION_LENGTHS {
            let lines = entries.iter().map(|(name, description)| match length {
                0 => format!("- {name}\n"),
                _ => format!("- {name}: {}\n", preview(description, length)),
            });
            list = lines.collect();
            if estimate(&list) <= budget {
                break;
            }
        }
        if !list.is_empty() {
            let _ = write!(self.text, "\n# {title}\n\n{list}");
        }
    }

    fn add_servers(&mut self, extensions: &Extensions, mode: Mode, may_use: &dyn Fn(&str) -> bool) {
        let (mut tools, mut names) = (Vec::new(), BTreeSet::new());
        for (name, server) in &extensions.servers {
            let before = tools.len();
            // A provider refuses the whole request if two tools share a name.
            tools.extend(
                suited(server.tools(), mode).filter(|tool| may_use(&tool.name) && names.insert(tool.name.clone())),
            );
            if let ServerStatus::Ready { instructions, .. } = server
                && !instructions.is_empty()
                && tools.len() > before
            {
                let instructions = preview(instructions, INSTRUCTIONS_LENGTH / extensions.servers.len());
                let _ = writeln!(self.text, "\n# From the MCP server {name}\n\n{instructions}");
            }
        }
        let mut spent = 0;
        if tools.iter().any(|tool| {
            spent += estimate(&tool.declaration());
            spent > MOST_SCHEMA_TOKENS
        }) {
            self.on_demand = OnDemand(tools);
            self.text += &self.on_demand.index();
            self.tools.extend([mcp_lookup::BUILTIN.spec(), ExtensionCall::mcp_call_spec()]);
        } else {
            self.tools.extend(tools);
        }
    }
}

fn suited(tools: &[ExtensionTool], mode: Mode) -> impl Iterator<Item = ToolSpec> {
    let suits = move |tool: &&ExtensionTool| if mode == Mode::Plan { tool.in_plan } else { tool.in_work };
    tools.iter().filter(suits).map(|tool| tool.spec.clone())
}
