//! `skill`: a skill's instructions.

use crate::tool::definition::*;

pub(crate) const NAME: &str = "skill";

pub(crate) const BUILTIN: Builtin = Builtin {
    name: NAME,
    title: "Skill",
    offered: Offered::WhenUseful,
    description: "Load a listed skill's instructions. Do so before starting a task that it covers.",
    parameters: &[required("name", Shape::Text, "")],
};

/// The arguments of a call of `skill`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    pub name: String,
}

impl Tool for Skill {
    fn access(&self) -> Access {
        Access::default()
    }

    fn heading(&self) -> Heading {
        Heading::new(ToolKind::Read, &self.name)
    }
}
