//! Searches saved sessions in the background while the user types.

use std::thread;

use crystal_state::id::SessionId;

use crate::Cancel;
use crate::home::Home;
use crate::store::{SessionMatch, Store};

/// The sessions that have the words of one query.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionMatches {
    pub query: String,
    pub matches: Vec<SessionMatch>,
}

/// One search that is under way. Dropping it ends the search, which then gives no answer.
pub struct SessionSearch(Cancel);

impl SessionSearch {
    pub fn start(
        home: Home,
        sessions: Vec<SessionId>,
        query: String,
        answer: impl FnOnce(SessionMatches) + Send + 'static,
    ) -> Self {
        let cancel = Cancel::default();
        let search = Self(cancel.clone());
        thread::spawn(move || {
            let matches = Store::new(home).search(&sessions, &query, &cancel);
            if !cancel.is_cancelled() {
                answer(SessionMatches { query, matches });
            }
        });
        search
    }
}

impl Drop for SessionSearch {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
