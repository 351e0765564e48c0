//! `read`: a page of a text file, or an image.

use crate::tool::definition::*;

pub(crate) const BUILTIN: Builtin = Builtin {
    name: "read",
    title: "Read",
    offered: Offered::Always,
    description: "Read a text file, with line numbers, or view an image. Read code before you change it. \
                  Reads and searches issued together run in parallel.",
    parameters: &[
        required("path", Shape::Text, "Absolute, or relative to the workspace"),
        optional("offset", Shape::Count, "First line, from 1"),
        optional("limit", Shape::Count, "Number of lines"),
        optional("encoding", Shape::Text, "Only if not UTF-8"),
    ],
};

/// The arguments of a call of `read`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Read {
    pub path: String,
    pub offset: Option<u64>,
    pub limit: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
}

impl Tool for Read {
    fn flaw(&self) -> Option<String> {
        if_blank("path", &self.path)
    }

    fn access(&self) -> Access {
        Access::to(Intent::Read, [&self.path])
    }

    fn heading(&self) -> Heading {
        Heading::of_file(ToolKind::Read, &self.path, self.offset)
    }
}
