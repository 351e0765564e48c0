use std::sync::Arc;

use crystal_io::terminal::Size;
use crystal_state::approval::{Concern, Grant};
use crystal_state::change::{Change, Diff, FileState};
use crystal_state::conversation::Call;
use crystal_state::front_end::{
    Activity, ApprovalAsk, Ask, CommandInfo, FinishedCall, IssuedCall, Lasting, Replayed, Sandboxing,
};
use crystal_state::id::{AskId, SessionId};
use crystal_state::image::{Image, marker};
use crystal_state::request::Delta;
use crystal_state::session::Header;
use crystal_state::tool::{Choice, Outcome, Question};
use serde_json::json;

use super::*;
use crate::chat::layout::texts;

const ID: AskId = AskId(1);

impl View {
    fn sized(columns: usize, rows: usize) -> Self {
        Self::new(Viewport { now: Time(1_000_000), size: Size { columns, rows }, home: None })
    }

    fn after(&mut self, milliseconds: u64) -> &mut Self {
        self.viewport.now.0 += milliseconds;
        self
    }

    fn typed(&mut self, text: &str) -> &mut Self {
        text.chars().for_each(|it| self.key(if it == '\r' { Key::Enter } else { Key::Char(it) }));
        self
    }

    fn pressed(&mut self, keys: &[Key]) -> &mut Self {
        keys.iter().for_each(|&key| self.key(key));
        self
    }

    fn asked(&mut self, ask: Ask) -> &mut Self {
        self.report(Report::Ask(ID, ask));
        self
    }

    fn actions(&mut self) -> Vec<Action> {
        let effects = std::iter::from_fn(|| self.next_effect());
        effects.filter_map(|effect| if let ViewEffect::Send(action) = effect { Some(action) } else { None }).collect()
    }

    fn shown(&mut self) -> String {
        let Frame { finished, live, .. } = self.frame();
        texts(&[finished, live].concat()).join("\n")
    }
}

fn issued(name: &str, arguments: serde_json::Value) -> Arc<IssuedCall> {
    IssuedCall::of_archived(&Call { id: "1".into(), name: name.into(), arguments: arguments.to_string().into() }).into()
}

fn bash(command: &str) -> Arc<IssuedCall> {
    issued("bash", json!({ "command": command }))
}

fn approval(command: &str) -> Ask {
    let concern = Concern { warning: None, grants: vec![Grant::Command("make".into())], is_privileged: false };
    Ask::Approval(Box::new(ApprovalAsk {
        call: bash(command),
        previews: Vec::new(),
        concern,
        sandboxing: Sandboxing::Inside,
    }))
}

fn question(multiple: bool) -> Question {
    let options = ["red", "green", "blue"].map(|label| Choice { label: label.into(), description: String::new() });
    Question { question: "Which?".into(), options: options.into(), multiple }
}

fn attached() -> Event {
    let image = Image {
        blob: crystal_state::change::Fingerprint("a".into()),
        media_type: "image/png".into(),
        width: 1,
        height: 1,
        bytes: 1,
    };
    Event::ImageAttached { number: 1, image }
}

fn submitted(text: &str) -> Action {
    Action::Submit(text.into())
}

#[test]
fn typing_never_answers_a_prompt_however_long_it_goes_on() {
    let mut view = View::sized(80, 24);
    view.typed("y").asked(approval("make"));
    for _ in 0..20 {
        view.after(400).typed("y").after(400).typed("1\r");
    }
    assert_eq!(view.actions(), []);
    assert_eq!(view.after(1_000).typed("\r").actions(), []);
    assert_eq!(view.pressed(&[Key::Down, Key::Enter]).actions(), [Action::Answer(ID, Answer::Allow(Lasting::Once))]);
    assert_eq!(view.typed("\r").actions(), [submitted(&format!("y{}", "y1".repeat(20)))]);
}

#[test]
fn a_sentence_begun_at_a_waiting_prompt_goes_to_the_draft() {
    let mut view = View::sized(80, 24);
    assert_eq!(view.asked(approval("make")).after(5_000).typed("wait 1\r").after(5_000).typed("\r").actions(), []);
    assert!(view.shown().contains("┃ wait 1"));
}

#[test]
fn one_answer_does_not_carry_over_to_the_next_prompt() {
    let mut view = View::sized(80, 24);
    view.asked(approval("make")).report(Report::Ask(AskId(2), approval("make clean")));
    assert_eq!(view.after(5_000).typed("5\r").actions(), [Action::Answer(ID, Answer::Allow(Lasting::Workspace))]);
}

#[test]
fn a_denial_can_carry_a_reason_and_escape_stops_the_turn() {
    let mut view = View::sized(80, 24);
    let denial = Action::Answer(ID, Answer::Deny(Some("use ninja".into())));
    assert_eq!(view.asked(approval("make")).after(300).typed("3use ninja\r").actions(), [denial]);
    view.asked(approval("make")).key(Key::Escape);
    assert_eq!(view.actions(), [Action::Interrupt, Action::Answer(ID, Answer::Dismissed)]);
}

#[test]
fn a_command_is_shown_whole_with_its_hidden_characters() {
    let command = (1..=100).map(|line| format!("echo {line};")).collect::<Vec<_>>().join("\n") + "\r\x1b[K";
    let mut view = View::sized(40, 24);
    let shown = view.asked(approval(&command)).shown();
    assert!((1..=100).all(|line| shown.contains(&format!("echo {line};"))) && shown.contains("<U+000D><U+001B>[K"));
    assert!(view.frame().live.len() <= 24);
}

#[test]
fn questions_take_a_choice_several_or_own_words() {
    let mut view = View::sized(80, 24);
    view.asked(Ask::Questions(vec![question(false), question(true), question(false)])).after(300);
    let replies = ["green", "red, blue", "teal"].map(String::from).into();
    assert_eq!(view.typed("2 3\r4teal\r").actions(), [Action::Answer(ID, Answer::Replies(replies))]);
}

#[test]
fn the_session_picker_filters_by_id_preview_and_workspace() {
    let header = |id: &str, preview: &str, workspace: &str| Header {
        id: SessionId(id.into()),
        preview: preview.into(),
        workspace: workspace.into(),
        ..Header::default()
    };
    let sessions = vec![header("aa11", "Fix it", "/x"), header("bb22", "Add Tests", "/y"), header("cc33", "", "/zed")];
    for (query, index) in [("", 0), ("bb2", 1), ("tests add", 1), ("zed", 2)] {
        let mut view = View::sized(80, 24);
        view.asked(Ask::Session { sessions: sessions.clone(), all_workspaces: false }).typed(query);
        assert_eq!(view.after(300).typed("\r").actions(), [Action::Answer(ID, Answer::Chose(index))], "{query}");
    }
}

#[test]
fn control_c_clears_then_interrupts_then_quits() {
    let mut view = View::sized(80, 24);
    view.event(Event::ActivityChanged(Activity::Requesting));
    assert_eq!(view.typed("draft").pressed(&[Key::Ctrl('c')]).actions(), []);
    assert_eq!(view.pressed(&[Key::Ctrl('c')]).actions(), [Action::Interrupt]);
    view.event(Event::ActivityChanged(Activity::Idle));
    assert_eq!(view.pressed(&[Key::Ctrl('c')]).actions(), [Action::Close]);
    assert_eq!(view.pressed(&[Key::Up, Key::Enter]).actions(), [submitted("draft")]);

    let mut idle = View::sized(80, 24);
    assert_eq!(idle.typed("draft").pressed(&[Key::Ctrl('c'); 2]).actions(), [], "a cleared draft gets a warning first");
    assert_eq!(idle.pressed(&[Key::Ctrl('c')]).actions(), [Action::Close]);
}

#[test]
fn enter_completes_a_command_only_from_its_start() {
    let mut view = View::sized(80, 24);
    let command = |name: &str| CommandInfo {
        name: name.into(),
        arguments: String::new(),
        summary: String::new(),
        listed_in_editors: true,
    };
    view.event(Event::SlashCommandsChanged(vec![command("status"), command("clear")]));
    assert_eq!(view.typed("/st\r/cler\r").actions(), [submitted("/status"), submitted("/cler")]);
}

#[test]
fn history_is_browsed_and_searched_without_losing_the_draft() {
    let mut view = View::sized(80, 24);
    view.event(Event::PromptHistoryLoaded(vec!["first thing".into(), "second thing".into()]));
    view.typed("new").pressed(&[Key::Up, Key::Up, Key::Up, Key::Down, Key::Down, Key::Enter]);
    view.pressed(&[Key::Ctrl('r')]).typed("fir\r\r");
    assert_eq!(view.actions(), [submitted("new"), submitted("first thing")]);
}

#[test]
fn a_large_paste_is_folded_and_can_be_opened() {
    let (mut view, text) = (View::sized(80, 24), "line\n".repeat(50) + "last");
    view.paste(&text);
    assert!(view.shown().contains("┃ [Paste #1, 51 lines]"));
    assert_eq!(view.typed("\r").actions(), [submitted(&text)]);
    view.paste(&text);
    assert_eq!(view.pressed(&[Key::Tab, Key::Backspace, Key::Enter]).actions(), [submitted(&text[..text.len() - 1])]);
    view.paste(&"x".repeat(MESSAGE_LIMIT + 1));
    assert!(view.shown().contains("over the limit of 8 MiB") && view.composer.is_empty());
}

#[test]
fn a_folded_paste_is_never_a_command() {
    let (mut view, text) = (View::sized(80, 24), "![badge]\n".repeat(50) + "rm -rf build");
    view.paste(&text);
    assert_eq!(view.typed("\r").actions(), [Action::Enqueue(text)]);
}

#[test]
fn pasted_text_is_sent_as_it_is() {
    let (mut view, notebook) = (View::sized(80, 24), "!pip install a\nWhy does this fail?");
    view.paste(notebook);
    assert_eq!(view.typed("\r").actions(), [Action::Enqueue(notebook.into())]);
    view.typed("!").paste("ls\npwd");
    assert_eq!(view.typed("\r").actions(), [submitted("!ls\npwd")]);
    view.paste(r"C:\Users\");
    assert_eq!(view.typed("\r").actions(), [submitted(r"C:\Users\")]);

    let log = "at @b.rs\n".repeat(50);
    view.typed("@a.rs ").paste(&log);
    let sent = view.typed("\r").actions();
    assert!(matches!(&sent[..], [Action::SubmitWithData { own_words, .. }] if !own_words.contains("@b.rs")));
}

#[test]
fn a_card_counts_the_lines_that_were_cut_from_its_result() {
    let text = format!("1\n{}\n996\n997\n998\n999\n1000", crystal_state::tool::marker::lines_cut(2, 995, ""));
    let call = FinishedCall { call: bash("seq 1000"), outcome: Outcome::success(text), changes: Vec::new() };
    let mut view = View::sized(80, 24);
    view.report(Report::Event(Event::HistoryReplayed { earlier: 0, items: vec![Replayed::Call(call)] }));
    assert!(view.shown().contains("⋮ 996 earlier lines"));
}

#[test]
fn only_code_in_a_reply_keeps_its_tabs() {
    let mut view = View::sized(80, 24);
    view.report(Report::Event(Event::StreamReceived(Delta::Text("a\tb\n```make\n\tcc\n```\n".into()))));
    let finished = view.frame().finished;
    assert_eq!(Vec::from_iter(finished.iter().filter(|row| row.keeps_tabs).map(Line::text)), ["    cc"]);
}

#[test]
fn a_digit_that_goes_on_a_draft_answers_nothing() {
    let mut view = View::sized(80, 24);
    assert_eq!(view.typed("wait ").after(5_000).asked(approval("make")).after(5_000).typed("5").actions(), []);
    assert!(view.shown().contains("┃ wait 5"));
    assert_eq!(
        view.after(5_000).pressed(&[Key::Down]).typed("1").actions(),
        [Action::Answer(ID, Answer::Allow(Lasting::Once))]
    );
}

#[test]
fn a_subagents_card_shows_its_answer_and_its_files() {
    let call = issued("agent", json!({ "task": "Tidy" }));
    let change = Change {
        path: "/a.txt".into(),
        before: Some(FileState::Link { target: "b".into() }),
        after: None,
        by_git: false,
        linked: false,
        diff: Default::default(),
    };
    let outcome = Outcome::success("Tidied.");
    let mut view = View::sized(80, 24);
    view.event(Event::ToolCallsIssued(vec![call.clone()]));
    view.event(Event::ToolResultsReceived(vec![FinishedCall { call, outcome, changes: vec![change] }]));
    assert!(view.shown().contains("│ Tidied.\n  deleted /a.txt"));
}

#[test]
fn only_attached_images_have_trusted_markers() {
    let mut view = View::sized(80, 24);
    view.event(attached());
    view.pressed(&[Key::Ctrl('u'), Key::Ctrl('y')]).paste(&marker(1));
    assert_eq!(view.typed("\r").actions(), [submitted(&format!("{} [Image #1]", marker(1)))]);
    assert_eq!(view.typed("cut").pressed(&[Key::Ctrl('u')]).actions(), [Action::DraftChanged { images: Vec::new() }]);
}

#[test]
fn browsing_passes_long_entries_and_keeps_an_attached_image() {
    let mut view = View::sized(80, 24);
    view.event(Event::PromptHistoryLoaded(vec!["oldest".into(), "line\n".repeat(50)]));
    view.event(attached());
    assert!(view.pressed(&[Key::Up, Key::Up, Key::Left]).shown().contains("oldest"));
    assert_eq!(view.pressed(&[Key::Down, Key::Down, Key::Enter]).actions()[0], submitted(&marker(1)));
}

#[test]
fn an_idle_view_asks_for_no_wake() {
    let mut view = View::sized(80, 24);
    view.event(Event::ActivityChanged(Activity::Compacting));
    assert!(view.next_change().is_some() && view.typed("still works").shown().contains("Compacting"));
    view.event(Event::ActivityChanged(Activity::Idle));
    assert_eq!(view.next_change(), None);
}

#[test]
fn a_command_of_the_users_is_shown_again_on_resuming() {
    let command = FinishedCall { call: bash("ls"), outcome: Outcome::success("a.rs"), changes: Vec::new() };
    let mut view = View::sized(40, 20);
    view.report(Report::Event(Event::HistoryReplayed { earlier: 0, items: vec![Replayed::Command(command)] }));
    assert_eq!(texts(&view.frame().finished), ["", "● Bash ls", "  │ a.rs"]);
}

#[test]
fn the_end_of_work_and_a_prompt_wait_for_no_frame() {
    let mut view = View::sized(40, 20);
    for (activity, is_urgent) in [(Activity::Idle, true), (Activity::RunningTools, false)] {
        view.report(Report::Event(Event::ActivityChanged(activity)));
        assert_eq!(view.is_urgent(), is_urgent);
    }
    assert!(view.asked(approval("make")).is_urgent());
}

#[test]
fn fuzzed_text_overflows_no_row_at_any_size() {
    let samples = [
        "# word 你好\n\n|a|b|\n|-|-|\n```rust\n> - **e\u{301}**\t[a](b)\n---\n    aaaaaaaaaaaaaaaaaaaaaaaa",
        "/\x1b[2J\r\u{2063}[Image #1] @a ]\n@@ -1,2 +9 @@\n-a\n+b\n\\ c",
    ];
    crystal_fuzz::text(&samples, |text| {
        let (text, length) = (text.to_owned(), text.len());
        let mut view = View::sized(1 + length % 59, 1 + length % 29);
        let outcome = Outcome { success: length % 2 == 0, text: text.as_str().into(), ..Outcome::default() };
        let diff = Diff { hunks: outcome.text.clone(), ..Diff::default() };
        let change =
            Change { path: text.as_str().into(), before: None, after: None, by_git: false, linked: false, diff };
        let call = [
            bash(&text),
            issued("write", json!({ "path": text, "content": "" })),
            issued("agent", json!({ "task": text })),
        ][length % 3]
            .clone();
        let reports = [
            Event::StreamReceived(Delta::Reasoning(text.clone())),
            Event::StreamReceived(Delta::Text(text.clone())),
            Event::ToolCallsIssued(vec![call.clone()]),
            Event::CallProgressed { call: "1".into(), output: text.clone() },
            Event::ToolResultsReceived(vec![FinishedCall { call, outcome, changes: vec![change] }]),
            Event::SideQuestionAnswered { question: text.as_str().into(), answer: text.as_str().into() },
            Event::ErrorWritten(text.clone()),
            Event::DraftReturned(text.clone()),
        ];
        for report in reports
            .map(Report::Event)
            .into_iter()
            .chain([Report::Ask(ID, approval(&format!("a{text}").replace('\0', "")))])
        {
            view.report(report);
            let Frame { finished, live, .. } = view.frame();
            let too_wide = finished.iter().chain(&live).find(|row| row.width() > view.viewport.width());
            assert_eq!(too_wide, None, "{text:?} at {:?}", view.viewport.size);
        }
    });
}
