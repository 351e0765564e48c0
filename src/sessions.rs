//! `crystal sessions`: list, search, export, undo and delete, with no terminal needed.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, IsTerminal, PipeWriter, Write};
use std::path::PathBuf;
use std::thread;

use anyhow::{Context, Result, bail, ensure};
use argh::{ArgsInfo, FromArgs};
use crystal_io::Cancel;
use crystal_io::home::Home;
use crystal_io::path::expand_tilde;
use crystal_io::store::Store;
use crystal_state::query::ExportFormat;
use crystal_state::session::{Header, grouped, no_such_session};
use serde_json::{Value, json};

use crate::printable::printable;
use crate::{cli, undo, words};

/// List, search, export, undo and delete saved sessions.
#[derive(ArgsInfo, FromArgs)]
#[argh(
    example = "crystal sessions                   # list this workspace's sessions, newest first",
    example = "crystal sessions all               # list those of every workspace",
    example = "crystal sessions search WORDS      # find those of this repository in which the words were said",
    example = "crystal sessions all search WORDS  # find them in every workspace",
    example = "crystal sessions export ID         # print a session",
    example = "crystal sessions undo ID           # take back its last turn, and restore the files",
    example = "crystal sessions redo ID           # reverse that",
    example = "crystal sessions delete ID         # remove it"
)]
pub struct Flags {
    #[argh(positional)]
    words: Vec<String>,
    /// what to print: default or json
    #[argh(option, default = "false", long = "format", arg_name = "FORMAT", from_str_fn(is_json))]
    json: bool,
    /// the workspace to list or search (default: this directory)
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
    let home = Home::locate(flags.home)?;
    let store = Store::new(home.clone());
    let find = |word: &str| store.find(word).with_context(|| no_such_session(word));
    let workspace = || {
        let path = expand_tilde(flags.workspace.as_deref().unwrap_or(".".as_ref()));
        path.canonicalize().with_context(|| format!("Cannot find {}", path.display()))
    };
    // Several sessions may have one name, so deleting takes only an id.
    let find_by_name_too = |word: &str| find(word).or_else(|error| store.named(word, &workspace()?).ok_or(error));
    match flags.words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => list(&store.list(Some(&workspace()?)), flags.json, false),
        ["search", ref words @ ..] if !words.is_empty() => {
            search(&store, &store.list_in_repository(&workspace()?)?, &words.join(" "), flags.json, false)
        }
        ["all", "search", ref words @ ..] if !words.is_empty() => {
            search(&store, &store.list(None), &words.join(" "), flags.json, true)
        }
        ["all"] => list(&store.list(None), flags.json, true),
        ["export", id] => {
            let format = if flags.json { ExportFormat::Json } else { ExportFormat::Markdown };
            let id = find_by_name_too(id)?;
            match io::stdout().is_terminal() {
                true => show(|to| store.export(&id, format, to)),
                false => store.export(&id, format, io::stdout().lock()),
            }
        }
        ["undo", id] => undo::undo(&home, find_by_name_too(id)?, flags.json),
        ["redo", id] => undo::redo(&home, find_by_name_too(id)?, flags.json),
        ["delete", id] => {
            let id = find(id)?;
            store.delete(&id)?;
            Ok(cli::print(&format!("Deleted {id}"))?)
        }
        _ => bail!(
            "Use `crystal sessions`, `crystal sessions all`, `crystal sessions search WORDS`, \
             or `crystal sessions` with `export`, `undo`, `redo` or `delete` and an id."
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
        return Ok(cli::print(&serde_json::to_string(&sessions.iter().map(json_row).collect::<Vec<_>>())?)?);
    }
    if sessions.is_empty() {
        cli::warn(if with_workspace {
            "No sessions yet."
        } else {
            "No sessions here. `crystal sessions all` lists every workspace's."
        });
        return Ok(());
    }
    let table: String = grouped(sessions.into()).iter().map(|header| row(header, with_workspace)).collect();
    Ok(cli::print(&printable(&table))?)
}

/// Prints the `sessions` that match. Like `grep`, it fails if none does.
fn search(store: &Store, sessions: &[Header], query: &str, json: bool, everywhere: bool) -> Result<()> {
    let headers: BTreeMap<_, _> = sessions.iter().map(|header| (&header.id, header)).collect();
    let ids: Vec<_> = sessions.iter().map(|header| header.id.clone()).collect();
    let matches = store.search(&ids, query, &Cancel::default());
    if json {
        let rows = matches.iter().map(|matched| {
            let mut row = json_row(headers[&matched.session]);
            row["match"] = json!({ "item": matched.item, "kind": matched.label, "text": matched.excerpt });
            row
        });
        cli::print(&serde_json::to_string(&rows.collect::<Vec<_>>())?)?;
    } else if !matches.is_empty() {
        let rows = matches.iter().map(|matched| {
            format!("{}    {}: {}\n", row(headers[&matched.session], everywhere), matched.label, matched.excerpt)
        });
        cli::print(&printable(&rows.collect::<String>()))?;
    }
    let further = if everywhere { "" } else { ", or `crystal sessions all search` for other repositories" };
    ensure!(!matches.is_empty(), "No session has all of those words. Try fewer{further}.");
    Ok(())
}

fn row(header: &Header, with_workspace: bool) -> String {
    let workspace = if with_workspace { format!("{}  ", header.workspace.display()) } else { String::new() };
    format!("{}  {}  {workspace}{}\n", header.id, words::local_time(header.updated), words::session_title(header, 60))
}

fn json_row(Header { id, workspace, updated, preview, latest, turns, label }: &Header) -> Value {
    json!({
        "id": id,
        "workspace": workspace,
        "updated": words::timestamp(*updated),
        "turns": turns,
        "preview": preview,
        "latest": latest,
        "name": label.name,
        "source": label.source,
    })
}
