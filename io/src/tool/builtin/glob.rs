//! `glob`: files by name.

use anyhow::Result;
use crystal_state::tool::Outcome;
use crystal_state::tool::builtin::glob::Glob;
use ignore::DirEntry;

use crate::tool::context::{Context, Executor};
use crate::tool::search::walk::Walk;

impl Executor for Glob {
    fn run(&self, context: &Context) -> Result<Outcome> {
        let walk = Walk::to_search(context, self.path.as_deref())?;
        let filter = walk.filter(&self.pattern)?;
        walk.run(None, || {
            |entry: &DirEntry| {
                if entry.file_type().is_some_and(|kind| !kind.is_dir()) && filter.admits(entry.path()) {
                    walk.add(entry, 1, || format!("{}\n", context.shorten(entry.path()).display()));
                }
            }
        })?;
        let nothing = if walk.skips_ignored() {
            "No file matches. To look in a folder that is ignored, linked or outside the workspace, give it as `path`."
        } else {
            "No file matches. Links to folders are not followed."
        };
        Ok(walk.into_listing("file", nothing))
    }
}
