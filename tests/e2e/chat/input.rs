use super::WIDTHS;
use super::screen::Screen;
use crate::support::{Kind, Mock, Reply, Scratch};

/// One white pixel.
const GIF: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\xff\xff\xff\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

fn listening() -> (Mock, Scratch) {
    let mock = Mock::new(|_| Reply::text("Heard."));
    let scratch = Scratch::with(&mock).trusted();
    (mock, scratch)
}

#[test]
fn pasted_lines_are_one_draft_with_or_without_markers() {
    for paste in ["\x1b[200~one\rtwo\rthree\x1b[201~", "one\rtwo\rthree"] {
        let (mock, scratch) = listening();
        let mut screen = Screen::chat(&scratch, 80);
        screen.types(paste).shows("┃ one\n┃ two\n┃ three\n");
        assert!(mock.requests().is_empty());
        screen.types("\r").shows("Heard.");
        assert_eq!(mock.last().texts(Kind::User), ["one\ntwo\nthree"]);
    }
}

#[test]
fn the_real_cursor_sits_at_the_caret() {
    for columns in WIDTHS {
        let (_mock, scratch) = listening();
        let mut screen = Screen::chat(&scratch, columns);
        let at = |row: String, column| {
            move |it: &Screen| it.cursor_row() == row && it.emulated().cursor_position().1 == column
        };
        screen.types("你好\x1b[D").until("it is between the two", at("┃ 你好".into(), 4));
        let filler = "字".repeat(usize::from(columns) / 2 - 3);
        screen.types(&filler).until("it is on the second row", at("┃ 好".into(), 2));
        assert!(!screen.emulated().hide_cursor());
    }
}

#[test]
fn a_large_paste_is_folded_and_sent_whole() {
    let (mock, scratch) = listening();
    let mut screen = Screen::chat(&scratch, 40);
    let text = (1..=3_000).map(|line| format!("line {line}")).collect::<Vec<_>>().join("\n");
    screen.pastes(&text).shows("┃ [Paste #1, 3000 lines]");
    screen.types("\r").shows("Heard.");
    assert_eq!(mock.last().texts(Kind::User), [text]);
    assert!(screen.text().lines().count() < 50);
}

#[test]
fn files_and_commands_complete() {
    let (_mock, scratch) = listening();
    scratch.write("src/deep/parser.rs", "");
    let mut screen = Screen::chat(&scratch, 80);
    screen.types("see @prsr").shows("› @src/deep/parser.rs");
    screen.types("\tnow").shows("┃ see @src/deep/parser.rs now");
    screen.types("\x03/sta").shows("› /status");
    screen.types("\r").shows("╭─ Status");
}

#[test]
fn a_dropped_image_is_attached_and_a_missing_one_stays_text() {
    let (mock, scratch) = listening();
    let path = scratch.write("my shot.gif", GIF);
    let mut screen = Screen::chat(&scratch, 80);
    screen.pastes(&format!("'{}' ", path.display())).shows("┃ [Image #1]");
    screen.pastes("gone.png").shows("┃ [Image #1] gone.png");
    screen.types("\r").shows("Heard.");
    assert_eq!(mock.last().texts(Kind::Image).len(), 1);
}

#[test]
fn the_draft_goes_through_the_editor_and_survives_its_failure() {
    for (editor, expected) in [("sed -i.old s/rough/fine/", "┃ a fine draft"), ("false", "draft is unchanged")] {
        let (_mock, scratch) = listening();
        let temporary = scratch.user.to_str().unwrap().to_owned();
        let scratch = scratch.env("EDITOR", editor).env("TMPDIR", &temporary);
        let mut screen = Screen::chat(&scratch, 200);
        screen.types("a rough draft\x07").shows(expected);
        screen.types("!").shows(" draft!");
    }
}

#[test]
fn history_lasts_across_sessions() {
    let (_mock, scratch) = listening();
    let mut screen = Screen::chat(&scratch, 80);
    screen.enters("remember me").shows("Heard.");
    screen.enters("/quit").exits(0);
    let mut screen = Screen::chat(&scratch, 80);
    screen.enters("/todos").shows("No todos");
    screen.types("\x12memb").shows("› remember me");
    screen.types("\r").shows("┃ remember me");
}
