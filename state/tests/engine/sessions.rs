//! Saving, resuming, forking, going back, and moving between directories.

use crystal_state::instructions::Instructions;

use crate::bench::*;

fn bench() -> Bench {
    let mut bench = Bench::new(launch(200_000));
    let instructions = vec![Instructions::new("/other/AGENTS.md", "Other rules.")];
    bench
        .store
        .directories
        .insert("/other".into(), Workspace { trust: Trust::Never, instructions, ..workspace("/other") });
    bench.store.directories.insert("/project".into(), workspace("/project"));
    bench
}

/// One session in each of two workspaces, and a fresh one in `/project`.
fn two_workspaces() -> (Bench, SessionId, SessionId) {
    let mut bench = bench();
    let here = bench.turn("Here.", "Yes.").session.clone();
    let there = bench.submit("/clear").submit("/cd /other").answer(Answer::Yes).turn("There.", "Yes.").session.clone();
    bench.submit("/clear").submit("/cd /project").forget();
    (bench, here, there)
}

fn offered(bench: &Bench) -> Vec<SessionId> {
    let Ask::Session { sessions, .. } = bench.ask() else { panic!("{:?}", bench.ask()) };
    sessions.iter().map(|header| header.id.clone()).collect()
}

#[test]
fn a_session_is_saved_at_its_first_message_and_after_a_turn_but_not_each_round_or_if_empty() {
    let saves = |bench: &mut Bench| {
        std::mem::take(&mut bench.effects).iter().filter(|effect| matches!(effect, Effect::Save(_))).count()
    };
    let mut bench = bench();
    assert_eq!(saves(bench.submit("Go.")), 1);
    assert_eq!(saves(bench.round("ok")), 0);
    assert_eq!(saves(bench.reply(text("Done."))), 1);
    bench.submit("/clear").forget().submit("/quit");
    assert!(bench.saw(&Event::Closed { saved: None }) && saves(&mut bench) == 0);
}

#[test]
fn after_a_crash_finished_rounds_are_back_and_an_open_call_is_told_it_may_have_run() {
    let mut bench = bench();
    bench
        .submit("Go.")
        .reply(counted(bash("make"), 3_000, 20))
        .finish(Outcome::success("proof"))
        .reply(bash("make deploy"));
    let mut resumed = bench.relaunch(Opening::Continue);
    assert!(resumed.tools.is_empty() && resumed.session == bench.session);
    assert_eq!(resumed.usage.session.unwrap().total(), 3_020);
    let sent = texts(&resumed.submit("Go on.").request());
    assert!(sent[2] == "proof" && sent[4].contains("may have partly run"));
    resumed.golden("session/crash");
}

#[test]
fn resuming_restores_mode_todos_and_usage_and_an_unknown_total_stays_unknown() {
    let mut bench = bench();
    let todos = json!({ "todos": [{ "content": "Report", "status": "pending" }] });
    bench.act(Action::TogglePlan).submit("Go.").reply(calls(&[("todowrite", todos)])).reply(counted(
        text("Done."),
        9_000,
        50,
    ));
    let mut resumed = bench.relaunch(Opening::Resume(bench.session.to_string()));
    assert_eq!((resumed.usage.context, resumed.usage.session), (9_050, bench.usage.session));
    assert!(resumed.events().any(|event| matches!(event, Event::TodosChanged(todos) if todos.len() == 1)));
    assert_eq!(resumed.status().chrome.mode, Mode::Plan);

    bench.launch.mode = Some(Mode::Work);
    bench.store.snapshot(&bench.session.clone()).total = None;
    let mut resumed = bench.relaunch(Opening::Continue);
    assert_eq!(resumed.submit("More.").reply(counted(text("Done."), 9_100, 5)).usage.session, None);
    assert_eq!(resumed.status().chrome.mode, Mode::Work);
}

#[test]
fn a_launch_with_nothing_to_resume_fails_before_anything_is_asked() {
    for opening in [
        Opening::Continue,
        Opening::Resume("".into()),
        Opening::Resume("nope".into()),
        Opening::Fork(SessionId("nope".into())),
    ] {
        let mut launch = Launch { opening, ..launch(200_000) };
        launch.workspace.trust = Trust::Never;
        let mut bench = Bench::new(launch);
        assert!(bench.says("There is no").asks.is_empty() && bench.saw(&Event::Closed { saved: None }));
    }
}

#[test]
fn the_picker_lists_this_workspace_and_escape_changes_nothing() {
    let (mut bench, here, _) = two_workspaces();
    let fresh = bench.session.clone();
    assert_eq!(offered(bench.submit("/resume")), std::slice::from_ref(&here));
    assert_eq!(bench.answer(Answer::Dismissed).session, fresh);
    assert_eq!(bench.submit("/resume").answer(Answer::Chose(0)).session, here);
    assert!(
        bench.events().any(|event| matches!(event, Event::HistoryReplayed { earlier: 0, items } if items.len() == 2))
    );
    bench.golden("session/picker");
}

#[test]
fn an_id_stays_in_this_workspace() {
    let (mut bench, _, there) = two_workspaces();
    let request = bench.submit(&format!("/resume {there}")).submit("More.").request();
    assert!(
        texts(&request)[0] == "There."
            && request.system.contains("/project")
            && !request.system.contains("Other rules.")
    );
}

#[test]
fn a_path_asks_for_trust_first_and_is_entered_only_once_a_session_is_chosen() {
    let (mut bench, _, there) = two_workspaces();
    bench.submit("/resume /other").answer(Answer::No).says("is not trusted");
    assert_eq!(offered(bench.submit("/resume /other").answer(Answer::Yes)), [there]);
    assert_eq!(bench.answer(Answer::Dismissed).status().chrome.workspace.to_str(), Some("/project"));
    let request = bench.submit("/resume /other").answer(Answer::Yes).answer(Answer::Chose(0)).submit("More.").request();
    assert!(texts(&request)[0] == "There." && request.system.contains("Other rules."));
    bench.golden("session/path");
}

#[test]
fn all_lists_every_workspace_and_asks_for_trust_after_the_choice() {
    let (mut bench, here, there) = two_workspaces();
    bench.store.directories.insert("/project/all".into(), workspace("/project/all"));
    assert_eq!(offered(bench.submit("/resume all")), [there.clone(), here]);
    assert!(matches!(bench.answer(Answer::Chose(0)).ask(), Ask::Trust { .. }));
    assert_eq!(bench.answer(Answer::Yes).session, there);
    assert_eq!(bench.status().chrome.workspace.to_str(), Some("/other"));
}

#[test]
fn a_word_that_is_both_a_directory_and_an_id_is_refused() {
    let (mut bench, here, _) = two_workspaces();
    bench.store.directories.insert(format!("/project/{here}").into(), workspace("/project"));
    assert_ne!(bench.submit(&format!("/resume {here}")).says("both a directory and a session id").session, here);
}

#[test]
fn listing_does_not_stop_a_turn_but_forking_does() {
    let mut bench = bench();
    let source = bench.submit("Go.").reply(counted(bash("make"), 3_000, 20)).submit("/sessions").session.clone();
    assert!(
        bench.events().any(
            |event| matches!(event, Event::SessionsListed { sessions, current, .. } if sessions[0].id == *current)
        )
    );
    assert_eq!(bench.submit("/resume").says("cannot run during").activity, Activity::RunningTools);

    bench.submit("/fork").finish(Outcome::success("made")).ends(Ending::Interrupted).says("Forked to");
    assert!(bench.session != source && bench.usage.session.unwrap().total() == 3_020);
    let before = bench.store.snapshot(&source).clone();
    assert_eq!(texts(&bench.submit("In the fork.").request()).len(), 4);
    bench.reply(text("Done.")).golden("session/fork");
    assert_eq!((bench.store.archive(&source).len(), &*bench.store.snapshot(&source)), (3, &before));
}

#[test]
fn rewind_reaches_behind_a_summary() {
    let mut bench = bench();
    bench.submit("/undo").says("no turn to take back");
    bench.turn("One.", "1").turn("Two.", "2").turn("Three.", "3").submit("/compact").reply(text("Summary."));
    assert!(matches!(bench.submit("/rewind").ask(), Ask::Rewind(points) if points.len() == 3));
    assert_eq!(texts(&bench.answer(Answer::Chose(1)).submit("Instead.").request()), ["One.", "1", "Instead."]);
    bench.golden("session/rewind");
}

#[test]
fn the_first_chat_asks_for_trust_and_holds_a_message_until_it_is_given() {
    let untrusted = |trust| Launch { workspace: Workspace { trust, ..workspace("/project") }, ..launch(200_000) };
    let mut bench = Bench::new(untrusted(Trust::Never));
    assert!(bench.submit("Early.").requests.is_empty());
    assert_eq!(texts(&bench.answer(Answer::Yes).request()), ["Early."]);
    assert!(
        bench.effects.contains(&Effect::Remember(Preference::Trust { directory: "/project".into(), trusted: true }))
    );
    bench.golden("session/trust");

    assert!(
        Bench::new(untrusted(Trust::Never))
            .answer(Answer::Dismissed)
            .says("crystal trust")
            .saw(&Event::Closed { saved: None })
    );
    assert_eq!(Bench::new(untrusted(Trust::Changed)).answer(Answer::No).submit("Go.").requests.len(), 1);
}

#[test]
fn a_change_of_directory_rebuilds_the_prompt_and_keeps_the_conversation() {
    let mut bench = bench();
    bench.turn("One.", "1").submit("/cd /nowhere").says("no directory");
    let request =
        bench.submit("/space").find(Found::OpenSpace(workspace("/home/space").into())).submit("Two.").request();
    assert!(request.system.contains("/home/space") && texts(&request).len() == 3);
}

#[test]
fn export_takes_a_format_a_path_or_both() {
    let mut bench = bench();
    bench.submit("/export").says("nothing to export").turn("One.", "1");
    let cases = [
        ("json out.txt", ExportFormat::Json, "out.txt"),
        ("'a b.json'", ExportFormat::Json, "a b.json"),
        ("", ExportFormat::Markdown, ".md"),
    ];
    for (argument, wanted, ending) in cases {
        let query = bench.submit(&format!("/export {argument}")).queries.values().next().unwrap();
        assert!(
            matches!(query, Query::Export(query::Export { format, path, .. }) if *format == wanted && path.ends_with(ending))
        );
        bench.find(Found::Export("/project/out".into())).says("Exported to /project/out");
    }
}

#[test]
fn a_chat_that_was_started_in_plan_forks_and_resumes_in_plan_but_a_run_does_not() {
    for (unattended, resumed) in [(false, Mode::Plan), (true, Mode::Work)] {
        let mut bench = Bench::new(Launch { mode: Some(Mode::Plan), unattended, ..launch(200_000) });
        assert_eq!(bench.turn("One.", "1").submit("/fork").status().chrome.mode, Mode::Plan);
        bench.launch.mode = None;
        assert_eq!(bench.relaunch(Opening::Continue).status().chrome.mode, resumed);
    }
}

#[test]
fn a_new_session_reads_the_instructions_again() {
    for command in ["/clear", "/fork"] {
        let mut bench = bench();
        let instructions = vec![Instructions::new("/project/AGENTS.md", "New rules.")];
        bench
            .turn("One.", "1")
            .store
            .directories
            .insert("/project".into(), Workspace { instructions, ..workspace("/project") });
        assert!(bench.submit(command).submit("Two.").request().system.contains("New rules."));
    }
}

#[test]
fn undo_hands_a_message_back_with_its_image() {
    let image = Image { blob: Fingerprint("a".into()), media_type: "image/png".into(), width: 9, height: 9, bytes: 9 };
    let mut bench = bench();
    bench.act(Action::Attach(ImageSource::Clipboard)).find(Found::LoadImage(Ok(image.clone())));
    let returned = format!("See {} here.", marker(2));
    assert!(
        bench
            .turn(&format!("See {} here.", marker(1)), "Seen.")
            .submit("/undo")
            .saw(&Event::DraftReturned(returned.clone()))
    );
    assert_eq!(bench.submit(&returned).request().entries[0].images().collect::<Vec<_>>(), [&image]);
    bench.submit("And [Image #1].").says("is only text");
}

#[test]
fn a_session_is_listed_by_its_first_and_latest_words() {
    let listed = |bench: &mut Bench| match bench.effects.iter().rfind(|effect| matches!(effect, Effect::Save(_))) {
        Some(Effect::Save(snapshot)) => (snapshot.header.preview.clone(), snapshot.header.latest.clone()),
        _ => panic!("nothing was saved"),
    };
    let mut bench = bench();
    assert_eq!(listed(bench.submit("!ls").finish(Outcome::success("a\nb"))), ("! ls".into(), None));
    assert_eq!(listed(bench.turn("One.", "Yes.")), ("One.".into(), None));
    assert_eq!(listed(bench.turn("Two.", "Yes.")), ("One.".into(), Some("Two.".into())));
}

#[test]
fn whatever_is_entered_while_trust_is_open_waits_for_the_answer() {
    for answer in [Answer::Yes, Answer::No] {
        let mut launch = launch(200_000);
        launch.workspace.trust = Trust::Never;
        let mut bench = Bench::new(launch);
        let entered = ["/btw Why?", "/model nonsense", "/clear", "/trust grant", "!make", "Go."];
        for text in entered {
            bench.forget().submit(text);
            assert!(matches!(bench.effects[..], [Effect::Report(Report::Event(Event::QueueChanged(_)))]), "{text}");
        }
        bench.answer(answer.clone());
        if answer == Answer::Yes {
            assert_eq!((bench.requests.len(), bench.queries.len()), (1, 1), "they are taken up in order");
        } else {
            assert!(
                bench.saw(&Event::DraftReturned(entered.join("\n\n"))) && bench.saw(&Event::Closed { saved: None })
            );
        }
    }
}

#[test]
fn with_nobody_to_ask_an_untrusted_directory_ends_the_launch_before_a_session_exists() {
    for trust in [Trust::Never, Trust::Changed] {
        let mut launch = Launch { unattended: true, ..launch(200_000) };
        launch.workspace.trust = trust;
        let bench = Bench::new(launch);
        assert!(bench.saw(&Event::LaunchFailed(LaunchError::Untrusted { directory: "/project".into(), trust })));
        assert!(bench.asks.is_empty() && bench.session == SessionId::default());
    }
}
