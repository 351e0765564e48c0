//! `crystal mcp` and `crystal import`: adding, listing, removing and signing in to MCP servers.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use argh::{ArgsInfo, FromArgs};
use crystal_io::browser;
use crystal_io::home::Home;
use crystal_io::inventory::Inventory;
use serde_json::{Map, Value, json};

use crate::printable::printable;
use crate::{cli, doctor};

/// Add, list and remove MCP servers, and sign in to them.
#[derive(ArgsInfo, FromArgs)]
#[argh(usage = "[list | add NAME URL | add NAME -- COMMAND... | remove NAME | login NAME | logout NAME] [FLAGS]")]
pub struct Flags {
    #[argh(positional)]
    words: Vec<String>,
    /// a variable for the server that is added; repeat it for more
    #[argh(option, short = 'e', arg_name = "NAME=VALUE")]
    env: Vec<String>,
    /// a header for the server that is added; repeat it for more
    #[argh(option, short = 'H', arg_name = "NAME:VALUE")]
    header: Vec<String>,
    /// http or stdio, which follows from the address or the command anyway
    #[argh(option, short = 't', arg_name = "KIND")]
    transport: Option<String>,
    /// the folder of settings and sessions (default ~/.crystal)
    #[argh(option, arg_name = "DIR")]
    home: Option<PathBuf>,
}

/// Use the MCP servers and hooks that you have given Claude Code and Codex: all, those named, or `none`.
#[derive(ArgsInfo, FromArgs)]
#[argh(usage = "[NAME... | hooks | none] [FLAGS]")]
pub struct ImportFlags {
    #[argh(positional)]
    words: Vec<String>,
    /// the folder of settings and sessions (default ~/.crystal)
    #[argh(option, arg_name = "DIR")]
    home: Option<PathBuf>,
}

pub fn import(flags: ImportFlags) -> Result<()> {
    let inventory = Inventory::open(&Home::locate(flags.home)?, Path::new("."))?;
    Ok(cli::print(&printable(&inventory.import(&flags.words)?))?)
}

pub fn mcp(flags: Flags) -> Result<ExitCode> {
    let inventory = Inventory::open(&Home::locate(flags.home.clone())?, Path::new("."))?;
    let done = match flags.words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["list"] => return list(&inventory),
        ["add", name, program, ref arguments @ ..] => {
            inventory.add_server(name, entry(&flags, program, arguments)?)?;
            format!("Added {name}. `crystal mcp list` tries it.")
        }
        ["remove", name] => inventory.remove_server(name).map(|()| format!("Removed {name}."))?,
        ["login", name] => inventory.sign_in(name, &visit).map(|()| format!("Signed in to {name}."))?,
        ["logout", name] => inventory.sign_out(name).map(|()| format!("Signed out of {name}."))?,
        _ => bail!(
            "Use `crystal mcp` with list, add NAME URL, add NAME -- COMMAND, remove NAME, login NAME or logout NAME."
        ),
    };
    cli::print(&printable(&done))?;
    Ok(ExitCode::SUCCESS)
}

fn list(inventory: &Inventory) -> Result<ExitCode> {
    let findings = inventory.findings();
    let about_servers = findings
        .skipped
        .iter()
        .chain(&findings.unused)
        .filter(|line| line.contains("MCP") || line.contains("mcp.json"));
    about_servers.for_each(|line| cli::warn(&printable(line)));
    let checks = inventory.check_servers();
    if checks.is_empty() {
        cli::print("There are no MCP servers. `crystal mcp add` adds one.")?;
    }
    doctor::report(checks, "")
}

/// The entry of `mcpServers` for an address, or for a program with its `arguments`.
fn entry(flags: &Flags, target: &str, arguments: &[&str]) -> Result<Value> {
    let is_address = target.starts_with("http://") || target.starts_with("https://");
    let transport = if is_address { "http" } else { "stdio" };
    ensure!(
        flags.transport.as_deref().is_none_or(|named| named == transport),
        "Crystal would reach that server by {transport}."
    );
    if is_address {
        ensure!(
            arguments.is_empty() && flags.env.is_empty(),
            "A server at an address takes no arguments and no --env."
        );
        return Ok(json!({"url": target, "headers": pairs(&flags.header, ':', "--header")?}));
    }
    ensure!(flags.header.is_empty(), "A server that is a program takes no --header.");
    let arguments: Vec<_> = arguments.iter().map(|argument| absolute_if_file(argument)).collect();
    Ok(json!({"command": absolute_if_file(target), "args": arguments, "env": pairs(&flags.env, '=', "--env")?}))
}

/// A server's entry holds in every workspace, so a file that is named from this one needs its whole path.
fn absolute_if_file(word: &str) -> String {
    let names_a_file = word.contains(['/', '.']) && Path::new(word).is_file();
    match std::path::absolute(word) {
        Ok(path) if names_a_file => path.display().to_string(),
        _ => word.into(),
    }
}

fn pairs(texts: &[String], between: char, flag: &str) -> Result<Map<String, Value>> {
    let pair = |text: &String| text.split_once(between).map(|(name, value)| (name.trim().into(), value.trim().into()));
    texts.iter().map(|text| pair(text).with_context(|| format!("{flag} takes NAME{between}VALUE."))).collect()
}

fn visit(url: &str) {
    cli::warn(&format!("Sign in with your browser. If it does not open, go to this address:\n{}", printable(url)));
    browser::open(url);
}
