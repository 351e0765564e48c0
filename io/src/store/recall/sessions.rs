//! Finds the sessions in which some words were said.

use std::cmp::Reverse;
use std::io;
use std::ops::ControlFlow;

use crystal_state::conversation::Item;
use crystal_state::id::{ItemNumber, SessionId};
use crystal_state::text::preview;
use crystal_state::tool::builtin::question;

use super::matching::{Counts, Found, Matcher, line_around};
use super::terms::{self, Term};
use crate::Cancel;
use crate::store::archive::{Archive, RawRecord};
use crate::store::head::ItemKind;
use crate::store::parallel::share_out;
use crate::store::{Store, main_archive};

/// How many bytes an excerpt has before the first word that matches, and how many characters in all.
const LEAD_IN: usize = 40;
const EXCERPT_LENGTH: usize = 160;

/// A session that has every word of a query, with the item that shows it best.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionMatch {
    pub session: SessionId,
    pub item: ItemNumber,
    /// What kind of item that is, such as `user`.
    pub label: String,
    /// One line of its text.
    pub excerpt: String,
    closeness: Closeness,
}

/// How well a session matches, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Closeness {
    /// Only a subagent saw or said the words.
    InSubagent,
    /// One call or result has all the words.
    InOutput,
    /// All were said, but in several messages.
    SaidApart,
    SaidTogether,
}

impl Store {
    /// The `sessions` that have every word of `query`, the closest matches first and otherwise in the order given.
    ///
    /// What the user and the agent said counts for more than what tools were given and gave back. A session that
    /// cannot be read does not match.
    pub fn search(&self, sessions: &[SessionId], query: &str, cancel: &Cancel) -> Vec<SessionMatch> {
        let mut terms = terms::of(query);
        terms.retain(|term| !term.is_bonus);
        let jobs: Vec<_> = sessions.iter().enumerate().filter(|_| !terms.is_empty()).collect();
        let found = share_out(&jobs, Vec::new, |found, &(place, session)| {
            found.extend(self.search_one(session, &terms, cancel).ok().flatten().map(|matched| (place, matched)));
            Ok(())
        });
        let mut found: Vec<_> = found.into_iter().flatten().flatten().collect();
        found.sort_by_key(|(place, matched)| (Reverse(matched.closeness), *place));
        found.into_iter().map(|(_, matched)| matched).collect()
    }

    fn search_one(&self, session: &SessionId, terms: &[Term], cancel: &Cancel) -> io::Result<Option<SessionMatch>> {
        let archive = self.archive(&main_archive(session)).map_err(io::Error::other)?;
        if let Some(own) = Search::new(session, terms).run(&archive, cancel)? {
            return Ok(Some(own));
        }
        for subagent in self.subagents(&archive)? {
            if let Some(found) = Search::new(session, terms).run(&subagent.archive()?, cancel)? {
                // The item is the session's own, so that it can be found in an export.
                let (item, label, closeness) = (subagent.after, "subagent".into(), Closeness::InSubagent);
                return Ok(Some(SessionMatch { item, label, closeness, ..found }));
            }
        }
        Ok(None)
    }
}

/// The search of one archive.
struct Search<'a> {
    session: &'a SessionId,
    terms: &'a [Term],
    matcher: Matcher<'a>,
    /// The words that have been said so far.
    said: Found,
    /// The first message that has the most of them, and how many that is.
    best_said: Option<(usize, SessionMatch)>,
    output: Option<SessionMatch>,
}

impl<'a> Search<'a> {
    fn new(session: &'a SessionId, terms: &'a [Term]) -> Self {
        Self { session, terms, matcher: Matcher::new(terms), said: Found::default(), best_said: None, output: None }
    }

    fn run(mut self, archive: &Archive, cancel: &Cancel) -> io::Result<Option<SessionMatch>> {
        archive.lines(0, |line| {
            self.read(&line);
            let is_settled = self.best_said.as_ref().is_some_and(|(words, _)| *words == self.terms.len());
            if is_settled || cancel.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let is_all_said = self.words_in(self.said) == self.terms.len();
        Ok(if is_all_said { self.best_said.map(|(_, matched)| matched) } else { self.output })
    }

    fn words_in(&self, found: Found) -> usize {
        (0..self.terms.len()).filter(|&term| found.starts_a_word(term)).count()
    }

    /// Whether text with these words would add to what is known to have been said.
    fn is_news(&self, found: Found) -> bool {
        self.words_in(found) > self.best_said.as_ref().map_or(0, |(words, _)| *words)
            || self.words_in(found.and(self.said)) > self.words_in(self.said)
    }

    fn read(&mut self, line: &RawRecord) {
        let head = line.head();
        let may_be_said = matches!(head.kind, Some(ItemKind::Message | ItemKind::Reply | ItemKind::Command))
            || head.tool.as_deref() == Some(question::NAME);
        if !may_be_said && self.output.is_some() {
            return;
        }
        let found = self.matcher.look(line.bytes);
        let may_be_output = self.output.is_none() && self.words_in(found) == self.terms.len();
        if !(may_be_output || (may_be_said && self.is_news(found))) {
            return;
        }
        let Some(record) = line.record() else { return };

        let said = record.item.spoken();
        let found = self.matcher.look(said.as_bytes());
        let words = self.words_in(found);
        if words > self.best_said.as_ref().map_or(0, |(words, _)| *words) {
            let closeness = if words == self.terms.len() { Closeness::SaidTogether } else { Closeness::SaidApart };
            self.best_said = Some((words, self.matched(record.number, &record.item, &said, closeness)));
        }
        self.said = self.said.and(found);

        if let Some(text) = record.item.readable().filter(|_| may_be_output) {
            let found = self.matcher.look(text.as_bytes());
            if self.words_in(found) == self.terms.len() {
                self.output = Some(self.matched(record.number, &record.item, &text, Closeness::InOutput));
            }
        }
    }

    /// The match for the `text` that was last looked at.
    fn matched(&mut self, number: ItemNumber, item: &Item, text: &str, closeness: Closeness) -> SessionMatch {
        let weights = Counts::default().weights(self.terms);
        let best = self.matcher.places().min_by(|a, b| weights.score(b).total_cmp(&weights.score(a)));
        let at = best.map_or(0, |place| place.at);
        let line_start = line_around(text.as_bytes(), at).start;
        let start = text.floor_char_boundary(line_start.max(at.saturating_sub(LEAD_IN)));
        let ellipsis = if start > line_start { "…" } else { "" };
        let excerpt = format!("{ellipsis}{}", preview(&text[start..], EXCERPT_LENGTH));
        SessionMatch { session: self.session.clone(), item: number, label: item.label(None), excerpt, closeness }
    }
}
