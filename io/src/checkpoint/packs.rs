//! The kept contents of one workspace's files: compressed, and each stored once.
//!
//! A process appends only to a pack that it has locked, so no process waits for another. Each pack has an index beside
//! it, which is written after what it names. Any process may delete a whole pack to keep the home within its size.

use std::cell::Cell;
use std::collections::HashMap;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fastcdc::v2020::FastCDC;
use serde::{Deserialize, Serialize};

use super::hash::Hash;
use crate::file::{self, private};
use crate::home::expiry::{CHECKPOINT_BYTES, expire};

const PACK: &str = "pack";
const INDEX: &str = "index";
/// A pack is closed at this size, because old contents expire a pack at a time.
const FULL_PACK: u32 = 16 << 20;
/// A longer content is cut where its own bytes say, so that two versions of a large file share most pieces.
const LONGEST_PIECE: usize = 128 << 10;

/// The contents in one folder of packs.
pub(super) struct Packs {
    folder: PathBuf,
    packs: Vec<Pack>,
    places: HashMap<Hash, (u32, Place)>,
    writer: Option<Writer>,
    is_loaded: bool,
}

struct Pack {
    path: PathBuf,
    /// How many bytes of its index have been read or written.
    indexed: usize,
    /// Something in it is needed again, so it should be among the last to expire.
    used: Cell<bool>,
    /// A power cut took records that its index names, so nothing may be put in their place.
    is_torn: bool,
}

/// Where a record is in its pack.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Place {
    offset: u32,
    length: u32,
    /// The record holds the hashes of the content's pieces, and not the content.
    in_pieces: bool,
}

struct Writer {
    pack: u32,
    records: BufWriter<File>,
    length: u32,
    index: File,
    unwritten_index: Vec<u8>,
}

impl Packs {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, packs: Vec::new(), places: HashMap::new(), writer: None, is_loaded: false }
    }

    /// Learns what other processes have added and deleted.
    pub fn refresh(&mut self) {
        if self.packs.iter().any(|pack| !pack.path.exists()) {
            *self = Self::new(self.folder.clone());
        }
        self.is_loaded = true;
        for path in file::entries(&self.folder).map(|entry| entry.path()) {
            if path.extension().is_some_and(|end| end == PACK) && !self.packs.iter().any(|pack| pack.path == path) {
                self.packs.push(Pack { path, indexed: 0, used: Cell::default(), is_torn: false });
            }
        }
        for (number, pack) in (0..).zip(&mut self.packs) {
            let added = file::read_from(&pack.path.with_extension(INDEX), pack.indexed as u64).unwrap_or_default();
            let mut rest = added.as_slice();
            let length = pack.path.metadata().map_or(0, |pack| pack.len());
            while let Ok(((hash, place), after)) = postcard::take_from_bytes::<(Hash, Place)>(rest) {
                if u64::from(place.offset) + u64::from(place.length) <= length {
                    self.places.insert(hash, (number, place));
                } else {
                    pack.is_torn = true;
                }
                rest = after;
            }
            pack.indexed += added.len() - rest.len();
        }
    }

    /// Reads the indexes, unless that has been done before.
    pub fn loaded(&mut self) -> &Self {
        if !self.is_loaded {
            self.refresh();
        }
        self
    }

    /// Whether all of a content is here. If so, the next [`Self::flush`] puts off its expiry.
    pub fn holds(&self, hash: &Hash) -> bool {
        let Some((pack, place)) = self.places.get(hash) else { return false };
        self.packs[*pack as usize].used.set(true);
        !place.in_pieces || self.pieces(hash).is_ok_and(|pieces| pieces.iter().all(|piece| self.holds(piece)))
    }

    /// Adds a content. It can be read, and outlives a kill, only after [`Self::flush`].
    pub fn put(&mut self, bytes: &[u8]) -> io::Result<Hash> {
        let hash = Hash::of(bytes);
        if self.holds(&hash) {
            return Ok(hash);
        }
        let in_pieces = bytes.len() > LONGEST_PIECE;
        let mut pieces = Vec::new();
        if in_pieces {
            for piece in FastCDC::new(bytes, 8 << 10, 32 << 10, LONGEST_PIECE as _) {
                pieces.extend(self.put(&bytes[piece.offset..][..piece.length])?.0);
            }
        }
        let record = lz4_flex::block::compress_prepend_size(if in_pieces { &pieces } else { bytes });
        self.append(hash, &record, in_pieces).inspect_err(|_| self.abandon())?;
        Ok(hash)
    }

    fn append(&mut self, hash: Hash, record: &[u8], in_pieces: bool) -> io::Result<()> {
        if self.writer.as_ref().is_none_or(|writer| writer.length >= FULL_PACK) {
            // Taking a pack makes others expire, which must not be those that a scan has just counted on.
            self.flush()?;
            self.writer = None;
        }
        let writer = match self.writer.take() {
            Some(writer) => writer,
            None => self.take_pack()?,
        };
        let writer = self.writer.insert(writer);
        let place = Place { offset: writer.length, length: record.len() as u32, in_pieces };
        writer.records.write_all(record)?;
        writer.length += place.length;
        postcard::to_io(&(hash, place), &mut writer.unwritten_index).map_err(io::Error::other)?;
        self.places.insert(hash, (writer.pack, place));
        Ok(())
    }

    /// Goes on with a pack that has room and no writer, or else starts one.
    fn take_pack(&mut self) -> io::Result<Writer> {
        expire(self.folder.parent().unwrap_or(&self.folder), CHECKPOINT_BYTES - u64::from(FULL_PACK));
        let lock = |path: &Path| {
            let file = File::options().append(true).open(path).ok()?;
            file.try_lock().ok()?;
            Some((path.to_owned(), file))
                .filter(|(_, file)| file.metadata().is_ok_and(|it| it.len() < FULL_PACK.into()))
        };
        let (path, records) = match self.packs.iter().filter(|pack| !pack.is_torn).find_map(|pack| lock(&pack.path)) {
            Some(free) => free,
            None => {
                private::create_folder(&self.folder)?;
                let draft = tempfile::NamedTempFile::new_in(&self.folder)?;
                draft.as_file().lock()?;
                let path = self.folder.join(format!("{:016x}.{PACK}", RandomState::new().hash_one(())));
                (path.clone(), draft.persist_noclobber(path)?)
            }
        };
        self.refresh();
        let pack = self.packs.iter().position(|pack| pack.path == path).ok_or(ErrorKind::NotFound)?;
        let index = private::options().append(true).create(true).open(path.with_extension(INDEX))?;
        // A kill may have left half an entry at the end.
        index.set_len(self.packs[pack].indexed as u64)?;
        let length = records.metadata()?.len() as u32;
        let records = BufWriter::with_capacity(LONGEST_PIECE, records);
        Ok(Writer { pack: pack as u32, records, length, index, unwritten_index: Vec::new() })
    }

    pub fn flush(&mut self) -> io::Result<()> {
        for pack in self.packs.iter().filter(|pack| pack.used.take()) {
            // A pack that keeps its old time only expires sooner.
            let _ = File::open(&pack.path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        let Some(writer) = &mut self.writer else { return Ok(()) };
        let index = std::mem::take(&mut writer.unwritten_index);
        self.packs[writer.pack as usize].indexed += index.len();
        writer.records.flush().and_then(|()| writer.index.write_all(&index)).inspect_err(|_| self.abandon())
    }

    /// After a write has failed, only the disk can say what was stored.
    fn abandon(&mut self) {
        *self = Self::new(self.folder.clone());
        self.refresh();
    }

    pub fn get(&self, hash: &Hash) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for piece in self.pieces(hash)? {
            bytes.extend(self.record(&piece)?);
        }
        if Hash::of(&bytes) == *hash { Ok(bytes) } else { Err(damaged()) }
    }

    /// The records that make up a content, in order.
    fn pieces(&self, hash: &Hash) -> io::Result<Vec<Hash>> {
        if !self.find(hash)?.1.in_pieces {
            return Ok(vec![*hash]);
        }
        Ok(self.record(hash)?.as_chunks().0.iter().copied().map(Hash).collect())
    }

    fn record(&self, hash: &Hash) -> io::Result<Vec<u8>> {
        let (pack, place) = self.find(hash)?;
        if place.length > FULL_PACK {
            return Err(damaged());
        }
        let mut record = vec![0; place.length as usize];
        File::open(pack)?.read_exact_at(&mut record, place.offset.into()).map_err(|_| damaged())?;
        // A damaged length must not be believed, as that much memory would be taken for the content.
        let (length, compressed) = lz4_flex::block::uncompressed_size(&record).map_err(|_| damaged())?;
        lz4_flex::block::decompress(compressed, length.min(FULL_PACK as usize)).map_err(|_| damaged())
    }

    fn find(&self, hash: &Hash) -> io::Result<(&Path, Place)> {
        let expired = || io::Error::new(ErrorKind::NotFound, "the earlier content has expired");
        let (pack, place) = self.places.get(hash).ok_or_else(expired)?;
        Ok((&self.packs[*pack as usize].path, *place))
    }
}

fn damaged() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "the earlier content is damaged")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_packs_give_a_content_whole_or_not_at_all() {
        const CONTENT: &[u8] = b"a line, a line, a line, and another line";
        let folder = tempfile::tempdir().unwrap();
        let mut packs = Packs::new(folder.path().join("sample"));
        let hash = packs.put(CONTENT).unwrap();
        packs.flush().unwrap();
        let [index, pack] = [INDEX, PACK].map(|end| std::fs::read(packs.packs[0].path.with_extension(end)).unwrap());

        let (length, sample) = (index.len(), [index, pack].concat());
        crystal_fuzz::bytes(std::slice::from_ref(&sample.clone()), move |bytes| {
            let (index, pack) = bytes.split_at(length.min(bytes.len()));
            std::fs::write(folder.path().join("a.index"), index).unwrap();
            std::fs::write(folder.path().join("a.pack"), pack).unwrap();
            let found = Packs::new(folder.path().into()).loaded().get(&hash);
            assert!(found.map_or(bytes != sample, |content| content == CONTENT));
        });
    }
}
