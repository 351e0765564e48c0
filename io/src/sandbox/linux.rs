//! The sandbox on Linux: Landlock for files, seccomp for the network, and fewer privileges for root.
//!
//! All is prepared in Crystal, so that a child only makes a few system calls between `fork` and `exec`.

use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::{env, io};

use crystal_state::approval::Places;
use libc::{c_long, c_ulong};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};
use tempfile::TempDir;

use super::file_rules::FileRules;

/// The sandbox of one workspace.
pub struct Sandbox {
    /// Those that `rules` were made from.
    places: Places,
    rules: Arc<FileRules>,
    offline: Option<Arc<BpfProgram>>,
    /// Stands in for a temporary folder that takes no new files because it holds something closed.
    temporary: Option<TempDir>,
}

impl Sandbox {
    pub fn is_available() -> bool {
        FileRules::are_supported()
    }

    pub fn new(places: &Places, network: bool) -> io::Result<Self> {
        let usual = env::temp_dir().canonicalize().ok();
        let is_split = usual.is_some_and(|usual| places.closed_to_writing().any(|closed| closed.starts_with(&usual)));
        let temporary = is_split.then(|| TempDir::with_prefix("crystal-")).transpose()?;
        let offline = (!network).then(offline_filter).transpose().map_err(io::Error::other)?.map(Arc::new);
        Ok(Self { rules: FileRules::new(places)?.into(), places: places.clone(), offline, temporary })
    }

    /// Whether its rules were made for `places`, and for the folders that those are now.
    pub fn is_current(&self, places: &Places) -> bool {
        self.places == *places && self.rules.are_current()
    }

    pub fn renew(&mut self, places: &Places) -> io::Result<()> {
        (self.rules, self.places) = (FileRules::new(places)?.into(), places.clone());
        Ok(())
    }

    /// Makes `command` enter the sandbox as it starts. If it cannot, it does not start.
    pub fn confine(&self, command: &mut Command) {
        if let Some(temporary) = &self.temporary {
            command.env("TMPDIR", temporary.path());
        }
        let (rules, offline) = (self.rules.clone(), self.offline.clone());
        let enter = move || {
            rules.let_this_process_name_its_threads();
            drop_privileges()?;
            // SAFETY: the ruleset's descriptor is open for as long as `rules` lives.
            checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, rules.ruleset.as_raw_fd(), 0) })?;
            offline
                .iter()
                .try_for_each(|filter| seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error()))
        };
        // SAFETY: `enter` only makes system calls, and neither allocates nor locks.
        unsafe { command.pre_exec(enter) };
    }
}

fn checked(result: c_long) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Leaves root the capabilities that builds use. Others would let it read any process's memory.
fn drop_privileges() -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    /// CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, SETGID, SETUID and NET_BIND_SERVICE.
    const KEPT: u32 = 0b100_1111_1011;
    const UNUSED: c_ulong = 0;
    let mut header = [VERSION_3, 0];
    let mut sets = [[0_u32; 3]; 2];
    // SAFETY: `header` and `sets` have the layout that version 3 of these calls reads and writes.
    unsafe {
        checked(libc::syscall(libc::SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr()))?;
        sets = [sets[0].map(|set| set & KEPT), [0; 3]];
        checked(libc::syscall(libc::SYS_capset, header.as_mut_ptr(), sets.as_ptr()))?;
        checked(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1 as c_ulong, UNUSED, UNUSED, UNUSED).into())
    }
}

/// Refuses every socket but a Unix one, and io_uring, which can open sockets by itself.
fn offline_filter() -> Result<BpfProgram, seccompiler::BackendError> {
    /// On x86-64 each call has a second number, with this bit set.
    const X32: i64 = 0x4000_0000;
    let not_unix = SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, libc::AF_UNIX as u64)?;
    let calls = [(libc::SYS_socket, vec![SeccompRule::new(vec![not_unix])?]), (libc::SYS_io_uring_setup, Vec::new())];
    let rules = calls.into_iter().flat_map(|(call, rules)| [(call, rules.clone()), (call | X32, rules)]).collect();
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    SeccompFilter::new(rules, SeccompAction::Allow, refusal, env::consts::ARCH.try_into()?)?.try_into()
}
