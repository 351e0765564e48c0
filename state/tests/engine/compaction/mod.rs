//! Compaction, and the scenes that its tests share.

mod boundaries;
mod commands;
mod overflow;
mod summaries;

use crate::bench::*;

const TASK: &str = "Audit every shard. Never touch the ledger folder.";

/// A window of 16,000: 2,000 in reserve, a trigger of 12,800 and a tail of 3,500.
fn bench() -> Bench {
    Bench::new(launch(16_000))
}

/// Runs rounds until the engine asks for a summary.
fn fill(bench: &mut Bench) -> &mut Bench {
    for round in 1..100 {
        if bench.is_summarising() {
            return bench;
        }
        bench.round(&format!("shard {round}{}", words(1_500)));
    }
    panic!("it never compacted");
}

fn summaries(bench: &Bench) -> usize {
    bench
        .effects
        .iter()
        .filter(|effect| matches!(effect, Effect::Request(_, request) if request.tools.is_empty()))
        .count()
}

fn panel(bench: &Bench) -> Option<String> {
    let compacted = |event: &Event| if let Event::Compacted { summary } = event { Some(summary.clone()) } else { None };
    bench.events().rev().find_map(compacted).expect("nothing was compacted").map(|text| text.to_string())
}
