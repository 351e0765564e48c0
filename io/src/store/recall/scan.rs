//! The pass over a whole archive, which parses nothing.

use std::collections::HashMap;
use std::io;
use std::ops::ControlFlow;
use std::thread;

use crystal_state::tool::builtin::recall;
use memchr::memmem::Finder;

use super::terms::Mask;
use crate::Cancel;
use crate::store::archive::{Archive, RawRecord};
use crate::store::head::ItemKind;

/// Terms count as being together if they are in the same or neighbouring cells of this many bytes.
const CELL: usize = 256;
const CANDIDATES: usize = 160;
/// How many of them may have the same terms, so that a file that was read again and again crowds out nothing.
const ALIKE: usize = 24;
/// Less than this is not worth a thread.
const SMALLEST_SHARE: u64 = 4 << 20;

pub struct Scanned {
    /// How telling each term is: its inverse document frequency.
    pub weights: Vec<f32>,
    /// The offsets of the lines in which the most telling terms come together.
    pub candidates: Vec<u64>,
}

#[derive(Default)]
struct Tally {
    cells: usize,
    cells_with: Vec<usize>,
    /// For each line, each largest set of terms that is together in it.
    sets: Vec<(u64, Mask)>,
}

pub fn scan(archive: &Archive, terms: &[String], cancel: &Cancel) -> io::Result<Scanned> {
    let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    let share = archive.length().div_ceil(cores).max(SMALLEST_SHARE);
    let tallies = thread::scope(|scope| {
        let starts = (0..archive.length()).step_by(share as usize);
        let workers: Vec<_> =
            starts.map(|start| scope.spawn(move || tally(archive, terms, start, start + share, cancel))).collect();
        workers.into_iter().map(|worker| worker.join().expect("a scan does not panic")).collect::<io::Result<Vec<_>>>()
    })?;

    let cells = tallies.iter().map(|tally| tally.cells).sum::<usize>() as f32;
    let weights: Vec<f32> = (0..terms.len())
        .map(|term| tallies.iter().map(|tally| tally.cells_with[term]).sum::<usize>() as f32)
        .map(|with| (1.0 + (cells - with + 0.5) / (with + 0.5)).ln())
        .collect();
    let score = |set: Mask| {
        weights.iter().enumerate().filter(|(term, _)| set >> term & 1 == 1).map(|(_, weight)| weight).sum::<f32>()
    };
    let lines = tallies.iter().flat_map(|tally| tally.sets.chunk_by(|a, b| a.0 == b.0));
    let best_sets = lines.filter_map(|sets| {
        sets.iter().map(|&(offset, set)| (score(set), offset, set)).max_by(|a, b| a.0.total_cmp(&b.0))
    });
    let mut ranked: Vec<(f32, u64, Mask)> = best_sets.collect();
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));

    let mut taken = HashMap::<Mask, usize>::new();
    let varied = ranked
        .into_iter()
        .filter(|(_, _, set)| *taken.entry(*set).and_modify(|lines| *lines += 1).or_default() < ALIKE);
    Ok(Scanned { candidates: varied.take(CANDIDATES).map(|(_, offset, _)| offset).collect(), weights })
}

fn tally(archive: &Archive, terms: &[String], start: u64, end: u64, cancel: &Cancel) -> io::Result<Tally> {
    let finders: Vec<Finder> = terms.iter().map(Finder::new).collect();
    let mut tally = Tally { cells_with: vec![0; terms.len()], ..Tally::default() };
    let mut cells = Vec::new();
    archive.lines(start, |line| {
        if line.offset >= end || cancel.is_cancelled() {
            return ControlFlow::Break(());
        }
        if is_searched(&line) {
            tally.add(line, &finders, &mut cells);
        }
        ControlFlow::Continue(())
    })?;
    Ok(tally)
}

/// The results of `recall` only repeat other items, and changes have no text.
fn is_searched(line: &RawRecord) -> bool {
    let head = line.head();
    head.tool.as_deref() != Some(recall::NAME) && head.kind != Some(ItemKind::Changes)
}

impl Tally {
    fn add(&mut self, RawRecord { offset, bytes }: RawRecord, finders: &[Finder], cells: &mut Vec<Mask>) {
        bytes.make_ascii_lowercase();
        cells.clear();
        cells.resize(bytes.len() / CELL + 2, 0);
        self.cells += cells.len() - 1;
        for (term, finder) in finders.iter().enumerate() {
            let mut from = 0;
            while let Some(found) = bytes.get(from..).and_then(|rest| finder.find(rest)) {
                let cell = (from + found) / CELL;
                cells[cell] |= 1 << term;
                self.cells_with[term] += 1;
                from = (cell + 1) * CELL;
            }
        }
        let first = self.sets.len();
        for set in cells.windows(2).map(|pair| pair[0] | pair[1]).filter(|&set| set != 0) {
            if !self.sets[first..].iter().rev().take(8).any(|(_, known)| known & set == set) {
                self.sets.push((offset, set));
            }
        }
    }
}
