//! How other threads reach the chat's loop.

use std::sync::mpsc::{self, Sender};
use std::thread;

use crystal_io::file_search::FileMatches;
use crystal_io::session_search::SessionMatches;
use crystal_io::terminal::Waker;
use crystal_state::front_end::{Event, Report};
use crystal_state::request::Delta;

use super::pager;
use super::syntax_warmer::SyntaxWarmer;

/// Text streams in pieces no larger, so that no one report keeps the loop from the keyboard for long.
const LONGEST_DELTA: usize = 128;

pub enum Mail {
    Report(Report),
    Files(FileMatches),
    Sessions(SessionMatches),
    History(pager::Response),
}

#[derive(Clone)]
pub struct Post {
    pub sender: Sender<Mail>,
    pub waker: Waker,
}

impl Post {
    pub fn send(&self, mail: Mail) {
        if self.sender.send(mail).is_ok() {
            self.waker.wake();
        }
    }

    /// An observer for the engine. Its reports reach the loop in small pieces, each after the [`SyntaxWarmer`] has seen it.
    pub fn observer(&self) -> impl FnMut(Report) + Send + use<> {
        let ((sender, reports), post) = (mpsc::channel(), self.clone());
        thread::spawn(move || {
            let mut warmer = SyntaxWarmer::default();
            for report in reports.into_iter().flat_map(pieces) {
                warmer.warm_for(&report);
                post.send(Mail::Report(report));
            }
        });
        move |report| drop(sender.send(report))
    }
}

fn pieces(report: Report) -> Vec<Report> {
    let events = match report {
        Report::Event(Event::StreamReceived(Delta::Text(text))) if text.len() > LONGEST_DELTA => {
            let (mut pieces, mut rest) = (Vec::new(), text.as_str());
            while !rest.is_empty() {
                let (piece, left) = rest.split_at(rest.floor_char_boundary(LONGEST_DELTA));
                pieces.push(Event::StreamReceived(Delta::Text(piece.into())));
                rest = left;
            }
            pieces
        }
        Report::Event(Event::HistoryReplayed { earlier, items }) => {
            let items = items.into_iter().map(|item| Event::HistoryReplayed { earlier: 0, items: vec![item] });
            [Event::HistoryReplayed { earlier, items: Vec::new() }].into_iter().chain(items).collect()
        }
        report => return vec![report],
    };
    events.into_iter().map(Report::Event).collect()
}
