//! Each stated limit, given far too much. Crystal must refuse it by name, and never try to hold it all.

use std::fs::File;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::support::*;

const MEBIBYTE: usize = 1 << 20;
const MOST_MEMORY: u64 = 512 << 20;
const RUN: [&str; 5] = ["run", "--workspace-trust", "off", "--approval", "full"];

fn deep() -> String {
    "[".repeat(100_000) + &"]".repeat(100_000)
}

/// Makes a file of 8 GiB that starts with `head`, and takes no room on the disk.
fn huge(scratch: &Scratch, path: impl AsRef<Path>, head: &[u8]) -> File {
    let path = scratch.write(path, head);
    File::options().write(true).open(&path).unwrap().set_len(8 << 30).unwrap();
    File::open(path).unwrap()
}

#[track_caller]
fn assert_refused(scratch: &Scratch, arguments: &[&str], stdin: impl Into<Stdio>, limit: &str) {
    let mut command = scratch.command(arguments);
    let cap = || Ok(setrlimit(Resource::Data, Rlimit { current: Some(MOST_MEMORY), maximum: None })?);
    // SAFETY: `cap` makes one system call.
    let output = unsafe { command.pre_exec(cap) }.stdin(stdin).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code().is_some() && said.contains(limit), "{}: {said:.600}", output.status);
}

#[track_caller]
fn assert_task_refused(scratch: &Scratch, flags: &[&str], limit: &str) {
    assert_refused(scratch, &[&RUN, flags, &["Go."]].concat(), Stdio::null(), limit);
}

#[test]
fn what_the_user_gives() {
    let scratch = Scratch::with(&Mock::replying([]));
    assert_refused(&scratch, &RUN, File::open("/dev/zero").unwrap(), "8 MiB");
    assert_refused(&scratch, &[&RUN[..], &["Go."]].concat(), huge(&scratch, "log", b""), "8 MiB");
    huge(&scratch, "a.png", b"");
    assert_task_refused(&scratch, &["--image", "a.png"], "20 MiB");
    assert_task_refused(&scratch, &["--output-schema", "log"], "4 MiB");
    scratch.write("schema", deep());
    assert_task_refused(&scratch, &["--output-schema", "schema"], "128");

    huge(&scratch, scratch.home.join("config.json"), b"");
    assert_task_refused(&scratch, &[], "4 MiB");
    scratch.write(scratch.home.join("config.json"), deep());
    assert_task_refused(&scratch, &[], "128");
}

#[test]
fn what_a_model_asks_for() {
    for (call, limit) in [
        (Reply::call("read", json!({"path": "a.png"})), "20 MiB"),
        (Reply::call("edit", json!({"path": "a.txt", "old_string": "a", "new_string": "b"})), "64 MiB"),
        (
            Reply::call("apply_patch", json!({"input": "*** Begin Patch\n*** Delete File: a.txt\n*** End Patch"})),
            "64 MiB",
        ),
        (Reply::call("read", format!(r#"{{"path": {}}}"#, deep())), "recursion limit"),
        (Reply::bash(&"a".repeat(129 << 10)), "128 KiB"),
        (Reply::call("job", json!({"id": 1, "input": "a".repeat(4_001)})), "4000 bytes"),
    ] {
        let mock = Mock::replying([call.paced(65_536, Default::default()), Reply::text("Done.")]).window(1_000_000);
        let scratch = Scratch::with(&mock);
        huge(&scratch, "a.png", b"\x89PNG\r\n\x1a\n");
        huge(&scratch, "a.txt", b"");
        assert_task_refused(&scratch, &[], limit);
    }
}

#[test]
fn what_a_server_sends() {
    for (data, limit) in
        [("a".repeat(17 * MEBIBYTE), "16 MiB"), (format!(r#"{{"usage": {{"cost": {}}}}}"#, deep()), "128 deep")]
    {
        let mock = Mock::new(move |_| {
            Reply::raw(200, format!("data: {data}\n\n")).header("content-type", "text/event-stream")
        });
        assert_task_refused(&Scratch::with(&mock), &[], limit);
    }
}

#[test]
fn what_an_editor_sends() {
    let scratch = Scratch::with(&Mock::replying([]));
    assert_refused(&scratch, &["acp"], File::open(scratch.write("deep", deep())).unwrap(), "recursion limit");
    let mut long = File::create(scratch.workspace.join("long")).unwrap();
    long.write_all(format!("\"{}\"\n", "a".repeat(33 * MEBIBYTE)).as_bytes()).unwrap();
    assert_refused(&scratch, &["acp"], File::open(scratch.workspace.join("long")).unwrap(), "32 MiB");
}
