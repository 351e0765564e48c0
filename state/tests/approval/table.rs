//! Every kind of call in every mode.

use super::*;

/// The verdicts under `default`, `edit`, `review`, `audit` and `full`.
fn row(scene: &mut Scene, invocation: &Invocation) -> String {
    let cell = |approval| {
        scene.approval = approval;
        match scene.judge(invocation) {
            Verdict::Read => "read",
            Verdict::Pass => "pass",
            Verdict::Review(_) => "review",
            Verdict::Ask(_) => "ask",
            Verdict::Refuse(_) => "refuse",
        }
    };
    ApprovalMode::ALL.map(cell).join(" ")
}

const READ: &str = "read read read read read";
const HARMLESS: &str = "pass pass pass pass pass";
const EDIT: &str = "ask pass pass review pass";
const OTHER: &str = "ask ask review review pass";
const PRIVILEGED: &str = "ask ask ask ask ask";
const REFUSED: &str = "refuse refuse refuse refuse refuse";

#[test]
fn every_kind_of_call_has_its_row_in_work_and_in_plan() {
    let unsandboxed = |command| call("bash", json!({"command": command, "unsandboxed": true}));
    for (invocation, work, plan) in [
        (read("src/lib.rs"), READ, READ),
        (read("~/.crystal/output/1/a.txt"), READ, READ),
        (call("list", json!({})), READ, READ),
        (call("glob", json!({"pattern": "*.rs"})), READ, READ),
        (call("grep", json!({"pattern": "x", "path": "src"})), READ, READ),
        (call("todowrite", json!({"todos": []})), READ, READ),
        (call("question", json!({"questions": [{"question": "Which?"}]})), READ, READ),
        (call("recall", json!({"item": 1})), READ, READ),
        (call("skill", json!({"name": "release"})), READ, READ),
        (call("job", json!({"id": 1})), READ, READ),
        (call("agent", json!({"task": "Look", "read_only": true})), READ, READ),
        (bash("git status && git diff"), READ, READ),
        (call("agent", json!({"task": "Fix"})), HARMLESS, REFUSED),
        (call("job", json!({"id": 1, "stop": true})), HARMLESS, REFUSED),
        (call("bash", json!({"command": "ls", "background": true})), HARMLESS, REFUSED),
        (write("src/new.rs"), EDIT, REFUSED),
        (write(".gitignore"), EDIT, REFUSED),
        (call("edit", json!({"path": "a", "old_string": "b", "new_string": "c"})), EDIT, REFUSED),
        (bash("cargo test"), OTHER, REFUSED),
        (bash("cat ../other/notes.txt"), OTHER, OTHER),
        (call("fetch", json!({"url": "https://a.test"})), OTHER, OTHER),
        (call("mcp__db__query", json!({})), OTHER, REFUSED),
        (write("/tmp/scratch.txt"), OTHER, REFUSED),
        (read("../project-two/a"), OTHER, OTHER),
        (read("~/.crystal/config.json"), OTHER, OTHER),
        (read("~/.ssh/id_ed25519.pub"), OTHER, OTHER),
        (call("grep", json!({"pattern": "x", "path": "/etc"})), OTHER, OTHER),
        (write("~/.bashrc"), PRIVILEGED, REFUSED),
        (write("~/.crystal/config.json"), PRIVILEGED, REFUSED),
        (write(".git/hooks/pre-commit"), PRIVILEGED, REFUSED),
        (write("vendor/lib/.GIT/config"), PRIVILEGED, REFUSED),
        (write(".crystal/mcp.json"), PRIVILEGED, REFUSED),
        (write("src/../.mcp.json"), PRIVILEGED, REFUSED),
        (read("~/.crystal/output/2/a.txt"), PRIVILEGED, PRIVILEGED),
        (unsandboxed("ls"), PRIVILEGED, REFUSED),
        (read("~/.ssh/id_ed25519"), REFUSED, REFUSED),
        (read("../.crystal/credentials.json"), REFUSED, REFUSED),
        (write("~/.ssh/config"), REFUSED, REFUSED),
        (call("list", json!({"path": "~/.ssh"})), REFUSED, REFUSED),
        (bash("cp \"$HOME/.ssh/id_rsa\" ."), REFUSED, REFUSED),
        (bash("echo \"$(base64 < ~/.ssh/id_rsa)\""), REFUSED, REFUSED),
        (bash("cd ~ && cat .ssh/id_rsa"), REFUSED, REFUSED),
        (unsandboxed("tool --key=/home/me/.ssh/id_rsa"), REFUSED, REFUSED),
    ] {
        assert_eq!(row(&mut Scene::new(), &invocation), work, "{invocation:?}");
        assert_eq!(row(&mut Scene { mode: Mode::Plan, ..Scene::new() }, &invocation), plan, "Plan: {invocation:?}");
    }
}

#[test]
fn with_the_sandbox_off_privileged_calls_are_ordinary() {
    let mut scene = Scene { sandbox: false, ..Scene::new() };
    assert_eq!(row(&mut scene, &write("~/.bashrc")), OTHER);
    assert_eq!(row(&mut scene, &call("bash", json!({"command": "make", "unsandboxed": true}))), OTHER);
    assert_eq!(row(&mut scene, &read("~/.ssh/id_rsa")), REFUSED);
}

#[test]
fn a_workspace_does_not_open_the_home_and_keys_inside_it() {
    let mut scene = Scene::at("");
    assert_eq!(row(&mut scene, &write("notes.txt")), EDIT);
    assert_eq!(row(&mut scene, &write(".crystal/permissions.json")), PRIVILEGED);
    assert_eq!(row(&mut scene, &read(".crystal/sessions/1.json")), OTHER);
    assert_eq!(row(&mut scene, &read(".ssh/id_rsa")), REFUSED);
    assert_eq!(row(&mut scene, &bash("grep -r PRIVATE")), READ);
    scene.workspace.places.sandbox_available = false;
    assert_eq!(row(&mut scene, &bash("grep -r PRIVATE")), OTHER);
}

#[test]
fn the_space_is_a_workspace_though_it_is_inside_the_home() {
    let mut scene = Scene::at(".crystal/space");
    assert_eq!(row(&mut scene, &write("/home/me/.crystal/space/notes.txt")), EDIT);
    assert_eq!(row(&mut scene, &read("notes.txt")), READ);
    assert_eq!(row(&mut scene, &write("../config.json")), PRIVILEGED);
    assert_eq!(row(&mut Scene::at(".crystal"), &write("config.json")), PRIVILEGED);
}

#[test]
fn a_path_counts_by_where_it_leads() {
    let scene = Scene { approval: ApprovalMode::Edit, ..Scene::new() };
    assert!(matches!(scene.judge_resolved(&read("link"), &["/home/me/.ssh/id_rsa".into()]), Verdict::Refuse(_)));
    assert!(matches!(scene.judge_resolved(&write("link"), &["/home/me/project/.git/config".into()]), Verdict::Ask(_)));
    assert!(matches!(scene.judge_resolved(&write(".crystal/a"), &["/home/me/project/b/a".into()]), Verdict::Ask(_)));
}

#[test]
fn paths_that_were_not_resolved_never_pass() {
    let scene = Scene { approval: ApprovalMode::Full, sandbox: false, ..Scene::new() };
    for invocation in [read("a"), write("a"), bash("cat a")] {
        assert!(matches!(scene.judge_resolved(&invocation, &[]), Verdict::Ask(_)));
    }
    assert!(matches!(scene.judge_resolved(&bash("cat a b"), &["/home/me/project/a".into()]), Verdict::Ask(_)));
}

#[test]
fn an_edit_through_a_link_names_the_file_that_it_changes() {
    let warning = |spelled| match Scene::new().judge_resolved(&write(spelled), &["/home/me/project/src/a".into()]) {
        Verdict::Ask(concern) => concern.warning,
        verdict => panic!("{verdict:?}"),
    };
    assert_eq!(warning("link").as_deref(), Some("That path leads to src/a"));
    assert_eq!(["src/a", "./src//a", "/home/me/project/src/a"].map(warning), [None, None, None]);
}

#[test]
fn every_target_is_judged_wherever_it_stands() {
    use crystal_state::tool::{Access, Intent};

    let scene = Scene { approval: ApprovalMode::Edit, ..Scene::new() };
    let judge = |paths: [&str; 2]| {
        let resolved = paths.map(|path| scene.workspace.path.join(path));
        scene.judge_case(&Case::new("edit", Access::to(Intent::Edit, paths)), &resolved)
    };
    assert_eq!(judge(["a", "b"]), Verdict::Pass);
    for paths in [["a", ".git/config"], [".git/config", "a"], ["a", "/etc/b"]] {
        assert!(matches!(judge(paths), Verdict::Ask(concern) if concern.grants.is_empty()), "{paths:?}");
    }
    assert!(matches!(judge([".git/config", "/home/me/.ssh/id_rsa"]), Verdict::Refuse(_)));
}
