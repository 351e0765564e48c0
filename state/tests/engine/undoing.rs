//! Undo, redo, `/diff` and the receipt of a turn.

use std::time::Duration;

use crystal_state::receipt::EndedCommand;
use crystal_state::undo::{self, Left, Reason, Restoration};

use crate::bench::*;

fn bench() -> Bench {
    Bench::new(launch(200_000))
}

fn exited(status: i32) -> Outcome {
    Outcome::success("").with(Fact::Exited(status))
}

fn names(files: &[Change]) -> Vec<&str> {
    files.iter().map(|file| file.path.file_name().unwrap().to_str().unwrap()).collect()
}

#[track_caller]
fn diff<'a>(bench: &'a mut Bench, line: &str) -> Vec<&'a str> {
    let listed = |event: &'a Event| if let Event::ChangesListed(files) = event { Some(names(files)) } else { None };
    bench.forget().submit(line).events().find_map(listed).unwrap()
}

#[test]
fn undo_lists_what_it_will_restore_and_says_last_what_it_did() {
    let mut bench = bench();
    bench.submit("First.").write("kept", "0").reply(text("Done."));
    bench.submit("Second.").write("kept", "1").write("touched", "1").reply(bash("make"));
    bench.program_changes("kept", None).program_changes("new", Some("1")).finish(exited(0)).reply(text("Done."));
    bench.files.insert("/project/touched".into(), Fingerprint("by hand".into()));
    let (old, length) = (bench.session.clone(), bench.store.archive(&bench.session).len());

    let Ask::Restore { files, left, .. } = bench.submit("/undo").ask() else { panic!("{:?}", bench.ask()) };
    assert!(files.iter().map(|file| file.action).eq([undo::Action::BringBack, undo::Action::Remove]));
    assert_eq!(*left, [Left { path: Some("/project/touched".into()), reason: Reason::ChangedSince }]);
    assert_eq!(bench.answer(Answer::Dismissed).session, old);

    bench.submit("/undo").answer(Answer::Yes);
    let last = bench.events().rfind(|event| matches!(event, Event::NoteWritten(_) | Event::HistoryReplayed { .. }));
    assert_eq!(last, Some(&Event::NoteWritten("Restored kept.\nRemoved new.\nLeft touched: changed since.".into())));
    assert!(bench.saw(&Event::DraftReturned("Second.".into())) && bench.store.archive(&old).len() == length);
    assert_eq!(texts(&bench.submit("Third.").request())[3..], ["Done.", "Third."]);
    bench.golden("session/undo");
}

#[test]
fn the_files_are_restored_before_the_branch_is_saved() {
    let mut bench = bench();
    bench.turn("First.", "Done.").submit("Second.").write("a", "1").reply(text("Done."));
    let branch = bench.submit("/undo").answer(Answer::Yes).session.clone();
    let order = bench.effects.iter().filter_map(|effect| match effect {
        Effect::Query(_, Query::Undo(_)) => Some("undo"),
        Effect::Save(snapshot) if snapshot.header.id == branch => Some("save"),
        _ => None,
    });
    assert_eq!(order.collect::<Vec<_>>(), ["undo", "save"]);
}

#[test]
fn redo_goes_back_to_the_whole_conversation() {
    let mut bench = bench();
    let whole = bench.turn("First.", "One.").turn("Second.", "Two.").session.clone();
    let branch = bench.submit("/undo").session.clone();
    let asked = bench.submit("/redo").queries.values().next().cloned();
    assert!(matches!(asked, Some(Query::Redo(query::Redo { session, or_any: false, .. })) if session == branch));

    let saved = Saved { snapshot: bench.store.snapshot(&whole).clone(), history: Vec::new(), damaged: 0 };
    bench.find(Found::Redo(query::Redone { restoration: Restoration::default(), reopened: Some(saved.into()) }));
    assert_eq!(bench.says(&format!("you left is still {branch}")).session, whole);
    assert_eq!(texts(&bench.submit("Third.").request()), ["First.", "One.", "Second.", "Two.", "Third."]);
}

#[test]
fn diff_shows_the_net_changes_of_the_session_or_of_its_last_turn() {
    let mut bench = bench();
    bench.submit("/diff").says("No change").submit("/diff turn").says("no turn").submit("/diff all").says("/diff turn");
    bench.submit("First.").write("a", "1").write("passing", "1").reply(text("Done."));
    bench.submit("Second.").write("b", "1").reply(bash("make")).program_changes("passing", None).finish(exited(0));
    bench.reply(text("Done."));
    assert_eq!(diff(&mut bench, "/diff"), ["a", "b"]);
    assert_eq!(diff(&mut bench.relaunch(Opening::Continue), "/diff turn"), ["b", "passing"]);
}

#[test]
fn a_receipt_has_the_files_and_the_last_command_since_they_changed() {
    let mut bench = bench();
    bench.submit("Go.").write("a", "1").reply(bash("cargo fmt")).program_changes("b", Some("1")).finish(exited(0));
    bench.reply(bash("cargo test")).finish(exited(101)).wait(Duration::from_secs(9));
    let receipt = &bench.reply(text("All tests pass.")).report().receipt;
    assert_eq!((names(&receipt.files), receipt.duration.as_secs()), (vec!["a", "b"], 9));
    assert_eq!(receipt.command, Some(EndedCommand { script: "cargo test".into(), status: Some(101) }));

    bench.submit("Again.").reply(bash("cargo test")).finish(exited(0)).write("c", "1");
    let receipt = &bench.reply(text("Tested.")).report().receipt;
    assert_eq!((names(&receipt.files), &receipt.command), (vec!["c"], &None));
}

#[test]
fn a_receipt_says_that_a_job_is_not_covered() {
    let mut bench = bench();
    bench.submit("Go.").reply(calls(&[("bash", json!({ "command": "npm run watch", "background": true }))]));
    bench.finish(Outcome::success("").with(Fact::JobStarted {
        id: 1,
        command: "npm run watch".into(),
        sandboxed: true,
    }));
    let gaps = &bench.reply(text("Done.")).report().receipt.gaps;
    assert!(matches!(&gaps[..], [Gap::Workspace { reason }] if reason.contains("background job")), "{gaps:?}");
}

#[test]
fn only_a_command_that_may_write_has_a_checkpoint_which_is_prepared_while_the_user_decides() {
    let mut launch = launch(200_000);
    (launch.settings.approval, launch.added_folders) =
        (ApprovalMode::default(), vec!["/project/in".into(), "/lib".into()]);
    let mut bench = Bench::new(launch);
    let is_of_checkpoint =
        |effect: &&Effect| matches!(effect, Effect::PrepareCheckpoint(_) | Effect::BeginCheckpoint(..));
    bench.submit("Go.").reply(bash("ls")).finish(exited(0));
    assert_eq!(bench.effects.iter().find(is_of_checkpoint), None);
    bench.reply(bash("make"));
    let prepared = Effect::PrepareCheckpoint(vec!["/project".into(), "/lib".into()]);
    assert_eq!(Vec::from_iter(bench.effects.iter().filter(is_of_checkpoint)), [&prepared]);
}

#[test]
fn the_ledger_lists_a_file_that_a_command_changed() {
    let mut bench = bench();
    bench.submit("Go.").reply(bash("make")).program_changes("by_make.txt", Some("1")).finish(exited(0));
    bench.reply(text("Done.")).turn("More.", "Done.").submit("/compact").reply(text("Summary."));
    assert!(texts(&bench.submit("Again.").request())[0].contains("by_make.txt"));
}
