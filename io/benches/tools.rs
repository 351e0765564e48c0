//! The tools beside the programs that set their floor: `cargo bench -p crystal-io --bench tools`. Needs `rg`.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crystal_io::home::Home;
use crystal_io::tool::Toolbox;
use crystal_io::{Cancel, Secrets};
use crystal_state::id::{ArchiveId, SessionId};
use crystal_state::settings::Settings;
use crystal_state::tool::{Allowance, Execution, Invocation, Operation};
use serde_json::{Value, json};

const FILES: usize = 50_000;

fn main() -> anyhow::Result<()> {
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let workspace = scratch.path().canonicalize()?.join("tree");
    fs::create_dir(&workspace)?;
    let toolbox = Toolbox::new(&Home::at(workspace.with_file_name("home")), &Settings::default(), Secrets::default());

    let grep = |pattern: &str| operation("grep", json!({ "pattern": pattern }));
    let glob = |pattern: &str| operation("glob", json!({ "pattern": pattern }));
    let bash = operation("bash", json!({ "command": "seq 75" }));
    let compare = |name: &str, operation: Operation, sandboxed: bool, floor: &[&str], runs: usize| {
        let execution = Execution {
            archive: ArchiveId { session: SessionId("bench".into()), child: None },
            root: workspace.clone(),
            workspace: workspace.clone(),
            operation,
            judged: Default::default(),
            expected: Default::default(),
            encodings: Default::default(),
            allowance: Allowance { tokens: 25_000 },
            sandboxed,
            bounds: Default::default(),
            timeout: None,
        };
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..runs {
            ours.push(timed(|| toolbox.run(&execution, &Cancel::default(), &|_| {}).success));
            let mut command = Command::new(floor[0]);
            command.args(&floor[1..]).current_dir(&workspace);
            theirs.push(timed(|| command.output().is_ok_and(|output| output.status.success())));
        }
        let (ours, theirs) = (median(ours), median(theirs));
        println!("{name:22} {ours:>9.2?}   {:4} {theirs:>9.2?}   {:.2}x", floor[0], ours.div_duration_f64(theirs));
    };

    compare("bash", bash.clone(), false, &["bash", "-c", "seq 75"], 1_001);
    compare("bash, sandboxed", bash, true, &["bash", "-c", "seq 75"], 1_001);
    plant(&workspace)?;
    for (name, pattern) in [("grep, one match", "unique_4242_"), ("grep, a match a file", r"unique_\d+")] {
        compare(name, grep(pattern), false, &["rg", "-n", pattern, "."], 15);
    }
    for (name, pattern) in [("glob, one file", "file4242.rs"), ("glob, every file", "**/*.rs")] {
        compare(name, glob(pattern), false, &["rg", "--files", "-g", pattern], 15);
    }
    Ok(())
}

fn operation(tool: &str, arguments: Value) -> Operation {
    match Invocation::parse(tool, &arguments.to_string()) {
        Ok(Invocation::Operation(operation)) => operation,
        other => panic!("{other:?} is no operation"),
    }
}

/// A repository of 2 KB source files, a hundred to a folder.
fn plant(root: &Path) -> anyhow::Result<()> {
    let filler = "pub fn ordinary(value: usize) -> usize { value + 1 }\n".repeat(40);
    for number in 0..FILES {
        let folder = root.join(format!("crate{}/module{}", number / 2_000, number / 100));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("file{number}.rs")), format!("{filler}fn unique_{number}_() {{}}\n"))?;
    }
    fs::create_dir(root.join(".git"))?;
    Ok(fs::write(root.join(".gitignore"), "target/\n*.log\n")?)
}

fn timed(work: impl FnOnce() -> bool) -> Duration {
    let began = Instant::now();
    assert!(work());
    began.elapsed()
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
