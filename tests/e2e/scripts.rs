//! What a script gives `crystal run` beside its task, and what the command line tells its author.

use std::io::{Seek, SeekFrom, Write};
use std::process::Stdio;

use crate::support::*;

const RUN: [&str; 4] = ["run", "--workspace-trust", "off", "Review this"];

#[test]
fn a_pipe_or_an_unread_file_is_added_to_the_task() {
    let mock = Mock::new(|_| Reply::text("Done."));
    let scratch = Scratch::with(&mock);
    let mut child = scratch.command(RUN).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"the diff").unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(mock.last().texts(Kind::User), ["Review this\n\nthe diff"]);

    // A loop such as `while read line; do crystal run ...; done < list` has begun to read its file.
    for (offset, sent) in [(0, "Review this\n\none\ntwo"), (4, "Review this")] {
        let mut list = std::fs::File::open(scratch.write("list", "one\ntwo\n")).unwrap();
        list.seek(SeekFrom::Start(offset)).unwrap();
        assert!(scratch.command(RUN).stdin(list).output().unwrap().status.success());
        assert_eq!(mock.last().texts(Kind::User), [sent]);
    }
}

#[test]
fn piped_data_attaches_no_file() {
    let mock = Mock::new(|_| Reply::text("Done."));
    let scratch = Scratch::with(&mock);
    scratch.write("asked.txt", "ASKED");
    scratch.write("other.txt", "OTHER");
    for flags in [&[][..], &["--command", "review"]] {
        let data = std::fs::File::open(scratch.write("data", "+ see @other.txt")).unwrap();
        let mut command = scratch.command([&RUN[..], flags, &["\"@asked.txt\""]].concat());
        assert!(command.stdin(data).output().unwrap().status.success());
        let sent = mock.last().texts(Kind::User).concat();
        assert!(sent.contains("see @other.txt") && sent.contains("ASKED") && !sent.contains("OTHER"), "{sent}");
    }
}

#[test]
fn an_answer_in_json_keeps_its_value_and_obeys_the_formats_of_its_schema() {
    let answers = [r#"{"day": "Monday"}"#, "{\"day\": \"2024-02-29\",\r\n\"note\": \"a\u{202e}\u{85}\"}"];
    let mock = Mock::replying(answers.map(Reply::text));
    let scratch = Scratch::with(&mock);
    scratch.write("schema.json", r#"{"properties": {"day": {"format": "date"}}}"#);
    let answer = scratch.task(&["--output-schema", "schema.json", "--format", "answer"]).exits(0).stdout;
    assert_eq!(answer, "{\"day\": \"2024-02-29\",\n\"note\": \"a\\u202e\\u0085\"}\n");
}

#[test]
fn a_silent_pipe_is_passed_over_and_late_input_stops_the_run() {
    for is_late in [false, true] {
        let mock = Mock::replying([Reply::text("Fine.").ending(if is_late { Ending::Stall } else { Ending::Stop })]);
        let scratch = Scratch::with(&mock);
        let mut command = scratch.command(RUN);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        wait_until("the task is sent", || !mock.requests().is_empty());
        if is_late {
            stdin.write_all(b"the diff").unwrap();
        }
        let ended = child.wait_with_output().unwrap();
        assert_eq!(ended.status.code(), Some(i32::from(is_late)));
        assert_eq!(String::from_utf8_lossy(&ended.stderr).contains("End the arguments with `-`"), is_late);
    }
}

#[test]
fn the_answer_is_asked_for_again_until_it_fits_the_schema_but_not_for_ever() {
    let schema = "\u{feff}{\"type\": \"object\", // a count\r\n\"required\": [\"n\"], \"properties\": {\"n\": {\"type\": \"integer\"}}}";
    let flags = ["--output-schema", "schema.json", "--format", "answer"];
    for (last, status, stdout) in [("```json\n{\"n\": 2}\n```", 0, "{\"n\": 2}\n"), ("{}", 2, "")] {
        let mock = Mock::replying(["Two.", r#"{"n": "2"}"#, last].map(Reply::text));
        let scratch = Scratch::with(&mock);
        scratch.write("schema.json", schema);
        assert_eq!(scratch.task(&flags).exits(status).stdout, stdout);
        assert!(mock.last().texts(Kind::User)[2].contains("at `/n`") && mock.requests().len() == 3);

        for (unsound, why) in [
            (r#"{"type": "objet"}"#, "at `/type`"),
            (r#"{"name": "count", "schema": {"type": "object"}}"#, "wrapped in `schema`"),
            ("\n", "it is empty"),
        ] {
            scratch.write("schema.json", unsound);
            scratch.task(&flags).exits(1).says("schema.json cannot be used").says(why);
        }
    }
}

#[test]
fn one_of_the_users_commands_is_run_by_name() {
    let mock = Mock::new(|_| Reply::text("Done."));
    let scratch = Scratch::with(&mock);
    scratch.write(scratch.home.join("commands/explain.md"), "Explain: $ARGUMENTS");
    scratch.task(&["--command", "explain"]).exits(0);
    assert_eq!(mock.last().texts(Kind::User), ["Explain: Do the task."]);
    scratch.task(&["--command", "explian"]).exits(1).says("Did you mean /explain?");
    scratch.task(&["--command", "undo"]).exits(1).says("none of those");
    assert_eq!(mock.requests().len(), 1);
}

#[test]
fn a_denial_names_a_flag_that_does_allow_the_call() {
    for call in [
        Reply::bash("touch made"),
        Reply::bash("rm -f 'a b'"),
        Reply::call("write", json!({"path": "made", "content": ""})),
        Reply::call("read", json!({"path": "~/notes/a"})),
        Reply::call("write", json!({"path": "~/notes/b", "content": ""})),
        Reply::bash("echo $(touch made)"),
    ] {
        let mock =
            Mock::new(move |request| if request.results().is_empty() { call.clone() } else { Reply::text("Done.") });
        let scratch = Scratch::with(&mock);
        scratch.write(scratch.user.join("notes/a"), "A note.");
        let notes = scratch.run([&RUN[..], &["--format", "json"]].concat()).exits(4).events("note");
        let flags = notes.iter().find_map(|note| note["text"].as_str()?.split_once("To allow it, add ")).unwrap().1;
        scratch.run(RUN.map(String::from).into_iter().chain(shlex::split(flags).unwrap())).exits(0);
    }
}

#[test]
fn the_help_of_each_command_has_its_own_flags_and_a_suggestion_is_near() {
    let scratch = Scratch::default();
    let help = scratch.run(["--help"]).exits(0).never_says("--format FORMAT").stdout;
    assert!(help.find("Commands:") < help.find("Model:") && help.contains("-m, --model ID"), "{help}");
    assert!(help.lines().all(|line| line.len() <= 100), "{help}");
    scratch.run(["run", "--help"]).says("--output-schema FILE").never_says("Commands:");
    scratch.run(["acp", "--help"]).says("--approval MODE").never_says("--resume");
    scratch.run(["run", "--json"]).exits(1).never_says("Did you mean");
    scratch.run(["run", "--modle"]).exits(1).says("Did you mean --model?");
}
