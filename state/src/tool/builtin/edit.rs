//! `edit`: exact text in a file.

use crate::Text;
use crate::tool::definition::*;

pub(crate) const BUILTIN: Builtin = Builtin {
    name: "edit",
    title: "Edit",
    offered: Offered::InWork,
    description: "Replace exact text in a file. Copy old_string with its indentation but without line numbers, \
                  and with just enough context to match once.",
    parameters: &[
        required("path", Shape::Text, ""),
        required("old_string", Shape::Text, ""),
        required("new_string", Shape::Text, ""),
        optional("replace_all", Shape::Switch, "Replace every match"),
    ],
};

/// The arguments of a call of `edit`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub path: String,
    pub old_string: Text,
    pub new_string: Text,
    #[serde(default)]
    pub replace_all: bool,
}

impl Tool for Edit {
    fn flaw(&self) -> Option<&'static str> {
        if self.path.is_empty() {
            Some("`path` is empty")
        } else if self.old_string.is_empty() {
            Some("`old_string` is empty; to create a file, use `write`")
        } else if self.old_string == self.new_string {
            Some("`old_string` and `new_string` are the same")
        } else {
            None
        }
    }

    fn access(&self) -> Access {
        Access::to(Intent::Edit, [&self.path])
    }

    fn heading(&self) -> Heading {
        Heading::of_file(ToolKind::Edit, &self.path, None)
    }
}
