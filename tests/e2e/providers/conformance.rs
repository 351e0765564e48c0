//! What every protocol must do. Each check runs over all of them.

use std::time::Duration;

use crate::support::*;

macro_rules! over_every_protocol {
    ($($check:ident,)*) => {$(
        mod $check {
            over_every_protocol!($check: openai OpenAi, deepseek DeepSeek, responses Responses, anthropic Anthropic, gemini Gemini, ollama Ollama);
        }
    )*};
    ($check:ident: $($name:ident $protocol:ident),*) => {$(
        #[test]
        fn $name() {
            super::$check(super::Protocol::$protocol);
        }
    )*};
}

over_every_protocol! {
    parallel_calls_and_reasoning_go_back_on_one_connection,
    usage_counts_each_token_once,
    passing_faults_are_retried_and_their_calls_never_run,
    a_silent_stream_times_out,
    a_body_that_never_ends_does_not_hold_the_turn,
    retries_end,
    lasting_faults_are_not_retried,
    a_cut_off_call_never_runs,
    a_cut_off_reply_is_no_success,
    broken_arguments_do_not_poison_the_history,
    refused_reasoning_is_stripped_and_sent_again,
    the_model_and_its_window_are_discovered,
    an_overflow_teaches_the_window,
    a_long_task_outlasts_several_compactions,
    each_request_extends_the_last_between_clearings,
}

fn scripted(protocol: Protocol, replies: impl IntoIterator<Item = Reply>) -> (Mock, Scratch) {
    let mock = Mock::replying(replies).speaking(protocol).demanding(KEY);
    let scratch = Scratch::with(&mock);
    (mock, scratch)
}

fn parallel_calls_and_reasoning_go_back_on_one_connection(protocol: Protocol) {
    let calls = Reply::bash("echo one").and_call("bash", json!({ "command": "echo 二; exit 1" }));
    let calls = calls.thinking("Two things.").saying("Looking…").paced(3, Duration::ZERO);
    let (mock, scratch) = scripted(protocol, [calls, Reply::text("Done.")]);
    scratch.task(&["--show-thinking"]).exits(0).says("Two things.").says("Looking…").says("Done.");

    let (first, second) = (mock.request(0), mock.request(1));
    assert!(second.items.starts_with(&first.items));
    assert_eq!(second.texts(Kind::Assistant), ["Looking…"]);
    assert!(matches!(second.results()[..], [one, two] if one.contains("one") && two.contains('二')));
    // Gemini's reasoning goes back as a signature on its call, without which the mock refuses.
    assert_eq!(second.texts(Kind::Reasoning).concat(), if protocol == Protocol::Gemini { "" } else { "Two things." });
    assert_eq!(mock.lookups(), [""; 0]);
    assert!(mock.requests().len() == 2 && first.connection == second.connection);
}

fn usage_counts_each_token_once(protocol: Protocol) {
    let (mock, scratch) = scripted(protocol, [Reply::bash("true").thinking("Hm. ".repeat(50)), Reply::text("Done.")]);
    let price = json!({ "input": 2, "cacheRead": 0.5, "output": 10 });
    let scratch = scratch.providers(json!({ "mock": { "models": { MODEL: { "price": price } } } }));
    let usage = scratch.task(&["--format", "json"]).exits(0).events("step_finish").pop().unwrap()["usage"].take();

    let sum = |figure: fn(&Request) -> u64| mock.requests().iter().map(figure).sum::<u64>();
    let (input, cached, output) = (sum(|sent| sent.tokens), sum(|sent| sent.cached), sum(|sent| sent.output));
    assert_eq!(cached, mock.request(0).tokens);
    assert_eq!(json!([usage["input"], usage["cacheRead"], usage["output"]]), json!([input, cached, output]));
    let counts_reasoning = !matches!(protocol, Protocol::Anthropic | Protocol::Ollama);
    assert_eq!(usage["reasoning"], if counts_reasoning { 50 } else { 0 });
    let cost = ((input - cached) as f64 * 2.0 + cached as f64 * 0.5 + output as f64 * 10.0) / 1e6;
    assert!((usage["cost"].as_f64().unwrap() - cost).abs() < 1e-9, "{usage}");
}

fn passing_faults_are_retried_and_their_calls_never_run(protocol: Protocol) {
    let faults = [
        Reply::error(429, "rate_limit_error", "Slow down").header("retry-after-ms", "20"),
        Reply::raw(502, "<html><title>Bad Gateway</title></html>"),
        Reply::bash("touch ran").ending(Ending::Cut),
        Reply::bash("touch ran").ending(Ending::Error("overloaded_error")),
        Reply::text(""),
    ];
    let (mock, scratch) = scripted(protocol, faults.into_iter().chain([Reply::text("Done.")]));
    let ran = scratch.task(&["--format", "json"]).exits(0).says("Slow down").says("Bad Gateway").says("Done.");
    assert_eq!(ran.events("retry").len(), 5);
    assert!(!scratch.exists("ran"));
    assert_eq!(mock.last().items, mock.request(0).items);
}

fn a_silent_stream_times_out(protocol: Protocol) {
    let silences = [Ending::Stall, Ending::KeepAlive].map(|silence| Reply::text("Half").ending(silence));
    let mock = Mock::new(move |request| silences.get(request.number).cloned().unwrap_or(Reply::text("Done.")))
        .speaking(protocol);
    let scratch = Scratch::with(&mock).providers(json!({ "mock": { "idleTimeoutSeconds": 0.2 } }));
    scratch.config(json!({ "retry": { "maximumRetries": 100 } })).task(&[]).exits(0).says("Done.");
    wait_until("both streams are closed", || mock.request(0).hung_up && mock.request(1).hung_up);
}

fn a_body_that_never_ends_does_not_hold_the_turn(protocol: Protocol) {
    // Gemini has no last event: the end of the body is the end of the reply.
    let ending = if protocol == Protocol::Gemini { Ending::Stop } else { Ending::Linger };
    let (_mock, scratch) = scripted(protocol, [Reply::bash("true").ending(ending), Reply::text("Done.")]);
    scratch.task(&[]).exits(0).says("Done.");
}

fn retries_end(protocol: Protocol) {
    let mock = Mock::new(|_| Reply::error(503, "api_error", "Down for now")).speaking(protocol);
    Scratch::with(&mock).task(&[]).exits(2).says("Down for now");
    assert_eq!(mock.requests().len(), 6);
}

fn lasting_faults_are_not_retried(protocol: Protocol) {
    for (fault, message) in [
        (Reply::error(429, "insufficient_quota", "No credit"), "No credit (HTTP 429). Add credit"),
        (Reply::text("Half").ending(Ending::Error("insufficient_quota")), "Add credit"),
        (Reply::error(401, "authentication_error", "Revoked"), "Revoked (HTTP 401). Check the key in MOCK_API_KEY"),
        (Reply::error(404, "not_found_error", "No such model"), "crystal models"),
        (Reply::raw(200, "<!doctype html>\n<title>Sign in</title>\n"), "Sign in. Check the address"),
    ] {
        let (mock, scratch) = scripted(protocol, [fault]);
        scratch.task(&[]).exits(2).says(message);
        assert_eq!(mock.requests().len(), 1);
    }
}

fn a_cut_off_call_never_runs(protocol: Protocol) {
    let (mock, scratch) = scripted(protocol, [Reply::bash("touch ran").ending(Ending::Length), Reply::text("Done.")]);
    scratch.task(&[]).exits(0);
    assert!(!scratch.exists("ran") && mock.last().text().contains("smaller"));
}

fn a_cut_off_reply_is_no_success(protocol: Protocol) {
    let (_mock, scratch) =
        scripted(protocol, [Ending::Length, Ending::Filtered].map(|end| Reply::text("It is").ending(end)));
    scratch.task(&[]).exits(3).says("It is");
    // Ollama has no filter.
    scratch.task(&[]).exits(if protocol == Protocol::Ollama { 0 } else { 2 });
}

fn broken_arguments_do_not_poison_the_history(protocol: Protocol) {
    let broken = Reply::call("bash", "[\"touch ran\"]").and_call("bash", "{\"command\": \"touch ran");
    let (mock, scratch) = scripted(protocol, [broken, Reply::text("Done.")]);
    scratch.task(&[]).exits(0);
    assert!(!scratch.exists("ran") && mock.last().texts(Kind::Call).contains(&"bash {}"));
}

fn refused_reasoning_is_stripped_and_sent_again(protocol: Protocol) {
    let refusal = Reply::error(400, "invalid_encrypted_content", "It cannot be verified");
    let (mock, scratch) = scripted(protocol, [Reply::bash("true").thinking("Hm."), refusal, Reply::text("Done.")]);
    scratch.task(&[]).exits(0).says("Done.");
    assert!(mock.last().items.iter().all(|item| item.kind != Kind::Reasoning || item.id.is_empty()));
}

fn the_model_and_its_window_are_discovered(protocol: Protocol) {
    let mock = Mock::replying([Reply::text("Done.")]).speaking(protocol).window(24_000).demanding(KEY);
    let provider = json!({ "protocol": protocol.name(), "baseUri": mock.url(), "apiKey": KEY });
    let scratch = Scratch::default().providers(json!({ "mine": provider }));
    scratch.task(&[]).exits(0);
    assert_eq!(mock.last().model, MODEL);
    scratch.run(["models"]).exits(0).says("mine/scripted   24000");
}

/// A model that thinks and runs `rounds` commands of about 1,000 tokens of output, and summarises when asked.
pub fn marathon(rounds: usize) -> impl FnMut(&Request) -> Reply {
    let mut done = 0;
    move |request| match request.tools.is_empty() {
        true => Reply::text(format!("Summary after {done} rounds.")),
        false if done == rounds => Reply::text("Done."),
        false => {
            done += 1;
            Reply::bash(&format!("yes 'a line of the output of round {done}' | head -n 120"))
                .thinking(format!("Round {done}."))
        }
    }
}

fn an_overflow_teaches_the_window(protocol: Protocol) {
    let mock = Mock::new(marathon(30)).speaking(protocol).window(100_000);
    let scratch = Scratch::with(&mock);
    let mock = mock.window(16_000);
    scratch.task(&[]).exits(0).says("Done.");
    assert!(
        matches!(&mock.refusals()[..], [only] if !only.contains("different conversation")),
        "{:?}",
        mock.refusals()
    );
    let told = |request: Request| request.body["options"]["num_ctx"].clone();
    assert_eq!(told(mock.last()), told(mock.request(0)));
}

fn a_long_task_outlasts_several_compactions(protocol: Protocol) {
    let mock = Mock::new(marathon(40)).speaking(protocol).window(16_000);
    Scratch::with(&mock).task(&[]).exits(0).says("Done.");
    assert_eq!(mock.refusals(), [""; 0]);
    assert!(mock.requests().iter().filter(|request| request.tools.is_empty()).count() >= 3);
    assert!(mock.last().text().contains("Summary after") && mock.last().text().contains("Do the task."));
}

/// The mock refuses reasoning that was signed before a clearing, and a call that has lost its result.
fn each_request_extends_the_last_between_clearings(protocol: Protocol) {
    let mut work = marathon(36);
    let mock = Mock::new(move |request| work(request).saying("Next.")).speaking(protocol);
    let price = json!({ "input": 1, "cacheRead": 0.8, "output": 5 });
    let scratch = Scratch::with(&mock).providers(json!({ "mock": { "models": { MODEL: { "price": price } } } }));
    scratch.task(&["--economy"]).exits(0);
    assert_eq!(mock.refusals(), [""; 0]);

    let requests = mock.requests();
    let cleared = |request: &Request| request.text().matches("[cleared ").count();
    let extends = |pair: &[Request]| pair[1].items.starts_with(&pair[0].items);
    assert!(requests.windows(2).all(|pair| extends(pair) == (cleared(&pair[1]) == cleared(&pair[0]))));
    assert!(requests.windows(2).filter(|pair| !extends(pair)).count() >= 2);
    assert_eq!(mock.last().texts(Kind::Assistant).len(), 36);
    let mut reasoning = requests.iter().filter(|it| cleared(it) > 0).flat_map(|it| it.texts(Kind::Reasoning));
    assert!(protocol == Protocol::Gemini || reasoning.next().is_some(), "reasoning goes back again after a clearing");
}
