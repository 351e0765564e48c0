//! Finds the changes that sessions made to a file, and the requests behind them.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use crystal_state::change::{Change, FileState, Fingerprint};
use crystal_state::conversation::{Author, Call, Item, Record, Reply};
use crystal_state::id::ItemNumber;
use crystal_state::session::Header;
use crystal_state::{Text, Time};
use memchr::memmem::Finder;

use super::archive::Archive;
use super::head::ItemKind;
use super::parallel::share_out;
use super::{Store, fingerprint, main_archive};
use crate::checkpoint::Checkpoints;
use crate::{diff, file};

/// No line of a larger file is traced.
const LARGEST_FILE: u64 = 16 << 20;

/// One change to a file, with what led to it.
#[derive(Clone, Debug)]
pub struct Cause {
    pub session: Header,
    pub item: ItemNumber,
    pub at: Time,
    /// What the user said in that turn, up to the change. After a plan, the request for the plan comes first.
    pub requests: Vec<Text>,
    /// What the agent last said before the change, in that turn.
    pub explanation: String,
    /// `None` if a job made the change between calls, or a hook at the end of the turn.
    pub call: Option<Call>,
    pub change: Change,
}

impl Store {
    /// Every change that a saved session made to the file at `path`, newest first.
    pub fn causes(&self, path: &Path) -> Result<Vec<Cause>> {
        let found = share_out(&self.list(None), Vec::new, |causes, header| {
            // One session that cannot be read must not hide the others.
            let archive = self.archive(&main_archive(&header.id)).ok();
            causes.extend(archive.and_then(|archive| causes_in(&archive, header, path).ok()).into_iter().flatten());
            Ok(())
        })?;
        let mut causes: Vec<Cause> = found.into_iter().flatten().collect();
        // Branches repeat the changes of their source, whose id is the oldest.
        causes.sort_by(|a, b| (b.at, b.item).cmp(&(a.at, a.item)).then(a.session.id.cmp(&b.session.id)));
        let mut seen = BTreeSet::new();
        causes.retain(|cause| seen.insert((cause.at, cause.item)));
        Ok(causes)
    }

    /// The text of a line as the file now has it, and the change that wrote it, if a session did. Lines count from 1.
    pub fn cause_of_line(&self, path: &Path, line: usize) -> Result<(String, Option<Cause>)> {
        let bytes = file::read(path, LARGEST_FILE).with_context(|| format!("Cannot read {}", path.display()))?;
        let (now, hash) = (diff::text(&bytes), fingerprint(&bytes));
        let lines = now.lines().count();
        ensure!((1..=lines).contains(&line), "{} has no line {line}: it has {lines}.", path.display());
        let text = now.lines().nth(line - 1).unwrap_or_default();

        let checkpoints = Checkpoints::new(self.home.clone());
        for mut cause in self.causes(path)?.into_iter().filter(|cause| !cause.change.by_git) {
            let content = |state: &Option<FileState>| match state.as_ref().and_then(FileState::content) {
                None => Some(String::new()),
                Some(content) if *content == hash => Some(now.clone()),
                Some(content) => self.kept_text(&checkpoints, &cause.session, content),
            };
            let (before, after) = (content(&cause.change.before), content(&cause.change.after));
            let diff = &mut cause.change.diff;
            if let (Some(before), Some(after)) = (&before, &after) {
                diff.hunks = diff::between(before, after).hunks;
            }
            // Where a version is no longer kept, the archived diff has to tell.
            let is_in_diff = diff.hunks.lines().any(|row| row.strip_prefix('+') == Some(text));
            let was_there_before = before.map_or(!is_in_diff, |before| has_line(&before, &now, line - 1));
            if !was_there_before && after.map_or(is_in_diff, |after| has_line(&after, &now, line - 1)) {
                return Ok((text.into(), Some(cause)));
            }
        }
        Ok((text.into(), None))
    }

    /// A version of a file, unless it has expired.
    fn kept_text(&self, checkpoints: &Checkpoints, session: &Header, content: &Fingerprint) -> Option<String> {
        let root = self.home.root_of(&session.workspace).unwrap_or(session.workspace.clone());
        let bytes = checkpoints.with_contents(&root, &session.id, |kept| kept.get(content)).ok()?;
        Some(diff::text(&bytes))
    }
}

/// Whether the line at `index` of the file as it is `now` was already in an `earlier` version.
fn has_line(earlier: &str, now: &str, index: usize) -> bool {
    let (earlier, now): (Vec<_>, Vec<_>) = (earlier.lines().collect(), now.lines().collect());
    let changes = diff::changes(&earlier, &now);
    !changes.iter().any(|(_, added)| added.contains(&index))
}

fn causes_in(archive: &Archive, session: &Header, path: &Path) -> io::Result<Vec<Cause>> {
    let quoted = serde_json::to_string(path)?;
    let (finder, mut is_named) = (Finder::new(&quoted), false);
    archive.each(0, |line| is_named = is_named || finder.find(line.bytes).is_some())?;
    if !is_named {
        return Ok(Vec::new());
    }

    let (mut causes, mut turn) = (Vec::new(), Turn::default());
    archive.each(0, |line| {
        let is_said = matches!(line.head().kind, Some(ItemKind::Message | ItemKind::Reply));
        let is_needed = is_said || finder.find(line.bytes).is_some();
        let Some(Record { number, at, item }) = is_needed.then(|| line.record()).flatten() else { return };
        turn.follow(&item);
        let call_id = match &item {
            Item::Changes(changes) => changes.call.as_ref(),
            Item::Result(result) => Some(&result.call),
            _ => None,
        };
        for change in item.changed_files().into_iter().filter(|change| change.path == path) {
            causes.push(Cause {
                session: session.clone(),
                item: number,
                at,
                requests: turn.requests.clone(),
                explanation: turn.explanation.clone(),
                call: turn.reply.calls().find(|call| Some(&call.id) == call_id).cloned(),
                change: change.clone(),
            });
        }
    })?;
    Ok(causes)
}

/// What has been said in the turn that is being read.
#[derive(Default)]
struct Turn {
    requests: Vec<Text>,
    explanation: String,
    reply: Arc<Reply>,
    /// The next message carries on from this turn, since it was a plan, or was stopped before its answer.
    is_unfinished: bool,
    is_planning: bool,
}

impl Turn {
    fn follow(&mut self, item: &Item) {
        match item {
            Item::Message(message) if message.author != Author::Engine => {
                if message.author == Author::User {
                    if !self.is_unfinished {
                        self.requests.clear();
                    }
                    self.explanation.clear();
                    self.is_planning = message.planning;
                }
                self.requests.push(message.text.clone());
                self.is_unfinished = true;
            }
            Item::Reply(reply) => {
                if !reply.text().trim().is_empty() {
                    self.explanation = reply.text();
                }
                self.is_unfinished = self.is_planning || reply.calls().next().is_some();
                self.reply = reply.clone();
            }
            _ => {}
        }
    }
}
