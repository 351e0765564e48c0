//! The `recall` tool, as a model calls it.

use super::say;
use crate::support::*;

/// Saves a session in which `command` ran, and returns what each lookup then finds from a fork of it.
fn recall(window: u64, command: &str, lookups: impl FnMut(&[&str]) -> Option<Value> + Send + 'static) -> Vec<String> {
    let first = Mock::replying([Reply::bash(command), Reply::text("Done.")]);
    let scratch = Scratch::with(&first);
    let id = say(&scratch, &[], "Go.");

    let (mut lookups, mut found) = (lookups, Vec::<String>::new());
    let mock = Mock::new(move |request| {
        if request.tools.is_empty() {
            return Reply::text("Summary.");
        }
        found.extend(request.items.last().filter(|item| item.kind == Kind::Result).map(|item| item.text.clone()));
        lookups(&found.iter().map(String::as_str).collect::<Vec<_>>())
            .map_or(Reply::text("Done."), |lookup| Reply::call("recall", lookup))
    });
    let mock = mock.window(window);
    let ran = scratch.providers(json!({ "mock": mock.provider() })).task(&["--fork", &id, "--format", "json"]).exits(0);
    ran.events("tool_use").iter().map(|event| event["output"].as_str().unwrap().into()).collect()
}

#[test]
fn it_finds_identifiers_words_in_any_order_and_chinese_but_not_its_own_results() {
    let facts = [
        "fn parse_retry_header(value)",
        "the staging database listens on port 54329",
        "错误：配置文件缺少数据库密码",
        "Ошибка записи",
    ];
    let command = facts.map(|fact| format!("seq -f 'import port %g of the database' 200; echo '{fact}'")).join("; ");
    let queries =
        ["parseRetryHeader", "which port does Staging listen on?", "数据库的密码", "ошибка", "staging port", "zebra"];
    let found = recall(200_000, &command, move |found| queries.get(found.len()).map(|query| json!({ "query": query })));
    for (result, fact) in found.iter().zip(facts) {
        let from_output = result.split("\n\n").find(|excerpt| excerpt.starts_with("[item 3, result of bash, offset "));
        assert!(from_output.unwrap().contains(fact), "{result}");
    }
    assert!(!found[4].contains("recall") && found[5].starts_with("Nothing in this session matches"), "{found:#?}");
}

#[test]
fn an_item_comes_back_whole_in_pages() {
    let next = |found: &[&str]| match found.last() {
        None => Some(json!({ "item": 3 })),
        Some(page) => {
            Some(json!({ "item": 3, "offset": page.strip_suffix(".]")?.rsplit(' ').next()?.parse::<u64>().ok()? }))
        }
    };
    let pages = recall(12_000, "seq -f '第 %g 行' 1900", next);
    let text = |page: &String| page.split_once("]\n").unwrap().1.split("\n[For the rest").next().unwrap().to_owned();
    assert!(pages.len() > 2);
    assert_eq!(
        pages.iter().map(text).collect::<String>(),
        (1..=1900).map(|line| format!("第 {line} 行")).collect::<Vec<_>>().join("\n")
    );

    let lookups = [json!({ "item": 99 }), json!({ "item": 1, "offset": 99 }), json!({ "query": "?" })];
    let refusals = recall(200_000, "true", move |found| lookups.get(found.len()).cloned());
    assert!(
        refusals.iter().zip(["no item 99", "only 3 characters", "no word"]).all(|(text, why)| text.contains(why)),
        "{refusals:?}"
    );
}
