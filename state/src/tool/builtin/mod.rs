//! The list of built-in tools. Each has a file here, and those that are `executed` have one in `io/` too.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::definition::Tool;
use super::extension::ExtensionCall;
use super::list_macro::tools;
use super::spec::Builtin;

// The model is offered them in this order.
tools! {
    executed {
        read::Read,
        list::List,
        glob::Glob,
        grep::Grep,
        write::Write,
        edit::Edit,
        apply_patch::ApplyPatch,
        bash::Bash,
        job::Job,
        look::Look,
        fetch::Fetch,
        recall::Recall,
        skill::Skill,
    }
    served_by_the_engine {
        todowrite::TodoWrite,
        question::Questions,
        agent::Agent,
        mcp_lookup::McpLookup,
    }
}
