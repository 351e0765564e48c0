//! `list`: the names in a folder.

use crate::tool::definition::*;

pub(crate) const BUILTIN: Builtin = Builtin {
    name: "list",
    title: "List",
    offered: Offered::Always,
    description: "List a folder, by default the workspace.",
    parameters: &[optional("path", Shape::Text, "")],
};

/// The arguments of a call of `list`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct List {
    pub path: Option<String>,
}

impl Tool for List {
    fn access(&self) -> Access {
        Access::to(Intent::Read, &self.path)
    }

    fn heading(&self) -> Heading {
        Heading::new(ToolKind::Read, self.path.as_deref().unwrap_or("."))
    }
}
