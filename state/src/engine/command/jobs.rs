//! `/jobs`, and quitting while there are any.

use super::words::first_word;
use crate::Effect;
use crate::engine::state::{Done, Engine};
use crate::front_end::{Event, JobInfo};
use crate::query;
use crate::text::{count, preview};

pub fn jobs(engine: &mut Engine, argument: &str) -> Done {
    let running = engine.shared.jobs.running.clone();
    let (verb, which) = first_word(argument);
    if running.is_empty() {
        engine.shared.note("No job is running.");
        return Ok(());
    }
    if verb.is_empty() {
        return engine.query(
            query::PeekAtJobs { ids: running.keys().copied().collect() },
            |engine, outputs: Vec<String>| {
                let jobs = running.into_iter().zip(outputs);
                let jobs = jobs.map(|((id, job), newest_output)| JobInfo { id, command: job.command, newest_output });
                engine.shared.emit(Event::JobsListed(jobs.collect()));
                Ok(())
            },
        );
    }
    let is_meant = |id: &&u64| {
        which.eq_ignore_ascii_case("all") || which == id.to_string() || (which.is_empty() && running.len() == 1)
    };
    let meant: Vec<u64> = running.keys().filter(is_meant).copied().collect();
    if !verb.eq_ignore_ascii_case("stop") || meant.is_empty() {
        let ids: Vec<_> = running.keys().map(u64::to_string).collect();
        return Err(format!("Use /jobs, or /jobs stop with `all` or the number of a running job: {}.", ids.join(", ")));
    }
    meant.into_iter().for_each(|id| engine.shared.effect(Effect::StopJob(id)));
    Ok(())
}

/// Leaving ends every job, so the first attempt only says so.
pub fn quit(engine: &mut Engine, _: &str) -> Done {
    let running = &engine.shared.jobs.running;
    if running.is_empty() || std::mem::replace(&mut engine.has_warned_of_jobs, true) {
        engine.close();
        return Ok(());
    }
    let commands: Vec<_> = running.values().map(|job| preview(&job.command, 40)).collect();
    let note = format!(
        "Quitting stops {}: {}. Quit again to go ahead.",
        count(running.len(), "running job"),
        commands.join("; ")
    );
    engine.shared.note(note);
    Ok(())
}
