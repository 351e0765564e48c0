//! What cannot fit, and what a provider refuses as too long.

use super::{TASK, bench, summaries};
use crate::bench::*;

#[test]
fn a_tail_that_cannot_fit_keeps_its_heads_and_ends_and_valid_arguments() {
    let mut bench = bench();
    let content = format!("FIRST{}LAST", words(9_000));
    bench.submit(TASK).reply(calls(&[("write", json!({ "path": "a", "content": content }))]));
    let request = bench.finish(Outcome::success(format!("TOP{}BOTTOM", words(7_000)))).request();
    let sent = texts(&request);
    let arguments: Value = serde_json::from_str(&sent[1]).unwrap();
    let content = arguments["content"].as_str().unwrap();
    assert!(content.starts_with("FIRST") && content.contains("recall item 2") && content.ends_with("LAST"));
    assert!(sent[2].starts_with("TOP") && sent[2].contains("recall item 3") && sent[2].ends_with("BOTTOM"));
    assert!(request.tokens() <= 14_000 && summaries(&bench) == 0);
}

#[test]
fn a_message_that_cannot_fit_stays_out_of_the_transcript() {
    let mut bench = bench();
    let long = words(14_000);
    bench.turn("Hello.", "Hi.").submit(&long).ends(Ending::ContextOverflow).says("was left out");
    assert!(bench.saw(&Event::DraftReturned(long.clone())));
    bench.submit("Go.").submit(&long).round("ok");
    assert_eq!(texts(&bench.request()).len(), 5);
    Bench::new(launch(1_500)).submit("Hello.").ends(Ending::ContextOverflow).says("is too small");
}

#[test]
fn a_refusal_teaches_the_real_window_and_the_round_is_sent_again_once() {
    let overflow = |window, prompt| ErrorKind::Overflow { window, prompt };
    let mut bench = Bench::new(launch(200_000));
    bench.submit(TASK).round(&words(6_000)).round(&words(6_000)).round(&words(1_000));
    bench.refuse(overflow(Some(16_000), Some(16_500))).says("16000 tokens");
    let request = bench.reply(text("Summary.")).request();
    assert!(bench.usage.window == 16_000 && request.tokens() + request.max_tokens <= 16_000);
    bench.refuse(overflow(Some(16_000), None)).ends(Ending::ContextOverflow).says("The provider says no.");
    bench.golden("compaction/overflow");

    let mut bench = Bench::new(launch(200_000));
    let sent = bench.submit(TASK).round(&words(30_000)).round(&words(30_000)).request().tokens();
    assert!(bench.refuse(overflow(None, None)).is_summarising() && bench.usage.window < sent);
}

#[test]
fn a_refusal_of_the_output_limit_lowers_it_without_a_summary() {
    let mut bench = Bench::new(launch(200_000));
    bench.submit(TASK).refuse(ErrorKind::Overflow { window: Some(16_000), prompt: Some(3_000) });
    assert!(!bench.is_summarising() && bench.request().max_tokens <= 13_000);
}

#[test]
fn a_message_that_the_real_window_cannot_hold_is_taken_back() {
    let mut bench = Bench::new(launch(200_000));
    bench
        .submit(&words(30_000))
        .refuse(ErrorKind::Overflow { window: Some(16_000), prompt: None })
        .ends(Ending::ContextOverflow);
    assert_eq!(texts(&bench.says("Shorten it").submit("Hello.").request()), ["Hello."]);
}

#[test]
fn after_a_switch_to_a_smaller_model_all_gives_way_but_the_users_words() {
    let mut bench = Bench::new(launch(1_000_000));
    for number in 0..150 {
        bench.submit(&format!("Request {number}.")).round(&words(200)).reply(text(&words(200)));
    }
    bench
        .submit("/model small")
        .find(Found::FindModel(model("small", 8_000).into()))
        .submit(TASK)
        .says("shortened to fit");
    let request = bench.request();
    let asked = &texts(&request)[0];
    assert!(request.tokens() <= 7_000 && asked.contains("left out: the agent can recall them"));
    assert!((0..140).all(|number| asked.contains(&format!("Request {number}."))));
    assert!(bench.reply(text("Summary.")).request().tokens() <= 7_000);
}

#[test]
fn a_summary_request_that_is_refused_as_too_long_is_shrunk() {
    let mut bench = Bench::new(launch(200_000));
    for _ in 0..20 {
        bench.turn("More.", &words(1_000));
    }
    let first = bench.submit("/compact").request().tokens();
    bench.refuse(ErrorKind::Overflow { window: Some(8_000), prompt: Some(first) });
    assert!(first > 19_000 && bench.request().tokens() <= 4_000);
    assert_eq!(bench.reply(text("Summary.")).status().compactions, 1);
}

#[test]
fn a_reply_cut_off_by_a_full_window_carries_on_after_a_summary() {
    let mut bench = bench();
    bench.submit(TASK).round(&words(3_500)).round(&words(3_400)).reply(cut_off(counted(text("So the"), 12_700, 2_000)));
    bench
        .reply(text("Summary."))
        .reply(text(" answer is 4."))
        .ends(Ending::Completed)
        .golden("compaction/cut_off_reply");
}

#[test]
fn messages_that_are_too_much_for_one_summary_are_folded_over_several() {
    let mut bench = Bench::new(launch(200_000));
    for number in 0..3 {
        bench.turn(&format!("Request {number}.{}", words(9_000)), "Done.");
    }
    bench.submit("/model small").find(Found::FindModel(model("small", 16_000).into())).submit(TASK);
    for number in 0..2 {
        assert!(
            texts(&bench.request())[0].contains(&format!("Request {number}.")) && bench.request().tokens() <= 14_000
        );
        bench.reply(text("Summary."));
    }
    bench.reply(text("Done.")).ends(Ending::Completed);
}

#[test]
fn a_provider_that_counts_twice_the_estimate_refuses_only_once() {
    let mut bench =
        Bench::new(Launch { budgets: Budgets { model_calls: Some(20), ..Budgets::default() }, ..launch(16_000) });
    let (read, mut refusals) = (("read", json!({ "path": "big" })), 0);
    bench.submit(TASK);
    while !bench.requests.is_empty() {
        let prompt = bench.request().tokens() * 2;
        if prompt > 16_000 {
            refusals += 1;
            bench.refuse(ErrorKind::Overflow { window: Some(16_000), prompt: Some(prompt) });
        } else if bench.is_summarising() {
            bench.reply(text("Summary."));
        } else {
            bench.reply(counted(calls(&[read.clone(), read.clone()]), prompt, 40));
            while !bench.tools.is_empty() {
                bench.finish(Outcome::success(words(bench.execution().allowance.tokens)));
            }
        }
    }
    assert_eq!((refusals, bench.ends(Ending::ModelCallLimit).usage.window), (1, 16_000));
}

#[test]
fn a_tail_that_is_still_too_large_after_a_summary_is_shortened() {
    let mut bench = bench();
    bench.submit(TASK).round(&words(3_000)).round(&words(13_000));
    let request = bench.reply(text("Summary.")).request();
    assert!(!request.tools.is_empty() && request.tokens() <= 14_000 && texts(&request)[3].contains("recall item 5"));
}

#[test]
fn a_note_says_when_the_history_was_squeezed_and_only_then() {
    for (said, squeezed) in [(5_000, false), (9_000, true)] {
        let mut bench = Bench::new(launch(200_000));
        bench.turn("One.", &words(said)).turn("Two.", "2").submit("/context 16k").submit("/compact");
        assert_eq!(json!(bench.effects).to_string().contains("shortened to fit"), squeezed);
    }
}

#[test]
fn reasoning_is_shown_to_the_summariser_and_is_the_first_to_give_way() {
    for (thought, shown) in [(100, true), (9_000, false)] {
        let mut reply = text(&format!("{}MIDDLE{}", words(2_000), words(2_000)));
        reply.parts.insert(0, Content::Reasoning(format!("THOUGHT{}", words(thought)).into()).into());
        let mut bench = Bench::new(launch(200_000));
        bench.submit("!make").finish(Outcome::success(words(9_000))).submit("One.").reply(reply).turn("Two.", "2");
        let asked = texts(&bench.submit("/context 16k").submit("/compact").request()).concat();
        assert!(asked.contains("THOUGHT") == shown && asked.contains("MIDDLE") && asked.contains("[item 1: notice]"));
    }
}

#[test]
fn a_refusal_that_names_nothing_leaves_three_quarters_of_what_was_sent() {
    let mut bench = Bench::new(launch(200_000));
    let sent = bench.submit(TASK).round(&words(30_000)).round(&words(30_000)).request().tokens();
    assert_eq!(bench.refuse(ErrorKind::Overflow { window: Some(0), prompt: None }).usage.window, sent / 4 * 3);
}

#[test]
fn a_summary_request_is_shrunk_three_times_and_no_more() {
    let mut bench = Bench::new(launch(200_000));
    for _ in 0..80 {
        bench.turn("More.", &words(1_000));
    }
    bench.submit("/compact");
    for _ in 0..3 {
        let sent = bench.request().tokens();
        let smaller =
            bench.refuse(ErrorKind::Overflow { window: Some(200_000), prompt: Some(sent) }).request().tokens();
        assert!((sent / 4..=sent / 4 * 3).contains(&smaller), "{smaller} after {sent}");
    }
    assert!(bench.refuse(ErrorKind::TooLarge).says("No summary was stored").requests.is_empty());
}

#[test]
fn a_summary_request_stays_inside_the_usable_window_at_every_size() {
    for said in (6_500..7_600).step_by(20) {
        let mut bench = Bench::new(launch(200_000));
        bench.turn("One.", &words(said)).turn("Two.", "2").submit("/context 16k").submit("/compact");
        assert!(bench.request().tokens() <= 8_000, "{said}");
    }
}

#[test]
fn the_tail_is_shortened_no_more_than_it_must_be_and_as_far_as_it_can_be() {
    let request = bench().submit(TASK).round(&words(15_000)).request();
    assert!((8_000..=14_000).contains(&request.tokens()), "{}", request.tokens());

    let mut bench = bench();
    bench.submit(&words(12_000)).reply(calls(&vec![("list", json!({})); 12]));
    while !bench.tools.is_empty() {
        bench.finish(Outcome::success(words(500)));
    }
    assert!(texts(&bench.request()).last().unwrap().chars().count() < 160);
}
