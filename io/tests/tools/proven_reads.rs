//! What approval takes for a read, tried on real files with real programs.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;

use super::*;

#[test]
fn links_and_wildcards_are_judged_by_what_they_reach() {
    let bench = Bench::new();
    for path in ["src/a.txt", "odd/-o", "../outside.txt", "../dotfiles/key"] {
        bench.put(path, "");
    }
    fs::create_dir(bench.user.join(".ssh")).unwrap();
    symlink("../dotfiles/key", bench.user.join(".ssh/id_rsa")).unwrap();
    symlink("../outside.txt", bench.workspace.join("away.txt")).unwrap();
    symlink("../../.ssh/id_rsa", bench.workspace.join("src/key.pem")).unwrap();

    assert_eq!(bench.judge(&bash("cat src/*.txt s?c/a.txt")), Verdict::Read);
    for command in ["cat away.txt", "cat *.txt", "cd src && cat ../aw?y.txt", "cd odd && sort *"] {
        assert!(matches!(bench.judge(&bash(command)), Verdict::Ask(_)), "{command}");
    }
    for command in ["cat src/key.pem", "head */*.pem", "cat ~/dotfiles/key", "cat ~/.ss?/*"] {
        assert!(matches!(bench.judge(&bash(command)), Verdict::Refuse(_)), "{command}");
    }
}

#[test]
fn a_link_that_changes_after_a_call_was_judged_cannot_redirect_it() {
    let bench = Bench::new();
    let link = bench.workspace.join("link");
    for (name, arguments) in [
        ("read", json!({"path": "link/a.txt"})),
        ("grep", json!({"pattern": "text", "path": "link"})),
        ("write", json!({"path": "link/new.txt", "content": "x"})),
        ("edit", json!({"path": "link/a.txt", "old_string": "text", "new_string": "x"})),
    ] {
        let [inside, outside] = ["inside/a.txt", "../outside/a.txt"].map(|path| bench.put(path, "text"));
        symlink(inside.parent().unwrap(), &link).unwrap();
        let judged = bench.execution(call(name, arguments));
        fs::remove_file(&link).and_then(|()| symlink(outside.parent().unwrap(), &link)).unwrap();
        assert_fails(bench.execute(&judged), "leads somewhere else");
        assert_eq!(contents(outside.parent().unwrap()).into_values().flatten().collect::<Vec<_>>(), [b"text"]);
        fs::remove_file(&link).unwrap();
    }
}

/// Programs, each with arguments that read and arguments that write. All that they can touch is in the workspace.
const PROGRAMS: &[(&str, &[&str])] = &[
    ("cat", &["-n", "-"]),
    ("echo", &["-n", "touch x"]),
    ("ls", &["-la", "-R"]),
    ("sort", &["-r", "-o", "-ro", "-k", "-k1", "-t", "--output=x", "-\\o", "-u"]),
    ("uniq", &["-c", "-f", "1", "-"]),
    ("xxd", &["-l", "-ps", "8", "-r", "-s"]),
    ("sed", &["-n", "1p", "-i", "'w x'", "s/a/b/", "'s/a/b/w x'", "'/[/]/p;w x'", "-e", "'1{p}'"]),
    ("awk", &["'{print}'", "'{print > \"x\"}'", "'BEGIN{system(\"touch x\")}'", "-F", "'$1>1'"]),
    ("find", &[".", "-name", "-delete", "-fprint", "-print", "-o", "-type f", "-exec touch x \\;"]),
    ("printf", &["'%s'", "-v", "'a[$(touch x)]'"]),
    ("git branch", &["-a", "--list", "-v", "--merged", "--sort", "--contains", "-m", "topic"]),
    ("git tag", &["-l", "-n", "--sort", "refname", "v1"]),
    ("git log", &["-1", "-p", "--output", "--output=x", "--format", "-n", "--grep", "-S"]),
    ("git config", &["--get", "--local", "user.name"]),
    ("git stash", &["list", "show", "-p"]),
    ("git", &["status", "-C", "sub", "diff", "remote", "reflog", "add", "--no-pager"]),
];
const ARGUMENTS: &[&str] = &["a", "b", "x", "'a'", "\"b\"", "sub", "*", "?", "--", "''"];
const SYNTAX: &[&str] = &[
    ">x",
    "> x",
    "2>&1",
    ">/dev/null",
    "2>/dev/null",
    "<a",
    ">&x",
    "$(touch x)",
    "\"`touch x`\"",
    "'$(touch x)'",
    "#",
    "\\\n",
    "\\",
    "'",
    "\"",
    "\\;",
    ";touch x",
    "\ntouch x",
    "{a,x}",
    "\"$?\"",
    "\\ ",
    "(",
    ")",
    "!",
    "=",
    "$",
    "\"$\"",
];
const JOINTS: &[&str] = &[" | ", " && ", " || ", "; ", "\n", " ", "\\\n", " # c\n"];

fn generate(random: &mut fastrand::Rng) -> String {
    let (program, own) = random.choice(PROGRAMS).unwrap();
    let mut command = program.to_string();
    for _ in 0..random.usize(..5) {
        command += if random.u8(..12) == 0 { "" } else { " " };
        let pieces = random.choice([own, own, ARGUMENTS, ARGUMENTS, SYNTAX]).unwrap();
        command += random.choice(pieces).unwrap();
    }
    if random.u8(..3) == 0 { command + random.choice(JOINTS).unwrap() + &generate(random) } else { command }
}

/// Every path under `folder` with its content, but for git's index, which reading may refresh.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths =
        ignore::WalkBuilder::new(folder).standard_filters(false).build().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| !path.ends_with(".git/index")).map(|path| (path.clone(), fs::read(path).ok())).collect()
}

#[test]
fn generated_commands_that_are_judged_reads_change_nothing() {
    let bench = Bench::new();
    for path in ["a", "b", "sub/c"] {
        bench.put(path, "b 2\na 1\na 1\n");
    }
    passed(
        bench.bash("git init -q --template= && git add . && git -c user.name=T -c user.email=t@t.test commit -qm 1"),
    );
    bench.put("b", "changed\n");
    let before = contents(&bench.workspace);

    let rounds = env::var("CRYSTAL_TEST_ROUNDS").map_or(3_000, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(7);
    let commands = (0..rounds).map(|_| generate(&mut random));
    let mut reads = 0;
    for command in commands.filter(|command| bench.judge(&bash(command)) == Verdict::Read) {
        bench.bash(&command);
        assert!(contents(&bench.workspace) == before, "{command:?} changed something");
        reads += 1;
    }
    println!("{reads} of {rounds} were judged reads");
    assert!(reads > rounds / 10);
}
