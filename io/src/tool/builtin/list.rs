//! `list`: the names in a folder.

use anyhow::{Result, ensure};
use crystal_state::tool::Outcome;
use crystal_state::tool::builtin::list::List;
use ignore::DirEntry;

use crate::tool::context::{Context, Executor};
use crate::tool::search::walk::Walk;

impl Executor for List {
    fn run(&self, context: &Context) -> Result<Outcome> {
        let path = self.path.as_deref();
        let walk = Walk::whole(context, path)?;
        ensure!(walk.root.is_dir(), "{} is a file. Use read to see it.", path.unwrap_or_default());
        walk.run(Some(1), || {
            |entry: &DirEntry| {
                if entry.depth() == 1 {
                    let is_link_to_folder = entry.path_is_symlink() && entry.path().is_dir();
                    let slash =
                        if is_link_to_folder || entry.file_type().is_some_and(|kind| kind.is_dir()) { "/" } else { "" };
                    let mark = if walk.is_ignored(entry) { " (ignored)" } else { "" };
                    walk.add(entry, 1, || format!("{}{slash}{mark}\n", entry.file_name().display()));
                }
            }
        })?;
        Ok(walk.into_listing("name", "The folder is empty."))
    }
}
