//! Commands that run in the background.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{io, thread};

use anyhow::{Context as _, Result, ensure};
use crystal_state::tool::{Allowance, Fact, Outcome};

use super::command::{self, CommandOutput};
use super::context::Context;
use crate::Cancel;
use crate::process::Exit;

const MOST_RUNNING: usize = 32;

type Listener = Box<dyn Fn(u64) + Send + Sync>;

/// Every job that this process has started.
#[derive(Default)]
pub struct Jobs {
    /// A job's id is its place here, from 1.
    all: Mutex<Vec<Arc<Job>>>,
    listener: Arc<OnceLock<Listener>>,
}

struct Job {
    report: Mutex<CommandOutput>,
    cancel: Cancel,
    end: OnceLock<io::Result<Exit>>,
}

impl Jobs {
    pub fn on_end(&self, listener: impl Fn(u64) + Send + Sync + 'static) {
        self.listener.get_or_init(|| Box::new(listener));
    }

    pub fn start(&self, context: &Context, script: &str, timeout: Option<Duration>) -> Result<Outcome> {
        let mut all = self.all.lock().unwrap();
        let running = all.iter().filter(|job| job.end.get().is_none()).count();
        ensure!(running < MOST_RUNNING, "{MOST_RUNNING} jobs are running, which is the limit. Stop one first.");
        let (process, pipe, mut report) = command::start(context, script)?;
        report.output.keep();
        let job = Arc::new(Job { report: Mutex::new(report), cancel: Cancel::default(), end: OnceLock::new() });
        all.push(job.clone());
        let (id, listener) = (all.len() as u64, self.listener.clone());

        thread::spawn(move || {
            let ending = process.watch(pipe, timeout, &job.cancel, &mut |bytes| {
                job.report.lock().unwrap().output.push(bytes);
            });
            job.report.lock().unwrap().finish();
            job.end.get_or_init(|| ending);
            if let Some(listener) = listener.get() {
                listener(id);
            }
        });
        let text = format!("Started job {id}. Use `job` to see its output or to stop it.");
        Ok(Outcome::success(text).with(Fact::JobStarted { id, command: script.into() }))
    }

    pub fn report(&self, id: u64, stop: bool, allowance: Allowance) -> Result<Outcome> {
        let job = id.checked_sub(1).and_then(|index| self.all.lock().unwrap().get(index as usize).cloned());
        let job = job.with_context(|| format!("There is no job {id}. Jobs end when Crystal exits."))?;
        if stop {
            job.cancel.cancel();
            job.end.wait();
        }
        let end = job.end.get();
        let state = match end {
            None => "is running".to_owned(),
            Some(Ok(Exit::Exited(status))) => format!("exited with status {status}"),
            Some(Ok(Exit::TimedOut(limit))) => format!("was stopped by its timeout of {} s", limit.as_secs()),
            Some(Ok(Exit::Cancelled)) => "was stopped".to_owned(),
            Some(Err(error)) => format!("was lost: {error}"),
        };
        Ok(Outcome::success(job.report.lock().unwrap().take(&format!("[Job {id} {state}]"), allowance)))
    }

    pub fn cancel_all(&self) {
        self.all.lock().unwrap().iter().for_each(|job| job.cancel.cancel());
    }

    pub fn stop_all(&self) {
        self.cancel_all();
        for job in self.all.lock().unwrap().iter() {
            job.end.wait();
        }
    }
}

impl Drop for Jobs {
    fn drop(&mut self) {
        self.stop_all();
    }
}
