//! `apply_patch`: changes to several files, all or none.

use anyhow::{Context as _, Result, ensure};
use crystal_state::text::count;
use crystal_state::tool::Outcome;
use crystal_state::tool::builtin::apply_patch::ApplyPatch;
use crystal_state::tool::builtin::write::Write;
use crystal_state::tool::patch::{Action, Hunk, Section};

use crate::tool::context::{Context, Executor, Paths};
use crate::tool::editing::hunks;
use crate::tool::editing::proposal::{self, Proposal};
use crate::tool::text_file::ASK_FOR_ENCODING;

impl Executor for ApplyPatch {
    fn run(&self, context: &Context) -> Result<Outcome> {
        proposal::apply(context, self.propose(&context.paths())?)
    }

    fn propose(&self, paths: &Paths) -> Result<Vec<Proposal>> {
        let mut proposals = Vec::new();
        for section in self.sections() {
            proposals.extend(of_section(paths, section).context("No part of the patch was applied")?);
        }
        Ok(proposals)
    }
}

fn of_section(paths: &Paths, Section { path, action }: Section) -> Result<Vec<Proposal>> {
    match action {
        Action::Add(content) => Write { path: path.into(), content: content.into() }.propose(paths),
        Action::Delete => Ok(vec![Proposal::removal(paths, path)?]),
        Action::Update { move_to: None, hunks } => Ok(vec![update(paths, path, &hunks)?]),
        Action::Update { move_to: Some(destination), hunks } => {
            let updated = if hunks.is_empty() { None } else { Some(update(paths, path, &hunks)?) };
            Proposal::moving(paths, path, destination, updated)
        }
    }
}

fn update(paths: &Paths, name: &str, hunks: &[Hunk]) -> Result<Proposal> {
    Proposal::new(paths, name, |before| {
        let before = before.context("it does not exist. Look for it with glob, or add it")?;
        let before = str::from_utf8(before).ok().with_context(|| format!("it is not UTF-8. {ASK_FOR_ENCODING}"))?;
        let after = hunks::apply(before, hunks)?;
        ensure!(after != before, "its hunks change nothing");
        Ok((after.into(), format!("Updated {name} ({}).", count(hunks.len(), "hunk"))))
    })
}
