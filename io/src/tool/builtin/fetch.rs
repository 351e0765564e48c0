//! `fetch`: one page of a web document.

use anyhow::{Result, ensure};
use crystal_state::tool::builtin::fetch::Fetch;
use crystal_state::tool::marker::PAGE_GOES_ON;
use crystal_state::tool::{Fact, Outcome};

use crate::tool::context::{Context, Executor};
use crate::tool::web::{Document, Fetched};

/// Enough for most of a manual's page, and little enough that the wrong page is cheap.
const PAGE_BYTES: usize = 32 * 1024;

impl Executor for Fetch {
    fn run(&self, context: &Context) -> Result<Outcome> {
        let document = match context.toolbox.web.get(context, self)? {
            Fetched::Document(document) => document,
            Fetched::Elsewhere(url) => {
                return Ok(Outcome::failure(format!("It redirects to {url}, which was not fetched."))
                    .with(Fact::Redirected(url)));
            }
        };
        let Document { url, text } = &*document;
        let (offset, length) = (self.offset.unwrap_or(0).try_into().unwrap_or(usize::MAX), text.len());
        ensure!(
            offset == 0 || offset < length,
            "offset {offset} is past the end of the page, which has {length} bytes"
        );

        let moved = if *url == self.url { String::new() } else { format!("[Redirected to {url}]\n") };
        let more = |next: usize| format!("\n{PAGE_GOES_ON}{length}. Fetch {url} with offset {next} for more.]");
        let room = context.execution.allowance.room().at_most(PAGE_BYTES).less(&moved).less(&more(length));
        let start = text.floor_char_boundary(offset);
        let end = start + room.page(&text[start..]).len();
        let page =
            if text.trim().is_empty() { "[The page has no text. It may need JavaScript.]" } else { &text[start..end] };
        Ok(Outcome::success(moved + page + &if end < length { more(end) } else { String::new() }))
    }
}
