//! A benchmark: what the traces in `bench/traces` are billed with their real pauses, on the engine's own clock.
//!
//! `cargo test --workspace --test engine pauses -- --ignored --nocapture`

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use crate::bench::*;

const TRACES: [&str; 3] = ["80-rounds", "103-rounds", "465-rounds"];
const CHARACTERS_PER_TOKEN: f64 = 3.2;
const SUMMARY: Tokens = 2_500;

/// One round of a trace. Its sizes are in characters.
#[derive(Deserialize)]
struct TracedRound {
    gap: u64,
    typed: u64,
    said: u64,
    calls: Vec<(String, u64, u64)>,
}

fn sized(characters: u64) -> String {
    words((characters as f64 / CHARACTERS_PER_TOKEN) as Tokens + 2)
}

/// A provider that caches the latest request for as long as it was asked to, and serves the start that the next shares.
#[derive(Default)]
struct Provider {
    cached: Option<(Arc<Request>, Time)>,
}

impl Provider {
    fn answer(&mut self, bench: &mut Bench, mut reply: Completion, output: Tokens) {
        let request = bench.request();
        let mut usage = Usage { input: request.tokens(), output, ..Usage::default() };
        if !request.tools.is_empty() {
            let lifetime = Duration::from_secs(if request.long_cache { 3_600 } else { 300 });
            let earlier = self.cached.replace((request.clone(), bench.now + lifetime));
            if let Some((earlier, _)) = earlier.filter(|(_, until)| bench.now <= *until) {
                let shared = earlier.entries.iter().zip(&request.entries).take_while(|(old, new)| old == new).count();
                usage.cache_read = usage.input - request.entries[shared..].iter().map(Entry::tokens).sum::<Tokens>();
            }
            usage.cache_write = usage.input - usage.cache_read;
        }
        reply.usage = Some(usage);
        bench.reply(reply);
    }

    fn summarise_if_asked(&mut self, bench: &mut Bench) {
        while !bench.requests.is_empty() && bench.is_summarising() {
            self.answer(bench, text(&words(SUMMARY)), SUMMARY);
        }
    }
}

/// The bill in millions of fresh input tokens, and how often a pause outlasted the cache.
fn bill(trace: &str, lifetime: CacheLifetime, economy: bool) -> (f64, u64) {
    let mut launch = cached_launch(200_000);
    (launch.settings.cache_lifetime, launch.settings.economy) = (lifetime, economy);
    let (mut bench, mut provider) = (Bench::new(launch), Provider::default());
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../bench/traces/{trace}.jsonl"));
    let mut results = Vec::new();
    for line in std::fs::read_to_string(path).unwrap().lines() {
        let round: TracedRound = serde_json::from_str(line).unwrap();
        bench.forget().wait(Duration::from_secs(round.gap));
        if round.typed > 0 || results.is_empty() {
            bench.submit(&sized(round.typed));
        }
        results.drain(..).for_each(|size| _ = bench.finish(Outcome::success(sized(size))));
        provider.summarise_if_asked(&mut bench);

        let command =
            |(_, arguments, _): &(_, u64, _)| ("bash", json!({ "command": format!("make #{}", sized(*arguments)) }));
        let mut reply = calls(&round.calls.iter().map(command).collect::<Vec<_>>());
        reply.parts.insert(0, Content::Text(sized(round.said).into()).into());
        let written = round.said + round.calls.iter().map(|(_, arguments, _)| arguments).sum::<u64>();
        provider.answer(&mut bench, reply, (written as f64 / CHARACTERS_PER_TOKEN) as Tokens);
        provider.summarise_if_asked(&mut bench);
        results.extend(round.calls.iter().map(|(_, _, result)| *result));
    }
    let expired = bench.status().spending.misses.get(&MissCause::Pause).map_or(0, |misses| misses.count);
    (bench.usage.session.unwrap().cost.unwrap(), expired)
}

#[test]
#[ignore = "a benchmark"]
fn the_longer_cache_outlasts_more_real_pauses() {
    for economy in [false, true] {
        let [short, long] = [CacheLifetime::Short, CacheLifetime::Auto].map(|lifetime| {
            let bills = TRACES.map(|trace| bill(trace, lifetime, economy));
            let (sum, expired) = bills.iter().fold((0.0, 0), |all, bill| (all.0 + bill.0, all.1 + bill.1));
            println!("economy {economy}, {lifetime:?}: {bills:.2?}; in all {sum:.2}, and {expired} expired");
            expired
        });
        assert!(long < short);
    }
}
