//! `crystal trust`: grant, show and forget trust in a directory.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use argh::{ArgsInfo, FromArgs};
use crystal_io::home::Home;
use crystal_state::workspace::Trust;

use crate::cli;
use crate::printable::printable;

/// Trust a directory, and with it its git repository: its instructions are read, and its hooks and servers may run.
#[derive(ArgsInfo, FromArgs)]
#[argh(usage = "[grant | show | forget | list] [DIR] [FLAGS]")]
pub struct Flags {
    #[argh(positional)]
    words: Vec<String>,
    /// the folder of settings and sessions (default ~/.crystal)
    #[argh(option, arg_name = "DIR")]
    home: Option<PathBuf>,
}

pub fn trust(flags: Flags) -> Result<()> {
    let home = Home::locate(flags.home)?;
    let (action, directory) = match flags.words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["list"] => {
            return home.trusted()?.iter().try_for_each(|root| Ok(cli::print(&printable(&root.to_string_lossy()))?));
        }
        [] => ("grant", "."),
        [action @ ("grant" | "show" | "forget")] => (action, "."),
        [action @ ("grant" | "show" | "forget"), directory] => (action, directory),
        [directory] => ("grant", directory),
        _ => bail!("Use `crystal trust [grant|show|forget] [DIR]` or `crystal trust list`."),
    };
    let directory = Path::new(directory);
    match action {
        "forget" => return say(&home.distrust(directory)?, Trust::Never),
        "grant" => home.trust(directory)?,
        _ => {}
    }
    let workspace = home.workspace(directory, &mut Vec::new())?;
    say(workspace.root(), workspace.trust)
}

fn say(root: &Path, trust: Trust) -> Result<()> {
    Ok(cli::print(&printable(&format!("{} {}.", root.display(), trust.describe())))?)
}
