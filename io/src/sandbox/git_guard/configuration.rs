//! The keys of git's configuration that run a program. Git itself reads and writes the file.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use crystal_state::text::preview;
use tempfile::NamedTempFile;

/// Every key of these sections runs a program, lets one run, or brings in another file.
const SECTIONS: &[&str] = &["hook", "include", "includeif", "pager", "protocol"];
/// So does a key whose last part ends in one of these, as `core.sshCommand` does.
const ENDINGS: &[&str] = &[
    "askpass",
    "browser",
    "clean",
    "cmd",
    "command",
    "difffilter",
    "driver",
    "editor",
    "external",
    "fsmonitor",
    "gitproxy",
    "helper",
    "hook",
    "hookspath",
    "pager",
    "path",
    "process",
    "program",
    "receivepack",
    "smtpserver",
    "smudge",
    "templatedir",
    "textconv",
    "tunnel",
    "uploadpack",
    "vcs",
];

/// The values of each key that runs a program.
type Programs = BTreeMap<String, Vec<String>>;

/// Gives those keys of `file` that run a program the values that they had `before`, and returns what they were set to.
pub fn put_back(file: &Path, before: &[u8]) -> Result<Vec<String>> {
    let mut copy = NamedTempFile::new()?;
    copy.write_all(before)?;
    let (before, after) = (programs_in(copy.path())?, programs_in(file)?);
    let keys: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let mut changes = Vec::new();
    for key in keys.into_iter().filter(|key| before.get(*key) != after.get(*key)) {
        match after.get(key) {
            Some(values) => {
                git_config(file, &["--unset-all", "--", key])?;
                changes.push(format!("{key} = {}", preview(&values.join(", "), 200)));
            }
            // Removing a remote, say, takes its keys with it.
            None if !key.starts_with("core.") => continue,
            None => changes.push(format!("the removal of {key}")),
        }
        for value in before.get(key).into_iter().flatten() {
            git_config(file, &["--add", "--", key, value])?;
        }
    }
    Ok(changes)
}

fn programs_in(file: &Path) -> Result<Programs> {
    let mut programs = Programs::new();
    for entry in git_config(file, &["--list", "--null"])?.split_terminator('\0') {
        let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
        if runs_a_program(key, value) {
            programs.entry(key.to_owned()).or_default().push(value.to_owned());
        }
    }
    Ok(programs)
}

/// Git lists the first and last parts of `key` in lower case.
fn runs_a_program(key: &str, value: &str) -> bool {
    let (section, name) = (key.split('.').next().unwrap_or(key), key.rsplit('.').next().unwrap_or(key));
    match section {
        // An alias of a git command may give that command a program, as in `rebase --exec`.
        "alias" => {
            value.starts_with(['!', '-'])
                || ["-x", "exec", "-pack", "foreach", " run"].iter().any(|sign| value.contains(sign))
        }
        "submodule" => name == "update" && value.starts_with('!'),
        _ if key == "core.fsmonitor" && ["true", "false"].contains(&value) => false,
        _ => SECTIONS.contains(&section) || ENDINGS.iter().any(|ending| name.ends_with(ending)),
    }
}

/// Runs outside the repository, so that git heeds none of what it is asked to look at.
fn git_config(file: &Path, arguments: &[&str]) -> Result<String> {
    let mut git = Command::new("git");
    git.args(["config", "--no-includes", "--file"]).arg(file).args(arguments).current_dir("/").env_remove("GIT_DIR");
    let output = git.stdin(Stdio::null()).output()?;
    ensure!(output.status.success(), "git config failed");
    Ok(String::from_utf8(output.stdout)?)
}
