//! The one dispatch from an operation to its executor.

use crystal_state::tool::Operation;

use super::context::Executor;

/// Declares each tool's file, and the match that leads to it. The compiler refuses a list that lacks a tool.
macro_rules! executors {
    ($($Tool:ident in $file:ident,)*) => {
        $(mod $file;)*

        pub fn executor(operation: &Operation) -> &dyn Executor {
            match operation {
                $(Operation::$Tool(call) => call,)*
                Operation::Extension(call) => call,
            }
        }
    };
}

executors! {
    Read in read,
    List in list,
    Glob in glob,
    Grep in grep,
    Write in write,
    Edit in edit,
    ApplyPatch in apply_patch,
    Bash in bash,
    Job in job,
    Look in look,
    Fetch in fetch,
    Recall in recall,
    Skill in skill,
}
