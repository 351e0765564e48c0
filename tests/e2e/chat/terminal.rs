use std::time::Duration;
use std::{env, thread};

use crystal_io::terminal::{Frame, Terminal};
use rustix::process::Signal;

use super::screen::{CRYSTAL, IDLE, Screen};
use crate::support::{Ending, Gate, Mock, Reply, Scratch, json};

fn numbered_lines(count: usize) -> String {
    (1..=count).map(|line| format!("line {line}.\n")).collect()
}

#[track_caller]
fn assert_each_line_once(screen: &Screen, count: usize) {
    let text = screen.text();
    let lines: String = text.lines().filter_map(|row| Some(format!("line{}\n", row.strip_prefix("  line")?))).collect();
    assert_eq!(lines, numbered_lines(count));
    assert_eq!(["❯ Go", "CTX", "Esc interrupts"].map(|once| text.matches(once).count()), [1, 1, 0], "{text}");
}

#[test]
fn output_taller_than_the_screen_scrolls_without_clearing() {
    let mock = Mock::replying([Reply::text(numbered_lines(200)).paced(7, Duration::from_millis(1))]);
    let scratch = Scratch::with(&mock).trusted();
    let mut screen = Screen::chat(&scratch, 80);
    screen.enters("Go").shows("line 200.").shows(IDLE);
    assert_each_line_once(&screen, 200);
    let bytes = screen.bytes();
    assert!(["\x1b[2J", "\x1b[3J", "\x1b[H", "\x1b[?1049h"].iter().all(|clear| !bytes.contains(clear)));
    assert_eq!(bytes.matches("❯ \x1b[0;1mGo").count(), 1);
}

#[test]
fn resizing_in_mid_stream_repeats_and_loses_nothing() {
    let gate = Gate::default();
    let mock = Mock::replying([Reply::text(numbered_lines(150)).paced(5, Duration::from_millis(2)).held_by(&gate)]);
    let scratch = Scratch::with(&mock).trusted();
    let mut screen = Screen::chat(&scratch, 120);
    screen.enters("Go").shows("line 30.").resize(60);
    screen.shows("line 90.").resize(120);
    gate.open();
    assert_each_line_once(screen.shows("line 150.").shows(IDLE), 150);
}

#[test]
fn escape_sequences_from_a_tool_or_the_model_stay_off_the_terminal() {
    let command = r"printf 'a\033[2A\033[?1049hb\033]0;title\007\n'";
    let mock =
        Mock::replying([Reply::bash(command), Reply::text("c\x1b[?1049hd\x1b]52;c;AA\x07").paced(1, Duration::ZERO)]);
    let scratch = Scratch::with(&mock).trusted().config(json!({ "approval": "full" }));
    let mut screen = Screen::chat(&scratch, 80);
    let bytes = screen.enters("Go").shows("  │ ab\n\n  cd\n").shows(IDLE).bytes();
    assert!(!bytes.contains("\x1b[?1049") && !bytes.contains("\x1b]"));
}

#[test]
fn every_way_out_restores_the_terminal_and_says_how_to_resume() {
    let ways: [fn(&mut Screen); 4] = [
        |screen| _ = screen.enters("/quit"),
        |screen| {
            screen.types("\x03").shows("Interrupted").shows(IDLE);
            screen.types("\x03");
        },
        |screen| screen.signal(Signal::TERM),
        |screen| screen.signal(Signal::HUP),
    ];
    for leave in ways {
        let mock = Mock::replying([Reply::text("So far").ending(Ending::Stall)]);
        let scratch = Scratch::with(&mock).trusted();
        let mut screen = Screen::chat(&scratch, 80);
        screen.enters("Go").shows("So far");
        leave(&mut screen);
        let text = screen.exits(0).is_restored().shows("crystal --resume ").text();
        assert!(!text.contains("CTX"), "{text}");
        let id = text.split_whitespace().last().unwrap();
        Screen::of(&scratch, 80, &[CRYSTAL, "--resume", id]).shows("❯ Go\n\n  So far\n");
    }
}

#[test]
fn a_panic_on_any_thread_restores_the_terminal() {
    const AS_CHILD: &str = "PANIC_ON_THIS_TERMINAL";
    if env::var_os(AS_CHILD).is_some() {
        let mut terminal = Terminal::open().unwrap();
        terminal.paint(Frame::default()).unwrap();
        _ = thread::spawn(|| panic!("on purpose")).join();
        return std::mem::forget(terminal);
    }
    let (tests, this_test) = (env::current_exe().unwrap(), thread::current().name().unwrap().to_owned());
    let scratch = Scratch::default().env(AS_CHILD, "1");
    let mut screen = Screen::of(&scratch, 200, &[tests.to_str().unwrap(), "--exact", "--nocapture", &this_test]);
    screen.exits(101).is_restored().shows("\non purpose");
}

#[test]
fn suspending_hands_the_terminal_to_the_shell_until_fg() {
    let mock = Mock::replying([]);
    let scratch = Scratch::with(&mock).trusted().env("PS1", "shell> ").env("CRYSTAL", CRYSTAL);
    let mut screen = Screen::of(&scratch, 80, &["bash", "--norc", "--noediting", "-b"]);
    screen.shows("shell>");
    screen.types("\"$CRYSTAL\"\r").shows("CTX");
    screen.types("draft\x1a").shows("Stopped").is_restored();
    screen.types("bg\r").until("it stops again", |screen| screen.text().matches("Stopped").count() == 2).is_restored();
    screen.types("echo $((6 * 7))\r").shows("\n42\n");
    screen.types("fg\r").shows("┃ draft");
    screen.types("!").shows("┃ draft!");
    screen.types("\x03\x03").shows("Ctrl+C again quits");
    screen.types("\x03").is_restored();
}

#[test]
fn without_a_terminal_it_points_to_run() {
    let mock = Mock::replying([]);
    Scratch::with(&mock).run([""; 0]).exits(1).says("crystal run");
}

#[test]
fn a_missing_session_is_reported_before_the_screen_is_entered() {
    let mock = Mock::replying([]);
    let scratch = Scratch::with(&mock).trusted();
    let mut screen = Screen::of(&scratch, 200, &[CRYSTAL, "--resume", "no-such-id"]);
    assert!(!screen.exits(1).shows("no-such-id").bytes().contains('\x1b'));
}
