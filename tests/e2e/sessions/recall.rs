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
        let from_output = result.split("\n\n").find(|excerpt| excerpt.starts_with("[item 3, result of bash seq -f "));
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
    let pages = recall(10_000, "seq -f '第 %g 行' 1200", next);
    let text = |page: &String| page.split_once("]\n").unwrap().1.split("\n[For the rest").next().unwrap().to_owned();
    assert!(pages.len() > 2);
    assert_eq!(
        pages.iter().map(text).collect::<String>(),
        (1..=1200).map(|line| format!("第 {line} 行")).collect::<Vec<_>>().join("\n")
    );

    let lookups = [json!({ "item": 99 }), json!({ "item": 1, "offset": 99 }), json!({ "query": "?" })];
    let refusals = recall(200_000, "true", move |found| lookups.get(found.len()).cloned());
    assert!(
        refusals.iter().zip(["no item 99", "only 3 characters", "no word"]).all(|(text, why)| text.contains(why)),
        "{refusals:?}"
    );
}

#[test]
fn it_finds_the_middle_that_was_cut_from_long_output() {
    let command = "seq 20000; echo zebra$((6 * 7)); seq 20000";
    let found = recall(200_000, command, |found| found.is_empty().then(|| json!({ "query": "zebra42" })));
    let (label, text) = found[0].split_once("]\n").unwrap();
    let (line, path) = label.split_once("cut from it: line ").unwrap().1.split_once(" of ").unwrap();
    assert!(label.starts_with(&format!("[item 3, result of bash {command}")) && path.ends_with(".txt"), "{label}");
    assert!(text.starts_with(&format!("{line}\n")) && text.contains("\n20000\nzebra42\n1\n"), "{found:?}");
}

#[test]
fn it_reaches_what_a_subagent_saw_but_not_in_a_branch_from_before() {
    let search = Reply::call("recall", json!({ "query": "quokka" }));
    let mock = Mock::new(move |request| {
        let last = &request.items.last().unwrap().text;
        match last.as_str() {
            "Delegate." => Reply::call("agent", json!({ "task": "Look." })),
            "Look." => Reply::call("read", json!({ "path": "notes" })),
            "Search." => search.clone(),
            hit if let Some(rest) = hit.strip_prefix("[item 3 of source ").filter(|_| hit.contains(", offset ")) => {
                Reply::call("recall", json!({ "item": 1, "source": rest.split(' ').next() }))
            }
            _ => Reply::text("Done."),
        }
    });
    let scratch = Scratch::with(&mock);
    scratch.write("notes", "The quokka sleeps.");
    let id = say(&scratch, &[], "Hello.");
    let before = say(&scratch, &["--fork", &id], "Hello again.");
    say(&scratch, &["--resume", &id], "Delegate.");

    say(&scratch, &["--fork", &id], "Search.");
    let request = mock.last();
    let [.., hit, task] = request.results()[..] else { panic!() };
    assert!(
        hit.contains("result of read notes") && hit.contains("quokka sleeps") && task.ends_with("]\nLook."),
        "{hit}"
    );
    say(&scratch, &["--resume", &before], "Search.");
    assert!(mock.last().results()[0].starts_with("Nothing in this session"));
}

#[test]
fn an_outline_gives_each_item_a_line() {
    let found = recall(200_000, "seq 500; false", |found| found.is_empty().then(|| json!({ "item": 1, "through": 4 })));
    let lines: Vec<&str> = found[0].lines().collect();
    assert_eq!([lines[0], lines[2]], ["1 user: Go.", "4 agent: Done."], "{lines:#?}");
    assert!(
        lines[1].starts_with("3 failure of bash seq 500; false: 1 2 3 ") && lines[1].ends_with("500 [Exit status 1]")
    );
}
