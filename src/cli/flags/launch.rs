//! From the flags to a launch, refusing those that do not go together.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use crystal_io::driver::Launcher;
use crystal_io::home::Home;
use crystal_io::path::expand_tilde;
use crystal_io::store::Store;
use crystal_state::dial::Dial;
use crystal_state::id::SessionId;
use crystal_state::launch::{Budgets, Opening};
use crystal_state::mode::Mode;
use crystal_state::overrides::{HelperOverride, Overrides};

use super::Flags;
use crate::cli::values::Limit;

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
        if let Some((flag, _)) = super::ONLY_FOR_RUN.iter().find(|(_, is_given)| is_given(self)) {
            bail!("{flag} is a flag of `crystal run`, not of {front_end}.");
        }
        Ok(())
    }

    fn resumed_directory(&self) -> Option<PathBuf> {
        let word = self.resume.as_ref().filter(|word| !word.is_empty() && !word.eq_ignore_ascii_case("all"))?;
        let directory = expand_tilde(Path::new(word)).canonicalize().ok().filter(|path| path.is_dir())?;
        let is_a_sessions_name = Store::new(Home::locate(self.home.clone()).ok()?).named(word, &directory).is_some();
        (!is_a_sessions_name).then_some(directory)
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
            answer_schema: None,
            record,
            unattended,
            servers: BTreeMap::new(),
            overrides: self.overrides(unattended),
        })
    }

    fn opening(&self) -> Result<Opening> {
        Ok(match (self.newest, &self.resume, &self.fork) {
            (false, None, None) => Opening::Fresh,
            (true, None, None) => Opening::Continue,
            (false, Some(argument), None) => Opening::Resume(argument.clone()),
            (false, None, Some(id)) => Opening::Fork(SessionId(id.as_str().into())),
            (true, None, Some(id)) if id.is_empty() => Opening::ForkNewest,
            (false, Some(resumed), Some(id)) if id.is_empty() && !resumed.is_empty() => {
                Opening::Fork(SessionId(resumed.as_str().into()))
            }
            _ => bail!("Name one session, with --continue, --resume ID or --fork ID. --fork alone makes a copy of it."),
        })
    }

    fn budgets(&self) -> Budgets {
        let usual = Budgets::default();
        Budgets {
            model_calls: self.model_calls.map_or(usual.model_calls, |Limit(calls)| calls),
            tool_calls: self.tool_calls.map_or(usual.tool_calls, |Limit(calls)| calls),
            duration: self.duration.map_or(usual.duration, |Limit(seconds)| seconds.map(Duration::from_secs)),
            cost: self.max_cost.map_or(usual.cost, |Limit(dollars)| dollars),
        }
    }

    fn overrides(self, unattended: bool) -> Overrides {
        let dials = [
            (Dial::Thinking, self.thinking),
            (Dial::Context, self.context),
            (Dial::Tier, self.tier),
            (Dial::Speed, self.speed),
        ];
        Overrides {
            hides_reasoning: unattended && !self.show_thinking,
            provider: self.provider,
            model: self.model,
            base_url: self.base_url,
            dials: dials.into_iter().filter_map(|(dial, word)| Some((dial, word?))).collect(),
            approval: self.approval,
            allow: self.allow,
            deny: self.deny,
            added_folders: self.add_dir,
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
            economy: self.economy,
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
