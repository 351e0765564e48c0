//! A change that a file tool means to make: working it out, showing it, and making it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use crystal_state::change::{Change, Changes, Diff, FileState, Fingerprint};
use crystal_state::tool::{Fact, Outcome, Preview, Reading, Seen, marker};
use encoding_rs::{Encoding, UTF_8};

use super::diff;
use crate::diff::between;
use crate::store::fingerprint;
use crate::tool::context::{Context, Paths, Progress};
use crate::tool::text_file::{LARGEST_FILE, TextFile, encoding_named, is_binary};
use crate::{Secrets, file};

/// The most bytes of a diff that are saved with the session.
const LONGEST_SAVED_DIFF: usize = 32 * 1024;
/// The user is to see all that they approve, so only a diff that nobody could read is cut.
const LONGEST_SHOWN_DIFF: usize = 4 << 20;

/// The new content of one file, or its removal.
#[derive(Clone)]
pub struct Proposal {
    /// The path as the model spelled it.
    name: String,
    path: PathBuf,
    before: Option<Version>,
    /// `None` if the file is removed.
    after: Option<Version>,
    /// The mode of a file that is moved or removed, for when it is made again.
    mode: Option<u32>,
    encoding: &'static Encoding,
    /// The call holds all of the new content, and not only how it differs.
    is_given_whole: bool,
    /// What the model is told once it is done.
    report: String,
}

/// The bytes of a file at one time.
#[derive(Clone)]
struct Version {
    bytes: Vec<u8>,
    content: Fingerprint,
}

impl Version {
    fn new(bytes: Vec<u8>) -> Self {
        Self { content: fingerprint(&bytes), bytes }
    }

    /// `None` if there is no such file.
    fn of(path: &Path) -> io::Result<Option<Self>> {
        match file::read(path, LARGEST_FILE) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            bytes => Ok(Some(Self::new(bytes?))),
        }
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
            let before = Version::of(&path)?;
            ensure!(!path.metadata().is_ok_and(|file| file.permissions().readonly()), "it is read-only");
            let encoding = match (paths.encodings.get(&path), &before) {
                (Some((content, label)), Some(before)) if *content == before.content => encoding_named(label)?,
                _ => UTF_8,
            };
            let file = before.as_ref().map(|before| TextFile::decode(&before.bytes, encoding)).transpose()?;
            let (content, report) = rewrite(file.as_ref().map(|file| &*file.content))?;
            let after = Version::new(if let Some(file) = file { file.encode(&content)? } else { content });
            ensure!(
                after.bytes.len() as u64 <= LARGEST_FILE,
                "the result would be over the limit of {} MiB",
                LARGEST_FILE >> 20
            );
            let is_given_whole = before.is_none();
            Ok(Self {
                name: name.into(),
                path,
                before,
                after: Some(after),
                mode: None,
                encoding,
                is_given_whole,
                report,
            })
        };
        propose().with_context(|| format!("Cannot change {name}"))
    }

    pub fn removal(paths: &Paths, name: &str) -> Result<Self> {
        let path = paths.reach(name)?;
        let before = || {
            // The path has been resolved, so what would go is the file behind the link.
            ensure!(!paths.is_link(name), "it is a link. Use a command for it");
            Version::of(&path)?.context("it does not exist")
        };
        let before = Some(before().with_context(|| format!("Cannot remove {name}"))?);
        let (mode, report) = (Some(file::mode_of(&path)), format!("Deleted {name}."));
        Ok(Self { name: name.into(), path, before, after: None, mode, encoding: UTF_8, is_given_whole: false, report })
    }

    /// The arrival of a file at `destination`, as it is or else `updated`, and its removal from where it was.
    pub fn moving(paths: &Paths, name: &str, destination: &str, updated: Option<Self>) -> Result<Vec<Self>> {
        let (removal, path) = (Self::removal(paths, name)?, paths.reach(destination)?);
        if let Some(updated) = updated.as_ref().filter(|_| path == removal.path) {
            return Ok(vec![updated.clone()]);
        }
        let is_free = !path.exists() && !paths.is_link(destination) && !destination.ends_with('/');
        ensure!(is_free, "Cannot move {name} to {destination}: something is there already");
        let (after, encoding) =
            updated.map_or((removal.before.clone(), UTF_8), |updated| (updated.after, updated.encoding));
        let arrival = Self {
            name: destination.into(),
            path,
            before: None,
            after,
            mode: removal.mode,
            encoding,
            is_given_whole: false,
            report: format!("Moved {name} to {destination}."),
        };
        Ok(vec![arrival, Self { report: String::new(), ..removal }])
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
        let bytes =
            [&self.before, &self.after].map(|version| version.as_ref().map_or(&[][..], |version| &version.bytes));
        bytes
            .map(|bytes| if is_binary(bytes, self.encoding) { "".into() } else { self.encoding.decode(bytes).0 })
            .into()
    }

    fn diff(&self, secrets: &Secrets, longest: usize) -> Diff {
        let (before, after) = self.texts();
        diff::for_showing(between(&before, &after), secrets, longest)
    }

    fn reading(&self) -> Option<Reading> {
        Some(Reading {
            path: self.path.clone(),
            content: self.after.as_ref()?.content.clone(),
            encoding: (self.encoding != UTF_8).then(|| self.encoding.name().into()),
            seen: if self.is_given_whole { Some(Seen::ALL) } else { self.current().cloned().map(Seen::EditOf) },
        })
    }

    fn write(&self) -> io::Result<()> {
        let Some(after) = &self.after else { return fs::remove_file(&self.path) };
        let Some(mode) = self.mode else { return file::replace(&self.path, &after.bytes) };
        // It is private until it has its mode, as it may have been private where it was.
        file::replace_private(&self.path, &after.bytes)?;
        fs::set_permissions(&self.path, Permissions::from_mode(mode))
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
            let change = Change {
                diff,
                ..Change::new(self.path.clone(), before.clone(), self.after.as_ref().map(|after| file(&after.content)))
            };
            Changes { files: folders.iter().map(made).chain([change]).collect(), gaps: Vec::new() }
        };

        let session = &execution.archive.session;
        let announced = toolbox.checkpoints.announce(session, &changes(Diff::default()));
        let written = announced.and_then(|()| self.write());
        written.inspect_err(|_| toolbox.checkpoints.settle(session))?;
        if self.path.iter().any(|name| name == ".git") {
            toolbox.sandboxes.accept_git_changes();
        }
        (context.report)(Progress::Changed(changes(self.diff(&toolbox.secrets, LONGEST_SAVED_DIFF))));
        Ok(())
    }

    /// Reverses [`carry_out`](Self::carry_out), when a later change of the same call has failed.
    fn take_back(&self, context: &Context) -> Result<()> {
        Self { before: self.after.clone(), after: self.before.clone(), ..self.clone() }.carry_out(context)
    }
}

/// Makes the changes, and reports each as it lands. None is made unless every file is as it was previewed.
pub fn apply(context: &Context, proposals: Vec<Proposal>) -> Result<Outcome> {
    let Context { toolbox, execution, .. } = context;
    let mut paths = BTreeSet::new();
    for proposal @ Proposal { name, path, before, after, .. } in &proposals {
        ensure!(paths.insert(path), "{name} is named twice, in different ways. Give each file one section.");
        ensure!(
            proposal.current() == execution.expected.get(path),
            "{name} changed after this call was made, and was left alone. Read it again."
        );
        for version in before.iter().chain(after) {
            let kept = toolbox.checkpoints.keep(&execution.root, &version.bytes);
            kept.with_context(|| format!("{name} was left alone, as no copy could be kept for undo"))?;
        }
    }
    for (index, proposal) in proposals.iter().enumerate() {
        if let Err(error) = proposal.carry_out(context) {
            for done in proposals[..index].iter().rev() {
                done.take_back(context).with_context(|| format!("{error}. {} is left changed", done.name))?;
            }
            return Err(error.context(format!("Cannot write {}", proposal.name)));
        }
    }
    let reports: Vec<_> = proposals.iter().map(|proposal| &*proposal.report).filter(|line| !line.is_empty()).collect();
    let facts = proposals.iter().filter_map(Proposal::reading).map(Fact::Read).collect();
    Ok(Outcome { facts, ..Outcome::success(reports.join("\n")) })
}
