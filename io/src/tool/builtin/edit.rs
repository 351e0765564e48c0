//! `edit`: exact text in a file.

use anyhow::{Context as _, Result, ensure};
use crystal_state::text::count;
use crystal_state::tool::Outcome;
use crystal_state::tool::builtin::edit::{Edit, Replacement};

use crate::tool::context::{Context, Executor, Paths};
use crate::tool::editing::proposal::{self, Proposal};
use crate::tool::editing::replacement::replace;

impl Executor for Edit {
    fn run(&self, context: &Context) -> Result<Outcome> {
        proposal::apply(context, self.propose(&context.paths())?)
    }

    fn propose(&self, paths: &Paths) -> Result<Vec<Proposal>> {
        let name = &self.path;
        let proposal = Proposal::new(paths, name, |before| {
            let before = before.context("it does not exist. Look for it with glob, or create it with write")?;
            let (replacements, mut content, mut total) = (self.replacements(), before.to_vec(), 0);
            for (Replacement { old_string, new_string, replace_all }, number) in replacements.iter().zip(1..) {
                let replaced = replace(&content, old_string, new_string, *replace_all);
                let (edited, matches) = match replacements.len() {
                    1 => replaced?,
                    all => {
                        replaced.with_context(|| format!("none of the {all} edits was made, as edit {number} fails"))?
                    }
                };
                (content, total) = (edited, total + matches);
            }
            ensure!(content != before, "the edit changes nothing, as line endings follow the file's own");
            Ok((content, format!("Edited {name} ({}).", count(total, "replacement"))))
        })?;
        Ok(vec![proposal])
    }
}
