//! `edit`: exact text in a file.

use anyhow::{Context as _, Result, ensure};
use crystal_state::text::count;
use crystal_state::tool::Outcome;
use crystal_state::tool::builtin::edit::Edit;

use crate::tool::context::{Context, Executor, Paths};
use crate::tool::proposal::{self, Proposal};
use crate::tool::replacement::replace;

impl Executor for Edit {
    fn run(&self, context: &Context) -> Result<Outcome> {
        proposal::apply(context, self.propose(&context.paths())?)
    }

    fn propose(&self, paths: &Paths) -> Result<Vec<Proposal>> {
        let name = &self.path;
        let proposal = Proposal::new(paths, name, |before| {
            let before = before.context("it does not exist. Look for it with glob, or create it with write")?;
            let (content, matches) = replace(before, &self.old_string, &self.new_string, self.replace_all)?;
            ensure!(content != before, "the edit changes nothing, as line endings follow the file's own");
            Ok((content, format!("Edited {name} ({}).", count(matches, "replacement"))))
        })?;
        Ok(vec![proposal])
    }
}
