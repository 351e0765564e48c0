//! The words in which both the chat and an editor put the engine's asks.

use crystal_state::approval::Grant;
use crystal_state::dial::Dial;
use crystal_state::front_end::{Lasting, Topic};

use crate::printable::revealed;

pub const RESUME: &str = "Resume a session";
pub const REWIND: &str = "Go back to before which message?";
pub const RESTORE: &str = "Restore these files too?";
pub const RESTORE_ANSWERS: [&str; 2] = ["Yes, restore them", "No, only go back in the conversation"];
pub const LEFT_ALONE: &str = "changed since, so left alone";
pub const NOT_COVERED: &str = "Changes made by commands are not covered.";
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

/// Why the user is asked for trust.
pub fn trust(changed: bool) -> &'static str {
    if changed {
        "Its hooks, MCP servers, plugins or external tools have changed since you trusted it."
    } else {
        "Crystal will follow its instructions and may run its hooks, MCP servers, plugins and external tools."
    }
}

/// The ways to approve more than one call, if there are `grants` to give.
pub fn lasting_approvals(grants: &[Grant]) -> Vec<(Lasting, String)> {
    if grants.is_empty() {
        return Vec::new();
    }
    let name = |grant: &Grant| if *grant == Grant::Edits { "edits".into() } else { format!("`{grant}`") };
    let scope = grants.iter().map(name).collect::<Vec<_>>().join(", ");
    let scope = revealed(&scope);
    vec![
        (Lasting::Session, format!("Yes, and allow {scope} for this session")),
        (Lasting::Workspace, format!("Yes, and always allow {scope} in this workspace")),
    ]
}
