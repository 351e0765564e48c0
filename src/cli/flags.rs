//! The flags that `crystal`, `crystal space`, `crystal run` and `crystal acp` share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use argh::{ArgsInfo, FromArgs};
use crystal_io::driver::Launcher;
use crystal_io::home::{Home, expand_tilde};
use crystal_state::approval::ApprovalMode;
use crystal_state::dial::Dial;
use crystal_state::launch::{Budgets, Opening};
use crystal_state::overrides::{HelperOverride, Overrides};
use crystal_state::session::{Mode, SessionId};

use super::values::{Limit, approval, limit, positive, switch};
use crate::run::Format;

/// A terminal coding agent whose conversations outlast any context window and any crash.
#[derive(ArgsInfo, FromArgs)]
#[argh(
    usage = "[FLAGS] [TASK]",
    note = "Flags hold for one process and are never saved.",
    example = "crystal --continue
crystal run --approval edit \"Rename Config to Settings\"
git diff | crystal run --plan --format answer \"Review this change\" -
crystal --base-url http://localhost:8080/v1"
)]
pub struct Flags {
    /// what to do (run only)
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
    /// go on with this workspace's newest session
    #[argh(switch, short = 'c', long = "continue")]
    newest: bool,
    /// go on with a saved session; in the chat, also a directory, `all`, or nothing, to pick one
    #[argh(option, short = 'r', arg_name = "ID")]
    resume: Option<String>,
    /// go on in a copy of a saved session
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
    /// whether commands that nobody approved run in a sandbox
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
    /// the longest that a command may take (default 600)
    #[argh(option, arg_name = "SECONDS", from_str_fn(positive))]
    bash_timeout: Option<u64>,

    /// the folder of settings and sessions (default ~/.crystal)
    #[argh(option, arg_name = "DIR")]
    home: Option<PathBuf>,
    /// save the engine's inputs, for `crystal replay`
    #[argh(option, arg_name = "FILE")]
    record: Option<PathBuf>,

    /// what to print: default, json or answer (run only)
    #[argh(option, arg_name = "FORMAT")]
    pub format: Option<Format>,
    /// print the model's thinking too (run only)
    #[argh(switch)]
    pub show_thinking: bool,
    /// attach an image to the task; may be repeated (run only)
    #[argh(option, arg_name = "FILE")]
    pub image: Vec<PathBuf>,
    /// work in the scratch directory (run only)
    #[argh(switch)]
    space: bool,
    /// whether the directory must have been trusted (run only; default on)
    #[argh(option, arg_name = "on|off", from_str_fn(switch))]
    workspace_trust: Option<bool>,
}

impl Flags {
    pub fn for_chat(self, in_space: bool) -> Result<Launcher> {
        ensure!(
            self.task.is_empty(),
            "The chat takes no task. Use `crystal run TASK`, with the command first and its flags after it."
        );
        self.refuse_flags_of_run("the chat")?;
        if let (Some(workspace), Some(resumed)) = (&self.workspace, self.resumed_directory()) {
            let same = expand_tilde(workspace).canonicalize().is_ok_and(|workspace| workspace == resumed);
            ensure!(same, "--workspace and --resume name different directories. Leave one out.");
        }
        let resume = self.resumed_directory().filter(|_| self.workspace.is_some() || in_space);
        let resume = resume.map(|path| path.display().to_string()).or(self.resume.clone());
        Self { space: in_space, resume, ..self }.launcher(false)
    }

    pub fn for_run(self) -> Result<Launcher> {
        let picks = self.resume.as_ref().is_some_and(|word| word.is_empty() || word.eq_ignore_ascii_case("all"));
        ensure!(
            !picks && self.resumed_directory().is_none(),
            "`crystal run` cannot pick a session. Give --resume an id from `crystal sessions`, or use --continue."
        );
        Self { workspace_trust: self.workspace_trust.or(Some(true)), ..self }.launcher(true)
    }

    pub fn for_editor(self) -> Result<Launcher> {
        ensure!(self.task.is_empty(), "`crystal acp` takes no task. The editor sends each prompt.");
        self.refuse_flags_of_run("`crystal acp`")?;
        ensure!(
            self.workspace.is_none() && self.opening()? == Opening::Fresh,
            "The editor chooses the workspace and the session. Leave out --workspace, --continue, --resume and --fork."
        );
        self.launcher(false)
    }

    fn refuse_flags_of_run(&self, front_end: &str) -> Result<()> {
        let run_only = [
            ("--format", self.format.is_some()),
            ("--show-thinking", self.show_thinking),
            ("--image", !self.image.is_empty()),
            ("--space", self.space),
            ("--workspace-trust", self.workspace_trust.is_some()),
        ];
        if let Some((flag, _)) = run_only.iter().find(|(_, given)| *given) {
            bail!("{flag} is a flag of `crystal run`, not of {front_end}.");
        }
        Ok(())
    }

    fn resumed_directory(&self) -> Option<PathBuf> {
        let word = self.resume.as_ref().filter(|word| !word.is_empty() && !word.eq_ignore_ascii_case("all"))?;
        expand_tilde(Path::new(word)).canonicalize().ok().filter(|path| path.is_dir())
    }

    fn launcher(self, unattended: bool) -> Result<Launcher> {
        let home = Home::locate(self.home.clone())?;
        let workspace = match (&self.workspace, self.space) {
            (Some(_), true) => bail!("The scratch directory and --workspace cannot go together. Leave one out."),
            (Some(path), false) => expand_tilde(path),
            (None, true) => home.space()?,
            (None, false) => std::env::current_dir().context("Cannot find the current directory. Change to another")?,
        };
        let mode = match (self.plan, self.work) {
            (true, true) => bail!("--plan and --work cannot go together. Leave one out."),
            (true, false) => Some(Mode::Plan),
            (false, work) => work.then_some(Mode::Work),
        };
        let (opening, budgets, record) = (self.opening()?, self.budgets(), self.record.clone());
        Ok(Launcher {
            home,
            workspace,
            mode,
            opening,
            budgets,
            record,
            unattended,
            servers: BTreeMap::new(),
            overrides: self.overrides(),
        })
    }

    fn opening(&self) -> Result<Opening> {
        Ok(match (self.newest, &self.resume, &self.fork) {
            (false, None, None) => Opening::Fresh,
            (true, None, None) => Opening::Continue,
            (false, Some(argument), None) => Opening::Resume(argument.clone()),
            (false, None, Some(id)) => Opening::Fork(SessionId(id.as_str().into())),
            _ => bail!("Give only one of --continue, --resume and --fork."),
        })
    }

    fn budgets(&self) -> Budgets {
        let usual = Budgets::default();
        Budgets {
            model_calls: self.model_calls.map_or(usual.model_calls, |Limit(calls)| calls),
            tool_calls: self.tool_calls.map_or(usual.tool_calls, |Limit(calls)| calls),
            duration: self.duration.map_or(usual.duration, |Limit(seconds)| seconds.map(Duration::from_secs)),
        }
    }

    fn overrides(self) -> Overrides {
        let dials = [
            (Dial::Thinking, self.thinking),
            (Dial::Context, self.context),
            (Dial::Tier, self.tier),
            (Dial::Speed, self.speed),
        ];
        Overrides {
            provider: self.provider,
            model: self.model,
            base_url: self.base_url,
            dials: dials.into_iter().filter_map(|(dial, word)| Some((dial, word?))).collect(),
            approval: self.approval,
            reviewer: HelperOverride {
                enabled: self.approval_model,
                provider: self.approval_provider,
                model: self.approval_model_id,
                thinking: self.approval_thinking,
            },
            summariser: HelperOverride {
                enabled: self.compaction_model,
                provider: self.compaction_provider,
                model: self.compaction_model_id,
                thinking: self.compaction_thinking,
            },
            sandbox: self.sandbox,
            bash_timeout: self.bash_timeout,
            workspace_trust: self.workspace_trust,
            prompt_set: self.prompt_set,
            prompt_attachments: self.prompt_attachments,
            skills: self.skills,
            external_tools: self.external_tools,
            mcp: self.mcp,
            plugins: self.plugins,
        }
    }
}
