//! A glob that chooses files by their name or, if it has a slash, by their path.

use std::path::Path;

use anyhow::Result;
use globset::{GlobBuilder, GlobSet};

/// The glob of one search, which may be a list of several.
pub struct NameFilter<'a> {
    wanted: Vec<Pattern>,
    unwanted: Vec<Pattern>,
    /// A path may be spelled from the folder that is searched, from the workspace, or in full.
    bases: [&'a Path; 2],
}

/// One glob of the list.
struct Pattern {
    readings: GlobSet,
    subject: Subject,
    /// A folder that matches stands for all the files in it.
    takes_folders: bool,
}

/// What a glob is compared with.
enum Subject {
    Name,
    RelativePath,
    FullPath,
}

impl<'a> NameFilter<'a> {
    pub fn new(text: &str, root: &'a Path, workspace: &'a Path) -> Result<Self> {
        let mut filter = Self { wanted: Vec::new(), unwanted: Vec::new(), bases: [root, workspace] };
        for glob in globs_in(text) {
            match glob.strip_prefix('!') {
                Some(glob) => filter.unwanted.push(Pattern { takes_folders: true, ..Pattern::new(glob)? }),
                None => filter.wanted.push(Pattern::new(glob)?),
            }
        }
        Ok(filter)
    }

    pub fn admits(&self, file: &Path) -> bool {
        let covers = |pattern: &Pattern| {
            let mut folders = file.ancestors().take_while(|folder| *folder != self.bases[0]).skip(1);
            self.matches(pattern, file) || (pattern.takes_folders && folders.any(|path| self.matches(pattern, path)))
        };
        (self.wanted.is_empty() || self.wanted.iter().any(covers)) && !self.unwanted.iter().any(covers)
    }

    fn matches(&self, Pattern { readings, subject, .. }: &Pattern, path: &Path) -> bool {
        match subject {
            Subject::Name => path.file_name().is_some_and(|name| readings.is_match(name)),
            Subject::RelativePath => {
                self.bases.iter().any(|base| path.strip_prefix(base).is_ok_and(|path| readings.is_match(path)))
            }
            Subject::FullPath => readings.is_match(path),
        }
    }
}

impl Pattern {
    fn new(text: &str) -> Result<Self> {
        let takes_folders = !text.rsplit('/').next().unwrap_or_default().contains(['*', '?']);
        let text = text.trim_end_matches('/');
        let build = |glob: &str| {
            GlobBuilder::new(glob.trim_start_matches("./")).literal_separator(true).empty_alternates(true).build()
        };
        // Real paths hold brackets, as `app/[id]/page.tsx` and `{{name}}/` do, so those readings match too.
        let literal = ["[]", "[]{}"].map(|brackets| build(&escape(text, brackets)));
        let mut readings: Vec<_> = literal.into_iter().flatten().collect();
        match build(text) {
            Ok(glob) => readings.push(glob),
            Err(error) if readings.is_empty() => return Err(error.into()),
            Err(_) => {}
        }
        readings.dedup();
        let subject = match text.find('/') {
            None => Subject::Name,
            Some(0) => Subject::FullPath,
            Some(_) => Subject::RelativePath,
        };
        Ok(Self { readings: GlobSet::new(readings)?, subject, takes_folders })
    }
}

/// The globs of a list such as `*.ts,*.tsx` or `*.py !test_*`. A space or a comma may also be part of one name.
fn globs_in(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        depth == 0 && [' ', ','].contains(&character)
    };
    let mut globs: Vec<_> = text.split(is_separator).filter(|glob| !glob.is_empty()).collect();
    if globs.len() < 2 || !globs.iter().all(|glob| glob.contains(['*', '.', '!'])) {
        return vec![text];
    }
    globs.extend(Some(text).filter(|text| !text.contains('!')));
    globs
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
