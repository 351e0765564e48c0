//! `write`: a whole file.

use crate::Text;
use crate::tool::definition::*;

pub(crate) const BUILTIN: Builtin = Builtin {
    name: "write",
    title: "Write",
    offered: Offered::InWork,
    description: "Create a file, with its folders, or replace all of one that you have read whole. \
                  To change part of a file, use edit.",
    parameters: &[required("path", Shape::Text, ""), required("content", Shape::Text, "")],
};

/// The arguments of a call of `write`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Write {
    pub path: String,
    pub content: Text,
}

impl Tool for Write {
    fn flaw(&self) -> Option<String> {
        if_blank("path", &self.path)
    }

    fn access(&self) -> Access {
        Access::to(Intent::Replace, [&self.path])
    }

    fn heading(&self) -> Heading {
        Heading::of_file(ToolKind::Edit, &self.path, None)
    }
}
