//! Finding a session again.

use super::WIDTHS;
use super::screen::{CRYSTAL, IDLE, Screen};
use crate::support::*;

fn answering() -> Mock {
    Mock::new(|request| Reply::text(format!("Answer {}.", request.number)))
}

fn listed(scratch: &Scratch) -> Vec<Value> {
    serde_json::from_str(&scratch.run(["sessions", "all", "--format", "json"]).stdout).unwrap()
}

#[test]
fn a_name_titles_the_window_is_listed_and_resumes() {
    for columns in WIDTHS {
        let mock = answering();
        let scratch = Scratch::with(&mock).trusted();
        scratch.write("docs/a", "");
        let mut screen = Screen::chat(&scratch, columns);
        screen.enters("/name Docs").shows("named Docs");
        screen.enters("First").shows("Answer 0.").shows(IDLE);
        screen.enters("/quit").exits(0).until("the title is put back", |screen| screen.bytes().contains("\x1b[23;2t"));
        assert!(screen.bytes().contains("\x1b]2;Docs · Crystal\x07"));
        scratch.run(["sessions"]).says("Docs: First");
        scratch.run(["sessions", "export", "docs"]).exits(0).says("Answer 0.");
        scratch.run(["sessions", "delete", "docs"]).exits(1);
        scratch.task(&["--resume", "docs"]).exits(0);
        assert_eq!(mock.last().texts(Kind::User)[0], "First");
    }
}

#[test]
fn continue_takes_the_last_chat_before_a_later_script() {
    let mock = answering();
    let scratch = Scratch::with(&mock).trusted();
    scratch.task(&[]).exits(0);
    let mut screen = Screen::of(&scratch, 80, &[CRYSTAL, "--continue"]);
    screen.shows("Answer 0.").shows(IDLE);
    screen.enters("/clear").shows("is closed");
    screen.enters("Mine").shows("Answer 1.").shows(IDLE);
    screen.enters("/quit").exits(0);
    scratch.task(&[]).exits(0);
    scratch.task(&["--continue", "--fork"]).exits(0).says("Forked");
    assert_eq!((listed(&scratch).len(), mock.last().texts(Kind::Assistant)), (4, vec!["Answer 2."]));
    Screen::of(&scratch, 80, &[CRYSTAL, "--continue"]).shows("❯ Mine");
}

#[test]
fn a_branch_of_an_undo_stands_under_its_source_in_a_picker_that_answers_at_once() {
    let mock = answering();
    let scratch = Scratch::with(&mock).trusted();
    let mut screen = Screen::chat(&scratch, 80);
    screen.enters("Apples").shows("Answer 0.").shows(IDLE);
    screen.enters("Wrong").shows("Answer 1.").shows(IDLE);
    screen.enters("/undo").shows("┃ Wrong");
    screen.types("\x15").enters("Right").shows("Answer 2.").shows(IDLE);
    screen.enters("/quit").exits(0);
    let list = scratch.run(["sessions"]).stdout;
    let titles: Vec<_> = list.lines().map(|row| row.rsplit("  ").next().unwrap()).collect();
    assert_eq!(titles, ["Apples → Wrong", "↳ Apples → Right"]);

    let mut screen = Screen::of(&scratch, 80, &[CRYSTAL, "--resume"]);
    screen.shows("› ↳ Apples → Right");
    screen.types("\r").shows("Answer 2.");
}

#[test]
fn a_session_moves_to_another_folder_only_when_something_is_said_there() {
    let mock = answering();
    let scratch = Scratch::with(&mock).trusted();
    scratch.write("inner/a", "");
    scratch.task(&[]).exits(0);
    let id = listed(&scratch)[0]["id"].as_str().unwrap().to_owned();
    for (said, folder) in [(false, "workspace"), (true, "inner")] {
        let mut screen = Screen::of(&scratch, 200, &[CRYSTAL, "-w", "inner", "--resume", &id]);
        screen.shows("Answer 0.").shows(" · inner (main)");
        if said {
            screen.enters("Here").shows("Answer 1.").shows(IDLE);
        }
        screen.enters("/quit").exits(0);
        assert!(listed(&scratch)[0]["workspace"].as_str().unwrap().ends_with(folder));
    }
}
