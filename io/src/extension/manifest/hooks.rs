//! The hooks that a `hooks.json` declares in Crystal's own form.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use crystal_state::extension::Hook;
use serde::Deserialize;
use serde_json::Value;

use super::{program, seconds};
use crate::extension::discovery::{Discovery, Source};
use crate::extension::program::Word;
use crate::foreign::plugin::JsonPart;

const HOOK_TIME: Duration = Duration::from_secs(30);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct HooksFile {
    before_call: Vec<HookEntry>,
    after_call: Vec<HookEntry>,
    turn_end: Vec<HookEntry>,
    /// Those in Claude Code's form.
    hooks: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HookEntry {
    command: Vec<Word>,
    tools: Option<Vec<String>>,
    timeout_seconds: Option<u64>,
}

impl Discovery<'_> {
    pub fn hooks(&mut self, file: &Path, source: Source) -> Result<()> {
        self.read_hooks(file, source).inspect_err(|_| self.note_broken_hooks(file, source.origin))
    }

    fn read_hooks(&mut self, file: &Path, source: Source) -> Result<()> {
        let HooksFile { before_call, after_call, turn_end, hooks: in_claude_form } = self.read(file)?;
        let mut programs = Vec::new();
        let mut read = |entries: Vec<HookEntry>| -> Result<Vec<Hook>> {
            let hooks = entries.into_iter().map(|entry| {
                let timeout = seconds(entry.timeout_seconds)?.unwrap_or(HOOK_TIME);
                let program = program(entry.command, timeout, file, source.origin)?;
                let name = self.secrets.mask(&program.name()).into();
                let hook = Hook::new(program.key(), name, entry.tools).context("`tools` must be names or patterns")?;
                programs.push((hook.key.clone(), program));
                Ok(hook)
            });
            hooks.collect()
        };
        let (before_call, after_call, turn_end) = (read(before_call)?, read(after_call)?, read(turn_end)?);
        let all = before_call.iter().chain(&after_call).chain(&turn_end);
        self.others.extend(all.map(|hook| ("Hooks", hook.name.clone(), file.into())));
        self.loaded.hooks.extend(programs);
        let hooks = &mut self.loaded.offered.hooks;
        hooks.before_call.extend(before_call);
        hooks.after_call.extend(after_call);
        hooks.turn_end.extend(turn_end);
        if !in_claude_form.is_null() {
            self.claude_hooks(&JsonPart::of_file(file.into()), source, None);
        }
        Ok(())
    }
}
