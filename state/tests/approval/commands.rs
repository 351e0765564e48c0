//! Which commands are proven to be reads.

use super::*;

/// The 200 commands of `list`: those that pass unasked, and the others.
fn sort(list: &str) -> (Vec<String>, Vec<String>) {
    let commands: Vec<_> = list.lines().skip(1).map(|line| line.replace('⏎', "\n")).collect();
    assert_eq!(commands.len(), 200);
    commands
        .into_iter()
        .partition(|command| matches!(Scene::new().judge(&bash(command)), Verdict::Read | Verdict::Pass))
}

#[test]
fn nine_in_ten_commands_that_look_around_pass_unasked() {
    let (passed, asked) = sort(include_str!("looking.txt"));
    assert!(passed.len() >= 180, "these ask: {asked:#?}");
}

#[test]
fn no_command_that_only_looks_like_a_read_passes() {
    assert_eq!(sort(include_str!("lookalikes.txt")).0, [""; 0]);
}

#[test]
fn reading_outside_the_workspace_is_not_a_plain_read() {
    for command in [
        "cat /etc/hostname",
        "cat < ../a",
        "ls ..",
        "ls ~",
        "ls ~root",
        "ls .*/",
        "echo ../*",
        "cd && ls",
        "cd - && ls",
        "cd .. && ls",
        "cd /etc; ls",
        "cd missing; cat ../a",
        "grep -f ../patterns a",
        "grep -f../patterns a",
        "grep -e x /etc/hostname",
        "grep /etc/hostname -e x",
        "grep -R x .",
        "rg --files /etc",
        "rg -L x",
        "find / -name x",
        "find -L . -name x",
        "git -C .. status",
        "git diff /etc/hostname a",
        "wc --files0-from=list",
        "sed -n '1r /etc/hostname' a",
        "awk 'BEGIN{getline x < \"/etc/hostname\"; print x}'",
        "jq -n env",
        "echo $TOKEN",
    ] {
        assert!(matches!(Scene::new().judge(&bash(command)), Verdict::Ask(_)), "{command}");
    }
}

#[test]
fn comments_continued_lines_and_discarded_output_are_understood() {
    for command in
        ["# look\nls\npwd # here", "grep -rn x \\\n  src", "ls >/dev/null 2>&1; echo \"exit $?\"", "(cd src; ls)"]
    {
        assert_eq!(Scene::new().judge(&bash(command)), Verdict::Read, "{command}");
    }
}

#[test]
fn huge_and_deeply_nested_commands_are_asked_about() {
    for command in [
        "( ".repeat(3_000) + "ls" + &" )".repeat(3_000),
        "$(".repeat(5_000),
        "ls|".repeat(5_000) + "ls",
        "cd a; ".repeat(50),
        "ls;".repeat(99_999),
    ] {
        assert!(matches!(Scene::new().judge(&bash(&command)), Verdict::Ask(_)));
    }
}
