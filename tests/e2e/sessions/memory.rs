//! Earlier sessions as memory: for the model, for a search, and for `crystal why`.

use std::fs;

use super::{obliging, say};
use crate::chat::screen::{CRYSTAL, IDLE, Screen};
use crate::support::*;

fn switch_to(scratch: Scratch, replies: impl IntoIterator<Item = Reply>) -> (Scratch, Mock) {
    let mock = Mock::replying(replies.into_iter().chain([Reply::text("Done.")]));
    (scratch.providers(json!({ "mock": mock.provider() })), mock)
}

#[test]
fn recall_reads_this_repositorys_other_sessions_once_approved_and_masks_them() {
    let first = obliging();
    let scratch = Scratch::with(&first);
    for folder in ["web", "nested/.git", "../other"] {
        fs::create_dir_all(scratch.workspace.join(folder)).unwrap();
    }
    let id = say(&scratch, &["-w", "web"], "The quokka server takes pass-4f9a7c1e22d0.");
    say(&scratch, &["-w", "nested"], "The quokka of a nested repository.");
    let other = say(&scratch, &["-w", "../other"], "The quokka of another folder.");
    let [name, other] = [&id, &other].map(|id| &id[id.len() - 12..]);

    let lookups = [
        json!({ "query": "quokka" }),
        json!({ "query": "quokka", "source": "earlier" }),
        json!({ "item": 1, "source": name }),
        json!({ "item": 1, "source": other }),
    ];
    let calls = lookups.map(|lookup| Reply::call("recall", lookup));
    let (scratch, mock) = switch_to(scratch.env("OPENAI_API_KEY", "pass-4f9a7c1e22d0"), calls.clone());
    say(&scratch, &[], "Go.");
    let request = mock.last();
    let results = request.results();
    assert!(results[0].starts_with("Nothing in this session"), "{results:#?}");
    assert!(results[1].starts_with(&format!("[item 1 of source {name} ")), "{results:#?}");
    assert!(
        results[1..3].iter().all(|text| text.ends_with("The quokka server takes [secret hidden].")),
        "{results:#?}"
    );
    assert!(results[3].contains("no such session") && !request.text().contains("4f9a7c"), "{results:#?}");

    for mode in ["--work", "--plan"] {
        let mock = Mock::replying(calls[1..3].iter().cloned().chain([Reply::text("Done.")]));
        scratch.write(scratch.home.join("providers.json"), json!({ "mock": mock.provider() }).to_string());
        scratch.run(["run", "--workspace-trust", "off", mode, "Go."]).exits(4);
        assert!(mock.last().results().iter().all(|text| text.contains("denied")));
    }
}

#[test]
fn a_label_that_is_cut_short_shows_no_part_of_a_secret() {
    let secret = "pass-4f9a7c1e22d0-5b8e3a6d91c7";
    let scratch = Scratch::with(&obliging());
    let (scratch, _first) = switch_to(scratch, [Reply::bash(&format!("echo quokka # {} {secret}", "-".repeat(45)))]);
    say(&scratch, &[], &format!("{} {secret}", "-".repeat(40)));
    let search = Reply::call("recall", json!({ "query": "quokka", "source": "earlier" }));
    let (scratch, mock) = switch_to(scratch.env("OPENAI_API_KEY", secret), [search]);
    say(&scratch, &[], "Go.");
    let text = mock.last().text();
    assert!(text.contains("result of bash echo quokka") && !text.contains("pass-4f9a"), "{text}");
}

#[test]
fn a_worktree_shares_the_sessions_of_its_repository() {
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    scratch.write("main/.git/worktrees/side/commondir", "../..\n");
    scratch.write("side/.git", "gitdir: ../main/.git/worktrees/side\n");
    let id = say(&scratch, &["-w", "main"], "Feed the quokka.");
    scratch.run(["sessions", "search", "-w", "side", "quokka"]).exits(0).says(&id);
}

#[test]
fn a_search_finds_sessions_with_every_word_and_puts_what_was_said_first() {
    let mock = obliging();
    let scratch = Scratch::with(&mock);
    let together = say(&scratch, &[], "Hello.");
    say(&scratch, &["-c"], "Please retry the Staging migrations.");
    let apart = say(&scratch, &[], "Look at staging.");
    say(&scratch, &["-c"], "Now migrate.");
    scratch.write("log", "staging migration failed");
    let in_output = say(&scratch, &[], "$cat log");
    say(&scratch, &[], "Only staging.");

    let found = scratch.run(["sessions", "search", "--format", "json", "migration", "staging"]).exits(0).stdout;
    let found: Vec<Value> = serde_json::from_str(&found).unwrap();
    assert_eq!(found.iter().map(|row| &row["id"]).collect::<Vec<_>>(), [&together, &apart, &in_output]);
    scratch.run(["sessions", "search", "RETRIES"]).exits(0).says("user: Please retry the Staging").never_says(&apart);
    scratch.run(["sessions", "search", "outcome"]).exits(1).says("No session");
    scratch.run(["sessions", "search", "-w", "..", "staging"]).exits(1);
    scratch.run(["sessions", "all", "search", "-w", "..", "staging"]).exits(0).says(&apart);
    scratch.run(["sessions", "search"]).exits(1).says("search WORDS");
}

#[test]
fn the_picker_searches_what_was_said() {
    let mock = obliging();
    let scratch = Scratch::with(&mock).trusted();
    say(&scratch, &[], "First.");
    say(&scratch, &["-c"], "Feed the quokka.");
    say(&scratch, &["-c"], "Last.");
    say(&scratch, &[], "Another session.");
    let mut screen = Screen::of(&scratch, 120, &[CRYSTAL, "--resume"]);
    screen.answers("quokka").shows("user: Feed the quokka.").shows("1/1");
    screen.answers("\r").shows(IDLE);
    screen.enters("More.");
    assert_eq!(mock.request(4).texts(Kind::User)[0], "First.");
}

#[test]
fn why_names_the_request_and_the_change_behind_a_line() {
    let write = Reply::call("write", json!({ "path": "a.rs", "content": "fn a() {\n}\n" })).saying("A stub will do.");
    let (scratch, _first) = switch_to(Scratch::with(&obliging()), [write]);
    let first = say(&scratch, &[], "Add a.");
    let (scratch, _branch) = switch_to(scratch, []);
    say(&scratch, &["--fork", &first], "A branch.");
    let edit = json!({ "path": "a.rs", "old_string": "fn a() {", "new_string": "fn b() {\n}\nfn a() {" });
    let (scratch, _second) = switch_to(scratch, [Reply::call("edit", edit), Reply::bash("echo 'fn c() {}' >> a.rs")]);
    let second = say(&scratch, &[], "Add b and c.");
    scratch.write("a.rs", format!("// By hand.\n{}", scratch.read("a.rs")));

    let why = |place: &str| scratch.run(["why", place]);
    let by_first = why("a.rs:4").exits(0).says("Request  Add a.").says("Agent    A stub will do.").says("> +fn a() {");
    by_first.says(&format!("crystal --resume {first}\n")).never_says(&second);
    why("./a.rs:5:1").exits(0).says(&first);
    why("a.rs:3").exits(0).says("Add b and c.").says("edit a.rs").never_says(&first);
    why("a.rs:6").exits(0).says("bash echo").says(&second);
    why("a.rs:1").exits(1).says("No saved session wrote line 1");
    why("a.rs:99").exits(1).says("has no line 99");
    why("b.rs").exits(1).says("No saved session changed b.rs");
    fs::remove_file(scratch.workspace.join("a.rs")).unwrap();
    assert_eq!(why("a.rs").exits(0).says(&first).says(&second).stdout.matches("Change").count(), 3);
}
