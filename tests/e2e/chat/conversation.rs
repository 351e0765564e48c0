use super::WIDTHS;
use super::screen::{IDLE, Screen};
use crate::support::{Ending, Gate, Kind, Mock, Reply, Scratch, json};

#[test]
fn a_reply_streams_as_markdown() {
    for columns in WIDTHS {
        let gate = Gate::default();
        let text =
            "## Plan\n- use **this**\n```rust\nfn main() {}\n```\n| Key | N |\n|---|--:|\n| 你好 | 12 |\n\nHalf a sen";
        let mock = Mock::replying([Reply::text(text).held_by(&gate)]);
        let scratch = Scratch::with(&mock).trusted();
        let mut screen = Screen::chat(&scratch, columns);
        screen.enters("Go").shows("Half a sen").shows("Writing");
        gate.open();
        let expected =
            "❯ Go\n\n  Plan\n  • use this\n\nfn main() {}\n\n  Key    N\n  ────  ──\n  你好  12\n\n  Half a sen\n";
        screen.shows(IDLE).shows(expected).shows("Work · scripted");
        assert!(!screen.text().contains("Writing"));
    }
}

#[test]
fn calls_are_cards_with_live_output_and_diffs() {
    for columns in WIDTHS {
        let edit = json!({ "path": "a.txt", "old_string": "two", "new_string": "2" });
        let mock = Mock::replying([
            Reply::call("read", json!({ "path": "a.txt" })),
            Reply::call("edit", edit),
            Reply::bash("sh slow.sh"),
            Reply::text("Done."),
        ]);
        let scratch = Scratch::with(&mock).trusted().config(json!({ "approval": "full" }));
        scratch.write("a.txt", "one\ntwo\n");
        scratch.write("slow.sh", "seq 20; until [ -e go ]; do sleep 0.02; done; exit 3");
        let mut screen = Screen::chat(&scratch, columns);
        screen.enters("Go").shows("● Bash sh slow.sh\n  │ 16\n  │ 17\n  │ 18\n  │ 19\n  │ 20\n");
        scratch.write("go", "");
        screen.shows("Done.").shows("● Read a.txt · 2 lines\n\n● Edit a.txt +1 -1\n  1   one\n  2 - two\n  2 + 2\n");
        screen.shows("✗ Bash sh slow.sh · exit 3").shows("\n  ⋮ 10 earlier lines · Ctrl+O\n  │ 11\n");
    }
}

#[test]
fn text_sent_during_a_turn_is_queued_and_escape_hands_it_back() {
    let mock = Mock::replying([Reply::text("Working on it").ending(Ending::Stall)]);
    let scratch = Scratch::with(&mock).trusted();
    let mut screen = Screen::chat(&scratch, 80);
    screen.enters("Go").shows("Working on it");
    screen.enters("and this").shows("↳ Queued: and this");
    screen.types("\x1b").shows("  Working on it\n\n■ Interrupted").shows("┃ and this");
    assert_eq!(mock.requests().len(), 1);
}

#[test]
fn a_retry_counts_down_and_says_why() {
    let mock = Mock::replying([Reply::error(429, "rate_limit", "slow down").header("retry-after", "25")]);
    let scratch = Scratch::with(&mock).trusted();
    Screen::chat(&scratch, 200).enters("Go").shows("Retry 1 of 5 in ").shows("slow down");
}

#[test]
fn open_todos_stay_in_view() {
    let todos =
        [("Look", "completed"), ("Fix", "in_progress")].map(|(it, status)| json!({ "content": it, "status": status }));
    let mock = Mock::replying([Reply::call("todowrite", json!({ "todos": todos })), Reply::text("Paused.")]);
    let scratch = Scratch::with(&mock).trusted();
    Screen::chat(&scratch, 80).enters("Go").shows("  Paused.\n\n  ✓ Look\n  ▸ Fix\n");
}

#[test]
fn the_user_can_run_a_command_for_the_model_to_see() {
    let mock = Mock::replying([Reply::text("Seen.")]);
    let scratch = Scratch::with(&mock).trusted();
    let mut screen = Screen::chat(&scratch, 80);
    screen.enters("!seq 101 130").shows("● Bash seq 101 130\n  │ 101\n  │ 102\n").shows(IDLE);
    screen.enters("Well?").shows("Seen.");
    assert!(mock.last().texts(Kind::User).concat().contains("130"));
}

#[test]
fn no_color_is_honoured_and_a_known_background_brings_tints() {
    for no_color in ["", "1"] {
        let mock = Mock::replying([Reply::text("```rust\nfn main() {}\n```")]);
        let scratch = Scratch::with(&mock).trusted().env("COLORTERM", "truecolor").env("NO_COLOR", no_color);
        let mut screen = Screen::chat(&scratch, 80);
        if screen.bytes().contains("\x1b]11;?") {
            screen.types("\x1b]11;rgb:ffff/ffff/ffff\x1b\\");
        }
        let bytes = screen.enters("Go").shows("fn main").shows(IDLE).bytes();
        assert_eq!([";35m", ";48;2;237;237;239m"].map(|color| bytes.contains(color)), [no_color.is_empty(); 2]);
    }
}
