//! `write` and `edit`: what they would do to a file, and doing it.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail, ensure};
use crystal_state::change::{Change, Diff, FileState, Fingerprint};
use crystal_state::text::count;
use crystal_state::tool::{Fact, Invocation, Outcome};
use encoding_rs::UTF_8;

use super::text_file::{LARGEST, TextFile, breaks_with_crlf, with_line_breaks};
use super::{Context, diff, edit};
use crate::store::fingerprint;
use crate::{Secrets, file};

/// Of the diff that is saved with the session.
const LONGEST_DIFF: usize = 32 * 1024;

pub struct Proposal {
    path: PathBuf,
    before: Option<Vec<u8>>,
    after: Vec<u8>,
    /// What the model is told once it is done.
    report: String,
}

impl Proposal {
    /// `path` is the file that `invocation` names, with links resolved.
    pub fn new(path: PathBuf, invocation: &Invocation, secrets: &Secrets) -> Result<Self> {
        let name = invocation.subject();
        Self::at(path, &name, invocation, secrets).with_context(|| format!("Cannot change {name}"))
    }

    fn at(path: PathBuf, name: &str, invocation: &Invocation, secrets: &Secrets) -> Result<Self> {
        ensure!(!name.ends_with('/'), "it is the name of a folder");
        let before = match file::read(&path, LARGEST) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            bytes => Some(bytes?),
        };
        let file = before.as_deref().map(TextFile::decode).transpose()?;
        let (after, report) = match (invocation, &file) {
            (Invocation::Write { content, .. }, None) => {
                (content.as_bytes().to_vec(), format!("Created {name} ({}).", count(content.lines().count(), "line")))
            }
            (Invocation::Write { content, .. }, Some(file)) => {
                // The model reads neither byte-order marks nor CRs, so it cannot be expected to write them back.
                let content = content.trim_start_matches('\u{feff}');
                let after = match breaks_with_crlf(&file.content) {
                    Some(true) => file.encode(with_line_breaks(content, true).as_bytes()),
                    _ => file.encode(content.as_bytes()),
                };
                let had = file.content.split_inclusive(|&byte| byte == b'\n').count();
                (after, format!("Replaced {name} ({}, where it had {had}).", count(content.lines().count(), "line")))
            }
            (Invocation::Edit { old_string, new_string, replace_all, .. }, Some(file)) => {
                let (content, matches) = edit::replace(&file.content, old_string, new_string, *replace_all)?;
                ensure!(content != *file.content, "the edit changes nothing, as line endings follow the file's own");
                (file.encode(&content), format!("Edited {name} ({}).", count(matches, "replacement")))
            }
            _ => bail!("it does not exist. Look for it with glob, or create it with write"),
        };
        ensure!(after.len() as u64 <= LARGEST, "the result would be over the limit of {} MiB", LARGEST >> 20);
        if let (Invocation::Write { content, .. }, Some(before)) = (invocation, &before) {
            let text = UTF_8.decode(before).0;
            ensure!(
                !content.contains(Secrets::MASK) || secrets.mask(&text) == text,
                "`{}` stands for a key in it, which this would destroy. Use edit on the other lines",
                Secrets::MASK
            );
        }
        Ok(Self { path, before, after, report })
    }

    pub fn current(&self) -> Option<Fingerprint> {
        self.before.as_deref().map(fingerprint)
    }

    pub fn diff(&self, secrets: &Secrets) -> Diff {
        let (before, after) = (UTF_8.decode(self.before.as_deref().unwrap_or_default()).0, UTF_8.decode(&self.after).0);
        let diff = diff::between(&before, &after);
        Diff { hunks: secrets.mask(&diff.hunks).into(), ..diff }
    }
}

pub fn apply(context: &Context) -> Result<Outcome> {
    let Context { toolbox, execution, .. } = context;
    let name = execution.invocation.subject();
    let proposal = Proposal::new(context.reach(&name)?, &execution.invocation, &toolbox.secrets)?;
    let before = proposal.current();
    ensure!(
        before == execution.expected,
        "{name} changed after this call was made, and was left alone. Read it again."
    );
    let diff = diff::bounded(proposal.diff(&toolbox.secrets), LONGEST_DIFF);
    if let Some(bytes) = &proposal.before {
        let blobs = toolbox.home.blobs(&execution.session);
        blobs.put(bytes).with_context(|| format!("{name} was left alone, as no copy could be kept for undo"))?;
    }
    file::replace(&proposal.path, &proposal.after).with_context(|| format!("Cannot write {name}"))?;
    let change = Change {
        path: proposal.path,
        before: before.map(FileState::Content),
        after: Some(FileState::Content(fingerprint(&proposal.after))),
        diff,
        by_git: false,
    };
    Ok(Outcome::success(proposal.report).with(Fact::Changed(change)))
}
