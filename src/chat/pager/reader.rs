//! Reading for the pager, on a thread of its own, so that neither a disk nor a long search holds a key up.

use std::thread;

use crystal_io::Cancel;
use crystal_io::home::Home;
use crystal_io::store::{Edge, Store, Stretch};
use crystal_state::id::SessionId;

use super::parts::{self, Part};
use super::search::Needle;
use crate::chat::syntax_warmer::SyntaxWarmer;

/// Asks for the stretch at an edge, or with a needle, for the nearest from there that holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub session: SessionId,
    pub edge: Edge,
    pub needle: Option<Needle>,
}

pub struct Response {
    pub request: Request,
    /// The parts of the stretch, and whether it is the last. A search may find none.
    pub found: Result<Option<(Vec<Part>, bool)>, String>,
}

/// A request that is being answered. Dropping it gives that up.
pub struct Reader(Cancel);

impl Reader {
    pub fn start(home: Home, request: Request, answer: impl FnOnce(Response) + Send + 'static) -> Self {
        let cancel = Cancel::default();
        let reader = Self(cancel.clone());
        thread::spawn(move || {
            let is_wanted = |stretch: &Stretch| {
                request.needle.iter().all(|needle| parts::of(stretch).iter().any(|part| needle.is_in(&part.text)))
            };
            let stretch = Store::new(home).stretch(&request.session, request.edge, is_wanted, &cancel);
            let found = stretch.map_err(|error| format!("{error:#}")).map(|stretch| {
                let stretch = stretch?;
                SyntaxWarmer::default().history(&stretch.items);
                Some((parts::of(&stretch), stretch.ends_archive))
            });
            if !cancel.is_cancelled() {
                answer(Response { request, found });
            }
        });
        reader
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
