//! The paths that rules, and instructions for some files only, are about.

use std::path::Path;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use unicode_normalization::UnicodeNormalization;

/// The paths that match some absolute globs, and all that lies in the folders among them.
///
/// An `é` matches whether it is one character or, as in names that come from macOS, a letter and an accent.
#[derive(Clone, Debug, Default)]
pub struct PathSet(GlobSet);

impl PathSet {
    pub fn new(globs: &[String]) -> Self {
        let mut set = GlobSetBuilder::new();
        for glob in globs {
            let folder: String = glob.strip_suffix("/**").unwrap_or(glob).nfc().collect();
            for pattern in [&folder, &format!("{folder}/**")] {
                // The usual disks of macOS ignore case.
                let ignores_case = cfg!(target_os = "macos");
                if let Ok(glob) =
                    GlobBuilder::new(pattern).literal_separator(true).case_insensitive(ignores_case).build()
                {
                    set.add(glob);
                }
            }
        }
        Self(set.build().unwrap_or_default())
    }

    pub fn contains(&self, path: &Path) -> bool {
        match path.to_str().filter(|text| !text.is_ascii()) {
            Some(text) => self.0.is_match(text.nfc().collect::<String>()),
            None => self.0.is_match(path),
        }
    }
}
