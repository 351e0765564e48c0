//! Commands that run in the background.

mod job;
mod plain_text;
mod wait;

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use crystal_state::tool::builtin::bash::Bash;
use crystal_state::tool::{Fact, JobEnd, Outcome};

use self::job::Job;
pub use self::wait::Wait;
use super::command::CommandOutput;
use super::context::Context;
use crate::process::Watch;

const MOST_RUNNING: usize = 32;

type Listener = Box<dyn Fn(JobEnd) + Send + Sync>;

/// Every job that this process has started.
#[derive(Default)]
pub struct Jobs {
    /// A job's id is its place here, from 1.
    all: Mutex<Vec<Arc<Job>>>,
    listener: Arc<OnceLock<Listener>>,
}

impl Jobs {
    pub fn on_end(&self, listener: impl Fn(JobEnd) + Send + Sync + 'static) {
        self.listener.get_or_init(|| Box::new(listener));
    }

    /// Starts a job, and returns its first moments of output, or all up to the pattern that the call waits for.
    pub fn start(&self, context: &Context, call: &Bash, timeout: Option<Duration>) -> Result<Outcome> {
        let mut all = self.all.lock().unwrap();
        let running = all.iter().filter(|job| job.is_running()).count();
        ensure!(running < MOST_RUNNING, "{MOST_RUNNING} jobs are running, which is the limit. Stop one first.");
        let id = all.len() as u64 + 1;
        // Beside a pattern, the timeout says how long to wait for it. The server that printed it must live on.
        let (wait, lifetime) = match &call.until {
            Some(pattern) => (Wait::until(Some(pattern), timeout.or(context.execution.timeout)), None),
            None if call.tty => (Wait::Prompt { limit: None }, timeout),
            None => (Wait::FirstMoments, timeout),
        };
        let job = Job::start(context, id, call, lifetime, self.end_reporter())?;
        all.push(job.clone());
        drop(all);
        Ok(started(context, id, call, job.report(context, &wait)))
    }

    /// Lets a command that the user has moved to the background go on as a job, with no timeout.
    pub fn adopt(&self, context: &Context, call: &Bash, watch: Watch, printed: CommandOutput) -> Outcome {
        let mut all = self.all.lock().unwrap();
        let id = all.len() as u64 + 1;
        let job = Job::adopt(id, watch, printed, self.end_reporter());
        all.push(job.clone());
        drop(all);
        let mut outcome = started(context, id, call, job.report(context, &Wait::Not));
        outcome.remark("The user moved this command to the background. Go on, and wait for it only when you need it.");
        outcome
    }

    fn end_reporter(&self) -> impl FnOnce(JobEnd) + Send + 'static {
        let listener = self.listener.clone();
        move |end| {
            if let Some(tell) = listener.get() {
                tell(end);
            }
        }
    }

    pub fn get(&self, id: u64) -> Result<Arc<Job>> {
        let job = id.checked_sub(1).and_then(|index| self.all.lock().unwrap().get(index as usize).cloned());
        job.with_context(|| format!("There is no job {id}. Jobs end when Crystal exits."))
    }

    pub fn cancel_all(&self) {
        self.all.lock().unwrap().iter().for_each(|job| job.cancel());
    }

    pub fn stop_all(&self) {
        self.cancel_all();
        self.all.lock().unwrap().iter().for_each(|job| job.stop());
    }
}

fn started(context: &Context, id: u64, call: &Bash, mut outcome: Outcome) -> Outcome {
    outcome
        .facts
        .insert(0, Fact::JobStarted { id, command: call.command.clone(), sandboxed: context.execution.sandboxed });
    outcome
}

impl Drop for Jobs {
    fn drop(&mut self) {
        self.stop_all();
    }
}
