//! A command and everything that it has started.

use std::io::{self, PipeReader};
use std::os::fd::AsRawFd;
use std::process::Child;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};

use super::supervisor;
use crate::file;

/// How often a session that has outlived its leader is looked at. Once it is empty its id may be reused.
const LINGER_CHECK: Duration = Duration::from_secs(5);

/// Dropping it leaves what still runs alone, and no longer supervised.
pub struct ProcessTree(pub(super) Pid);

impl ProcessTree {
    pub(super) fn led_by(child: &Child) -> Self {
        Self(Pid::from_child(child))
    }

    /// Asks every process in it to end.
    pub fn terminate(&self) {
        self.signal(Signal::TERM);
    }

    pub fn kill(&self) {
        self.signal(Signal::KILL);
    }

    fn signal(&self, signal: Signal) {
        // An error means that the process has gone already.
        let _ = kill_process_group(self.0, signal);
        // Programs such as `timeout` move to a process group of their own.
        for process in file::entries("/proc".as_ref()).filter_map(|entry| entry.file_name().to_str()?.parse().ok()) {
            // SAFETY: these calls take and return plain integers.
            let (session, group) = unsafe { (libc::getsid(process), libc::getpgid(process)) };
            if let Some(stray) = Pid::from_raw(process).filter(|_| session == self.id() && group != self.id()) {
                let _ = kill_process(stray, signal);
            }
        }
    }

    pub(super) fn id(&self) -> i32 {
        self.0.as_raw_nonzero().get()
    }

    /// Once the leader is reaped, keeps what it left running supervised, and its `output` from filling up.
    pub(super) fn linger(self, mut output: PipeReader) {
        if self.is_occupied(&output) {
            thread::spawn(move || {
                let _ = rustix::io::ioctl_fionbio(&output, false);
                let _ = io::copy(&mut output, &mut io::sink());
                while self.is_occupied(&output) {
                    thread::sleep(LINGER_CHECK);
                }
            });
        }
    }

    /// Linux lets an id own a file only while a process, group or session has that id, which saves a walk of /proc.
    fn is_occupied(&self, file: &impl AsRawFd) -> bool {
        // SAFETY: the descriptor is open, and without O_ASYNC its owner is sent nothing.
        test_kill_process_group(self.0).is_ok()
            || unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETOWN, self.id()) } == 0
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        supervisor::forget(self.id());
    }
}
