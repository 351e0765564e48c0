//! `write`: a whole file.

use anyhow::{Result, ensure};
use crystal_state::text::count;
use crystal_state::tool::Outcome;
use crystal_state::tool::builtin::write::Write;

use crate::tool::context::{Context, Executor, Paths};
use crate::tool::editing::proposal::{self, Proposal};
use crate::tool::text_file::{ASK_FOR_ENCODING, breaks_with_crlf, with_line_breaks};

impl Executor for Write {
    fn run(&self, context: &Context) -> Result<Outcome> {
        proposal::apply(context, self.propose(&context.paths())?)
    }

    fn propose(&self, paths: &Paths) -> Result<Vec<Proposal>> {
        let name = &self.path;
        let proposal = Proposal::new(paths, name, |before| {
            let lines = count(self.content.lines().count(), "line");
            let Some(before) = before else {
                return Ok((self.content.as_bytes().to_vec(), format!("Created {name} ({lines}).")));
            };
            ensure!(str::from_utf8(before).is_ok(), "it is not UTF-8. {ASK_FOR_ENCODING}");
            // The model reads neither byte-order marks nor CRs, so it cannot be expected to write them back.
            let content = self.content.trim_start_matches('\u{feff}');
            let after = match breaks_with_crlf(before) {
                Some(true) => with_line_breaks(content, true),
                _ => content.into(),
            };
            let had = before.split_inclusive(|&byte| byte == b'\n').count();
            Ok((after.into(), format!("Replaced {name} ({lines}, where it had {had}).")))
        })?;
        Ok(vec![proposal.given_whole()])
    }
}
