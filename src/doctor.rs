//! `crystal doctor`: what Crystal has found, what it has left out, and whether the rest works.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use argh::{ArgsInfo, FromArgs};
use crystal_io::home::Home;
use crystal_io::inventory::{Check, Findings, Inventory};

use crate::cli;
use crate::printable::printable;

/// List what Crystal has found and left out here, and try the key, the sandbox and each MCP server.
#[derive(ArgsInfo, FromArgs)]
pub struct Flags {
    /// the directory to look at (default: this one)
    #[argh(option, short = 'w', arg_name = "DIR")]
    workspace: Option<PathBuf>,
    /// the folder of settings and sessions (default ~/.crystal)
    #[argh(option, arg_name = "DIR")]
    home: Option<PathBuf>,
}

pub fn doctor(flags: Flags) -> Result<ExitCode> {
    let inventory = Inventory::open(&Home::locate(flags.home)?, &flags.workspace.unwrap_or(".".into()))?;
    let (root, Findings { found, skipped, unused }) = (inventory.workspace.root(), inventory.findings());
    let mut lines = Vec::new();
    for (kind, items) in found.iter().filter(|(_, items)| !items.is_empty()) {
        lines.push(format!("\n{kind} ({})", items.len()));
        let mut by_place = BTreeMap::<_, Vec<_>>::new();
        items.iter().for_each(|(name, file)| by_place.entry(place(kind, file)).or_default().push(name.as_str()));
        lines.extend(by_place.iter().map(|(place, names)| format!("  {}: {}", place.display(), names.join(", "))));
    }
    for (title, reasons) in
        [("Skipped", skipped), ("Not used", unused)].iter().filter(|(_, reasons)| !reasons.is_empty())
    {
        lines.push(format!("\n{title} ({})", reasons.len()));
        lines.extend(reasons.iter().map(|reason| format!("  {reason}")));
    }
    let mut text = lines.join("\n").replace(&format!(" {}/", root.display()), " ");
    if let Some(home) = env::home_dir() {
        text = text.replace(&format!(" {}/", home.display()), " ~/");
    }
    let trust = inventory.workspace.trust.describe();
    cli::print(&printable(&format!("{} {trust}.\n{}\n\nChecks", root.display(), text.trim_end())))?;

    let own = [inventory.check_key(), inventory.check_sandbox()];
    report(own.into_iter().chain(inventory.check_servers()), "  ")
}

/// What is listed together: the skills of one folder, its commands or its agents, or else all from one file.
fn place<'a>(kind: &str, file: &'a Path) -> &'a Path {
    let levels = match kind {
        "Skills" => 2,
        "Commands" | "Agents" | "Plugins" => 1,
        _ => 0,
    };
    file.ancestors().nth(levels).unwrap_or(file)
}

/// Prints a line for each check. The status is a failure if one has failed.
pub fn report(checks: impl IntoIterator<Item = Check>, indent: &str) -> Result<ExitCode> {
    let mut status = ExitCode::SUCCESS;
    for Check { subject, result } in checks {
        let line = match result {
            Ok(state) => format!("ok      {subject}: {state}"),
            Err(problem) => {
                status = ExitCode::FAILURE;
                format!("FAILED  {subject}: {problem:#}")
            }
        };
        cli::print(&format!("{indent}{}", printable(&line)))?;
    }
    Ok(status)
}
