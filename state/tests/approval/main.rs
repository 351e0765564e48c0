//! The approval policy, as the engine uses it.

mod commands;
mod grants;
mod rules;
mod table;

use std::path::{Component, Path, PathBuf};

use crystal_state::approval::{ApprovalMode, Case, Grant, Places, Policy, Rules, Terms, Verdict};
use crystal_state::mode::Mode;
use crystal_state::tool::{Findings, Invocation};
use crystal_state::workspace::Workspace;
use serde_json::{Value, json};

const HOME: &str = "/home/me";
/// All that exists in a workspace.
const FILES: [&str; 4] = ["src/main.py", "Makefile", "README.md", "notes.txt"];
const FOLDERS: [&str; 3] = ["", "src", "../library"];

struct Scene {
    mode: Mode,
    approval: ApprovalMode,
    workspace: Workspace,
    grants: Vec<Grant>,
    rules: Rules,
    sandbox: bool,
}

impl Scene {
    fn new() -> Self {
        Self::at("project")
    }

    fn at(workspace: &str) -> Self {
        let all = |paths: &[&str]| paths.iter().map(|path| Path::new(HOME).join(path)).collect();
        let places = Places {
            readable: all(&[".crystal/output/1"]),
            temporary: all(&["/tmp"]),
            records: all(&[".crystal/output"]),
            writable: all(&[workspace, "/tmp", ".cache"]),
            fenced: all(&[""]),
            hidden: all(&[".crystal"]),
            secret: all(&[".ssh", ".crystal/credentials.json"]),
            sandbox_available: true,
            ..Places::default()
        };
        let workspace = Workspace { path: Path::new(HOME).join(workspace), places, ..Workspace::default() };
        Self {
            mode: Mode::Work,
            approval: ApprovalMode::Default,
            workspace,
            grants: Vec::new(),
            rules: Rules::default(),
            sandbox: true,
        }
    }

    /// Where `path` leads in a world without links.
    fn resolve(&self, path: &str) -> PathBuf {
        let path = path.strip_prefix('~').map_or(path.to_owned(), |rest| format!("{HOME}{rest}"));
        self.workspace.path.join(path).components().fold(PathBuf::new(), |path, part| match part {
            Component::ParentDir => path.parent().map_or(path.clone(), Path::to_owned),
            part => path.join(part),
        })
    }

    fn judge(&self, invocation: &Invocation) -> Verdict {
        let case = Case::of(invocation);
        self.judge_case(&case, &case.paths().map(|path| self.resolve(path)).collect::<Vec<_>>())
    }

    fn judge_resolved(&self, invocation: &Invocation, resolved: &[PathBuf]) -> Verdict {
        self.judge_case(&Case::of(invocation), resolved)
    }

    fn judge_case(&self, case: &Case, resolved: &[PathBuf]) -> Verdict {
        let Self { mode, approval, ref workspace, ref grants, ref rules, sandbox } = *self;
        let existing = |names: &[&str]| names.iter().map(|name| self.resolve(name)).collect();
        let findings = Findings {
            paths: resolved.to_vec(),
            files: existing(&FILES),
            folders: existing(&FOLDERS),
            ..Findings::default()
        };
        let terms = Terms {
            mode,
            approval,
            workspace: &workspace.path,
            root: &workspace.path,
            places: &workspace.places,
            added: &[],
            grants: [grants, &workspace.grants],
            rules: [rules, &workspace.rules],
            sandbox,
        };
        Policy::new(terms).judge(case, &findings)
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
