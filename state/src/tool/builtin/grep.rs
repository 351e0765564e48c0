//! `grep`: lines by content.

use crate::tool::definition::*;

pub(crate) const BUILTIN: Builtin = Builtin {
    name: "grep",
    title: "Grep",
    offered: Offered::Always,
    description: "Search file contents, giving path:line:text. Past 100 matches it gives counts by file.",
    parameters: &[
        required("pattern", Shape::Text, "Rust regex, within one line; (?i) ignores case"),
        optional("path", Shape::Text, "File or folder, searched whole; without it, ignored files are skipped"),
        optional("glob", Shape::Text, "Only files that match, such as *.py"),
        optional("context", Shape::Count, "Lines around each match"),
        optional("files_only", Shape::Switch, ""),
    ],
};

/// The arguments of a call of `grep`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grep {
    pub pattern: String,
    pub path: Option<String>,
    pub glob: Option<String>,
    pub context: Option<u64>,
    #[serde(default)]
    pub files_only: bool,
}

impl Tool for Grep {
    fn access(&self) -> Access {
        Access::to(Intent::Read, &self.path)
    }

    fn heading(&self) -> Heading {
        let mut heading = Heading::of_search(&self.pattern, self.path.as_deref());
        if let Some(glob) = &self.glob {
            heading.subject += &format!(" ({glob})");
        }
        heading
    }
}
