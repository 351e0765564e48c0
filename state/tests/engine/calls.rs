//! The stages of a call: hooks and checkpoints around it, the changes that it records, and the order of its report.

use crate::bench::*;
use crate::store::Store;

fn hooked(before: &[Hook], after: &[Hook]) -> Bench {
    with_hooks(Hooks { before_call: before.into(), after_call: after.into(), ..Hooks::default() })
}

fn with_hooks(hooks: Hooks) -> Bench {
    let mut store = Store::default();
    store.extensions = Extensions { hooks, ..Extensions::default() }.into();
    let mut bench = Bench::with_store(launch(200_000), store);
    bench.submit("Go.");
    bench
}

/// The tasks that have been started, in order.
fn tasks(bench: &Bench) -> Vec<&str> {
    let names = bench.effects.iter().filter_map(|effect| match effect {
        Effect::BeginCheckpoint(..) => Some("begin"),
        Effect::RunHook(_, run) => Some(&*run.hook.0),
        Effect::Execute(..) => Some("tool"),
        Effect::EndCheckpoint(..) => Some("end"),
        _ => None,
    });
    names.collect()
}

/// Each change in the session's archive, as its path and the content before and after.
fn archived_changes(bench: &Bench) -> Vec<String> {
    let content =
        |state: &Option<FileState>| state.as_ref().and_then(FileState::content).map_or("-".into(), |it| it.0.clone());
    let changes = bench.store.archive(&bench.session).iter().flat_map(|record| record.item.changed_files());
    changes.map(|it| format!("{} {} {}", it.path.display(), content(&it.before), content(&it.after))).collect()
}

fn printed(text: &str) -> Outcome {
    Outcome::success(text)
}

#[test]
fn hooks_run_in_order_around_the_tools_that_they_name_and_add_to_the_result() {
    let before = [hook("first", None), hook("other", Some("write")), hook("second", Some("BA*"))];
    let mut bench = hooked(&before, &[hook("quiet", None), hook("lint", None)]);
    bench.reply(bash("make")).finish(printed("unheard")).finish(printed("")).finish(printed("built"));
    let Some(Effect::RunHook(_, run)) = bench.tools.values().next() else { panic!() };
    assert_eq!((&run.input["event"], &run.input["output"]), (&json!("afterCall"), &json!("built")));
    bench.finish(printed("")).finish(Outcome::failure("2 warnings"));
    assert_eq!(tasks(&bench), ["begin", "first", "second", "tool", "quiet", "lint", "end"]);
    assert_eq!(bench.results(), [&printed("built\n\nFrom the hook `lint`:\n2 warnings")]);
    bench.golden("call/hooks");
}

#[test]
fn a_veto_skips_the_tool_and_every_later_hook_but_not_the_end_of_the_checkpoint() {
    let mut bench = hooked(&[hook("guard", None), hook("later", None)], &[hook("after", None)]);
    bench.reply(bash("git push")).program_changes("guard.log", Some("no")).finish(Outcome::failure("Not today."));
    assert_eq!(tasks(&bench), ["begin", "guard", "end"]);
    assert_eq!(bench.results(), [&Outcome::failure("The hook `guard` did not allow this call.\nNot today.")]);
    assert_eq!(archived_changes(&bench), ["/project/guard.log - no"]);
    bench.golden("call/veto");
}

#[test]
fn a_broken_guard_refuses_all_that_hooks_would_see_and_nothing_else() {
    let mut bench = with_hooks(Hooks { broken_guard: Some("/hooks.json".into()), ..Hooks::default() });
    bench.reply(calls(&[("list", json!({})), ("todowrite", json!({ "todos": [] })), ("recall", json!({ "item": 1 }))]));
    bench.finish(printed("Go."));
    assert_eq!(Vec::from_iter(bench.results().iter().map(|outcome| outcome.success)), [false, true, true]);
}

#[test]
fn an_interrupt_or_plan_mode_during_a_hook_keeps_the_tool_from_running() {
    for action in [Action::Interrupt, Action::SetMode(Mode::Plan)] {
        let mut bench = hooked(&[hook("guard", None)], &[hook("after", None)]);
        bench.reply(bash("make")).act(action).finish(printed(""));
        assert_eq!(tasks(&bench), ["begin", "guard", "end"]);
        assert!(!bench.results()[0].success);
    }
}

#[test]
fn an_interrupted_command_still_has_its_changes_recorded_and_no_hook_after_it() {
    let mut bench = hooked(&[], &[hook("after", None)]);
    bench.reply(bash("make")).act(Action::Interrupt).program_changes("half", Some("done"));
    bench.finish(Outcome::failure("Interrupted.")).ends(Ending::Interrupted);
    assert_eq!(
        (tasks(&bench), archived_changes(&bench)),
        (vec!["begin", "tool", "end"], vec!["/project/half - done".into()])
    );
}

#[test]
fn a_call_that_runs_no_program_or_only_reads_needs_no_checkpoint() {
    let mut bench = hooked(&[], &[]);
    bench.reply(bash("git status")).finish(printed("")).write("a", "1");
    assert_eq!(tasks(&bench), ["tool", "tool"]);
}

#[test]
fn a_formatter_hooks_change_follows_on_from_the_edit() {
    let mut bench = hooked(&[], &[hook("format", None)]);
    bench.write("a", "rough");
    // The checkpoint began before the file existed, so it sees the edit and the formatting as one change.
    bench.files.clear();
    bench.program_changes("a", Some("neat")).finish(printed(""));
    assert_eq!(archived_changes(&bench), ["/project/a - rough", "/project/a rough neat"]);
    bench.golden("call/formatter");
}

#[test]
fn a_subagents_changes_are_in_the_sessions_archive_before_it_has_finished() {
    let mut bench = hooked(&[], &[]);
    bench.files.insert("/project/old".into(), Fingerprint("text".into()));
    bench.reply(calls(&[("agent", json!({ "task": "Tidy." }))])).write("new", "1");
    bench.reply(bash("rm old")).program_changes("old", None).finish(printed(""));
    assert_eq!(archived_changes(&bench), ["/project/new - 1", "/project/old text -"]);
    assert_eq!(bench.reply(text("Tidied.")).finished_calls()[0].changes.len(), 2);

    bench.reply(calls(&[("write", json!({ "path": "new", "content": "2" }))]));
    assert!(bench.results()[1].text.contains("you have not read it"), "only the subagent has seen it");
}

#[test]
fn results_are_archived_as_they_come_and_reported_in_the_order_asked() {
    let mut bench = hooked(&[], &[]);
    bench.reply(calls(&["a", "b", "c"].map(|path| ("read", json!({ "path": path })))));
    let titles = |calls: Vec<&FinishedCall>| Vec::from_iter(calls.iter().map(|it| it.call.heading.subject.clone()));
    for (archived, reported) in [(3, 0), (4, 0), (5, 3)] {
        let (id, _) = bench.tools.pop_last().unwrap();
        bench.input(Input::Finished(id, printed("")));
        assert_eq!((bench.store.archive(&bench.session).len(), bench.results().len()), (archived, reported));
    }
    assert_eq!(titles(bench.finished_calls()), ["a", "b", "c"]);

    let resumed = bench.relaunch(Opening::Continue);
    let Some(Event::HistoryReplayed { items, .. }) =
        resumed.events().find(|it| matches!(it, Event::HistoryReplayed { .. }))
    else {
        panic!()
    };
    let replayed = items.iter().filter_map(|item| if let Replayed::Call(call) = item { Some(call) } else { None });
    assert_eq!(titles(replayed.collect()), ["a", "b", "c"]);
}

#[test]
fn a_missed_edit_quotes_no_file_that_needs_approval_to_read() {
    for (path, is_told) in [("a", true), ("/home/me/notes", false)] {
        let mut bench = hooked(&[], &[]);
        bench.problem = Some("The nearest text is: private".into());
        bench.reply(calls(&[("edit", json!({ "path": path, "old_string": "a", "new_string": "b" }))]));
        assert_eq!((bench.results().len(), bench.asks.len()), if is_told { (1, 0) } else { (0, 1) });
    }
}

#[test]
fn what_a_hook_changes_at_the_end_of_a_turn_belongs_to_that_turn() {
    let mut bench = with_hooks(Hooks { turn_end: vec![hook("format", None)], ..Hooks::default() });
    bench.reply(text("Done.")).submit("Next.").program_changes("a", Some("neat"));
    assert!(bench.requests.is_empty());
    bench.finish(Outcome::failure("Oops.")).says("The hook `format` failed after the turn.\nOops.");
    assert!(matches!(bench.store.archive(&bench.session)[2].item, Item::Changes(_)) && bench.requests.len() == 1);
}

#[test]
fn a_hook_that_asks_shares_one_prompt_with_approval_and_runs_once() {
    use crystal_state::extension::{ClaudeFilter, HookKey};
    use crystal_state::tool::{Fact, HookWish};

    let asking = Hook::of_claude_code(HookKey("asking".into()), "asking".into(), ClaudeFilter::default());
    let mut bench = hooked(&[asking, hook("guard", None)], &[]);
    bench.reply(calls(&[("bash", json!({"command": "make", "unsandboxed": true}))]));
    bench.finish(printed("").with(Fact::Hook(HookWish::Ask("It is Friday.".into()))));
    let Ask::Approval(ask) = bench.ask() else { panic!("the user is not asked") };
    assert_eq!(
        ask.concern.warning.as_deref(),
        Some("It runs outside the sandbox\nThe hook `asking` asks about this: It is Friday.")
    );
    bench.answer(Answer::Allow(Lasting::Once)).finish(printed("")).finish(printed("made"));
    assert_eq!(tasks(&bench), ["begin", "asking", "end", "begin", "guard", "tool", "end"]);
}
