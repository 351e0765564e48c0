//! When economy clears old calls, and what it leaves of them.

use std::time::Duration;

use crystal_state::Text;

use crate::bench::*;

fn economical() -> Bench {
    economical_with(cached_launch(200_000))
}

fn economical_with(launch: Launch) -> Bench {
    let mut launch = Launch { unattended: true, ..launch };
    launch.settings.economy = true;
    let mut bench = Bench::new(launch);
    bench.submit("Go.");
    bench
}

fn clearings(bench: &Bench) -> usize {
    let is_clearing = |record: &&Record| matches!(record.item, Item::Revision(Revision::Clear { .. }));
    bench.store.archive(&bench.session).iter().filter(is_clearing).count()
}

/// Plays rounds of 4,000 tokens up to the next clearing, and tells how many that took.
fn until_cleared(bench: &mut Bench) -> usize {
    let before = clearings(bench);
    (1..60).find(|_| clearings(bench.round(&words(3_980))) > before).expect("nothing is cleared")
}

/// Six rounds of which two are old enough to be cleared, the end of the turn, and a pause.
fn after_a_pause(bench: &mut Bench, seconds: u64) -> String {
    (0..6).for_each(|_| _ = bench.round(&words(4_500)));
    bench.reply(text("Done.")).wait(Duration::from_secs(seconds));
    texts(&bench.submit("More.").request()).join("\n")
}

#[test]
fn it_clears_inside_a_turn_once_the_rent_is_twice_the_miss() {
    // From the fifth round on, each frees 3,960 more. The miss is 1.2 × 16,000, and 0.05 × 3,960 × (1 + … + 20) is
    // the first such sum that is twice as much.
    let mut bench = economical();
    assert_eq!(until_cleared(&mut bench), 24);
    let request = bench.request();
    assert_eq!(request.entries.iter().filter_map(Entry::round).count(), 4);
    assert_eq!(request.cache_edges, [1]);
    assert_eq!(until_cleared(&mut bench), 20);
    let later = bench.request();
    assert!(later.entries.starts_with(&request.entries[..=1]) && later.cache_edges == [1, 2]);
}

#[test]
fn each_request_extends_the_last_between_two_clearings() {
    // A cache that saves little, and dense output, keep the recording short.
    let mut launch = cached_launch(200_000);
    launch.model.price.as_mut().unwrap().cache_read = Some(0.9);
    let mut bench = economical_with(launch);
    while clearings(&bench) < 2 {
        let (before, cleared) = (bench.request(), clearings(&bench));
        let mut reply = bash("make");
        let opaque = Some(Opaque { state: json!("signature"), signed: true });
        reply.parts.insert(0, Part { content: Content::Reasoning("Hm.".into()), opaque });
        let after = bench.reply(reply).finish(Outcome::success("7f".repeat(5_000))).request();
        let mut parts = after.entries.iter().filter_map(Entry::round).flat_map(|round| &round.reply().parts);
        match clearings(&bench) == cleared {
            true => assert!(after.entries.starts_with(&before.entries)),
            false => assert!(parts.all(|part| part.opaque.is_none())),
        }
    }
    bench.golden("compaction/economy");
}

#[test]
fn a_crash_does_not_change_when_it_clears() {
    let mut first = economical();
    (0..10).for_each(|_| _ = first.round(&words(3_980)));
    let mut resumed = first.relaunch(Opening::Continue);
    assert_eq!(until_cleared(resumed.submit("Go on.")), until_cleared(first.act(Action::Interrupt).submit("Go on.")));
}

#[test]
fn it_clears_at_once_when_the_cache_has_expired_and_never_when_it_is_off() {
    assert!(!after_a_pause(&mut economical(), 299).contains("[cleared"));
    assert!(after_a_pause(&mut economical(), 301).contains("[cleared"));
    let mut bench = economical();
    assert!(!after_a_pause(bench.submit("/economy"), 301).contains("[cleared"));
    assert!(!bench.status().economy && bench.saved_settings() == [("economy".into(), None)]);
}

#[test]
fn a_line_says_what_was_done_and_how_it_ended() {
    let mut bench = economical();
    let mut reply = bash("cargo test");
    reply.parts.insert(0, Content::Text("First the tests.".into()).into());
    bench.reply(reply).finish(Outcome::failure(format!("{}1 failed\n[Exit status 101]", "running\n".repeat(50))));
    bench.reply(calls(&[("read", json!({ "path": "a.rs" }))])).finish(Outcome::success("code\n".repeat(90)));
    bench.write("b.rs", &"ARGUMENT ".repeat(40));
    let sent = after_a_pause(&mut bench, 600);
    for kept in [
        "Go.\nFirst the tests.\n[Crystal has cleared",
        "[cleared 3] bash cargo test: FAILED, ending \"",
        "running 1 failed [Exit status 101]\"\n[cleared 5] read a.rs: 90 lines\n",
        "[cleared 8] write b.rs (call 6): ok\n",
    ] {
        assert!(sent.contains(kept), "{kept}\n{sent:.1500}");
    }
    assert!(!sent.contains("ARGUMENT"));
    bench.reply(calls(&[("write", json!({ "path": "b.rs", "content": "" }))]));
    assert!(bench.results().last().unwrap().text.contains("no longer in your context"));
}

#[test]
fn the_users_words_and_the_open_todos_outlast_a_clearing() {
    let mut bench = economical();
    let answer: Text = format!("Never production. {}", words(200)).into();
    bench.reply(bash("make")).finish(Outcome::failure(answer.clone()).said_by_user());
    let todos =
        json!([{ "content": "Rename it", "status": "pending" }, { "content": "Copy it", "status": "completed" }]);
    bench.reply(calls(&[("todowrite", json!({ "todos": todos }))]));
    let sent = after_a_pause(&mut bench, 600);
    assert!(sent.contains(&*answer) && sent.ends_with("These are open:]\n- Rename it"), "{sent:.1500}");
}
