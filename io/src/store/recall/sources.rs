//! All that one call of `recall` can reach: conversations, and the files that hold output which was too long for them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};
use std::path::PathBuf;

use anyhow::{Context, Result};
use crystal_state::id::{ArchiveId, SessionId};
use crystal_state::session::Header;
use crystal_state::text::preview;
use crystal_state::tool::builtin::recall;

use super::matching::NEAR;
use crate::store::archive::Archive;
use crate::store::head::ItemKind;
use crate::store::subagents::Subagent;
use crate::store::{Store, main_archive};

/// Output is read in blocks of this size. They overlap, so that no match is lost at a boundary.
const BLOCK: u64 = 32 << 10;
const OVERLAP: u64 = 2 * NEAR as u64;
/// How much of the end of its id names a session.
const NAME_LENGTH: usize = 12;
const TITLE_LENGTH: usize = 60;

/// An index into [`Sources`]. Of two equal hits, the one from the lesser source is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Conversation(usize),
    Output(usize),
}

/// The archive of a session or a subagent.
pub struct Conversation {
    /// What `recall` takes as `source` to reach it. It is empty for the caller's own conversation.
    pub name: String,
    /// What tells the model whose conversation it is.
    pub about: String,
    pub archive: Archive,
    /// What comes before this offset is searched as part of another conversation.
    start: u64,
}

/// The whole output of one command.
pub struct Output {
    pub path: PathBuf,
    length: u64,
    /// The conversations of its session, of which one ran the command.
    pub conversations: Range<usize>,
}

/// A line of an archive, or a block of output.
pub struct Chunk<'a> {
    pub offset: u64,
    pub bytes: &'a [u8],
    pub kind: Option<ItemKind>,
}

/// The places to search, the caller's own conversation or the newest session first.
#[derive(Default)]
pub struct Sources {
    pub conversations: Vec<Conversation>,
    pub outputs: Vec<Output>,
}

impl Sources {
    /// The caller's conversation, with its subagents and its output.
    pub fn own(store: &Store, caller: &ArchiveId) -> Result<Self> {
        let archive = store.archive(caller)?;
        let (mut subagents, mut sessions) = (Vec::new(), vec![caller.session.clone()]);
        if caller.child.is_none() {
            sessions = archive.segments.iter().map(|segment| segment.origin.clone()).collect();
            subagents = conversations_of(store.subagents(&archive)?, "");
        }
        let own = Conversation { name: String::new(), about: String::new(), archive, start: 0 };
        let mut sources = Self::default();
        sources.add(store, own, subagents, &sessions);
        Ok(sources)
    }

    /// Other sessions, with their subagents and their output.
    pub fn of_sessions(store: &Store, headers: &[Header]) -> Self {
        let mut sources = Self::default();
        for header in headers {
            let Ok(archive) = store.archive(&main_archive(&header.id)) else { continue };
            let name = name_of(&header.id).to_owned();
            // A branch shares its start with the session that it came from, so that start is read only once.
            let is_start_covered =
                archive.segments.iter().all(|segment| headers.iter().any(|other| other.id == segment.origin));
            let start = if is_start_covered { archive.own_start() } else { 0 };
            let mut subagents = store.subagents(&archive).unwrap_or_default();
            subagents.retain(|subagent| !is_start_covered || subagent.origin == header.id);
            let subagents = conversations_of(subagents, &format!("{name}/"));
            let about = format!("the session that began {:?}", preview(&header.preview, TITLE_LENGTH));
            sources.add(
                store,
                Conversation { name, about, archive, start },
                subagents,
                std::slice::from_ref(&header.id),
            );
        }
        sources
    }

    fn add(&mut self, store: &Store, lead: Conversation, subagents: Vec<Conversation>, sessions: &[SessionId]) {
        let first = self.conversations.len();
        self.conversations.push(lead);
        self.conversations.extend(subagents);
        for entry in store.home.saved_outputs(sessions) {
            if let Some(metadata) = entry.metadata().ok().filter(|metadata| metadata.is_file()) {
                let conversations = first..self.conversations.len();
                self.outputs.push(Output { path: entry.path(), length: metadata.len(), conversations });
            }
        }
    }

    pub fn named(&self, name: &str) -> Result<&Conversation> {
        let found = self.conversations.iter().find(|conversation| conversation.name == name);
        found.with_context(|| format!("There is no source `{name}`. Give one that a hit names, or leave it out."))
    }

    /// Each source, with the offsets that are to be searched.
    pub fn extents(&self) -> impl Iterator<Item = (Source, Range<u64>)> {
        let conversations = self.conversations.iter().enumerate();
        let outputs = self.outputs.iter().enumerate();
        conversations
            .map(|(index, conversation)| {
                (Source::Conversation(index), conversation.start..conversation.archive.length())
            })
            .chain(outputs.map(|(index, output)| (Source::Output(index), 0..output.length)))
    }

    /// Visits the chunks that start within `range`, but for the results of `recall` itself.
    pub fn chunks(
        &self,
        source: Source,
        range: Range<u64>,
        mut visit: impl FnMut(Chunk) -> ControlFlow<()>,
    ) -> io::Result<()> {
        match source {
            Source::Conversation(index) => {
                self.conversations[index].archive.lines(range.start, |line| match line.head() {
                    _ if line.offset >= range.end => ControlFlow::Break(()),
                    head if head.tool.as_deref() != Some(recall::NAME) => {
                        visit(Chunk { offset: line.offset, bytes: line.bytes, kind: head.kind })
                    }
                    _ => ControlFlow::Continue(()),
                })?;
            }
            Source::Output(index) => {
                for offset in range.step_by(BLOCK as usize) {
                    if visit(Chunk { offset, bytes: &self.outputs[index].block(offset)?, kind: None }).is_break() {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}

impl Output {
    /// The block at `offset`. It is empty if the file has been cleared away since it was listed.
    pub fn block(&self, offset: u64) -> io::Result<Vec<u8>> {
        let Ok(mut file) = File::open(&self.path) else { return Ok(Vec::new()) };
        let mut bytes = Vec::with_capacity((BLOCK + OVERLAP) as usize);
        file.seek(SeekFrom::Start(offset))?;
        file.take(BLOCK + OVERLAP).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// How many lines end before the block at `offset`.
    pub fn lines_before(&self, offset: u64) -> io::Result<usize> {
        let breaks =
            |start| Ok(memchr::memchr_iter(b'\n', &self.block(start)?).take_while(|&at| at < BLOCK as usize).count());
        (0..offset).step_by(BLOCK as usize).map(breaks).sum()
    }
}

pub fn name_of(session: &SessionId) -> &str {
    &session.0[session.0.ceil_char_boundary(session.0.len().saturating_sub(NAME_LENGTH))..]
}

fn conversations_of(subagents: Vec<Subagent>, prefix: &str) -> Vec<Conversation> {
    let open = |subagent: &Subagent| {
        let about = format!("the subagent started after item {}", subagent.after);
        Some(Conversation {
            name: format!("{prefix}{}", subagent.name),
            about,
            archive: subagent.archive().ok()?,
            start: 0,
        })
    };
    subagents.iter().filter_map(open).collect()
}
