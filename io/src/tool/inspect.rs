//! The facts that approval needs about a call.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crystal_state::tool::{Findings, Inspection};
use globset::Glob;

use super::Toolbox;
use super::builtin::executor;
use super::context::Paths;
use crate::file;
use crate::path::resolve;

/// Stands for a word of a command that cannot be followed, and so may lead anywhere.
const ANYWHERE: &str = "/";
const MOST_MATCHES: usize = 5_000;

impl Toolbox {
    pub fn inspect(&self, inspection: &Inspection) -> Findings {
        let mut findings = self.examine(inspection);
        for path in &findings.paths {
            match path.metadata() {
                Ok(metadata) if metadata.is_dir() => findings.folders.push(path.clone()),
                Ok(_) if inspection.are_shell_words => findings.files.push(path.clone()),
                Ok(_) | Err(_) => {}
            }
            // A `.env` file may lie outside the repository, or deeper in it than is watched.
            self.secrets.look_at(path);
        }
        let Inspection { workspace, guarded, .. } = inspection;
        (findings.instructions, findings.notes) = self.with_reader(workspace, guarded, |mut reader| {
            reader.read_around(workspace, &findings.paths);
            (reader.found, reader.notes)
        });
        findings
    }

    fn examine(&self, inspection: &Inspection) -> Findings {
        let Inspection { workspace, operation, paths, are_shell_words, encodings, .. } = inspection;
        let located = paths.iter().map(|path| self.locate(workspace, path));
        if *are_shell_words {
            let patterns = paths.iter().filter(|path| path.contains(['*', '?']));
            let matches = patterns.flat_map(|pattern| {
                expand(workspace, &self.sandboxes.finder.expand(pattern)).unwrap_or_else(|| vec![ANYWHERE.into()])
            });
            let paths = located.map(|path| path.unwrap_or_else(|_| ANYWHERE.into())).chain(matches).collect();
            return Findings { paths, ..Findings::default() };
        }

        let mut findings = Findings::default();
        let examined = located.collect::<Result<_, _>>().and_then(|paths| {
            findings.paths = paths;
            // A preview or a problem may quote a file.
            self.secrets.look_around(workspace);
            findings.paths.iter().for_each(|path| self.secrets.look_at(path));
            let proposals = executor(operation).propose(&Paths {
                toolbox: self,
                workspace,
                judged: &BTreeMap::new(),
                encodings,
            })?;
            findings.previews = proposals.iter().map(|proposal| proposal.preview(&self.secrets)).collect();
            Ok(())
        });
        Findings { problem: examined.err().map(|error| self.explain(&error)), ..findings }
    }
}

/// Where all that bash could match with `pattern` really leads. `None` if a match might be taken for a flag.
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
