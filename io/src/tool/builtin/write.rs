//! `write`: a whole file.

use anyhow::{Result, ensure};
use crystal_state::text::count;
use crystal_state::tool::Outcome;
use crystal_state::tool::builtin::write::Write;
use encoding_rs::UTF_8;

use crate::Secrets;
use crate::tool::context::{Context, Executor, Paths};
use crate::tool::proposal::{self, Proposal};
use crate::tool::text_file::{TextFile, breaks_with_crlf, with_line_breaks};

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
            let file = TextFile::decode(before)?;
            let text = UTF_8.decode(before).0;
            ensure!(
                !self.content.contains(Secrets::MASK) || paths.toolbox.secrets.mask(&text) == text,
                "`{}` stands for a key in it, which this would destroy. Use edit on the other lines",
                Secrets::MASK
            );
            // The model reads neither byte-order marks nor CRs, so it cannot be expected to write them back.
            let content = self.content.trim_start_matches('\u{feff}');
            let after = match breaks_with_crlf(&file.content) {
                Some(true) => file.encode(with_line_breaks(content, true).as_bytes()),
                _ => file.encode(content.as_bytes()),
            };
            let had = file.content.split_inclusive(|&byte| byte == b'\n').count();
            Ok((after, format!("Replaced {name} ({lines}, where it had {had}).")))
        })?;
        Ok(vec![proposal])
    }
}
