use super::{Editor, scripted};
use crate::support::{Mock, Reply, Scratch, Value, json};

fn edit(old: &str, new: &str) -> Reply {
    Reply::call("edit", json!({ "path": "a.txt", "old_string": old, "new_string": new }))
}

fn question(multiple: bool) -> Reply {
    let options = json!([{ "label": "Red" }, { "label": "Blue" }]);
    Reply::call(
        "question",
        json!({ "questions": [{ "question": "Colour?", "options": options, "multiple": multiple }] }),
    )
}

#[test]
fn an_edit_is_shown_as_a_diff_and_waits_for_its_answer() {
    let edits = [edit("one", "no"), edit("one", "two"), edit("two", "three"), edit("three", "four")];
    let (mock, scratch) = scripted(edits.into_iter().chain([Reply::text("Done.")]));
    let path = scratch.write("a.txt", "zero\none\n");
    let mut editor = Editor::open(&scratch, &[]);
    let id = editor.begin("Go.");

    let call = editor.choose("No");
    assert_eq!(call["toolCallId"], editor.updates("tool_call")[0]["toolCallId"]);
    assert_eq!(
        call["content"],
        json!([{ "type": "diff", "path": path, "oldText": "zero\none\n", "newText": "zero\nno\n" }])
    );
    editor.choose("Yes");
    editor.choose("Yes, and allow edits for this session");
    assert_eq!(editor.ending(&id), "end_turn");
    assert!(mock.last().results()[0].contains("denied"));
    assert_eq!(scratch.read("a.txt"), "zero\nfour\n");
    assert_eq!(editor.updates("tool_call_update").last().unwrap()["content"][0]["newText"], "zero\nfour\n");
    assert!(!scratch.home.join("permissions.json").exists());
}

#[test]
fn undo_names_the_files_that_it_leaves_alone() {
    let created = Reply::call("write", json!({ "path": "b.txt", "content": "new" }));
    let (_mock, scratch) = scripted([edit("one", "two"), created, Reply::text("Done.")]);
    scratch.write("a.txt", "one");
    let mut editor = Editor::open(&scratch, &["--approval", "edit"]);
    editor.prompt("Go.");
    scratch.write("a.txt", "my own");
    let id = editor.begin("/undo");
    let offer = editor.choose("Yes")["content"].to_string();
    assert!(offer.contains("b.txt`: remove") && offer.contains("a.txt: changed since"), "{offer}");
    editor.ending(&id);
    assert!(scratch.read("a.txt") == "my own" && !scratch.exists("b.txt"));
}

#[test]
fn always_outlasts_the_session() {
    let (_mock, scratch) = scripted([edit("a", "b"), Reply::text("Done."), edit("b", "c"), Reply::text("Done.")]);
    scratch.write("a.txt", "a");
    let mut editor = Editor::open(&scratch, &[]);
    let id = editor.begin("Go.");
    editor.choose("Yes, and always");
    editor.ending(&id);
    editor.new_session();
    assert_eq!(editor.prompt("Again."), "end_turn");
    assert_eq!(scratch.read("a.txt"), "c");
}

#[test]
fn nothing_but_a_yes_runs_a_command() {
    let touch = || Reply::bash("touch made # \u{202e}");
    let (_mock, scratch) = scripted([touch(), touch(), touch()]);
    let mut editor = Editor::open(&scratch, &[]);
    let id = editor.begin("Go.");
    let request = editor.asked("session/request_permission");
    assert!(request["params"]["toolCall"]["content"].to_string().contains("touch made # <U+202E>"));
    editor.write(json!({ "jsonrpc": "2.0", "id": request["id"], "error": { "code": -32601, "message": "no" } }));
    let request = editor.asked("session/request_permission");
    editor.answer(&request, json!({ "outcome": { "outcome": "cancelled" } }));
    assert_eq!(editor.ending(&id), "cancelled");

    let id = editor.begin("Again.");
    let request = editor.asked("session/request_permission");
    editor.cancel();
    assert_eq!(editor.asked("$/cancel_request")["params"]["requestId"], request["id"]);
    editor.answer(&request, json!({ "outcome": { "outcome": "selected", "optionId": "0" } }));
    assert_eq!(editor.ending(&id), "cancelled");
    assert!(!scratch.exists("made"));
}

#[test]
fn trust_is_asked_with_the_first_prompt() {
    let mock = Mock::replying([Reply::text("Hello.")]);
    let scratch = Scratch::with(&mock);
    let mut editor = Editor::open(&scratch, &[]);
    let id = editor.begin("Go.");
    editor.choose("No");
    assert!(editor.ending(&id).contains("is not trusted"));
    assert!(mock.requests().is_empty());

    editor.new_session();
    let id = editor.begin("Go.");
    assert!(editor.choose("Yes")["title"].as_str().unwrap().contains(scratch.workspace.to_str().unwrap()));
    assert_eq!(editor.ending(&id), "end_turn");
    assert_eq!(editor.updates("tool_call_update")[0]["status"], "completed");
}

#[test]
fn without_forms_a_simple_question_is_buttons_and_any_other_is_text() {
    let (mock, scratch) = scripted([question(false), question(true), Reply::text("Done.")]);
    let mut editor = Editor::open(&scratch, &[]);
    let id = editor.begin("Go.");
    editor.choose("Blue");
    assert_eq!(editor.ending(&id), "end_turn");
    let request = mock.last();
    assert!(
        request.results()[0].contains("Blue") && request.results()[1].contains("dismissed"),
        "{:?}",
        request.results()
    );
    assert!(editor.said().contains("Colour?\n\n- Red\n- Blue"));
}

#[test]
fn with_forms_questions_and_pickers_are_forms() {
    let (mock, scratch) = scripted([question(true), Reply::text("Done.")]);
    let mut editor = Editor::start(&scratch, &[], json!({ "elicitation": { "form": {} } }));
    editor.new_session();
    let mut fill = |prompt: &str, content: &dyn Fn(&Value) -> Value| {
        let id = editor.begin(prompt);
        let form = editor.asked("elicitation/create");
        let content = content(&form["params"]["requestedSchema"]["properties"]);
        editor.answer(&form, json!({ "action": "accept", "content": content }));
        assert_eq!(editor.ending(&id), "end_turn");
    };
    fill("/model", &|fields| {
        let mut options = fields["choice"]["oneOf"].as_array().unwrap().iter();
        json!({ "choice": options.find(|option| option["title"].to_string().contains("second")).unwrap()["const"] })
    });
    fill("Go.", &|_| json!({ "choice0": ["Red", "Blue"], "words0": "Teal" }));
    assert_eq!(mock.last().model, "second");
    assert!(mock.last().results()[0].contains("Red, Blue, Teal"));
}
