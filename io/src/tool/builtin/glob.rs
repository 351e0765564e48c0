//! `glob`: files by name.

use anyhow::Result;
use crystal_state::tool::Outcome;
use crystal_state::tool::builtin::glob::Glob;
use ignore::DirEntry;

use crate::tool::context::{Context, Executor};
use crate::tool::walk::Walk;

impl Executor for Glob {
    fn run(&self, context: &Context) -> Result<Outcome> {
        let walk = Walk::new(context, self.path.as_deref())?;
        let filter = walk.filter(&self.pattern)?;
        walk.run(None, || {
            |entry: &DirEntry| {
                if entry.file_type().is_some_and(|kind| !kind.is_dir()) && filter.admits(entry) {
                    walk.add(entry.path(), 1, || format!("{}\n", context.shorten(entry.path()).display()));
                }
            }
        })?;
        Ok(walk.outcome(
            "file",
            "No file matches. To look in a folder that is ignored, linked or outside the workspace, give it as `path`.",
        ))
    }
}
