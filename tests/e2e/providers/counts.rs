//! Servers whose counts of tokens cannot be taken at their word.

use crate::support::*;

const FILL: &str = "seq -f 'shard %g holds an ordinary sentence of plain text' 100";

/// Runs twelve rounds on a server that reports `count(tokens, tokens that are new)`, and gives its requests.
fn counting(count: fn(u64, u64) -> u64) -> (Ran, Vec<Request>) {
    let mut rounds = 0;
    let mock = Mock::new(move |request| {
        rounds += 1;
        let function = json!({ "name": "bash", "arguments": { "command": format!("{FILL} # {rounds}") } });
        let message = match rounds <= 12 && !request.tools.is_empty() {
            true => json!({ "tool_calls": [{ "function": function }] }),
            false => json!({ "content": "Done." }),
        };
        let usage =
            json!({ "prompt_tokens": count(request.tokens, request.tokens - request.cached), "completion_tokens": 9 });
        Reply::raw(200, json!({ "choices": [{ "message": message }], "usage": usage }))
    });
    let scratch = Scratch::with(&mock).providers(json!({ "mock": { "models": { MODEL: { "maxTokens": 1_000 } } } }));
    (scratch.task(&[]).exits(0), mock.requests())
}

#[test]
fn a_server_that_drops_the_start_of_the_prompt_is_noticed() {
    // One cuts the prompt to its window, and the other drops whole messages.
    let servers: [fn(u64, u64) -> u64; 2] =
        [|tokens, _| tokens.min(8_192), |tokens, _| tokens - tokens.saturating_sub(8_192).next_multiple_of(1_300)];
    for server in servers {
        let (ran, requests) = counting(server);
        ran.says("dropped the rest without a word");
        let first_summary = requests.iter().position(|request| request.tools.is_empty()).unwrap();
        assert!(requests[first_summary..].iter().all(|request| request.tokens <= 8_192));
    }
}

#[test]
fn a_count_that_sticks_at_a_window_is_noticed_though_it_is_above_the_estimate() {
    let (ran, requests) = counting(|tokens, _| (tokens * 2).min(16_384));
    ran.says("read only 16384 tokens");
    assert!(requests.iter().all(|request| request.tokens < 16_384));
}

#[test]
fn counts_that_are_only_odd_change_nothing() {
    let servers: [fn(u64, u64) -> u64; 5] =
        [|tokens, _| tokens / 2, |_, new| new, |_, _| 2_000_000, |_, _| 9, |_, _| 0];
    for server in servers {
        let (ran, requests) = counting(server);
        ran.never_says("window");
        assert_eq!(requests.len(), 13);
    }
}
