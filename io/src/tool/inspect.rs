//! The facts that approval needs about a call.

use std::path::{Path, PathBuf};

use crystal_state::tool::{Findings, Inspection, Invocation};
use globset::Glob;

use super::change::Proposal;
use super::{Toolbox, diff};
use crate::file;
use crate::path::resolve;

/// Stands for a word of a command that cannot be followed, and so may lead anywhere.
const ANYWHERE: &str = "/";
const MOST_MATCHES: usize = 5_000;
/// The user is to see all that they approve, so only a diff that nobody could read is cut.
const LONGEST_DIFF: usize = 4 << 20;

impl Toolbox {
    pub fn inspect(&self, inspection: &Inspection) -> Findings {
        let Inspection { workspace, invocation, paths } = inspection;
        let located = paths.iter().map(|path| self.locate(workspace, path));
        if let Invocation::Bash { .. } = invocation {
            let patterns = paths.iter().filter(|path| path.contains(['*', '?']));
            let matches = patterns.flat_map(|pattern| {
                expand(workspace, &self.place_finder.expand(pattern)).unwrap_or_else(|| vec![ANYWHERE.into()])
            });
            let paths = located.map(|path| path.unwrap_or_else(|_| ANYWHERE.into())).chain(matches).collect();
            return Findings { paths, ..Findings::default() };
        }

        let mut findings = Findings::default();
        let examined = located.collect::<Result<_, _>>().and_then(|paths| {
            findings.paths = paths;
            if let Invocation::Write { path, .. } | Invocation::Edit { path, .. } = invocation {
                let proposal = Proposal::new(self.reach(workspace, path)?, invocation, &self.secrets)?;
                findings.current = proposal.current();
                findings.diff = Some(diff::bounded(proposal.diff(&self.secrets), LONGEST_DIFF));
            }
            Ok(())
        });
        // A failed edit quotes the file, so the model learns of it early only if it could have read the file anyway.
        let is_open = findings.paths.iter().all(|path| self.places_of(workspace).counts_as_inside(workspace, path));
        Findings { problem: examined.err().filter(|_| is_open).map(|error| self.explain(&error)), ..findings }
    }
}

/// Where all that bash could match with `pattern` really leads. Nothing if a match might be taken for a flag.
fn expand(workspace: &Path, pattern: &Path) -> Option<Vec<PathBuf>> {
    let mut matches = vec![workspace.to_owned()];
    for part in pattern {
        let part = part.to_str()?;
        if !part.contains(['*', '?']) {
            matches = matches.iter().map(|base| resolve(base, part.as_ref()).ok()).collect::<Option<_>>()?;
            continue;
        }
        // To bash `?` is a character, but here it would be a byte.
        let pieces: Vec<_> = part.split(['*', '?']).map(globset::escape).collect();
        let glob = Glob::new(&pieces.join("*")).ok()?.compile_matcher();
        let mut deeper = Vec::new();
        for base in &matches {
            let names = file::entries(base).map(|entry| entry.file_name());
            for name in names.filter(|name| glob.is_match(name)) {
                match name.as_encoded_bytes()[0] {
                    b'.' if !part.starts_with('.') => {}
                    b'-' => return None,
                    _ if deeper.len() == MOST_MATCHES => return None,
                    _ => deeper.push(resolve(base, name.as_ref()).ok()?),
                }
            }
        }
        matches = deeper;
    }
    Some(matches)
}
