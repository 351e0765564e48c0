//! The `recall` tool: searching an archive, and reading an item back in pages.
//!
//! There is no index to build or keep. A search scans the raw lines for its terms, which finds how rare each is and
//! which items are worth parsing, and then ranks the passages of those items with BM25.

mod passages;
mod scan;
mod terms;

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use crystal_state::id::{ArchiveId, ItemNumber};
use crystal_state::tool::Allowance;
use crystal_state::tool::builtin::recall::Lookup;

use super::Store;
use super::archive::Archive;
use crate::Cancel;

const EXCERPTS: usize = 10;

impl Store {
    pub fn recall(&self, id: &ArchiveId, lookup: Lookup, allowance: Allowance, cancel: &Cancel) -> Result<String> {
        let archive = self.archive(id)?;
        match lookup {
            Lookup::Search(query) => search(&archive, query, allowance, cancel),
            Lookup::Item { number, offset } => page(&archive, number, offset, allowance),
        }
    }
}

fn search(archive: &Archive, query: &str, allowance: Allowance, cancel: &Cancel) -> Result<String> {
    let terms = terms::of(query);
    ensure!(!terms.is_empty(), "The query has no word or number to search for.");
    let scanned = scan::scan(archive, &terms, cancel)?;
    ensure!(!cancel.is_cancelled(), "Interrupted.");

    let (mut text, mut room) = (String::new(), allowance.room());
    for found in passages::best(archive, &scanned, &terms, query)?.iter().take(EXCERPTS) {
        let mut excerpt = format!("[item {}, {}, offset {}]\n", found.item, found.source, found.offset);
        let _ = writeln!(excerpt, "{}\n", found.text.trim());
        if !room.holds(&excerpt) && !text.is_empty() {
            break;
        }
        room = room.less(&excerpt);
        text.push_str(&excerpt);
    }
    if text.is_empty() {
        return Ok("Nothing in this session matches. Try other words, or fewer.".into());
    }
    Ok(allowance.fit(text.trim_end()).into_owned())
}

fn page(archive: &Archive, number: ItemNumber, offset: usize, allowance: Allowance) -> Result<String> {
    let (_, item) =
        archive.item(number)?.with_context(|| format!("There is no item {number}. Search by query instead."))?;
    let (source, text) = item.readable().with_context(|| format!("Item {number} has no text of its own."))?;
    let length = text.chars().count();
    ensure!(offset < length.max(1), "Item {number} has only {length} characters.");

    let rest = &text[text.char_indices().nth(offset).map_or(0, |(start, _)| start)..];
    let title = format!("[item {number}, {source}, {length} characters]\n");
    let more = |offset: usize| format!("\n[For the rest, recall item {number} with offset {offset}.]");
    let room = allowance.room().less(&title).less(&more(length));
    let ends: Vec<usize> = rest.char_indices().map(|(start, c)| start + c.len_utf8()).take(Allowance::BYTES).collect();
    let count = ends.partition_point(|&end| room.holds(&rest[..end])).max(1);
    let shown = &rest[..ends.get(count - 1).copied().unwrap_or(0)];
    Ok(if shown.len() < rest.len() { format!("{title}{shown}{}", more(offset + count)) } else { title + shown })
}
