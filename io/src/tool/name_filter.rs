//! A glob that chooses files by their name or, if it has a slash, by their path.

use std::path::Path;

use anyhow::Result;
use globset::{GlobBuilder, GlobSet};

/// The glob of one search.
pub struct NameFilter<'a> {
    globs: GlobSet,
    negated: bool,
    pattern: &'a str,
    /// A path may be spelled from the folder that is searched, from the workspace, or in full.
    bases: [&'a Path; 2],
}

impl<'a> NameFilter<'a> {
    pub fn new(pattern: &'a str, root: &'a Path, workspace: &'a Path) -> Result<Self> {
        let (negated, pattern) = pattern.strip_prefix('!').map_or((false, pattern), |rest| (true, rest));
        let build = |pattern: &str| {
            GlobBuilder::new(pattern.trim_start_matches("./")).literal_separator(true).empty_alternates(true).build()
        };
        // Real paths hold brackets, as `app/[id]/page.tsx` and `{{name}}/` do, so those readings match too.
        let literal = ["[]", "[]{}"].map(|brackets| build(&escape(pattern, brackets)));
        let mut globs: Vec<_> = literal.into_iter().flatten().collect();
        match build(pattern) {
            Ok(glob) => globs.push(glob),
            Err(error) if globs.is_empty() => return Err(error.into()),
            Err(_) => {}
        }
        globs.dedup();
        Ok(Self { globs: GlobSet::new(globs)?, negated, pattern, bases: [root, workspace] })
    }

    pub fn admits(&self, path: &Path) -> bool {
        let matches = if self.pattern.starts_with('/') {
            self.globs.is_match(path)
        } else if self.pattern.contains('/') {
            self.bases.iter().any(|base| path.strip_prefix(base).is_ok_and(|path| self.globs.is_match(path)))
        } else {
            path.file_name().is_some_and(|name| self.globs.is_match(name))
        };
        matches != self.negated
    }
}

fn escape(pattern: &str, special: &str) -> String {
    let mut escaped = String::new();
    for character in pattern.chars() {
        if special.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
