//! Random users, models, tools, faults and crashes, with the invariants checked after every step.
//!
//! `SIMULATION_TURNS=1000000` runs longer, and `SIMULATION_SEED=N` starts from another seed. A failure prints its
//! seed and leaves a recording that `crystal replay` plays.

mod context;
mod files;
mod guards;
mod invariants;
mod jobs;
mod setup;
mod words;
mod world;

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::{env, fs};

use invariants::Reached;
use world::World;

use crate::bench::*;

const STEPS_PER_SEED: usize = 400;
/// An invariant proves nothing about a stage that is never reached, so every run must reach each of these.
const STAGES: [&str; 15] = [
    "summaries",
    "clearings",
    "words that were only pointed to",
    "instructions in a ledger",
    "restored files",
    "redos",
    "jobs",
    "lost jobs",
    "files changed by jobs",
    "named files",
    "named agents",
    "vetoes",
    "turns that a hook began",
    "cost limits",
    "answers that fit a schema",
];

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn with_seed<T>(seed: u64, run: impl FnOnce(&mut World) -> T) -> T {
    let mut world = World::new(seed);
    panic::catch_unwind(AssertUnwindSafe(|| run(&mut world))).unwrap_or_else(|_| {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("simulation-{seed}.jsonl"));
        fs::write(&path, world.bench.recording()).unwrap();
        panic!("seed {seed} failed; see `crystal replay {}`", path.display());
    })
}

#[test]
fn the_invariants_hold_whatever_happens() {
    let (mut turns, mut reached, mut seeds) = (0, Reached::new(), setting("SIMULATION_SEED", 0)..);
    while turns < setting("SIMULATION_TURNS", 600) {
        with_seed(seeds.next().unwrap(), |world| {
            (0..STEPS_PER_SEED).for_each(|_| world.step());
            world.settle();
            turns += world.checker.turns;
            world.checker.reached.iter().for_each(|(stage, times)| *reached.entry(stage).or_default() += times);
        });
    }
    println!("{turns} turns, up to seed {}: {reached:#?}", seeds.start);
    for stage in STAGES {
        assert!(reached.get(stage).is_some_and(|times| *times > 0), "the simulation has no {stage}");
    }
    assert!(reached["summaries"] * 20 > turns, "the simulation hardly compacts");
}

#[test]
fn resuming_or_forking_gives_the_same_next_request_as_never_stopping() {
    for seed in 0..16 {
        with_seed(seed, |world| {
            // What a process has learned or been told for itself alone is not part of a session.
            world.keep_to_one_process();
            (0..40 + seed * 12).for_each(|_| world.step());
            world.settle();
            if !world.bench.submit("Last.").requests.is_empty() {
                world.bench.act(Action::Interrupt);
            }
            world.settle();
            let bench = &mut world.bench;
            let session = bench.session.clone();
            let mut others =
                [Opening::Resume(session.to_string()), Opening::Fork(session)].map(|opening| bench.relaunch(opening));
            let next = |bench: &mut Bench| {
                let request = bench.submit("Next.").requests.values().next().cloned();
                request.map(|request| Request { session: SessionId::default(), ..(*request).clone() })
            };
            let expected = next(bench);
            assert!(others.iter_mut().all(|other| next(other) == expected));
        });
    }
}
