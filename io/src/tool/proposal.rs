//! A change that a file tool means to make: working it out, showing it, and making it.

use std::borrow::Cow;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use crystal_state::change::{Change, Changes, Diff, FileState, Fingerprint};
use crystal_state::tool::{Fact, Outcome, Preview, Reading, Seen, marker};
use encoding_rs::{Encoding, UTF_8};

use super::context::{Context, Paths, Progress};
use super::diff;
use super::text_file::{LARGEST, TextFile, encoding_named};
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
    before: Option<Version>,
    after: Version,
    encoding: &'static Encoding,
    /// The call holds all of the new content, and not only how it differs.
    is_given_whole: bool,
    /// What the model is told once it is done.
    report: String,
}

/// The bytes of a file at one time.
struct Version {
    bytes: Vec<u8>,
    content: Fingerprint,
}

impl Version {
    fn new(bytes: Vec<u8>) -> Self {
        Self { content: fingerprint(&bytes), bytes }
    }
}

impl Proposal {
    /// `rewrite` gets the file's present [content](TextFile::content), if it exists, and returns the new one and the
    /// report. The file keeps its encoding and its byte-order mark.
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
                bytes => Some(Version::new(bytes?)),
            };
            let encoding = match (paths.encodings.get(&path), &before) {
                (Some((content, label)), Some(before)) if *content == before.content => encoding_named(label)?,
                _ => UTF_8,
            };
            let file = before.as_ref().map(|before| TextFile::decode(&before.bytes, encoding)).transpose()?;
            let (content, report) = rewrite(file.as_ref().map(|file| &*file.content))?;
            let after = Version::new(if let Some(file) = file { file.encode(&content)? } else { content });
            ensure!(after.bytes.len() as u64 <= LARGEST, "the result would be over the limit of {} MiB", LARGEST >> 20);
            Ok(Self { name: name.into(), is_given_whole: before.is_none(), path, before, after, encoding, report })
        };
        propose().with_context(|| format!("Cannot change {name}"))
    }

    /// Says that the call holds all of the new content, which the model then need not read.
    pub fn given_whole(self) -> Self {
        Self { is_given_whole: true, ..self }
    }

    pub fn preview(&self, secrets: &Secrets) -> Preview {
        let (before, after) = self.texts();
        Preview {
            path: self.path.clone(),
            current: self.current().cloned(),
            diff: self.diff(secrets, LONGEST_SHOWN_DIFF),
            markers: marker::added(&before, &after),
        }
    }

    fn current(&self) -> Option<&Fingerprint> {
        self.before.as_ref().map(|before| &before.content)
    }

    fn texts(&self) -> (Cow<'_, str>, Cow<'_, str>) {
        let before = self.before.as_ref().map_or(&[][..], |before| &before.bytes);
        (self.encoding.decode(before).0, self.encoding.decode(&self.after.bytes).0)
    }

    fn diff(&self, secrets: &Secrets, longest: usize) -> Diff {
        let (before, after) = self.texts();
        let diff = diff::between(&before, &after);
        diff::bounded(Diff { hunks: secrets.mask(&diff.hunks).into(), ..diff }, longest)
    }

    fn reading(&self) -> Reading {
        Reading {
            path: self.path.clone(),
            content: self.after.content.clone(),
            encoding: (self.encoding != UTF_8).then(|| self.encoding.name().into()),
            seen: if self.is_given_whole { Some(Seen::ALL) } else { self.current().cloned().map(Seen::EditOf) },
        }
    }

    /// Writes the file, and reports that with the folders which had to be made for it.
    fn carry_out(&self, context: &Context) -> Result<()> {
        let Context { toolbox, execution, .. } = context;
        let missing = self.path.ancestors().skip(1).take_while(|folder| !folder.exists());
        let mut folders: Vec<&Path> = missing.collect();
        folders.reverse();
        let file =
            |content: &Fingerprint| FileState::File { content: content.clone(), mode: file::mode_of(&self.path) };
        let before = self.current().map(file);
        let changes = |diff| {
            let made =
                |path: &&Path| Change::new(path.into(), None, Some(FileState::Folder { mode: file::mode_of(path) }));
            let change =
                Change { diff, ..Change::new(self.path.clone(), before.clone(), Some(file(&self.after.content))) };
            Changes { files: folders.iter().map(made).chain([change]).collect(), gaps: Vec::new() }
        };

        let session = &execution.archive.session;
        let announced = toolbox.checkpoints.announce(session, &changes(Diff::default()));
        let written = announced.and_then(|()| file::replace(&self.path, &self.after.bytes));
        written.inspect_err(|_| toolbox.checkpoints.settle(session))?;
        if self.path.iter().any(|name| name == ".git") {
            toolbox.sandboxes.accept_git_changes();
        }
        (context.report)(Progress::Changed(changes(self.diff(&toolbox.secrets, LONGEST_SAVED_DIFF))));
        Ok(())
    }
}

/// Makes the changes, and reports each as it lands. None is made unless every file is as it was previewed.
pub fn apply(context: &Context, proposals: Vec<Proposal>) -> Result<Outcome> {
    let Context { toolbox, execution, .. } = context;
    for proposal @ Proposal { name, path, before, after, .. } in &proposals {
        ensure!(
            proposal.current() == execution.expected.get(path),
            "{name} changed after this call was made, and was left alone. Read it again."
        );
        for version in before.iter().chain([after]) {
            let kept = toolbox.checkpoints.keep(&execution.root, &version.bytes);
            kept.with_context(|| format!("{name} was left alone, as no copy could be kept for undo"))?;
        }
    }
    for proposal in &proposals {
        proposal.carry_out(context).with_context(|| format!("Cannot write {}", proposal.name))?;
    }
    let reports: Vec<_> = proposals.iter().map(|proposal| proposal.report.as_str()).collect();
    let facts = proposals.iter().map(Proposal::reading).map(Fact::Read).collect();
    Ok(Outcome { facts, ..Outcome::success(reports.join("\n")) })
}
