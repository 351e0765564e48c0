//! A command and everything that it has started.

use std::io::{self, PipeReader};
use std::os::fd::AsRawFd;
use std::process::Child;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};

use super::supervisor;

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
        for stray in self.strays() {
            let _ = kill_process(stray, signal);
        }
    }

    /// Those of its processes that have moved to a process group of their own, as `timeout` does.
    fn strays(&self) -> impl Iterator<Item = Pid> {
        // SAFETY: these calls take and return plain integers.
        let is_stray =
            |process: &i32| unsafe { libc::getsid(*process) == self.id() && libc::getpgid(*process) != self.id() };
        all_processes().into_iter().filter(is_stray).filter_map(Pid::from_raw)
    }

    pub(super) fn id(&self) -> i32 {
        self.0.as_raw_nonzero().get()
    }

    /// Once the leader is reaped, keeps what it left running supervised, and its `output` from filling up.
    ///
    /// Tells whether it left anything running.
    pub(super) fn linger(self, mut output: PipeReader) -> bool {
        let is_occupied = self.is_occupied(&output);
        if is_occupied {
            thread::spawn(move || {
                let _ = rustix::io::ioctl_fionbio(&output, false);
                let _ = io::copy(&mut output, &mut io::sink());
                while self.is_occupied(&output) {
                    thread::sleep(LINGER_CHECK);
                }
            });
        }
        is_occupied
    }

    /// Linux lets an id own a file only while a process, group or session has that id, which mostly saves a look at
    /// every process. macOS lets any id own a pipe, so only a refusal proves anything.
    fn is_occupied(&self, file: &impl AsRawFd) -> bool {
        // SAFETY: the descriptor is open, and without O_ASYNC its owner is sent nothing.
        let may_be_in_use = || unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETOWN, self.id()) } == 0;
        test_kill_process_group(self.0).is_ok() || (may_be_in_use() && self.strays().next().is_some())
    }
}

#[cfg(not(target_os = "macos"))]
fn all_processes() -> Vec<i32> {
    crate::file::entries("/proc".as_ref()).filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

#[cfg(target_os = "macos")]
fn all_processes() -> Vec<i32> {
    /// Above the highest id that macOS gives a process.
    const MOST_PROCESSES: usize = 100_000;
    let mut ids = vec![0_i32; MOST_PROCESSES];
    // SAFETY: the buffer is as long as the call is told.
    let found = unsafe { libc::proc_listallpids(ids.as_mut_ptr().cast(), size_of_val(&ids[..]) as i32) };
    ids.truncate(found.try_into().unwrap_or(0));
    ids
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        supervisor::forget(self.id());
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// A process that leads nothing has an id that may own a pipe, as every id may on macOS.
    #[test]
    fn an_id_that_may_own_a_pipe_is_not_taken_for_a_living_session() {
        let (reader, _writer) = io::pipe().unwrap();
        let mut follower = Command::new("sleep").arg("60").spawn().unwrap();
        let is_occupied = ProcessTree::led_by(&follower).is_occupied(&reader);
        follower.kill().and_then(|()| follower.wait()).unwrap();
        assert!(!is_occupied);
    }
}
