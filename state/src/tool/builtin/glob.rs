//! `glob`: files by name.

use crate::tool::definition::*;

pub(crate) const BUILTIN: Builtin = Builtin {
    name: "glob",
    title: "Glob",
    offered: Offered::Always,
    description: "Find files by name: `*.rs` at any depth, or a path pattern such as `src/**/*.{ts,tsx}`.",
    parameters: &[required("pattern", Shape::Text, ""), optional("path", Shape::Text, "As for grep")],
};

/// The arguments of a call of `glob`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Glob {
    pub pattern: String,
    pub path: Option<String>,
}

impl Tool for Glob {
    fn access(&self) -> Access {
        Access::to(Intent::Read, &self.path)
    }

    fn heading(&self) -> Heading {
        Heading::of_search(&self.pattern, self.path.as_deref())
    }
}
