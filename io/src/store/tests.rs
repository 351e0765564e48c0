//! Reading sessions that are damaged, or cannot be written.

use std::{fs, io};

use crystal_state::conversation::{Author, Call, Content, Item, Message, Record, Reply, Revision, Summary, ToolResult};
use crystal_state::front_end::Action;
use crystal_state::id::SessionId;
use crystal_state::launch::{Launch, Opening};
use crystal_state::model::Model;
use crystal_state::query::{ExportFormat, Found, NameMatches, Saved};
use crystal_state::session::Snapshot;
use crystal_state::tool::{Allowance, Outcome};
use crystal_state::usage::Usage;
use crystal_state::{Effect, Engine, Input, Time};

use super::snapshot::Damaged;
use super::{Caller, Store, main_archive, snapshot};
use crate::home::Home;
use crate::{Cancel, Secrets};

fn records() -> Vec<Record> {
    let message =
        |author, text: &str| Item::Message(Message { author, text: text.into(), ..Message::default() }.into());
    let round = |id: &str| {
        let call = Call { id: id.into(), name: "bash".into(), arguments: "{}".into() };
        let usage = Some(Usage { input: 3_000, output: 9, ..Usage::default() });
        let reply = Reply { parts: vec![Content::Call(call).into()], usage, ..Reply::default() };
        let result = ToolResult { call: id.into(), name: "bash".into(), outcome: Outcome::success("第一行 output") };
        [Item::Reply(reply.into()), Item::Result(result.into())]
    };
    let summary = Summary { text: "Summary.".into(), tail: 4, pinned: vec![1], ..Summary::default() };
    let edits = [Item::Summary(summary), Item::Revision(Revision::Shorten { keep: 4 }), message(Author::User, "More.")];
    let items = [&[message(Author::User, "Go.")][..], &round("a"), &round("b"), &edits, &round("c"), &round("d")[..1]];
    (1..).zip(items.concat()).map(|(number, item)| Record { number, at: Time(number), item }).collect()
}

/// Resumes it, and tells whether a message then leads to a request.
fn goes_on(saved: Saved) -> bool {
    let (id, model) = (saved.snapshot.header.id.clone(), Model { window: 100_000, ..Model::default() });
    let mut launch = Launch { opening: Opening::Resume(id.to_string()), model, ..Launch::default() };
    launch.settings.workspace_trust = false;
    let (mut engine, mut effects) = Engine::start(Time(0), launch);
    effects.extend(engine.step(Time(0), Input::Action(Action::Submit("Again.".into()))));
    let mut answers =
        [Found::MatchName(NameMatches { directory: None, session: Some(id) }), Found::OpenSession(saved.into())]
            .into_iter();
    while let Some(effect) = effects.pop() {
        match effect {
            Effect::Query(id, _) => effects.extend(engine.step(Time(0), Input::Found(id, Ok(answers.next().unwrap())))),
            Effect::Discover(number, _) => {
                effects.extend(engine.step(Time(0), Input::Discovered(number, Default::default())))
            }
            Effect::Request(..) => return true,
            _ => {}
        }
    }
    false
}

/// The snapshot of a session's first records on one line, and then its whole archive.
fn sample(saved: usize) -> Vec<u8> {
    let lines: Vec<_> = records().iter().map(|record| serde_json::to_string(record).unwrap() + "\n").collect();
    let mut snapshot = Snapshot::default();
    snapshot.header.preview = "Go.".into();
    records()[..saved].iter().for_each(|record| snapshot.apply(record));
    [snapshot::encode(&snapshot, lines[..saved].concat().len() as u64).unwrap(), lines.concat().into()].concat()
}

fn scratch() -> (tempfile::TempDir, Store, SessionId) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::new(Home::at(folder.path().into()));
    (folder, store, SessionId("session".into()))
}

#[test]
fn fuzzed_sessions_that_open_go_on_and_any_of_ours_can_be_forked() {
    let samples = [1, 2, 5, 7, 10].map(sample);
    crystal_fuzz::bytes(&samples.clone(), move |bytes| {
        let Some(end) = memchr::memchr(b'\n', bytes) else { return };
        let (_folder, store, session) = scratch();
        let archive = main_archive(&session);
        fs::create_dir(store.home.sessions()).unwrap();
        fs::write(store.snapshot_path(&session), &bytes[..=end]).unwrap();
        fs::write(store.archive_path(&archive), &bytes[end + 1..]).unwrap();

        assert!(store.list(None).len() <= 1);
        let _ = store.export(&session, ExportFormat::Markdown, io::sink());
        let _ = store.since_message(&session, store.points(&session).unwrap().last().map_or(1, |point| point.item));
        let caller = Caller { archive: &archive, workspace: "".as_ref(), allowance: Allowance { tokens: 500 } };
        for lookup in [r#"{"query": "一行 output"}"#, r#"{"item": 3, "offset": 2}"#, r#"{"through": 9}"#] {
            let secrets = Secrets::new(Vec::new(), Vec::new());
            let _ = store.recall(&serde_json::from_str(lookup).unwrap(), caller, &secrets, &Cancel::default());
        }
        assert!(store.open(&session).map_or(!samples.iter().any(|sample| sample == bytes), goes_on));
        match store.branch(&session, &SessionId("fork".into()), None) {
            Ok(saved) => assert!(goes_on(saved)),
            Err(error) if error.is::<Damaged>() => assert!(bytes[end + 1..].is_empty()),
            Err(error) => assert!(error.to_string().contains("left as it is"), "{error}"),
        }
    });
}

#[test]
fn an_export_counts_the_lines_that_it_leaves_out() {
    let (_folder, store, session) = scratch();
    let line = serde_json::to_string(&records()[0]).unwrap();
    fs::create_dir_all(store.home.sessions()).unwrap();
    fs::write(store.archive_path(&main_archive(&session)), format!("lost\n{line}\n")).unwrap();
    let mut bytes = Vec::new();
    store.export(&session, ExportFormat::Json, &mut bytes).unwrap();
    let export: serde_json::Value = serde_json::from_slice(&bytes).unwrap();
    assert_eq!((&export["damaged"], &export["items"][0]["number"]), (&1.into(), &1.into()));
}

#[test]
fn a_session_that_is_behind_on_disk_is_neither_branched_nor_exported_until_it_has_caught_up() {
    let (folder, store, session) = scratch();
    let exported = folder.path().join("export.json");
    let (archive, fork) = (main_archive(&session), SessionId("fork".into()));
    let obstacle = store.archive_path(&archive);
    fs::create_dir_all(&obstacle).unwrap();
    assert!(records().iter().all(|record| store.append(&archive, record).is_err()));
    let refusals =
        [store.branch(&session, &fork, None).err(), store.export_to(&session, ExportFormat::Json, &exported).err()];
    assert!(refusals.into_iter().all(|refusal| format!("{:#}", refusal.unwrap()).contains("has not been saved yet")));
    assert!(!exported.exists());

    fs::remove_dir(obstacle).unwrap();
    assert_eq!(store.branch(&session, &fork, None).unwrap().history.len(), records().len());
}

#[test]
fn going_back_returns_a_message_with_its_own_follow_ups() {
    let (_folder, store, session) = scratch();
    let said = [(Author::User, "a"), (Author::FollowUp, "b"), (Author::User, "c"), (Author::FollowUp, "d")];
    for (number, (author, text)) in (1..).zip(said) {
        let item = Item::Message(Message { author, text: text.into(), ..Message::default() }.into());
        store.append(&main_archive(&session), &Record { number, at: Time(0), item }).unwrap();
    }
    for (message, expected) in [(1, ["a", "b"]), (3, ["c", "d"])] {
        let messages = store.since_message(&session, message).unwrap().messages;
        assert_eq!(Vec::from_iter(messages.iter().map(|message| &*message.text)), expected);
    }
}
