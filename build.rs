//! Asks the linker for a layout that keeps Crystal's memory small and its start quick.
//!
//! Most of a process's memory is pages of its binary, which the kernel maps in runs of 64 KiB or more. So what a session
//! runs should lie together, and what the loader reads should be short.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

/// The functions that common sessions run, as a linker script. `bench/hot_functions.py` writes it.
const HOT_FUNCTIONS: &str = "hot_functions.ld";
/// Shrinks the table of addresses that the loader reads at each start to a small part of its size.
const PACK_RELOCATIONS: &str = "-Wl,-z,pack-relative-relocs";

fn main() {
    println!("cargo::rerun-if-changed={HOT_FUNCTIONS}");
    if variable("PROFILE") != "release" || variable("TARGET") != variable("HOST") {
        return;
    }
    let script = Path::new(&variable("CARGO_MANIFEST_DIR")).join(HOT_FUNCTIONS);
    for flag in [&format!("-T{}", script.display()), PACK_RELOCATIONS] {
        if works_here(flag) {
            println!("cargo::rustc-link-arg-bins={flag}");
        }
    }
}

/// Whether an empty program links and runs with `flag`. Some linkers take no script, and glibc before 2.36 cannot load
/// packed relocations. Crystal works the same without either.
fn works_here(flag: &str) -> bool {
    let program = Path::new(&variable("OUT_DIR")).join("empty");
    let source = program.with_extension("rs");
    fs::write(&source, "fn main() {}").expect("cargo gives a build script a folder to write in");

    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(&source).arg("-o").arg(&program).arg(format!("-Clink-arg={flag}"));
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    succeeds(&mut rustc) && succeeds(&mut Command::new(program))
}

fn succeeds(command: &mut Command) -> bool {
    command.stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}

fn variable(name: &str) -> String {
    env::var(name).expect("cargo sets this variable for a build script")
}
