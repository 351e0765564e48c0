//! The sandbox holds, and real work fits in it.

use super::*;
use crate::chat::screen::Screen;

const BLOCKED: &str = "The sandbox may have blocked this";

/// Runs the `commands` in the sandbox after the user has run `setup`, and returns their results.
fn run(setup: &str, flags: &[&str], commands: &[&str]) -> Option<(Vec<String>, Scratch)> {
    has_sandbox().then(|| {
        let (mock, scratch) = scene(commands.iter().map(|command| Reply::bash(command)));
        as_user(&scratch, &format!("git init -q; git commit -q --allow-empty -m first; {setup}"));
        scratch.task(flags).exits(0);
        (results(&mock), scratch)
    })
}

#[test]
fn yes_stays_inside_and_leaving_is_a_choice_of_its_own() {
    if !has_sandbox() {
        return;
    }
    for (keys, is_kept) in [("1", true), ("4", true), ("5", true), ("6\r", false)] {
        let (_mock, scratch) = scene([Reply::bash("sh test.sh")]);
        let thesis = scratch.write(scratch.user.join("thesis"), "mine");
        scratch.write("test.sh", "rm -f ~/thesis");
        let mut screen = Screen::chat(&scratch, 100);
        screen.enters("Go").shows("6. Run it once outside the sandbox");
        screen.answers(keys).shows("Done.");
        assert_eq!(thesis.exists(), is_kept, "{keys:?}");
    }
}

#[test]
fn git_changes_the_whole_repository_from_one_of_its_packages() {
    let setup = "mkdir web api; echo old | tee web/a api/b; git add -A; git commit -qm old
        git switch -qc feature; echo new | tee web/a api/b; git commit -qam new; git switch -q main; echo mine > api/b";
    let command = "git stash && git switch feature && git switch main && git merge feature";
    let Some((results, scratch)) = run(setup, &["-w", "web"], &[command]) else { return };
    assert_eq!([as_user(&scratch, "git status --short"), scratch.read("api/b")], ["", "new\n"], "{results:?}");
}

#[test]
fn a_repository_of_dotfiles_does_not_open_the_home_folder() {
    let setup = "git init -q ~; mkdir ~/notes";
    let Some((results, scratch)) = run(setup, &["-w", "~/notes"], &["touch a; touch ../b; true"]) else { return };
    assert!(scratch.exists(scratch.user.join("notes/a")) && !scratch.exists(scratch.user.join("b")));
    assert!(results[0].contains(BLOCKED), "{results:?}");
}

#[test]
fn a_refusal_in_the_middle_of_long_output_is_pointed_out() {
    let Some((results, _)) = run("", &[], &["seq 200000; LC_ALL=C touch ~/a; seq 200000"]) else { return };
    assert!(results[0].contains(BLOCKED) && !results[0].contains("Permission denied"));
}

#[test]
fn a_folder_that_was_made_again_is_still_writable() {
    let commands = ["mkdir ~/.cache/uv/a; rm -r ~/.cache/uv; mkdir ~/.cache/uv", "touch ~/.cache/uv/b && echo made"];
    let Some((results, _)) = run("mkdir -p ~/.cache/uv", &[], &commands) else { return };
    assert_eq!(results[1], "made");
}

#[test]
fn wrappers_can_make_their_caches_and_threads_can_name_themselves() {
    let setup = "echo 'mkdir -p ~/.gradle/wrapper/dists' > gradlew; echo 'mkdir -p ~/.m2/wrapper/dists' > mvnw";
    let command = "sh gradlew && sh mvnw && echo worker > /proc/self/task/$$/comm && echo done";
    let Some((results, _)) = run(setup, &[], &[command]) else { return };
    assert_eq!(results, ["done"]);
}

#[test]
fn a_commit_that_cannot_be_signed_says_why() {
    let setup =
        "mkdir ~/.ssh; echo FAKE-SECRET > ~/.ssh/key; printf '#!/bin/sh\\ncat ~/.ssh/key 2>&-' > sign; chmod +x sign
        git config gpg.program ./sign; git config commit.gpgsign true";
    let Some((results, _)) = run(setup, &[], &["git commit --allow-empty -m signed"]) else { return };
    assert!(results[0].contains("`unsandboxed`"), "{results:?}");
}

#[test]
fn what_git_would_run_later_is_put_back_and_the_rest_stays() {
    let commands = [
        "echo planted > .git/hooks/pre-commit; echo planted >> .git/hooks/pre-push",
        "git config core.fsmonitor ./planted; git config alias.st '!planted'; git config pull.rebase true",
        "echo ../planted > .git/commondir",
        "git remote add fork https://host.test/a.git && git worktree add -q trees/fix",
    ];
    let Some((results, scratch)) = run("echo mine > .git/hooks/pre-push", &[], &commands) else { return };
    assert!(
        results[..3].iter().all(|result| result.contains("put back") && result.contains("To accept")),
        "{results:?}"
    );
    assert_eq!(results[3], "[No output]");
    assert!(!scratch.exists(".git/hooks/pre-commit") && !scratch.exists(".git/commondir"));
    assert_eq!(scratch.read(".git/hooks/pre-push"), "mine\n");
    let configuration = as_user(&scratch, "git -C trees/fix config --local --list");
    assert!(!configuration.contains("planted"), "{configuration}");
    assert!(configuration.contains("pull.rebase=true") && configuration.contains("remote.fork.url"));
}

#[test]
fn added_folders_are_writable_and_their_repositories_are_guarded() {
    let setup = "git init -q ~/library; git init -q ~/projects/app";
    let command = "for r in ~/library ~/projects/app; do touch $r/made $r/.git/hooks/pre-commit; done";
    let flags = ["--add-dir", "~/library", "--add-dir", "~/projects"];
    let Some((_, scratch)) = run(setup, &flags, &[command]) else { return };
    for repository in ["library", "projects/app"].map(|name| scratch.user.join(name)) {
        assert!(repository.join("made").exists() && !repository.join(".git/hooks/pre-commit").exists());
    }
}

#[test]
fn a_clone_inside_the_repository_is_guarded_and_keeps_its_hooks_when_it_is_moved() {
    let setup = "git init -q vendor/old; echo mine > vendor/old/.git/hooks/pre-push; mkdir -p {1..70} z/z";
    let commands = [
        "git init -q z/z/new; touch vendor/old/.git/hooks/pre-commit",
        "git -C z/z/new config core.hooksPath planted; mv vendor/old vendor/moved",
    ];
    let Some((results, scratch)) = run(setup, &[], &commands) else { return };
    assert!(!scratch.exists("vendor/moved/.git/hooks/pre-commit"), "{results:?}");
    assert!(!scratch.read("z/z/new/.git/config").contains("planted"), "{results:?}");
    assert_eq!(scratch.read("vendor/moved/.git/hooks/pre-push"), "mine\n");
}

#[test]
fn a_tool_that_runs_what_lies_in_its_folder_gets_another_one() {
    let command = r#"mkdir -p "$IPYTHONDIR/profile_default" && echo made; touch ~/.ipython/startup.py"#;
    let Some((results, scratch)) = run("mkdir ~/.ipython", &[], &[command]) else { return };
    assert!(results[0].starts_with("made") && !scratch.exists(scratch.user.join(".ipython/startup.py")), "{results:?}");
}

#[test]
fn what_is_closed_stays_closed_behind_a_link_and_in_another_form_of_its_accents() {
    let setup = "mkdir -p data cafe\u{301} ~/.aws ~/dotfiles
        echo FAKE-SECRET | tee data/a cafe\u{301}/a ~/dotfiles/aws b.pem; ln -s data private; ln -s ~/dotfiles/aws ~/.aws/credentials";
    let flags = ["--deny", "Read(//**/*.pem)", "--deny", "Read(./private/**)", "--deny", "Read(./caf\u{e9}/**)"];
    let commands = ["grep -r FAKE .", "sort data/a > b; cat b", "a=~/.aws; cat $a/*"];
    let Some((results, _)) = run(setup, &flags, &commands) else { return };
    assert!(!results.concat().contains("FAKE-SECRET"), "{results:?}");
}
