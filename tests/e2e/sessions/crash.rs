//! `kill -9` at seeded moments. `CRASHES=200` tries more of them.

use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{env, thread};

use super::{files_under, say};
use crate::support::*;

const TASK: &str = "Audit every shard.";
const ROUNDS: u32 = 14;

#[derive(Clone, Copy, Debug)]
enum Moment {
    Stream,
    Command,
    Compaction,
    Save,
}

/// A task that needs several compactions, and ends at once when the user speaks again.
fn marathon() -> Mock {
    let mut round = 0;
    let script = move |request: &Request| {
        let reply = if request.tools.is_empty() {
            Reply::text("The work goes on. ".repeat(8))
        } else if round == ROUNDS || request.text().contains("Go on.") {
            Reply::text("Done.")
        } else {
            round += 1;
            Reply::bash(&format!("touch started-{round}; sleep 0.01; seq -f 'proof {round} line %g of the output' 180"))
        };
        reply.paced(16, Duration::from_millis(1))
    };
    Mock::new(script).window(10_000)
}

#[test]
fn a_killed_session_resumes_with_every_finished_round() {
    let mut torn_saves = 0;
    for seed in 0..env::var("CRASHES").map_or(8, |count| count.parse().unwrap()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let moment = [Moment::Stream, Moment::Command, Moment::Compaction, Moment::Save][seed as usize % 4];
        let mock = marathon();
        let scratch = Scratch::with(&mock).trusted();
        let saving = || {
            files_under(&scratch.home.join("sessions"))
                .iter()
                .any(|path| path.extension().is_some_and(|it| it == "new"))
        };
        let mut child = scratch.command(["run", "--approval", "full", TASK]).stdout(Stdio::null()).spawn().unwrap();

        let (round, summary) = (random.u32(1..ROUNDS), random.usize(1..=2));
        let summarising = || mock.requests().iter().filter(|request| request.tools.is_empty()).count() >= summary;
        match moment {
            Moment::Stream => drop(mock.request(round as usize)),
            Moment::Command => wait_until("the command starts", || scratch.exists(format!("started-{round}"))),
            Moment::Compaction | Moment::Save => wait_until("a summary is asked for", summarising),
        }
        if let Moment::Save = moment {
            let start = Instant::now();
            while !saving() && child.try_wait().unwrap().is_none() && start.elapsed() < DEADLINE {}
        } else {
            thread::sleep(Duration::from_micros(random.u64(..8_000)));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        torn_saves += usize::from(saving());

        // A round has finished if a request has carried its result.
        let before = mock.requests();
        let newest = before.iter().rev().find_map(|request| request.results().pop()).map(String::from);
        let id = say(&scratch, &["--continue"], "Go on.");
        let exported = scratch.run(["sessions", "export", &id]).stdout;
        for result in before.iter().flat_map(Request::results) {
            assert!(exported.contains(result), "seed {seed}, {moment:?}: a finished round is lost");
        }
        let resumed: String = mock.requests()[before.len()..].iter().map(Request::text).collect();
        let newest = newest.as_deref().and_then(|result| result.lines().next()).unwrap_or(TASK);
        assert!(
            resumed.contains(TASK) && (resumed.contains(newest) || resumed.contains("## Ledger")),
            "seed {seed}, {moment:?}"
        );
        assert_eq!(mock.refusals(), [] as [String; 0], "seed {seed}, {moment:?}");
    }
    println!("{torn_saves} kills landed inside a save");
}
