//! The approval policy, as the engine uses it.

mod commands;
mod grants;
mod table;

use std::path::{Component, Path, PathBuf};

use crystal_state::approval::{ApprovalMode, Case, Grant, Places, Policy, Verdict};
use crystal_state::mode::Mode;
use crystal_state::tool::Invocation;
use crystal_state::workspace::Workspace;
use serde_json::{Value, json};

const HOME: &str = "/home/me";

struct Scene {
    mode: Mode,
    approval: ApprovalMode,
    workspace: Workspace,
    grants: Vec<Grant>,
    sandbox: bool,
}

impl Scene {
    fn new() -> Self {
        Self::at("project")
    }

    fn at(workspace: &str) -> Self {
        let all = |paths: &[&str]| paths.iter().map(|path| Path::new(HOME).join(path)).collect();
        let places = Places {
            readable: all(&[".crystal/output"]),
            writable: all(&[workspace, "/tmp", ".cache"]),
            fenced: all(&[""]),
            hidden: all(&[".crystal"]),
            secret: all(&[".ssh", ".crystal/credentials.json"]),
            sandbox_available: true,
        };
        let workspace = Workspace { path: Path::new(HOME).join(workspace), places, ..Workspace::default() };
        Self { mode: Mode::Work, approval: ApprovalMode::Default, workspace, grants: Vec::new(), sandbox: true }
    }

    /// Judges a call in a world without links.
    fn judge(&self, invocation: &Invocation) -> Verdict {
        let resolve = |path: &String| {
            let path = path.strip_prefix('~').map_or(path.clone(), |rest| format!("{HOME}{rest}"));
            self.workspace.path.join(path).components().fold(PathBuf::new(), |path, part| match part {
                Component::ParentDir => path.parent().map_or(path.clone(), Path::to_owned),
                part => path.join(part),
            })
        };
        let case = Case::new(invocation.tool().access());
        self.judge_case(&case, &case.paths().map(resolve).collect::<Vec<_>>())
    }

    fn judge_resolved(&self, invocation: &Invocation, resolved: &[PathBuf]) -> Verdict {
        self.judge_case(&Case::new(invocation.tool().access()), resolved)
    }

    fn judge_case(&self, case: &Case, resolved: &[PathBuf]) -> Verdict {
        let Self { mode, approval, ref workspace, ref grants, sandbox } = *self;
        let grants = [&grants[..], &workspace.grants];
        Policy { mode, approval, workspace: &workspace.path, places: &workspace.places, grants, sandbox }
            .judge(case, resolved)
    }
}

fn call(name: &str, arguments: Value) -> Invocation {
    Invocation::parse(name, &arguments.to_string()).unwrap()
}

fn bash(command: &str) -> Invocation {
    call("bash", json!({"command": command}))
}

fn read(path: &str) -> Invocation {
    call("read", json!({"path": path}))
}

fn write(path: &str) -> Invocation {
    call("write", json!({"path": path, "content": ""}))
}
