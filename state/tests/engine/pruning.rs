//! Microcompaction, and the same pruning as the first step of a compaction.

use crystal_state::settings::MicroCompaction;

use crate::bench::*;

fn micro(protect_tokens: Tokens, minimum_tokens: Tokens) -> Bench {
    let mut launch = launch(200_000);
    launch.settings.micro_compaction =
        MicroCompaction { enabled: true, protect_turns: 2, protect_tokens, minimum_tokens };
    Bench::new(launch)
}

/// Which results of one old turn are cleared once two more turns have started.
fn cleared(bench: &mut Bench, sizes: &[Tokens]) -> Vec<bool> {
    bench.submit("Old.");
    for &size in sizes {
        bench.round(&words(size));
    }
    bench.reply(text("Done.")).turn("Newer.", "Done.").submit("Newest.");
    let request = bench.request();
    let results = request.entries.iter().filter_map(Entry::round).flat_map(|round| round.results());
    results.map(|result| *result.outcome.text == *PRUNED).collect()
}

#[test]
fn the_newest_protected_tokens_stay_whole() {
    assert_eq!(cleared(&mut micro(300, 0), &[50, 100, 200]), [true, false, false]);
    assert_eq!(cleared(&mut micro(299, 0), &[50, 100, 200]), [true, true, false]);
    assert_eq!(cleared(&mut micro(350, 0), &[50, 100, 200]), [false, false, false]);
}

#[test]
fn nothing_is_cleared_unless_it_is_more_than_the_minimum() {
    assert_eq!(cleared(&mut micro(0, 150), &[50, 100]), [false, false]);
    assert_eq!(cleared(&mut micro(0, 149), &[50, 100]), [true, true]);
}

#[test]
fn it_is_off_unless_switched_on() {
    assert_eq!(cleared(&mut Bench::new(launch(200_000)), &[30_000, 40_000]), [false, false]);
}

#[test]
fn protected_turns_failures_text_and_the_archive_stay() {
    let mut bench = micro(0, 0);
    bench
        .submit("Old.")
        .round("old output")
        .reply(bash("make"))
        .finish(Outcome::failure("old failure"))
        .reply(text("Old answer."));
    bench.submit("Newer.").round("newer output").reply(text("Done."));
    let sent = texts(&bench.submit("Newest.").request());
    for kept in ["Old.", PRUNED, "old failure", "Old answer.", "newer output"] {
        assert!(sent.iter().any(|text| text == kept), "{kept}");
    }
    assert!(!sent.iter().any(|text| text == "old output"));
    assert_eq!(PRUNED, "Tool result omitted after compaction.");

    bench.reply(text("Done.")).golden("prune/micro");
    let resumed = bench.relaunch(Opening::Continue);
    assert!(json!(resumed.effects).to_string().contains("old output"), "history shows the original text");
}

#[test]
fn the_decision_after_a_rewrite_uses_the_estimate() {
    let mut bench = micro(0, 0);
    bench.submit("Old.").round(&words(900)).reply(text("Done.")).submit("Newer.").reply(counted(
        text("Done."),
        159_990,
        5,
    ));
    let request = bench.submit(&words(100)).request();
    assert!(!bench.is_summarising());
    assert_eq!(bench.usage.context, request.tokens());
}

#[test]
fn a_compaction_prunes_first_by_fixed_limits_whatever_the_switch() {
    for (old, pruned) in [(20_000, false), (20_001, true)] {
        let mut bench = Bench::new(launch(200_000));
        bench.submit("Old.").round(&words(old)).round(&words(40_000)).reply(text("Done."));
        bench.turn("Newer.", "Done.").turn("Newest.", "Done.").submit("/compact");
        assert_eq!(texts(&bench.request())[0].contains(PRUNED), pruned);
        bench.reply(text("")).says("came back empty");
        assert_eq!(bench.saw(&Event::Compacted { summary: None }), pruned, "the pruning is kept");
    }
}

#[test]
fn old_images_become_references_when_their_bytes_add_up() {
    let image =
        Image { blob: Fingerprint("a".into()), media_type: "image/png".into(), width: 9, height: 9, bytes: 4 << 20 };
    let images = |bench: &Bench| bench.request().entries.iter().flat_map(Entry::images).count();
    let mut bench = Bench::new(launch(200_000));
    bench.submit("Look.");
    for expected in [1, 2, 3, 1, 2, 3] {
        bench.reply(calls(&[("read", json!({ "path": "a.png" }))]));
        assert_eq!(
            images(bench.finish(Outcome { images: vec![image.clone()], ..Outcome::success("An image.") })),
            expected
        );
    }
    assert_eq!(images(bench.refuse(ErrorKind::TooLarge)), 1);
    assert!(texts(&bench.request())[2].ends_with("[9x9 image: left out to save space]"));
    bench.golden("prune/images");
}

#[test]
fn images_that_the_model_has_not_seen_are_never_dropped_quietly() {
    let mut bench = Bench::new(launch(200_000));
    for number in 1..=4 {
        let image = Image {
            blob: Fingerprint(number.to_string()),
            media_type: "image/png".into(),
            width: 9,
            height: 9,
            bytes: 4 << 20,
        };
        bench.act(Action::Attach(ImageSource::Clipboard)).find(Found::LoadImage(Ok(image)));
    }
    assert!(bench.submit(&[1, 2, 3, 4].map(marker).concat()).says("12 MiB at most").requests.is_empty());
    let request = bench.turn(&marker(4), "Seen.").submit(&[1, 2, 3].map(marker).concat()).request();
    assert_eq!([0, 2].map(|index| request.entries[index].images().count()), [0, 3]);
}

#[test]
fn the_images_of_the_newest_round_are_the_last_to_give_way() {
    let image =
        Image { blob: Fingerprint("a".into()), media_type: "image/png".into(), width: 9, height: 9, bytes: 2 << 20 };
    let mut bench = Bench::new(launch(200_000));
    bench.submit("Look.");
    for (read, sent) in [(1, 1), (1, 2), (5, 5), (1, 6), (1, 2)] {
        bench.reply(calls(&[("read", json!({ "path": "a.png" }))]));
        bench.finish(Outcome { images: vec![image.clone(); read], ..Outcome::success("Images.") });
        assert_eq!(bench.request().entries.iter().flat_map(Entry::images).count(), sent);
    }
}
