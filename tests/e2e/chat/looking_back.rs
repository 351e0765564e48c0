//! The pager.

use super::WIDTHS;
use super::screen::{IDLE, Screen};
use crate::support::*;

const CTRL_O: &str = "\x0f";

fn shows_now(screen: &Screen, text: &str) {
    screen.until(text, |screen| screen.visible().contains(text));
}

#[test]
fn the_pager_has_what_cards_fold_and_gives_the_screen_back() {
    for columns in WIDTHS {
        let failing = Reply::bash("seq -f 'row %g.' 20000; exit 3").thinking("A hidden thought.");
        let mock = Mock::replying([failing, Reply::text("It fails.")]);
        let scratch = Scratch::with(&mock).trusted().config(json!({ "approval": "full" }));
        let mut screen = Screen::chat(&scratch, columns);
        screen.enters("Go").shows("earlier lines · Ctrl+O").shows("It fails.").shows(IDLE);
        let before = screen.text();

        shows_now(screen.types(CTRL_O), "End of the session");
        // The model was never given this line.
        shows_now(screen.types("/ROW\x15row 7777.\r"), "│ row 7777.");
        shows_now(screen.types("n"), "No earlier match");
        shows_now(screen.types("g"), "A hidden thought.");
        // The keys of G and q on a Russian layout.
        shows_now(screen.types("П"), "End of the session");
        screen.types("й").until("the chat is back", |screen| screen.text() == before);
        assert!(!screen.emulated().alternate_screen());
    }
}

#[test]
fn the_pager_reads_a_long_session_as_it_scrolls_and_searches() {
    let mock = Mock::new(|request| match request.number {
        0..60 => Reply::bash(&format!("seq -f 'round{} line %g' 100", request.number)),
        _ => Reply::text("Done."),
    });
    let scratch = Scratch::with(&mock).trusted().config(json!({ "approval": "full" }));
    let mut screen = Screen::chat(&scratch, 80);
    screen.enters("Go").shows("Done.").shows(IDLE);
    shows_now(screen.types(CTRL_O), "End of the session");
    shows_now(screen.types("/round2 line 50\r"), "│ round2 line 50");
    shows_now(screen.types("/round57 line 9\r"), "No earlier match");
    shows_now(screen.types("N"), "│ round57 line 9");
    wait_until("the start is reached", || screen.types("bbbb").visible().contains("❯ Go"));
}

#[test]
fn a_question_waits_behind_the_pager_and_leaving_restores_the_terminal() {
    let gate = Gate::default();
    let mock = Mock::replying([Reply::bash("touch made").held_by(&gate)]);
    let scratch = Scratch::with(&mock).trusted();
    let mut screen = Screen::chat(&scratch, 80);
    screen.enters("Go").shows("Esc interrupts");
    shows_now(screen.types(CTRL_O), "q closes");
    gate.open();
    shows_now(&screen, "Crystal needs your answer");
    screen.types("1\r").types(CTRL_O).shows("Run this command?");
    shows_now(screen.types(CTRL_O), "q closes");
    screen.signal(rustix::process::Signal::TERM);
    assert!(!screen.exits(0).is_restored().emulated().alternate_screen() && !scratch.exists("made"));
}
