use super::WIDTHS;
use super::screen::{CRYSTAL, IDLE, Screen};
use crate::support::{Gate, Mock, Reply, Scratch, json};

#[test]
fn an_edit_is_approved_with_its_diff_in_view() {
    for columns in WIDTHS {
        let mock =
            Mock::replying([Reply::call("write", json!({ "path": "a.txt", "content": "hi\n" })), Reply::text("Done.")]);
        let scratch = Scratch::with(&mock).trusted();
        let mut screen = Screen::chat(&scratch, columns);
        screen.enters("Go").shows("? Write a.txt?\n\n  1 + hi\n\n› 1. Yes\n  2. No\n");
        assert!(screen.bytes().contains('\x07') && !scratch.exists("a.txt"));
        screen.answers("\r").shows("Done.");
        assert_eq!(scratch.read("a.txt"), "hi\n");
    }
}

#[test]
fn typing_ahead_does_not_answer_and_the_draft_is_kept() {
    let gate = Gate::default();
    let mock = Mock::replying([Reply::bash("touch made").saying("First…").held_by(&gate), Reply::text("Left it.")]);
    let scratch = Scratch::with(&mock).trusted();
    let mut screen = Screen::chat(&scratch, 80);
    screen.enters("Go").shows("First…");
    screen.types("y").shows("┃ y");
    gate.open();
    screen.shows("$ touch made");
    for typed in 2..6 {
        screen.types("y\r").shows(&format!("┃ {}", "y".repeat(typed)));
    }
    screen.answers("\x1b[B3").shows("What should it do instead?");
    screen.types("leave it\r").shows("Left it.").shows("┃ yyyyy");
    assert!(!scratch.exists("made") && mock.last().results()[0].contains("leave it"));
}

#[test]
fn a_question_is_answered_by_number() {
    let options = [json!({ "label": "Postgres" }), json!({ "label": "SQLite", "description": "one file" })];
    let questions = json!({ "questions": [{ "question": "Which store?", "options": options }] });
    let mock = Mock::replying([Reply::call("question", questions), Reply::text("Noted.")]);
    let scratch = Scratch::with(&mock).trusted();
    let mut screen = Screen::chat(&scratch, 40);
    screen.enters("Go").shows("? Which store?\n\n› 1. Postgres\n  2. SQLite  one file\n  3. Something else…");
    screen.answers("2").shows("Noted.");
    assert!(mock.last().results()[0].contains("SQLite"));
}

#[test]
fn trust_is_asked_until_it_is_given() {
    let mock = Mock::replying([]);
    let scratch = Scratch::with(&mock);
    let mut screen = Screen::of(&scratch, 80, &[CRYSTAL]);
    screen.shows("Trust this directory?");
    screen.answers("2").exits(1).is_restored();
    let mut screen = Screen::of(&scratch, 80, &[CRYSTAL]);
    screen.answers("1").shows(IDLE);
    screen.enters("/quit").exits(0);
    Screen::chat(&scratch, 80).enters("/todos").shows("No todos");
}
