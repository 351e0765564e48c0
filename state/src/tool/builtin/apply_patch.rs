//! `apply_patch`: changes to several files, in the form that OpenAI's models are trained on.

use super::edit::Replacement;
use super::write::{self, Write};
use crate::Text;
use crate::tool::access::Target;
use crate::tool::definition::*;
use crate::tool::patch::{self, Action, Section};

/// A protocol that can take a call as plain text declares this tool in that way.
pub const NAME: &str = "apply_patch";

pub(crate) const BUILTIN: Builtin = Builtin {
    name: NAME,
    title: "Patch",
    offered: Offered::WhenUseful,
    description: "Edit, add, move or delete files, all or none. Between `*** Begin Patch` and `*** End Patch`, give \
                  sections `*** Add File: PATH`, `*** Delete File: PATH` or `*** Update File: PATH` (then optionally \
                  `*** Move to: PATH`). A hunk starts with `@@` or `@@ line above it`, and its lines with space, - or +.",
    parameters: &[required("input", Shape::Text, "The patch")],
};

/// The arguments of a call of `apply_patch`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApplyPatch {
    pub input: Text,
}

impl ApplyPatch {
    /// There are none only in a call that has a flaw.
    pub fn sections(&self) -> Vec<Section<'_>> {
        patch::parse(&self.input).unwrap_or_default()
    }
}

impl Tool for ApplyPatch {
    fn flaw(&self) -> Option<String> {
        patch::parse(&self.input).err()
    }

    fn access(&self) -> Access {
        let mut targets = Vec::new();
        for Section { path, action } in self.sections() {
            let intent = if matches!(action, Action::Add(_)) { Intent::Replace } else { Intent::Edit };
            targets.push(Target { path: path.into(), intent });
            if let Action::Update { move_to: Some(path), .. } = action {
                targets.push(Target { path: path.into(), intent });
            }
        }
        Access { targets, ..Access::default() }
    }

    fn heading(&self) -> Heading {
        let sections = self.sections();
        let name = |Section { path, action }: &Section| match action {
            Action::Update { move_to: Some(destination), .. } => format!("{path} → {destination}"),
            Action::Delete => format!("{path} (deleted)"),
            Action::Add(_) | Action::Update { .. } => (*path).to_owned(),
        };
        let first = sections.first().map_or("", |section| section.path);
        let subject = sections.iter().map(name).collect::<Vec<_>>().join(", ");
        Heading { subject, ..Heading::of_file(ToolKind::Edit, first, None) }
    }

    /// A hunk is an `edit`. A new file is a `write`, and a file that goes away is a `write` of nothing.
    fn equivalents(&self) -> Vec<Equivalent> {
        let write = |path: &str, content: &str| {
            Equivalent::new(&write::BUILTIN, Write { path: path.into(), content: content.into() })
        };
        let removal = |path| Equivalent { is_removal: true, ..write(path, "") };
        let mut calls = Vec::new();
        for Section { path, action } in self.sections() {
            match action {
                Action::Add(content) => calls.push(write(path, &content)),
                Action::Delete => calls.push(removal(path)),
                Action::Update { move_to, hunks } => {
                    calls.extend(move_to.into_iter().flat_map(|destination| [removal(path), write(destination, "")]));
                    for hunk in hunks {
                        let [old_string, new_string] =
                            [hunk.before(), hunk.after()].map(|lines| lines.join("\n").into());
                        let replacement = Replacement { old_string, new_string, replace_all: false };
                        calls.push(replacement.as_call(move_to.unwrap_or(path)));
                    }
                }
            }
        }
        calls
    }
}
