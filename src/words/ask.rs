//! The words in which both the chat and an editor put the engine's asks.

use crystal_state::approval::Grant;
use crystal_state::dial::Dial;
use crystal_state::front_end::{Lasting, Sandboxing, Topic};

use crate::printable::revealed;

pub const RESUME: &str = "Resume a session";
pub const REWIND: &str = "Go back to before which message?";
pub const RESTORE: &str = "Restore these files too?";
pub const RESTORE_ANSWERS: [&str; 2] = ["Yes, restore them", "No, only go back in the conversation"];
pub const RESTORE_IS_SAFE: &str =
    "An edit of yours during a command counts as the command's. /redo brings all this back.";
pub const TRUST_ANSWERS: [&str; 2] = ["Yes, trust it", "No"];

pub fn topic(topic: Topic) -> &'static str {
    match topic {
        Topic::Model => "Model",
        Topic::Dial(Dial::Thinking) => "Thinking level",
        Topic::Dial(Dial::Context) => "Context window",
        Topic::Dial(Dial::Tier) => "Service tier",
        Topic::Dial(Dial::Speed) => "Speed",
        Topic::Approval => "Approval mode",
        Topic::GrantToRemove => "Remove a permission",
        Topic::PromptSet => "Prompt set",
        Topic::PromptAttachment => "Prompt attachment",
    }
}

/// Why the user is asked for trust, and then a line for each of the first `programs` that it would let run.
pub fn trust(changed: bool, programs: &[String]) -> (&'static str, Vec<String>) {
    const MOST_NAMED: usize = 12;
    let reason = match (changed, programs.is_empty()) {
        (true, true) => "Its hooks, MCP servers, plugins or external tools have changed since you trusted it.",
        (true, false) => {
            "Its extensions have changed since you trusted it. Crystal will run these outside the sandbox:"
        }
        (false, true) => "Crystal will follow its instructions. It has no hooks, MCP servers or external tools to run.",
        (false, false) => "Crystal will follow its instructions, and run these outside the sandbox:",
    };
    let named = programs.iter().take(MOST_NAMED).map(|program| revealed(program).to_string());
    let more = programs.len().checked_sub(MOST_NAMED).filter(|more| *more > 0);
    (reason, named.chain(more.map(|more| format!("and {more} more, in .crystal/, .claude/ and .mcp.json"))).collect())
}

/// The label of the plain approval, and that of the choice to leave the sandbox if there is one.
pub fn single_approvals(sandboxing: Sandboxing) -> (&'static str, Option<&'static str>) {
    match sandboxing {
        Sandboxing::None => ("Yes", None),
        Sandboxing::Inside => ("Yes", Some("Run it once outside the sandbox, with access to all your files and keys")),
        Sandboxing::Outside => ("Yes, outside the sandbox, with access to all your files and keys", None),
    }
}

/// The ways to approve more than one call, if there are `grants` to give.
pub fn lasting_approvals(grants: &[Grant]) -> Vec<(Lasting, String)> {
    if grants.is_empty() {
        return Vec::new();
    }
    let name = |grant: &Grant| match grant {
        Grant::Command(name) | Grant::Tool(name) => format!("`{name}`"),
        Grant::Exact(_) => "exactly this command".into(),
        Grant::Edits => "edits".into(),
        Grant::Input(_) | Grant::Site(_) | Grant::Reading(_) | Grant::Folder(_) | Grant::FullApproval => {
            grant.to_string()
        }
    };
    let scope = grants.iter().map(name).collect::<Vec<_>>().join(", ");
    let scope = revealed(&scope);
    vec![
        (Lasting::Session, format!("Yes, and allow {scope} for this session")),
        (Lasting::Workspace, format!("Yes, and always allow {scope} in this workspace")),
    ]
}
