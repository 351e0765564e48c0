//! Reading an archive: the parts that it shares with the sessions it was branched from, then its own file.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use crystal_state::conversation::Record;
use crystal_state::id::{ItemNumber, SessionId};
use crystal_state::query::Saved;
use crystal_state::session::Snapshot;

use super::head::Head;

const BUFFER: usize = 128 << 10;
/// How much of the end of an archive is shown on opening it.
const HISTORY_BYTES: u64 = 2 << 20;
const HISTORY_ITEMS: usize = 400;

/// The first `length` bytes of the archive file of `origin`.
#[derive(Clone)]
pub struct Segment {
    pub origin: SessionId,
    pub path: PathBuf,
    pub length: u64,
}

/// An archive as it stood when it was opened. Offsets run through all its segments.
pub struct Archive {
    pub segments: Vec<Segment>,
}

/// One line, not yet parsed.
pub struct RawRecord<'a> {
    pub offset: u64,
    pub bytes: &'a mut [u8],
}

impl RawRecord<'_> {
    pub fn record(&self) -> Option<Record> {
        serde_json::from_slice(self.bytes).ok()
    }

    pub fn head(&self) -> Head {
        Head::of(self.bytes)
    }
}

impl Archive {
    pub fn open(mut segments: Vec<Segment>, own: &Path) -> io::Result<Self> {
        let length = match own.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => 0,
            metadata => metadata?.len(),
        };
        let origin = SessionId(own.file_stem().unwrap_or_default().to_string_lossy().into());
        segments.push(Segment { origin, path: own.into(), length });
        Ok(Self { segments })
    }

    pub fn length(&self) -> u64 {
        self.segments.iter().map(|segment| segment.length).sum()
    }

    /// The offset at which the session's own file starts.
    pub fn own_start(&self) -> u64 {
        self.length() - self.segments.last().map_or(0, |own| own.length)
    }

    /// Forgets all from `offset` on.
    pub fn truncate(&mut self, mut offset: u64) {
        for segment in &mut self.segments {
            segment.length = segment.length.min(offset);
            offset -= segment.length;
        }
    }

    /// Visits each line that starts at or after `from`, until `visit` breaks.
    pub fn lines<T>(&self, from: u64, mut visit: impl FnMut(RawRecord) -> ControlFlow<T>) -> io::Result<Option<T>> {
        let (mut start, mut line) = (0, Vec::new());
        for segment in self.segments.iter().filter(|segment| segment.length > 0) {
            let end = start + segment.length;
            if from < end {
                // One byte early, to learn whether `from` is the start of a line.
                let skip = from.saturating_sub(start + 1);
                let mut file = File::open(&segment.path)?;
                file.seek(SeekFrom::Start(skip))?;
                let mut reader = BufReader::with_capacity(BUFFER, file.take(segment.length - skip));
                let mut offset = start + skip + if from > start { reader.skip_until(b'\n')? as u64 } else { 0 };
                while let length @ 1.. = read_line(&mut reader, &mut line)? {
                    if length > 1
                        && let ControlFlow::Break(found) = visit(RawRecord { offset, bytes: &mut line })
                    {
                        return Ok(Some(found));
                    }
                    offset += length as u64;
                }
            }
            start = end;
        }
        Ok(None)
    }

    /// Visits every line.
    pub fn each(&self, from: u64, mut visit: impl FnMut(RawRecord)) -> io::Result<()> {
        let all = self.lines::<()>(from, |line| {
            visit(line);
            ControlFlow::Continue(())
        });
        all.map(drop)
    }

    /// An item, and the offset of its line.
    pub fn item(&self, number: ItemNumber) -> io::Result<Option<(u64, Record)>> {
        self.lines(0, |line| match line.head().number.filter(|found| *found == number).and_then(|_| line.record()) {
            Some(record) => ControlFlow::Break((line.offset, record)),
            None => ControlFlow::Continue(()),
        })
    }

    /// The item whose line starts at `offset`.
    pub fn item_at(&self, offset: u64) -> io::Result<Option<Record>> {
        Ok(self.lines(offset, |line| ControlFlow::Break(line.record()))?.flatten())
    }

    /// Applies the items from offset `place` on to `snapshot`, and gathers the newest to show.
    pub fn catch_up(&self, mut snapshot: Snapshot, place: u64) -> io::Result<Saved> {
        let (recent, held) = (self.length().saturating_sub(HISTORY_BYTES), snapshot.last());
        let (mut history, mut damaged) = (VecDeque::new(), usize::from(place > self.length()));
        self.each(place.min(recent), |line| {
            let Some(record) = line.record() else { return damaged += 1 };
            if line.offset >= place && record.number > held {
                snapshot.apply(&record);
            }
            if line.offset >= recent {
                history.push_back(record.item);
                history.drain(..history.len().saturating_sub(HISTORY_ITEMS));
            }
        })?;
        Ok(Saved { snapshot, history: history.into(), damaged })
    }
}

fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<usize> {
    line.clear();
    reader.read_until(b'\n', line)
}
