//! `look`: in Plan mode, which has no `bash`, a command that is proven only to read.

use super::bash::{self, Bash};
use crate::Text;
use crate::tool::definition::*;

pub(crate) const BUILTIN: Builtin = Builtin {
    name: "look",
    title: "Look",
    offered: Offered::InPlan,
    description: "Run a shell command that only reads, such as git log, blame, show or diff, wc or jq. Pipes work.",
    parameters: &[required("command", Shape::Text, "")],
};

/// The arguments of a call of `look`. The policy refuses a command that it cannot prove to only read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look {
    pub command: Text,
}

impl Look {
    pub fn as_bash(&self) -> Bash {
        Bash::plain(self.command.clone())
    }
}

impl Tool for Look {
    fn flaw(&self) -> Option<String> {
        self.as_bash().flaw()
    }

    fn access(&self) -> Access {
        self.as_bash().access()
    }

    fn heading(&self) -> Heading {
        self.as_bash().heading()
    }

    fn equivalents(&self) -> Vec<Equivalent> {
        vec![Equivalent::new(&bash::BUILTIN, self.as_bash())]
    }
}
