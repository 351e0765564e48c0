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
        optional("old_string", Shape::Text, ""),
        optional("new_string", Shape::TextOrEmpty, ""),
        optional("replace_all", Shape::Switch, ""),
        optional(
            "edits",
            Shape::List(&[
                required("old_string", Shape::Text, ""),
                required("new_string", Shape::Text, ""),
                optional("replace_all", Shape::Switch, ""),
            ]),
            "Several replacements, made in order, all or none",
        ),
    ],
};

/// The arguments of a call of `edit`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub path: String,
    old_string: Option<Text>,
    new_string: Option<Text>,
    #[serde(default)]
    replace_all: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    edits: Vec<Replacement>,
}

/// One exchange of text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replacement {
    pub old_string: Text,
    pub new_string: Text,
    #[serde(default)]
    pub replace_all: bool,
}

impl Edit {
    /// In the order in which they are made.
    pub fn replacements(&self) -> Vec<Replacement> {
        let own = self.old_string.clone().zip(self.new_string.clone());
        let own =
            own.map(|(old_string, new_string)| Replacement { old_string, new_string, replace_all: self.replace_all });
        // With no replacement of its own beside it, the call's `replace_all` can only be meant for the list.
        let is_for_all = self.replace_all && own.is_none();
        let listed =
            self.edits.iter().map(|edit| Replacement { replace_all: edit.replace_all || is_for_all, ..edit.clone() });
        own.into_iter().chain(listed).collect()
    }
}

impl Replacement {
    /// The call of `edit` that makes only this replacement.
    pub(super) fn as_call(&self, path: &str) -> Equivalent {
        let Self { old_string, new_string, replace_all } = self.clone();
        let (old_string, new_string) = (Some(old_string), Some(new_string));
        Equivalent::new(&BUILTIN, Edit { path: path.into(), old_string, new_string, replace_all, edits: Vec::new() })
    }
}

impl Tool for Edit {
    fn flaw(&self) -> Option<String> {
        let replacements = self.replacements();
        let lacks_old = self.old_string.is_none() && self.new_string.as_ref().is_some_and(|new| !new.is_empty());
        let flaw = if self.old_string.is_some() && self.new_string.is_none() {
            "`new_string` is missing"
        } else if lacks_old || replacements.is_empty() || replacements.iter().any(|edit| edit.old_string.is_empty()) {
            "`old_string` is empty; to create a file, use `write`"
        } else if replacements.iter().all(|edit| edit.old_string == edit.new_string) {
            "`old_string` and `new_string` are the same"
        } else {
            return if_blank("path", &self.path);
        };
        Some(flaw.into())
    }

    fn access(&self) -> Access {
        Access::to(Intent::Edit, [&self.path])
    }

    fn heading(&self) -> Heading {
        Heading::of_file(ToolKind::Edit, &self.path, None)
    }

    fn equivalents(&self) -> Vec<Equivalent> {
        self.replacements().iter().map(|replacement| replacement.as_call(&self.path)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replace_all_beside_a_list_alone_holds_for_the_list() {
        let call = r#"{"path": "a", "replace_all": true, "edits": [{"old_string": "b", "new_string": "c"}]}"#;
        assert!(serde_json::from_str::<Edit>(call).unwrap().replacements()[0].replace_all);
    }
}
