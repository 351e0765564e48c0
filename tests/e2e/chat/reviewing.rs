//! Copying, plans, attached files, and what cards say.

use super::WIDTHS;
use super::screen::{CRYSTAL, IDLE, Screen};
use crate::support::*;

#[test]
fn copy_takes_the_answer_or_one_block_through_the_terminal() {
    let mock = Mock::replying([Reply::text("Do:\n1. This\n   ```sh\n   a\tb\n   ```\n\n```\nc\n```")]);
    let scratch = Scratch::with(&mock).trusted().env("SSH_CONNECTION", "1");
    let mut screen = Screen::chat(&scratch, 200);
    screen.enters("/copy").shows("no answer to copy");
    screen.enters("Go").shows("1. This").shows(IDLE);
    assert!(screen.enters("/copy 1").shows("Copied code block 1").bytes().contains("\x1b]52;c;YQli\x07"));
    assert!(screen.enters("/copy").shows("Copied the last answer").bytes().contains("\x1b]52;c;RG86CjEu"));
    screen.enters("/copy 3").shows("✗ /copy takes the last answer. /copy 1 to /copy 2");
}

#[test]
fn a_long_line_of_code_is_wrapped_by_the_terminal_and_has_no_margin() {
    let code = format!("    call({}end)", "a, b, ".repeat(50));
    for columns in WIDTHS {
        let mock = Mock::replying([Reply::text(format!("```\n{code}\nnext\n```"))]);
        let scratch = Scratch::with(&mock).trusted();
        let mut screen = Screen::chat(&scratch, columns);
        // The emulator joins the rows that it wrapped itself, as a terminal's selection does.
        let selected = screen.enters("Go").shows("next").shows(IDLE).emulated().contents();
        assert!(selected.contains(&format!("\n{code}\nnext\n")), "{selected}");
    }
}

#[test]
fn a_plan_ends_with_a_choice_that_typing_passes_over() {
    for columns in WIDTHS {
        let write = Reply::call("write", json!({"path": "made", "content": "x"}));
        let mock = Mock::replying([Reply::text("Plan A."), Reply::text("Plan B."), write, Reply::text("Built.")]);
        let scratch = Scratch::with(&mock).trusted();
        let mut screen = Screen::of(&scratch, columns, &[CRYSTAL, "--plan"]);
        screen.shows(IDLE);
        screen.enters("Plan it").shows("Carry out this plan?");
        screen.answers("2. Shorter\r").shows("Plan B.");
        screen.answers("2").shows("Built.").shows("Work ·");
        assert_eq!(mock.last().texts(Kind::User), ["Plan it", "2. Shorter", "Carry out the plan."]);
        assert!(scratch.exists("made") && !screen.visible().contains("Carry out this plan?"));
    }
}

#[test]
fn a_named_file_is_attached_as_read_would_give_it() {
    let mock = Mock::replying([Reply::text("Seen.")]);
    let scratch = Scratch::with(&mock).trusted().config(json!({"deny": ["Read(private.txt)"]}));
    scratch.write("src/a b.rs", format!("fn a() {{}} // {KEY}\n"));
    scratch.write("private.txt", "hush");
    scratch.write(scratch.user.join("diary"), "hush");
    let mut screen = Screen::chat(&scratch, 200);
    screen.pastes("Read @\"src/a b.rs\", @src, @private.txt, @~/diary and @nothing.").types("\r");
    screen.shows("↳ src/a b.rs · 1 line").shows("@private.txt was not").shows("@~/diary was not").shows("Seen.");
    let sent = mock.last().texts(Kind::User).concat();
    assert!(
        sent.contains("1\tfn a() {} // [secret hidden]\n</attached>") && sent.contains("\"src\">\na b.rs"),
        "{sent}"
    );
    assert!(!sent.contains("hush"));
}

#[test]
fn a_card_gives_the_facts_and_not_the_advice_for_the_model() {
    let slow = Reply::call("bash", json!({"command": "echo begun; sleep 60", "timeout": 2, "reason": "a"}));
    let mock = Mock::replying([slow, Reply::bash("exit 3"), Reply::text("Done.")]);
    let scratch = Scratch::with(&mock).trusted().config(json!({ "approval": "full" }));
    let mut screen = Screen::chat(&scratch, 80);
    let text =
        screen.enters("Go").shows("sleep 60 · timed out · ").shows("✗ Bash exit 3 · exit 3\n").shows("Done.").text();
    assert!(text.contains("│ begun") && !text.contains('['), "{text}");
}

#[test]
fn review_and_init_are_prompts_unless_the_user_has_their_own() {
    let mock = Mock::new(|request| Reply::text(format!("Answer {}.", request.number)));
    let scratch = Scratch::with(&mock).trusted();
    scratch.write(scratch.home.join("commands/init.md"), "My own start.");
    let mut screen = Screen::chat(&scratch, 80);
    screen.enters("/review the parser").shows("Answer 0.").shows(IDLE);
    screen.enters("/init").shows("Answer 1.");
    let request = mock.last();
    let said = request.texts(Kind::User);
    assert!(said[0].starts_with("Review the parser.") && said[1] == "My own start.", "{said:?}");
}
