//! Which cache is asked for, what a request really costs, and what the user is told of it.

use std::time::Duration;

use crate::bench::*;

/// A reply to a prompt of which the cache served `read` tokens, and took the rest.
fn served(completion: Completion, input: Tokens, read: Tokens) -> Completion {
    Completion {
        usage: Some(Usage { input, cache_read: read, cache_write: input - read, ..Usage::default() }),
        ..completion
    }
}

fn millionths(dollars: f64) -> u64 {
    (dollars * 1e6).round() as u64
}

#[test]
fn only_a_conversation_with_the_user_asks_for_the_longer_cache() {
    let asks = |unattended, lifetime, long_write| {
        let mut launch = Launch { unattended, ..cached_launch(200_000) };
        launch.settings.cache_lifetime = lifetime;
        launch.model.price.as_mut().unwrap().long_cache_write = Some(long_write);
        let mut bench = Bench::new(launch);
        let lead = bench.submit("Go.").request().long_cache;
        (lead, bench.reply(calls(&[("agent", json!({ "task": "Look." }))])).request().long_cache)
    };
    assert_eq!(asks(false, CacheLifetime::Auto, 2.0), (true, false));
    assert_eq!(asks(false, CacheLifetime::Auto, 2.5), (false, false));
    assert_eq!(asks(true, CacheLifetime::Auto, 2.0), (false, false));
    assert_eq!(asks(false, CacheLifetime::Short, 2.0), (false, false));
    assert_eq!(asks(true, CacheLifetime::Long, 2.5), (true, true));
}

#[test]
fn nothing_is_sent_or_scheduled_while_the_user_is_away() {
    let mut bench = Bench::new(cached_launch(200_000));
    bench.submit("Go.").reply(served(text("Done."), 50_000, 0));
    assert!(bench.timers.is_empty() && bench.wait(Duration::from_secs(3_500)).requests.is_empty());
}

#[test]
fn a_cost_counts_the_lifetime_the_length_of_the_prompt_and_the_tier_that_served_it() {
    let cost = |commands: &[&str], completion: Completion| {
        let mut launch = cached_launch(200_000);
        let price = launch.model.price.as_mut().unwrap();
        price.long_prompts = vec![LongPrompt { above: 100_000, price: Price { input: 3.0, ..Price::default() } }];
        price.factors = [("flex".into(), 0.5), ("fast".into(), 2.0)].into();
        (launch.model.tiers, launch.model.speeds) = (vec!["flex".into()], vec!["fast".into()]);
        let mut bench = Bench::new(launch);
        commands.iter().for_each(|command| _ = bench.submit(command));
        millionths(bench.submit("Go.").reply(completion).usage.turn.cost.unwrap())
    };
    let fresh = |input| counted(text("Done."), input, 0);
    assert_eq!([100_000, 100_001].map(|input| cost(&[], fresh(input))), [100_000, 300_003]);
    assert_eq!(["/tier flex", "/speed fast"].map(|command| cost(&[command], fresh(1_000))), [500, 2_000]);
    assert_eq!(cost(&["/speed fast"], Completion { served_as: Some("standard".into()), ..fresh(1_000) }), 1_000);

    let mut written = served(text("Done."), 1_000, 0);
    assert_eq!(cost(&[], written.clone()), 2_000);
    written.usage.as_mut().unwrap().long_cache_write = Some(200);
    assert_eq!(cost(&[], written), 1_400);
}

#[test]
fn the_status_names_the_cause_of_a_missed_cache() {
    type Happening = fn(&mut Bench);
    let miss_after = |event: Happening, read| {
        let mut launch = cached_launch(200_000);
        (launch.model.thinks, launch.model.thinking_efforts) = (true, vec!["high".into()]);
        let mut bench = Bench::new(launch);
        bench.turn("Zero.", "0").submit("One.").reply(served(text("1"), 50_000, 0));
        event(&mut bench);
        bench.submit("Two.").reply(served(text("2"), 51_000, read));
        Vec::from_iter(bench.relaunch(Opening::Continue).status().spending.misses)
    };
    let events: [(Happening, MissCause); 6] = [
        (|bench| _ = bench.wait(Duration::from_secs(3_601)), MissCause::Pause),
        (|bench| _ = bench.wait(Duration::from_secs(3_000)), MissCause::Provider),
        (|bench| _ = bench.submit("/plan"), MissCause::Prompt),
        (|bench| _ = bench.submit("/thinking high"), MissCause::Dials),
        (|bench| _ = bench.submit("/compact").reply(text("Summary.")), MissCause::Summary),
        (
            |bench| {
                let other = Model { id: model("other", 1).id, ..bench.launch.model.clone() };
                bench.submit("/model other").find(Found::FindModel(other.into()));
            },
            MissCause::Model,
        ),
    ];
    for (event, expected) in events {
        let [(cause, misses)] = miss_after(event, 10_000)[..] else { panic!("{expected:?} is not the one miss") };
        assert_eq!((cause, misses.count, misses.tokens, millionths(misses.cost)), (expected, 1, 40_000, 78_000));
        assert_eq!(miss_after(event, 49_500), []);
    }
}

#[test]
fn the_archives_and_the_status_account_for_every_request() {
    let mut bench = Bench::new(cached_launch(200_000));
    bench.submit("One.").reply(counted(text(""), 1, 0)).wait(Duration::from_secs(60)).reply(counted(text("1"), 20, 0));
    bench.submit("Two.").reply(counted(bash("make"), 300, 0));
    bench.submit("/btw Why?").reply(counted(text("Because."), 4_000, 0)).finish(Outcome::success("Made."));
    assert!(texts(&bench.request()).contains(&"Made.".into()));
    bench.reply(text("2")).submit("/compact").reply(counted(text("Summary."), 0, 10_000));

    let billed = bench.store.archive(&bench.session).iter().filter_map(|record| record.item.billed());
    assert_eq!(billed.map(|(_, usage)| usage.total()).collect::<Vec<_>>(), [1, 20, 300, 4_000, 10_000]);
    let Spending { by_token, by_work, .. } = bench.status().spending;
    assert_eq!([by_token.fresh, by_token.output].map(millionths), [4_321, 50_000]);
    let by_work = Vec::from_iter(by_work.into_iter().map(|(work, cost)| (work, millionths(cost))));
    assert_eq!(by_work, [(PaidWork::Round, 321), (PaidWork::Summary, 50_000), (PaidWork::SideQuestion, 4_000)]);
}

#[test]
fn a_turn_stops_at_its_budget_of_dollars_or_if_that_cannot_be_kept() {
    let budgets = Budgets { cost: Some(0.01), ..Budgets::default() };
    let mut bench = Bench::new(Launch { budgets, ..cached_launch(200_000) });
    bench.submit("Go.").reply(counted(bash("make"), 9_000, 0)).finish(Outcome::success(""));
    bench
        .reply(counted(bash("make"), 9_000, 0))
        .finish(Outcome::success(""))
        .ends(Ending::CostLimit)
        .says("--max-cost");
    assert!(bench.requests.is_empty() && !bench.submit("Go on.").requests.is_empty());

    let mut bench = Bench::new(Launch { budgets, ..launch(200_000) });
    bench.submit("Go.").reply(counted(bash("make"), 1, 0)).finish(Outcome::success(""));
    bench.ends(Ending::CostLimit).says("test/main has no price");
}

#[test]
fn a_model_that_thinks_is_asked_for_a_summary_that_leaves_it_room_to() {
    let asked = |thinks| {
        let mut launch = launch(200_000);
        launch.model.thinks = thinks;
        let request = Bench::new(launch).turn("One.", "1").turn("Two.", "2").submit("/compact").request();
        (texts(&request)[0].rsplit("at most ").next().unwrap().to_owned(), request.max_tokens)
    };
    assert_eq!([false, true].map(asked), [("6144 words.".into(), 16_384), ("2730 words.".into(), 16_384)]);
}
