use super::WIDTHS;
use super::screen::{CRYSTAL, IDLE, Screen};
use crate::support::{Gate, Kind, Mock, Reply, Scratch, json};

#[test]
fn status_shows_its_conditional_rows_and_what_fills_the_window() {
    for columns in WIDTHS {
        let mock = Mock::replying([]);
        let scratch = Scratch::with(&mock).trusted();
        let mut screen = Screen::chat(&scratch, columns);
        let text = screen.enters("/status").shows("╰──").text();
        assert!(text.contains("mock/scripted") && text.contains("░░░░") && !text.contains("Microcompaction"), "{text}");
        assert!(text.lines().filter(|row| row.starts_with('│')).all(|row| row.ends_with('│')), "{text}");
        screen.enters("/compact micro on").enters("/status").shows("│  Microcompaction");
    }
}

#[test]
fn the_input_box_works_while_compacting_and_the_summary_gets_a_panel() {
    let gate = Gate::default();
    let summary = Reply::text("The goal is **speed**.").held_by(&gate);
    let mock = Mock::replying([Reply::text("One."), Reply::text("Two."), summary]);
    let scratch = Scratch::with(&mock).trusted();
    let mut screen = Screen::chat(&scratch, 80);
    screen.enters("First").shows("One.").shows(IDLE);
    screen.enters("Second").shows("Two.").shows(IDLE);
    screen.enters("/compact").shows("Compacting");
    screen.types("meanwhile").shows("┃ meanwhile");
    gate.open();
    screen.shows("╭─ Earlier context ─").shows("│  The goal is speed.").shows("❯ First");
}

#[test]
fn a_side_question_gets_a_panel() {
    let mock = Mock::replying([Reply::text("About noon.")]);
    let scratch = Scratch::with(&mock).trusted();
    Screen::chat(&scratch, 40).enters("/btw when?").shows("╭─ btw: when? ─").shows("│  About noon.");
}

#[test]
fn a_picked_session_comes_back_with_its_tool_text() {
    for columns in WIDTHS {
        let mock = Mock::replying([Reply::bash("echo ripe"), Reply::text("Apples."), Reply::text("Pears.")]);
        let scratch = Scratch::with(&mock).trusted();
        scratch.run(["run", "About apples"]).exits(0);
        scratch.run(["run", "About pears"]).exits(0);
        let mut screen = Screen::of(&scratch, columns, &[CRYSTAL, "--resume"]);
        screen.shows("› About pears").shows("  About apples");
        screen.types("appl").shows("› About apples");
        screen.answers("\r").shows("❯ About apples\n\n● Bash echo ripe\n  │ ripe\n\n  Apples.\n");
        assert!(!screen.text().contains("pears"));
    }
}

#[test]
fn the_model_is_picked_from_a_list_and_shift_tab_plans() {
    let mock = Mock::replying([Reply::text("Planned.")]);
    let scratch = Scratch::with(&mock).trusted();
    let mut screen = Screen::chat(&scratch, 80);
    screen.enters("/model").shows("? Model");
    screen.types("second").answers("\r").shows("Work · second");
    screen.types("\x1b[Z").shows("Plan · second");
    screen.enters("Go").shows("Planned.");
    assert!(mock.last().model == "second" && !mock.last().offers("edit"));
}

#[test]
fn rewinding_offers_to_restore_files_and_returns_the_message() {
    let write = Reply::call("write", json!({ "path": "new.txt", "content": "x" }));
    let mock = Mock::replying([Reply::text("One."), write, Reply::text("Two."), Reply::text("Three.")]);
    let scratch = Scratch::with(&mock).trusted().config(json!({ "approval": "edit" }));
    let mut screen = Screen::chat(&scratch, 80);
    screen.enters("First").shows("One.").shows(IDLE);
    screen.enters("Second").shows("Two.").shows(IDLE);
    screen.enters("/rewind").shows("› Second");
    screen.answers("\r").shows("new.txt · remove");
    screen.answers("1").shows("Removed new.txt.").until("it is back", |screen| screen.cursor_row() == "┃ Second");
    screen.types(" try\r").shows("Three.");
    assert!(!scratch.exists("new.txt") && mock.last().texts(Kind::User) == ["First", "Second try"]);
}

#[test]
fn a_turn_has_a_receipt_and_a_diff_and_is_undone_in_sight_and_redone() {
    let long = Reply::text("A paragraph.\n\n".repeat(40) + "The end.");
    let edit = Reply::call("edit", json!({ "path": "a.py", "old_string": "1", "new_string": "2  " }));
    let format = Reply::bash("sed -i 's/ *$//' a.py b.py; rm c.py; exit 3");
    let mock = Mock::replying([long, edit, format, Reply::text("Formatted.")]);
    let scratch = Scratch::with(&mock).trusted().config(json!({ "approval": "full" }));
    for name in ["a.py", "b.py", "c.py"] {
        scratch.write(name, "x = 1\ny \n");
    }
    let mut screen = Screen::chat(&scratch, 200);
    screen.enters("First").shows("The end.").shows(IDLE);
    screen.enters("Second").shows("a.py +2 -2, b.py +1 -1, c.py deleted -2").shows("exit 3 (exit 3)").shows(IDLE);
    screen.enters("/diff").shows("c.py deleted").shows("b.py changed");

    scratch.write("b.py", "my own");
    screen.enters("/undo").shows("c.py · bring back");
    screen.answers("1");
    let is_in_sight = |screen: &Screen| screen.visible().contains("Restored a.py, c.py.\n  Left b.py: changed since.");
    screen
        .until("what it did is in sight", is_in_sight)
        .until("it is back", |screen| screen.cursor_row() == "┃ Second");
    assert_eq!(["a.py", "b.py", "c.py"].map(|name| scratch.read(name)), ["x = 1\ny \n", "my own", "x = 1\ny \n"]);

    screen.types("\x15").enters("/redo").shows("Took back the undo.").shows("Removed c.py.");
    assert!(scratch.read("a.py") == "x = 2\ny\n" && screen.visible().contains("Formatted."));
    screen.enters("/redo").shows("There is no undo to take back.");
}

#[test]
fn help_lists_commands_and_keys_and_a_slip_gets_a_suggestion() {
    let mock = Mock::replying([]);
    let scratch = Scratch::with(&mock).trusted();
    let mut screen = Screen::chat(&scratch, 80);
    screen.enters("/stauts").shows("/status");
    screen.enters("/help").shows("/rewind").shows("Shift+Tab");
}
