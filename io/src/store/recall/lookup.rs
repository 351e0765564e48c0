//! Answers one call of `recall`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use crystal_state::id::ArchiveId;
use crystal_state::tool::Allowance;
use crystal_state::tool::builtin::recall::{EARLIER, Lookup, Reach, Recall};

use super::sources::{Sources, name_of};
use super::{labels, passages, reading, scan, terms};
use crate::store::Store;
use crate::{Cancel, Secrets};

const EXCERPTS: usize = 10;

/// The conversation that calls `recall`.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub archive: &'a ArchiveId,
    pub workspace: &'a Path,
    pub allowance: Allowance,
}

impl Store {
    /// What the caller is told. Each item is masked whole, before any part of it is picked.
    pub fn recall(&self, recall: &Recall, caller: Caller, secrets: &Secrets, cancel: &Cancel) -> Result<String> {
        let Caller { archive: caller, workspace, allowance } = caller;
        let sources = match recall.reach() {
            Reach::ThisSession => Sources::own(self, caller)?,
            Reach::OtherSessions => {
                let mut headers = self.list_in_repository(workspace)?;
                headers.retain(|header| header.id != caller.session);
                if recall.source() != EARLIER {
                    let session = recall.source().split('/').next();
                    headers.retain(|header| session == Some(name_of(&header.id)));
                    ensure!(
                        !headers.is_empty(),
                        "This repository has no such session. Search with source `{EARLIER}`."
                    );
                }
                headers.iter_mut().for_each(|header| header.preview = secrets.mask(&header.preview).into());
                Sources::of_sessions(self, &headers)
            }
        };
        let conversation = || sources.named(recall.source());
        Ok(match recall.lookup().context("The call asks for nothing.")? {
            Lookup::Search(query) => search(&sources, query, allowance, secrets, cancel)?.unwrap_or_else(|| {
                let place = if recall.reach() == Reach::ThisSession { "this session" } else { "other sessions" };
                format!("Nothing in {place} matches. Try other words, or fewer.")
            }),
            Lookup::Item { number, offset } => reading::page(conversation()?, number, offset, allowance, secrets)?,
            Lookup::Outline(numbers) => reading::outline(conversation()?, numbers, allowance, secrets)?,
        })
    }
}

fn search(
    sources: &Sources,
    query: &str,
    allowance: Allowance,
    secrets: &Secrets,
    cancel: &Cancel,
) -> Result<Option<String>> {
    let terms = terms::of(query);
    ensure!(!terms.is_empty(), "The query has no word or number to search for.");
    let scanned = scan::scan(sources, &terms, cancel)?;
    ensure!(!cancel.is_cancelled(), "Interrupted.");

    let (mut excerpts, mut room) = (Vec::new(), allowance.room());
    for passage in passages::best(sources, &scanned, &terms, query, secrets)? {
        let Some(label) = labels::of_passage(sources, &passage, secrets)? else { continue };
        let excerpt = format!("[{label}]\n{}\n\n", passage.text.trim_end());
        if excerpts.len() == EXCERPTS || (!room.holds(&excerpt) && !excerpts.is_empty()) {
            break;
        }
        room = room.less(&excerpt);
        excerpts.push(excerpt);
    }
    Ok((!excerpts.is_empty()).then(|| allowance.fit(excerpts.concat().trim_end()).into_owned()))
}
