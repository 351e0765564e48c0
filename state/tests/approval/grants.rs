//! What a remembered answer covers.

use super::*;

fn offered(scene: &Scene, invocation: &Invocation) -> Vec<Grant> {
    match scene.judge(invocation) {
        Verdict::Ask(concern) => concern.grants,
        verdict => panic!("{invocation:?} got {verdict:?}"),
    }
}

fn granting(commands: &[&str]) -> Scene {
    Scene { grants: commands.iter().map(|command| Grant::Command(command.to_string())).collect(), ..Scene::new() }
}

#[test]
fn a_grant_names_a_program_and_its_subcommand() {
    for (command, grant) in [
        ("cargo test --workspace 2>&1 | tail -20", "cargo test"),
        ("cd web && RUST_LOG=debug npm run build -- --watch", "npm run build"),
        ("git commit -m 'Fix it'", "git commit"),
        ("git stash pop", "git stash pop"),
        ("gh pr view 12", "gh pr view"),
        ("make", "make"),
        ("make check -j2", "make check"),
        ("pytest tests", "pytest"),
        ("python3.12 -m pytest -x", "python3.12 -m pytest"),
        ("uv run python tools/report.py --all", "uv run python tools/report.py"),
        ("npx tsc --noEmit", "npx tsc"),
        ("./run.sh --fast", "./run.sh"),
    ] {
        assert_eq!(offered(&Scene::new(), &bash(command)), [Grant::Command(grant.into())]);
        assert_eq!(granting(&[grant]).judge(&bash(command)), Verdict::Pass);
    }
}

#[test]
fn no_grant_covers_a_shell_an_interpreter_or_what_is_not_understood() {
    let scene = granting(&["bash", "python3", "git", "env", "echo", "sed", "cargo test", "uv run"]);
    for command in [
        "bash",
        "/bin/bash -c make",
        "python3 -c 'print(1)'",
        "python3 - < a.py",
        "node -e 1",
        "perl5.36 -e 1",
        "lua -e 1",
        "Rscript -e 1",
        "pwsh -Command ls",
        "tclsh",
        "fish /dev/stdin",
        "uv run python -c 1",
        "npx -y anything",
        "env make",
        "sudo make",
        "git -c a=b log",
        "sed -i s/a/b/ f",
        "echo hi > f",
        "cargo test > f",
        "cargo test $(touch x)",
        "cargo test &",
        "RUSTC=./x cargo test",
        "cargo test --manifest-path ../other/Cargo.toml",
        "export PATH=.; cargo test",
    ] {
        assert_eq!(offered(&scene, &bash(command)), [], "{command}");
    }
}

#[test]
fn each_part_of_a_chain_needs_its_own_grant() {
    let scene = granting(&["cargo build", "git fetch"]);
    assert_eq!(offered(&scene, &bash("touch x && ls && cargo build")), [Grant::Command("touch".into())]);
    assert_eq!(scene.judge(&bash("git fetch && git status && cargo build")), Verdict::Pass);
}

#[test]
fn a_grant_does_not_spread_to_other_subcommands() {
    let scene = granting(&["git log", "make"]);
    assert_eq!(offered(&scene, &bash("git push")), [Grant::Command("git push".into())]);
    assert_eq!(offered(&scene, &bash("make deploy")), [Grant::Command("make deploy".into())]);
}

#[test]
fn a_grant_never_covers_a_privileged_call() {
    let mut scene = granting(&["make"]);
    assert_eq!(offered(&scene, &write("a")), [Grant::Edits]);
    scene.workspace.grants.push(Grant::Edits);
    assert_eq!(scene.judge(&write("a")), Verdict::Pass);
    for invocation in
        [write(".git/config"), write("/tmp/a"), call("bash", json!({"command": "make", "unsandboxed": true}))]
    {
        assert_eq!(offered(&scene, &invocation), []);
    }
}
