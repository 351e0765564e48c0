//! `grep`: lines by content.

use crate::tool::definition::*;

pub(crate) const BUILTIN: Builtin = Builtin {
    name: "grep",
    title: "Grep",
    offered: Offered::Always,
    description: "Search file contents, giving path:line:text. Prefer it to grep or rg in a shell.",
    parameters: &[
        required("pattern", Shape::Text, "Rust regex, within one line; (?i) ignores case"),
        optional("path", Shape::Text, "File or folder to search"),
        optional("glob", Shape::Text, "Only files that match, such as *.py"),
    ],
};

/// The arguments of a call of `grep`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grep {
    pub pattern: String,
    pub path: Option<String>,
    pub glob: Option<String>,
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
