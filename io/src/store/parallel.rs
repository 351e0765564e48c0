//! Reading many archives on all cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, thread};

/// More threads than this only wait for the disk, or for memory.
const MOST_THREADS: usize = 8;

/// Does each job once, on whichever thread is free. Each thread works on a state of its own, and those are returned.
pub fn share_out<Job: Sync, State: Send>(
    jobs: &[Job],
    start: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, &Job) -> io::Result<()> + Sync,
) -> io::Result<Vec<State>> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut state = start();
        while let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
            work(&mut state, job)?;
        }
        Ok(state)
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS).min(jobs.len());
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().map(|worker| worker.join().expect("a search does not panic")).collect()
    })
}
