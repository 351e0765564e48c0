//! Getting back what an archive holds, for the `recall` tool and for a search of sessions.
//!
//! There is no index to build or keep. A search scans the raw lines for its terms, which finds how rare each term is
//! and which items are worth parsing. Then it ranks the passages of those items.

mod labels;
mod lookup;
mod matching;
mod passages;
mod reading;
mod scan;
mod sessions;
mod sources;
mod terms;

pub use lookup::Caller;
pub use sessions::SessionMatch;
