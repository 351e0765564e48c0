//! `job`: a command that runs in the background.

use crate::tool::definition::*;

pub(crate) const BUILTIN: Builtin = Builtin {
    name: "job",
    title: "Job",
    offered: Offered::InWork,
    description: "Get a background command's status and new output, or stop it.",
    parameters: &[required("id", Shape::Count, ""), optional("stop", Shape::Switch, "")],
};

/// The arguments of a call of `job`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub id: u64,
    #[serde(default)]
    pub stop: bool,
}

impl Tool for Job {
    fn access(&self) -> Access {
        Access::running(if self.stop { Runs::Harmless } else { Runs::Nothing })
    }

    fn heading(&self) -> Heading {
        Heading::new(ToolKind::Run, if self.stop { format!("stop {}", self.id) } else { self.id.to_string() })
    }
}
