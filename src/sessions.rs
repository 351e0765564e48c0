//! `crystal sessions`: list, export and delete, with no terminal needed.

use std::fmt::Write as _;
use std::io::{self, BufRead, BufReader, IsTerminal, PipeWriter, Write};
use std::path::PathBuf;
use std::thread;

use anyhow::{Context, Result, bail};
use argh::{ArgsInfo, FromArgs};
use crystal_io::home::Home;
use crystal_io::path::expand_tilde;
use crystal_io::store::Store;
use crystal_state::query::ExportFormat;
use crystal_state::session::{Header, no_such_session};
use jiff::tz::TimeZone;
use serde_json::json;

use crate::printable::printable;
use crate::{cli, words};

/// List this workspace's sessions or `all`, newest first; `export ID` prints one; `delete ID` removes one.
#[derive(ArgsInfo, FromArgs)]
#[argh(usage = "[all | export ID | delete ID] [FLAGS]")]
pub struct Flags {
    #[argh(positional)]
    words: Vec<String>,
    /// what to print: default or json
    #[argh(option, default = "false", long = "format", arg_name = "FORMAT", from_str_fn(is_json))]
    json: bool,
    /// the workspace to list (default: this directory)
    #[argh(option, short = 'w', arg_name = "DIR")]
    workspace: Option<PathBuf>,
    /// the folder of settings and sessions (default ~/.crystal)
    #[argh(option, arg_name = "DIR")]
    home: Option<PathBuf>,
}

fn is_json(word: &str) -> Result<bool, String> {
    cli::choice(word, &[("default", false), ("markdown", false), ("json", true)])
}

pub fn sessions(flags: Flags) -> Result<()> {
    let store = Store::new(Home::locate(flags.home)?);
    let find = |word: &str| store.find(word).with_context(|| no_such_session(word));
    match flags.words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => {
            let path = expand_tilde(&flags.workspace.unwrap_or(".".into()));
            let workspace = path.canonicalize().with_context(|| format!("Cannot find {}", path.display()))?;
            list(&store.list(Some(&workspace)), flags.json, false)
        }
        ["all"] => list(&store.list(None), flags.json, true),
        ["export", id] => {
            let format = if flags.json { ExportFormat::Json } else { ExportFormat::Markdown };
            let id = find(id)?;
            match io::stdout().is_terminal() {
                true => show(|to| store.export(&id, format, to)),
                false => store.export(&id, format, io::stdout().lock()),
            }
        }
        ["delete", id] => {
            let id = find(id)?;
            store.delete(&id)?;
            Ok(cli::print(&format!("Deleted {id}"))?)
        }
        _ => bail!(
            "Use `crystal sessions`, `crystal sessions all`, `crystal sessions export ID` or `crystal sessions delete ID`."
        ),
    }
}

/// Prints what `export` writes a line at a time, so that it can neither steer the terminal nor fill the memory.
fn show(export: impl FnOnce(PipeWriter) -> Result<()> + Send) -> Result<()> {
    let (reader, writer) = io::pipe()?;
    thread::scope(|scope| {
        let exporting = scope.spawn(|| export(writer));
        for line in BufReader::new(reader).lines() {
            writeln!(io::stdout(), "{}", printable(&line?))?;
        }
        exporting.join().expect("an export does not panic")
    })
}

fn list(sessions: &[Header], json: bool, with_workspace: bool) -> Result<()> {
    if json {
        let rows = sessions.iter().map(|header| {
            let Header { id, workspace, preview, latest, turns, .. } = header;
            json!({ "id": id, "workspace": workspace, "updated": words::timestamp(header.updated), "turns": turns, "preview": preview, "latest": latest })
        });
        return Ok(cli::print(&serde_json::to_string(&rows.collect::<Vec<_>>())?)?);
    }
    if sessions.is_empty() {
        cli::warn(if with_workspace {
            "No sessions yet."
        } else {
            "No sessions here. `crystal sessions all` lists every workspace's."
        });
        return Ok(());
    }
    let (zone, mut table) = (TimeZone::system(), String::new());
    for header in sessions {
        let workspace = if with_workspace { format!("{}  ", header.workspace.display()) } else { String::new() };
        let when = zone.to_datetime(words::instant(header.updated)).strftime("%Y-%m-%d %H:%M").to_string();
        writeln!(table, "{}  {when}  {workspace}{}", header.id, words::session_title(header, 60))?;
    }
    Ok(cli::print(&printable(&table))?)
}
