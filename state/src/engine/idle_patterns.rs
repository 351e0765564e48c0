//! Rules and hooks that can match no tool. Each looks like a guard and is none, so the user is told.

use crate::extension::ServerStatus;
use crate::mode::{Mode, Role};
use crate::setup::Setup;
use crate::text::nearest;
use crate::tool::builtin::{agent, apply_patch};
use crate::tool::{self, MCP_PREFIX};

pub fn notes(Setup { rules, workspace, extensions, settings, .. }: &Setup) -> Vec<String> {
    let (hooks, servers) = (&extensions.hooks, &extensions.servers);
    let rules: Vec<_> = rules.iter().chain(workspace.rules.iter()).collect();
    if rules.is_empty() && hooks.before_call.is_empty() && hooks.after_call.is_empty() {
        return Vec::new();
    }
    let built_in = [Mode::Work, Mode::Plan].into_iter().flat_map(|mode| tool::offered(mode, Role::Lead));
    let built_in: Vec<_> = built_in.chain([agent::BUILTIN.spec(), apply_patch::BUILTIN.spec()]).collect();
    let added = extensions.all_tools().map(|tool| &tool.spec);
    let mut tools: Vec<&str> = built_in.iter().chain(added).map(|spec| &*spec.name).collect();
    tools.extend(extensions.all_tools().flat_map(|tool| &tool.written_names).map(String::as_str));
    tools.extend((!extensions.skills.is_empty()).then_some("skill"));

    // The tools of a server that is switched off, starting or broken are not known.
    let knows_mcp = settings.mcp && servers.values().all(|server| matches!(server, ServerStatus::Ready { .. }));
    let is_certain = |pattern: &str| knows_mcp || !pattern.to_lowercase().starts_with(MCP_PREFIX);
    let nearest_to = |pattern: &str| {
        let name = pattern.split('(').next().unwrap_or(pattern).to_lowercase();
        nearest(&name, tools.iter().copied()).unwrap_or_default()
    };

    let mut notes = Vec::new();
    for rule in rules.iter().filter(|rule| !rule.can_match(&tools)).map(ToString::to_string) {
        if is_certain(&rule) {
            notes.push(format!(
                "The rule `{rule}` matches no tool, so it does nothing. The nearest tool is `{}`, and only Bash, Read, \
                 Edit, WebFetch, Agent and Skill take something in brackets.",
                nearest_to(&rule)
            ));
        }
    }
    for hook in hooks.before_call.iter().chain(&hooks.after_call) {
        for pattern in hook.idle_patterns(&tools).filter(|pattern| is_certain(pattern)) {
            notes.push(format!(
                "`{pattern}` matches no tool, so the hook `{}` does not see what it names. The nearest \
                 tool is `{}`.",
                hook.name,
                nearest_to(pattern)
            ));
        }
    }
    notes
}
