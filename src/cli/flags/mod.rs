//! The flags that `crystal`, `crystal space`, `crystal run` and `crystal acp` share.

mod launch;

use std::path::PathBuf;

use argh::{ArgsInfo, FromArgs};
use crystal_state::approval::{ApprovalMode, Rule};

use super::values::{Limit, approval, cost_limit, limit, positive, switch};
use crate::run::Format;

/// Each heading of the help, and the first of the flags under it.
pub const GROUPS: [(&str, &str); 8] = [
    ("Model", "--provider"),
    ("Session", "--workspace"),
    ("Approval", "--approval"),
    ("Compaction", "--compaction-model"),
    ("Extensions", "--prompt-set"),
    ("Limits", "--model-calls"),
    ("Files", "--home"),
    ("Scripts", "--format"),
];

/// Whether a flag was given.
type IsGiven = fn(&Flags) -> bool;

/// The flags that only `crystal run` takes.
const ONLY_FOR_RUN: [(&str, IsGiven); 7] = [
    ("--format", |flags| flags.format.is_some()),
    ("--output-schema", |flags| flags.output_schema.is_some()),
    ("--command", |flags| flags.command.is_some()),
    ("--show-thinking", |flags| flags.show_thinking),
    ("--image", |flags| !flags.image.is_empty()),
    ("--space", |flags| flags.space),
    ("--workspace-trust", |flags| flags.workspace_trust.is_some()),
];

/// The flags that the command of this name refuses, which its help leaves out.
pub fn refused_by(command: &str) -> Vec<&'static str> {
    let others: &[&str] = match command {
        "" => &[],
        "space" => &["--workspace"],
        "acp" => &["--workspace", "--continue", "--resume", "--fork"],
        _ => return Vec::new(),
    };
    ONLY_FOR_RUN.iter().map(|(flag, _)| flag).chain(others).copied().collect()
}

/// A terminal coding agent whose conversations outlast any context window and any crash.
#[derive(ArgsInfo, FromArgs)]
#[argh(note = "Flags hold for one process and are never saved.")]
pub struct Flags {
    /// what to do
    #[argh(positional)]
    pub task: Vec<String>,

    /// the provider, by name
    #[argh(option, short = 'p', arg_name = "NAME")]
    provider: Option<String>,
    /// the model, by id
    #[argh(option, short = 'm', arg_name = "ID")]
    model: Option<String>,
    /// an OpenAI-compatible server to use
    #[argh(option, arg_name = "URL")]
    base_url: Option<String>,
    /// the thinking level: off, default, or one that the model offers
    #[argh(option, arg_name = "LEVEL")]
    thinking: Option<String>,
    /// the context window to use, such as 200k
    #[argh(option, arg_name = "SIZE")]
    context: Option<String>,
    /// the service tier
    #[argh(option, arg_name = "TIER")]
    tier: Option<String>,
    /// the speed
    #[argh(option, arg_name = "SPEED")]
    speed: Option<String>,

    /// the directory to work in
    #[argh(option, short = 'w', arg_name = "DIR")]
    workspace: Option<PathBuf>,
    /// another folder to work in; may be repeated
    #[argh(option, arg_name = "DIR")]
    add_dir: Vec<PathBuf>,
    /// go on with this workspace's last chat, or in a script its newest session
    #[argh(switch, short = 'c', long = "continue")]
    newest: bool,
    /// go on with a saved session, by id or name; in the chat, also a directory, `all`, or nothing, to pick one
    #[argh(option, short = 'r', arg_name = "ID")]
    resume: Option<String>,
    /// go on in a copy of a saved session; beside --continue or --resume, it takes no id
    #[argh(option, arg_name = "ID")]
    fork: Option<String>,
    /// start in Plan mode, which changes nothing
    #[argh(switch)]
    plan: bool,
    /// start in Work mode
    #[argh(switch)]
    work: bool,

    /// what needs approval: default, edit, review, audit or full
    #[argh(option, arg_name = "MODE", from_str_fn(approval))]
    approval: Option<ApprovalMode>,
    /// whether another model reviews calls
    #[argh(option, arg_name = "on|off", from_str_fn(switch))]
    approval_model: Option<bool>,
    /// the reviewer's provider
    #[argh(option, arg_name = "NAME")]
    approval_provider: Option<String>,
    /// the reviewer's model
    #[argh(option, arg_name = "ID")]
    approval_model_id: Option<String>,
    /// the reviewer's thinking level
    #[argh(option, arg_name = "LEVEL")]
    approval_thinking: Option<String>,
    /// let these calls run unasked, such as "Bash(npm test:*)"; may be repeated
    #[argh(option, arg_name = "RULE")]
    allow: Vec<Rule>,
    /// refuse these calls, such as "Read(./secrets/**)"; may be repeated
    #[argh(option, arg_name = "RULE")]
    deny: Vec<Rule>,
    /// whether commands run in a sandbox
    #[argh(option, arg_name = "on|off", from_str_fn(switch))]
    sandbox: Option<bool>,

    /// whether another model writes summaries
    #[argh(option, arg_name = "on|off", from_str_fn(switch))]
    compaction_model: Option<bool>,
    /// the summariser's provider
    #[argh(option, arg_name = "NAME")]
    compaction_provider: Option<String>,
    /// the summariser's model
    #[argh(option, arg_name = "ID")]
    compaction_model_id: Option<String>,
    /// the summariser's thinking level
    #[argh(option, arg_name = "LEVEL")]
    compaction_thinking: Option<String>,
    /// whether old calls are cleared to lower the bill; alone, it means on
    #[argh(option, arg_name = "on|off", from_str_fn(switch))]
    economy: Option<bool>,

    /// the prompt set to use, or default
    #[argh(option, arg_name = "NAME")]
    prompt_set: Option<String>,
    /// whether prompt attachments are used
    #[argh(option, arg_name = "on|off", from_str_fn(switch))]
    prompt_attachments: Option<bool>,
    /// whether skills are used
    #[argh(option, arg_name = "on|off", from_str_fn(switch))]
    skills: Option<bool>,
    /// whether external tools are used
    #[argh(option, arg_name = "on|off", from_str_fn(switch))]
    external_tools: Option<bool>,
    /// whether MCP servers are used
    #[argh(option, arg_name = "on|off", from_str_fn(switch))]
    mcp: Option<bool>,
    /// whether plugins are used
    #[argh(option, arg_name = "on|off", from_str_fn(switch))]
    plugins: Option<bool>,

    /// the most model calls in a turn, or unlimited (default 1024)
    #[argh(option, arg_name = "N", from_str_fn(limit))]
    model_calls: Option<Limit>,
    /// the most tool calls in a turn, or unlimited (default 8192)
    #[argh(option, arg_name = "N", from_str_fn(limit))]
    tool_calls: Option<Limit>,
    /// the longest that a turn may take, or unlimited (the default)
    #[argh(option, arg_name = "SECONDS", from_str_fn(limit))]
    duration: Option<Limit>,
    /// the most US dollars that a turn may cost, or unlimited (the default)
    #[argh(option, arg_name = "DOLLARS", from_str_fn(cost_limit))]
    max_cost: Option<Limit<f64>>,
    /// the timeout of a command that the model gives none (default 600)
    #[argh(option, arg_name = "SECONDS", from_str_fn(positive))]
    bash_timeout: Option<u64>,

    /// the folder of settings and sessions (default ~/.crystal)
    #[argh(option, arg_name = "DIR")]
    home: Option<PathBuf>,
    /// save the engine's inputs, for `crystal replay`
    #[argh(option, arg_name = "FILE")]
    record: Option<PathBuf>,

    /// what to print: default, json or answer
    #[argh(option, arg_name = "FORMAT")]
    pub format: Option<Format>,
    /// make the answer JSON that fits this JSON Schema
    #[argh(option, arg_name = "FILE")]
    pub output_schema: Option<PathBuf>,
    /// run one of your own commands, with the task as its arguments
    #[argh(option, arg_name = "NAME")]
    pub command: Option<String>,
    /// print the model's thinking too
    #[argh(switch)]
    pub show_thinking: bool,
    /// attach an image to the task; may be repeated
    #[argh(option, arg_name = "FILE")]
    pub image: Vec<PathBuf>,
    /// work in the scratch directory
    #[argh(switch)]
    space: bool,
    /// whether the directory must have been trusted (default on)
    #[argh(option, arg_name = "on|off", from_str_fn(switch))]
    workspace_trust: Option<bool>,
}
