//! A change that a file tool means to make: working it out, showing it, and making it.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use crystal_state::change::{Change, Changes, Diff, FileState, Fingerprint};
use crystal_state::tool::{Fact, Outcome, Preview};
use encoding_rs::UTF_8;

use super::context::{Context, Paths, Progress};
use super::diff;
use super::text_file::LARGEST;
use crate::store::fingerprint;
use crate::{Secrets, file};

/// Of the diff that is saved with the session.
const LONGEST_SAVED_DIFF: usize = 32 * 1024;
/// The user is to see all that they approve, so only a diff that nobody could read is cut.
const LONGEST_SHOWN_DIFF: usize = 4 << 20;

/// The new content of one file.
pub struct Proposal {
    /// As the model spelled it.
    name: String,
    path: PathBuf,
    before: Option<Vec<u8>>,
    after: Vec<u8>,
    /// What the model is told once it is done.
    report: String,
}

impl Proposal {
    /// `rewrite` gets the file's present bytes, if it exists, and returns the new ones and the report.
    pub fn new(
        paths: &Paths,
        name: &str,
        rewrite: impl FnOnce(Option<&[u8]>) -> Result<(Vec<u8>, String)>,
    ) -> Result<Self> {
        let path = paths.reach(name)?;
        let propose = || {
            ensure!(!name.ends_with('/'), "it is the name of a folder");
            let before = match file::read(&path, LARGEST) {
                Err(error) if error.kind() == ErrorKind::NotFound => None,
                bytes => Some(bytes?),
            };
            let (after, report) = rewrite(before.as_deref())?;
            ensure!(after.len() as u64 <= LARGEST, "the result would be over the limit of {} MiB", LARGEST >> 20);
            Ok(Self { name: name.into(), path, before, after, report })
        };
        propose().with_context(|| format!("Cannot change {name}"))
    }

    pub fn preview(&self, secrets: &Secrets) -> Preview {
        Preview { path: self.path.clone(), current: self.current(), diff: self.diff(secrets, LONGEST_SHOWN_DIFF) }
    }

    fn current(&self) -> Option<Fingerprint> {
        self.before.as_deref().map(fingerprint)
    }

    fn diff(&self, secrets: &Secrets, longest: usize) -> Diff {
        let (before, after) = (UTF_8.decode(self.before.as_deref().unwrap_or_default()).0, UTF_8.decode(&self.after).0);
        let diff = diff::between(&before, &after);
        diff::bounded(Diff { hunks: secrets.mask(&diff.hunks).into(), ..diff }, longest)
    }
}

/// Makes the changes, and reports each as it lands. None is made unless every file is as it was previewed.
pub fn apply(context: &Context, proposals: Vec<Proposal>) -> Result<Outcome> {
    let Context { toolbox, execution, .. } = context;
    for proposal @ Proposal { name, path, before, .. } in &proposals {
        ensure!(
            proposal.current().as_ref() == execution.expected.get(path),
            "{name} changed after this call was made, and was left alone. Read it again."
        );
        if let Some(bytes) = before {
            let kept = toolbox.checkpoints.keep(&execution.root, bytes);
            kept.with_context(|| format!("{name} was left alone, as no copy could be kept for undo"))?;
        }
    }
    let (mut reports, mut facts) = (Vec::new(), Vec::new());
    for proposal in proposals {
        let diff = proposal.diff(&toolbox.secrets, LONGEST_SAVED_DIFF);
        let Proposal { name, path, after, report, .. } = proposal;
        let before = execution.expected.get(&path).map(|content| state(&path, content));
        file::replace(&path, &after).with_context(|| format!("Cannot write {name}"))?;
        let content = fingerprint(&after);
        let change = Change { path: path.clone(), before, after: Some(state(&path, &content)), diff, by_git: false };
        (context.report)(Progress::Changed(Changes { files: vec![change], gaps: Vec::new() }));
        reports.push(report);
        facts.push(Fact::Read { path, content });
    }
    Ok(Outcome { facts, ..Outcome::success(reports.join("\n")) })
}

fn state(path: &Path, content: &Fingerprint) -> FileState {
    let mode = fs::metadata(path).map_or(0o644, |metadata| file::permissions(metadata.mode()));
    FileState::File { content: content.clone(), mode }
}
