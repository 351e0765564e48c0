//! What confines a command that no person has approved.

mod places;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod rules;

#[cfg(target_os = "linux")]
pub use linux::Sandbox;
pub use places::PlaceFinder;
#[cfg(not(target_os = "linux"))]
pub use unavailable::Sandbox;

#[cfg(not(target_os = "linux"))]
mod unavailable {
    use std::io;
    use std::process::Command;

    use crystal_state::approval::Places;

    pub struct Sandbox;

    impl Sandbox {
        pub fn is_available() -> bool {
            false
        }

        pub fn new(_: Places, _network: bool) -> io::Result<Self> {
            Err(io::ErrorKind::Unsupported.into())
        }

        pub fn confine(&mut self, _: &mut Command) -> io::Result<()> {
            Err(io::ErrorKind::Unsupported.into())
        }
    }
}

/// What to tell the model about a sandboxed command whose `output` suggests that it was blocked.
pub fn hint(output: &str, failed: bool, network: bool) -> Option<String> {
    const FILES: &[&str] =
        &["permission denied", "operation not permitted", "eacces", "eperm", "read-only file system"];
    const NETWORK: &[&str] = &[
        "could not resolve",
        "couldn't resolve",
        "name resolution",
        "eai_again",
        "connect to",
        "network is unreachable",
    ];
    // A pipeline can hide a failure, but then the complaint is at the very end.
    let output = if failed { output } else { output.trim_end().lines().next_back().unwrap_or_default() }.to_lowercase();
    let shows = |signs: &[&str]| signs.iter().any(|sign| output.contains(sign));
    (shows(FILES) || (!network && shows(NETWORK))).then(|| {
        format!(
            "[The sandbox may have blocked this. It allows writes only in the workspace, $TMPDIR and build \
             caches{}, and hides private keys and Crystal's home. If the task needs more, run it again with \
             `unsandboxed`, which asks the user.]",
            if network { "" } else { ", has no network" }
        )
    })
}
