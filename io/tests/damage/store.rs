//! The session loader.

use std::{fs, io};

use crystal_io::Cancel;
use crystal_io::home::Home;
use crystal_io::store::Store;
use crystal_state::conversation::{Author, Call, Content, Item, Message, Record, Reply, Revision, Summary, ToolResult};
use crystal_state::effect::{Lookup, Recall};
use crystal_state::front_end::Action;
use crystal_state::launch::{Launch, Opening};
use crystal_state::model::Model;
use crystal_state::query::{ExportFormat, Found, Meanings, Saved};
use crystal_state::session::{ArchiveId, SessionId, Snapshot};
use crystal_state::tool::{Allowance, Outcome};
use crystal_state::usage::Usage;
use crystal_state::{Effect, Engine, Input, Time};
use fastrand::Rng;

use crate::{damaged, seeds};

fn items() -> Vec<Item> {
    let message = |author, text: &str| Item::Message(Message { author, text: text.into(), images: Vec::new() }.into());
    let round = |id: &str| {
        let call = Call { id: id.into(), name: "bash".into(), arguments: "{}".into() };
        let usage = Some(Usage { input: 3_000, output: 9, ..Usage::default() });
        let reply = Reply { parts: vec![Content::Call(call).into()], usage, ..Reply::default() };
        let result = ToolResult { call: id.into(), name: "bash".into(), outcome: Outcome::success("第一行 output") };
        [Item::Reply(reply.into()), Item::Result(result.into())]
    };
    let summary = Summary { text: "Summary.".into(), ledger: "".into(), tail: 4, pinned: vec![1] };
    let edits = [Item::Summary(summary), Item::Revision(Revision::Shorten { keep: 4 }), message(Author::User, "More.")];
    [&[message(Author::User, "Go.")][..], &round("a"), &round("b"), &edits, &round("c"), &round("d")[..1]].concat()
}

/// Resumes it, and tells whether a message then leads to a request.
fn goes_on(saved: Saved) -> bool {
    let (id, model) = (saved.snapshot.header.id.clone(), Model { window: 100_000, ..Model::default() });
    let mut launch = Launch { opening: Opening::Resume(id.to_string()), model, ..Launch::default() };
    launch.settings.workspace_trust = false;
    let (mut engine, mut effects) = Engine::start(Time(0), launch);
    effects.extend(engine.step(Time(0), Input::Action(Action::Submit("Again.".into()))));
    let mut answers =
        [Found::Meanings(Meanings { directory: None, session: Some(id) }), Found::Saved(saved.into())].into_iter();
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

#[test]
fn no_damage_makes_the_loader_panic_and_a_fork_always_goes_on() {
    for seed in seeds() {
        let (mut random, folder) = (Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let (store, session) = (Store::new(Home::at(folder.path().into())), SessionId("session".into()));
        let archive = ArchiveId { session: session.clone(), child: None };
        let (mut snapshot, saved_at) = (Snapshot::default(), random.u64(1..=10));
        (snapshot.header.id, snapshot.header.preview) = (session.clone(), "Go.".into());
        for (number, item) in (1..).zip(items()) {
            let record = Record { number, at: Time(number), item };
            snapshot.apply(&record);
            store.append(&archive, &record).unwrap();
            if number == saved_at {
                store.save(&snapshot).unwrap();
            }
        }
        store.release(&session);
        let name = random.choice(["sessions/session.json", "sessions/session.jsonl"]).unwrap();
        let path = folder.path().join(name);
        fs::write(&path, damaged(&fs::read(&path).unwrap(), &mut random)).unwrap();

        assert!(store.list(None).len() <= 1);
        let _ = store.export(&session, ExportFormat::Markdown, io::sink());
        let _ = store.aftermath(&session, store.points(&session).unwrap().last().map_or(1, |point| point.item));
        for lookup in [Lookup::Search("一行 output".into()), Lookup::Item { number: 3, offset: 1 }] {
            store.recall(
                &Recall { archive: archive.clone(), lookup, allowance: Allowance { tokens: 500 } },
                &Cancel::default(),
            );
        }
        assert!(store.open(&session).ok().is_none_or(goes_on), "seed {seed}");
        match store.branch(&session, &SessionId("fork".into()), None) {
            Ok(saved) => assert!(goes_on(saved), "seed {seed}"),
            Err(error) => {
                assert!(error.to_string().contains("left as it is") && name.ends_with("json"), "seed {seed}: {error}")
            }
        }
    }
}
