//! The built-in tools, as the model is told of them.

use serde_json::{Map, Value, json};

use super::ToolSpec;
use crate::mode::Mode;
use crate::prompt::Role;

pub(super) struct Tool {
    pub name: &'static str,
    offered: Offered,
    description: &'static str,
    pub parameters: &'static [Parameter],
}

enum Offered {
    Always,
    InWork,
    /// In both modes, but not to a subagent, which has no user.
    ToTheLead,
    /// When the engine sees fit.
    Apart,
}

pub(super) struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub required: bool,
    description: &'static str,
}

pub(super) enum Kind {
    Text,
    Count,
    Switch,
    OneOf(&'static [&'static str]),
    /// A list of objects with these fields.
    List(&'static [Parameter]),
}

const fn required(name: &'static str, kind: Kind, description: &'static str) -> Parameter {
    Parameter { name, kind, required: true, description }
}

const fn optional(name: &'static str, kind: Kind, description: &'static str) -> Parameter {
    Parameter { name, kind, required: false, description }
}

const SKILL: Tool = Tool {
    name: "skill",
    offered: Offered::Apart,
    description: "Load a listed skill's instructions. Do so before starting a task that it covers.",
    parameters: &[required("name", Kind::Text, "")],
};

const AGENT: Tool = Tool {
    name: "agent",
    offered: Offered::Apart,
    description: "Hand a self-contained task, such as a wide search, to an agent with a fresh context, and get its \
                  answer. It sees nothing of this conversation: give it all it needs and say what to report.",
    parameters: &[
        required("task", Kind::Text, ""),
        optional("read_only", Kind::Switch, "It changes nothing; several such agents run side by side"),
    ],
};

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "read",
        offered: Offered::Always,
        description: "Read a text file, with line numbers, or view an image. Read code before you change it. \
                      Reads and searches issued together run in parallel.",
        parameters: &[
            required("path", Kind::Text, "Absolute, or relative to the workspace"),
            optional("offset", Kind::Count, "First line, from 1"),
            optional("limit", Kind::Count, "Number of lines"),
        ],
    },
    Tool {
        name: "list",
        offered: Offered::Always,
        description: "List a folder, by default the workspace. Skips what .gitignore names, as glob and grep do.",
        parameters: &[optional("path", Kind::Text, "")],
    },
    Tool {
        name: "glob",
        offered: Offered::Always,
        description: "Find files by name: `*.rs` at any depth, or a path pattern such as `src/**/*.{ts,tsx}`.",
        parameters: &[required("pattern", Kind::Text, ""), optional("path", Kind::Text, "Folder to search")],
    },
    Tool {
        name: "grep",
        offered: Offered::Always,
        description: "Search file contents, giving path:line:text. Prefer it to grep or rg in a shell.",
        parameters: &[
            required("pattern", Kind::Text, "Rust regex, within one line; (?i) ignores case"),
            optional("path", Kind::Text, "File or folder to search"),
            optional("glob", Kind::Text, "Only files that match, such as *.py"),
        ],
    },
    Tool {
        name: "write",
        offered: Offered::InWork,
        description: "Create a file, with its folders, or replace all of one that you have read. \
                      To change part of a file, use edit.",
        parameters: &[required("path", Kind::Text, ""), required("content", Kind::Text, "")],
    },
    Tool {
        name: "edit",
        offered: Offered::InWork,
        description: "Replace exact text in a file. Copy old_string with its indentation but without line numbers, \
                      and with just enough context to match once.",
        parameters: &[
            required("path", Kind::Text, ""),
            required("old_string", Kind::Text, ""),
            required("new_string", Kind::Text, ""),
            optional("replace_all", Kind::Switch, "Replace every match"),
        ],
    },
    Tool {
        name: "bash",
        offered: Offered::InWork,
        description: "Run a command in a fresh bash in the workspace, with no stdin or terminal; cd and variables \
                      do not carry over. Use it to build, test and run git, and the file tools for files. Long \
                      output keeps its head and end, and the rest is saved, so do not pipe to head or tail. \
                      A sandbox may limit writes to the workspace, temporary folders and build caches.",
        parameters: &[
            required("command", Kind::Text, ""),
            optional("timeout", Kind::Count, "Seconds"),
            optional("background", Kind::Switch, "Return at once with a job id; for servers and watchers"),
            optional("unsandboxed", Kind::Switch, "Ask the user to lift the sandbox, only after it blocked this"),
        ],
    },
    Tool {
        name: "job",
        offered: Offered::InWork,
        description: "Get a background command's status and new output, or stop it.",
        parameters: &[required("id", Kind::Count, ""), optional("stop", Kind::Switch, "")],
    },
    Tool {
        name: "todowrite",
        offered: Offered::ToTheLead,
        description: "Replace the todo list that the user sees. Use it for work of three or more steps. Keep one \
                      item in progress, and complete each as soon as it is done and checked.",
        parameters: &[required(
            "todos",
            Kind::List(&[
                required("content", Kind::Text, ""),
                required("status", Kind::OneOf(&["pending", "in_progress", "completed"]), ""),
            ]),
            "",
        )],
    },
    Tool {
        name: "question",
        offered: Offered::ToTheLead,
        description: "Ask the user to decide what you cannot find out or sensibly assume. Put the option you \
                      recommend first; they can always answer in their own words.",
        parameters: &[required(
            "questions",
            Kind::List(&[
                required("question", Kind::Text, ""),
                optional(
                    "options",
                    Kind::List(&[required("label", Kind::Text, ""), optional("description", Kind::Text, "")]),
                    "",
                ),
                optional("multiple", Kind::Switch, "Several options may be chosen"),
            ]),
            "",
        )],
    },
    Tool {
        name: "recall",
        offered: Offered::Always,
        description: "Get back anything from this session that was summarised, shortened or omitted, rather than \
                      guess or redo it. Give query to search, or item to read one in full.",
        parameters: &[
            optional("query", Kind::Text, "Words or identifiers, in any order"),
            optional("item", Kind::Count, "An item's number"),
            optional("offset", Kind::Count, "Where to go on in a long item"),
        ],
    },
    SKILL,
    AGENT,
];

/// The tools that are offered however small the window.
pub(crate) fn built_in(mode: Mode, role: Role) -> Vec<ToolSpec> {
    let offered = |tool: &&Tool| match tool.offered {
        Offered::Always => true,
        Offered::InWork => mode == Mode::Work,
        Offered::ToTheLead => role == Role::Lead,
        Offered::Apart => false,
    };
    TOOLS.iter().filter(offered).map(Tool::spec).collect()
}

pub(crate) fn is_built_in(name: &str) -> bool {
    TOOLS.iter().any(|tool| tool.name == name)
}

pub(crate) fn skill_spec() -> ToolSpec {
    SKILL.spec()
}

pub(crate) fn agent_spec() -> ToolSpec {
    AGENT.spec()
}

impl Tool {
    fn spec(&self) -> ToolSpec {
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
        let mut property = match self.kind {
            Kind::Text => json!({"type": "string"}),
            Kind::Count => json!({"type": "integer"}),
            Kind::Switch => json!({"type": "boolean"}),
            Kind::OneOf(values) => json!({"type": "string", "enum": values}),
            Kind::List(fields) => json!({"type": "array", "items": schema(fields)}),
        };
        if !self.description.is_empty() {
            property["description"] = self.description.into();
        }
        property
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plan_offers_nothing_with_a_side_effect() {
        let names: Vec<_> = built_in(Mode::Plan, Role::Lead).iter().map(|spec| spec.name.to_string()).collect();
        assert_eq!(names, ["read", "list", "glob", "grep", "todowrite", "question", "recall"]);
    }

    #[test]
    fn all_tools_together_leave_room_for_the_system_prompt() {
        let specs = [built_in(Mode::Work, Role::Lead), vec![skill_spec(), agent_spec()]].concat();
        assert_eq!(specs.len(), TOOLS.len());
        let tokens = serde_json::to_string(&specs).unwrap().len() / 4;
        assert!(tokens <= 1_600, "{tokens} tokens");
    }
}
