//! The fixed part of a request: the system prompt and the tools.
//!
//! Nothing in it changes by itself, neither a clock nor a counter, so that providers' caches keep hitting.

use std::fmt::Write;
use std::sync::Arc;

use crate::Text;
use crate::conversation::Call;
use crate::extension::{NamedAgent, Offer, OnDemand, Purpose};
use crate::mode::{Mode, Role};
use crate::model::Model;
use crate::setup::Setup;
use crate::tokens::{Tokens, estimate};
use crate::tool::builtin::{agent, apply_patch, edit, fetch};
use crate::tool::{self, Invocation, MCP_CALL, Operation, ToolSpec, Understood};

const COMPACT: &str = include_str!("compact.md");
const REVIEW: &str = include_str!("review.md");
pub const SIDE_QUESTION: &str = include_str!("side_question.md");
const WORK: &str = include_str!("work.md");
const PLAN: &str = include_str!("plan.md");
const SUBAGENT: &str = include_str!("subagent.md");

/// What every request of one agent starts with.
#[derive(Debug)]
pub struct Prompt {
    pub system: Text,
    pub tools: Arc<[ToolSpec]>,
    pub on_demand: OnDemand,
    mode: Mode,
    pub system_tokens: Tokens,
    pub tool_tokens: Tokens,
    /// The window is too small for all that could have been offered.
    pub lean: bool,
    /// Tells, even in a later process, whether the prompt is still the same.
    pub hash: u64,
}

impl Prompt {
    pub fn build(setup: &Setup, model: &Model, mode: Mode, role: Role, named: Option<&NamedAgent>) -> Self {
        let (system, trigger) = (system(setup, mode, role, named), setup.window(model).trigger);
        let may_use = |tool: &str| {
            (role == Role::Lead || tool != agent::BUILTIN.name)
                && named.is_none_or(|named| named.may_use(&setup.extensions.names_of(tool)))
        };
        let mut essential = built_in_tools(setup, model, mode, role);
        essential.extend(Offer::essential(&setup.extensions, mode));
        essential.retain(|tool| may_use(&tool.name));
        let Offer { text, tools, on_demand } = Offer::optional(&setup.extensions, mode, trigger, &may_use);
        let full = Self::new(&(system.clone() + &text), essential.iter().cloned().chain(tools).collect(), mode);
        if full.tokens() <= trigger / 2 {
            return Self { on_demand, ..full };
        }
        Self { lean: true, ..Self::new(&system, essential, mode) }
    }

    fn new(system: &str, tools: Vec<ToolSpec>, mode: Mode) -> Self {
        let declarations: Vec<String> = tools.iter().map(ToolSpec::declaration).collect();
        Self {
            system: system.into(),
            tools: tools.into(),
            on_demand: OnDemand::default(),
            mode,
            system_tokens: estimate(system),
            tool_tokens: declarations.iter().map(|declaration| estimate(declaration)).sum(),
            lean: false,
            hash: const_fnv1a_hash::fnv1a_hash_str_64(&(declarations.concat() + system)),
        }
    }

    pub fn tokens(&self) -> Tokens {
        self.system_tokens + self.tool_tokens
    }

    /// The names of the tools that may be called. A model that may edit can do so in either way.
    pub fn callable(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.tools.iter().map(|tool| &*tool.name).collect();
        let editors = [edit::BUILTIN.name, apply_patch::BUILTIN.name];
        let may_edit = editors.iter().any(|editor| names.contains(editor));
        for editor in editors {
            if may_edit && !names.contains(&editor) {
                names.push(editor);
            }
        }
        names
    }

    /// Gives a call the name of the tool that it means, so that the history shows the model what to use.
    pub fn respell(&self, call: &mut Call) {
        let mut names = self.callable();
        names.extend(self.on_demand.names());
        if let Some(meant) = tool::respell(&call.name, &call.arguments, &names) {
            (call.name, call.arguments) = meant;
        }
    }

    /// What a call asks for, or what to tell the model that made it.
    pub fn understand(&self, call: &Call) -> Result<Understood, String> {
        let is_on_demand = *call.name == *MCP_CALL || self.on_demand.find(&call.name).is_some();
        if !self.callable().contains(&&*call.name) && self.on_demand.find(&call.name).is_none() {
            return Err(self.unknown(&call.name));
        }
        let mut understood = Understood::parse(&call.name, &call.arguments)?;
        if let Invocation::Operation(Operation::Extension(extension)) = &mut understood.invocation {
            let name = extension.name.clone();
            let spec = if is_on_demand { self.on_demand.find(&name) } else { self.find(&name) };
            let spec = spec.ok_or_else(|| self.on_demand.unknown(&name))?;
            extension.mend(spec);
            if let Some(field) = extension.missing(spec) {
                return Err(format!("`{name}` did not run: `{field}` is missing. Its schema is {}", spec.parameters));
            }
        }
        Ok(understood)
    }

    fn unknown(&self, name: &str) -> String {
        if tool::respell(name, &Text::default(), &[fetch::BUILTIN.name]).is_some() || name == fetch::BUILTIN.name {
            return "Nothing can be fetched, as the user has switched the network off (`sandbox.network`).".into();
        }
        let names: Vec<&str> = self.tools.iter().map(|tool| &*tool.name).collect();
        let mode = if self.mode == Mode::Plan { " in Plan mode" } else { "" };
        format!("There is no tool `{name}`{mode}. The tools are: {}.", names.join(", "))
    }

    fn find(&self, name: &str) -> Option<&ToolSpec> {
        self.tools.iter().find(|tool| *tool.name == *name).or_else(|| self.on_demand.find(name))
    }
}

/// The built-in text or the chosen set's, and then the attachments.
pub fn text(Setup { settings, extensions, .. }: &Setup, purpose: Purpose) -> String {
    let built_in = match purpose {
        Purpose::Work => WORK,
        Purpose::Plan => PLAN,
        Purpose::Review => REVIEW,
        Purpose::Compact => COMPACT,
    };
    let set = settings.prompt_set.as_ref().and_then(|name| extensions.prompt_sets.get(&name.to_lowercase()));
    let mut text = set.and_then(|set| set.get(&purpose)).map_or(built_in.to_owned(), |text| format!("{text}\n"));
    let mut attachments = Vec::from_iter(extensions.attachments.values());
    attachments.retain(|attachment| attachment.enabled && settings.prompt_attachments);
    attachments.sort_by(|a, b| a.order.total_cmp(&b.order));
    for addition in attachments.iter().filter_map(|attachment| attachment.texts.get(&purpose)) {
        let _ = writeln!(text, "\n{addition}");
    }
    text
}

fn built_in_tools(setup: &Setup, model: &Model, mode: Mode, role: Role) -> Vec<ToolSpec> {
    let mut tools = tool::offered(mode, role);
    tools.retain(|tool| setup.settings.sandbox.network || *tool.name != *fetch::BUILTIN.name);
    if let Some(editor) = tools.iter_mut().find(|tool| model.writes_patches() && *tool.name == *edit::BUILTIN.name) {
        *editor = apply_patch::BUILTIN.spec();
    }
    tools
}

fn system(setup: &Setup, mode: Mode, role: Role, named: Option<&NamedAgent>) -> String {
    let mut text = match (named, mode) {
        (None, Mode::Work) => text(setup, Purpose::Work),
        (None, Mode::Plan) => text(setup, Purpose::Plan),
        (Some(named), Mode::Work) => format!("{}\n", named.prompt),
        (Some(named), Mode::Plan) => format!("{}\n\nYou may only read this time, and change nothing.\n", named.prompt),
    };
    if role == Role::Subagent {
        text.push_str(SUBAGENT);
    }
    let workspace = &setup.workspace;
    let repository = if workspace.repository.is_some() { "in a git repository" } else { "not in a git repository" };
    let _ = writeln!(text, "\nWorkspace: {} ({}, {repository})", workspace.path.display(), setup.system);
    for folder in &setup.added_folders {
        let _ = writeln!(text, "Also part of the workspace: {}", folder.display());
    }
    for instructions in workspace.instructions.iter().filter(|instructions| instructions.only_for.is_empty()) {
        let _ = writeln!(text, "\n{}", instructions.section());
    }
    text
}
