//! When the engine looks for extensions, how long a turn waits for them, and when what is offered may change.

use std::sync::Arc;
use std::time::Duration;

use crystal_state::extension::{ExtensionTool, Search, ServerStatus, Skill};

use crate::bench::*;
use crate::store::Store;

fn with(extensions: Extensions, window: Tokens) -> Bench {
    let mut store = Store::default();
    store.extensions = extensions.into();
    Bench::with_store(launch(window), store)
}

fn serving(server: ServerStatus) -> Extensions {
    Extensions { servers: [("db".into(), server)].into(), ..Extensions::default() }
}

fn ready(tools: usize) -> ServerStatus {
    let tool = |number| ExtensionTool {
        spec: ToolSpec {
            name: format!("mcp__db__list_pull_request_{number}").into(),
            description: words(100).into(),
            parameters: json!({"type": "object"}),
        },
        written_names: Vec::new(),
        in_plan: false,
        in_work: true,
    };
    ServerStatus::Ready { instructions: String::new(), tools: (0..tools).map(tool).collect() }
}

fn offers_mcp(bench: &Bench) -> bool {
    bench.request().tools.iter().any(|tool| tool.name.starts_with("mcp"))
}

fn last_search(bench: &Bench) -> &Search {
    let mut effects = bench.effects.iter().rev();
    effects.find_map(|effect| if let Effect::Discover(_, search) = effect { Some(search) } else { None }).unwrap()
}

#[test]
fn a_turn_starts_as_soon_as_its_servers_are_ready() {
    let mut bench = with(serving(ServerStatus::Starting), 200_000);
    assert_eq!(bench.activity, Activity::Idle);
    bench.submit("Go.");
    assert_eq!((bench.activity, bench.requests.len()), (Activity::Loading, 0));
    bench.input(Input::Discovered(1, Arc::new(serving(ready(1)))));
    assert!(offers_mcp(&bench));
}

#[test]
fn a_late_server_joins_at_the_next_turn() {
    let mut bench = with(serving(ServerStatus::Starting), 200_000);
    bench.submit("Go.").wait(Duration::from_millis(3_900));
    assert!(bench.requests.is_empty());
    bench.wait(Duration::from_millis(100)).input(Input::Discovered(1, Arc::new(serving(ready(1)))));
    bench.reply(calls(&[("todowrite", json!({"todos": []}))]));
    assert!(!offers_mcp(&bench));
    bench.reply(text("Done.")).submit("Again.");
    assert!(offers_mcp(&bench));
    bench.golden("extension/late_server");
}

#[test]
fn trust_and_switches_start_a_new_search_and_void_the_old_one() {
    let mut bench = with(Extensions::default(), 200_000);
    assert!(last_search(&bench).trusted && last_search(&bench).mcp);
    bench.submit("/trust forget").submit("/mcp off");
    assert!(!last_search(&bench).trusted && !last_search(&bench).mcp);
    bench.input(Input::Discovered(1, Arc::new(serving(ready(1))))).submit("Go.");
    assert!(!offers_mcp(&bench));
}

#[test]
fn the_fixed_prompt_stays_small_however_many_tools_there_are() {
    for (tools, most) in [(0, 2_500), (14, 4_500), (200, 5_000), (5_000, 5_000)] {
        let mut bench = with(serving(ready(tools)), 200_000);
        let tokens = bench.submit("Go.").request().tokens();
        assert!(tokens <= most && offers_mcp(&bench) == (tools > 0), "{tools} tools: {tokens} tokens");
    }
    let mut small = with(serving(ready(200)), 6_000);
    assert!(!offers_mcp(small.submit("Go.")));
}

#[test]
fn an_mcp_tool_may_be_called_in_another_case_whether_or_not_it_is_declared() {
    for tools in [2, 200] {
        let mut bench = with(serving(ready(tools)), 200_000);
        bench.submit("Go.").reply(calls(&[("MCP__db__List-Pull-Request-1", json!({}))]));
        bench.finish(Outcome::success("Listed."));
        assert_eq!(&*bench.finished_calls()[0].call.written.name, "mcp__db__list_pull_request_1");
    }
}

#[test]
fn a_loaded_skill_is_named_in_the_ledger() {
    let skill = Skill { description: "Fills in forms.".into(), folder: "/skills/pdf".into(), user_only: false };
    let mut bench = with(Extensions { skills: [("pdf".into(), skill)].into(), ..Extensions::default() }, 200_000);
    bench.submit("Go.").reply(calls(&[("skill", json!({"name": "pdf"}))]));
    bench.finish(Outcome::success("The steps.").with(Fact::SkillLoaded("pdf".into()))).reply(text("Done."));
    bench.submit("More.").reply(text("Done.")).submit("/compact").reply(text("A summary."));
    assert!(texts(&bench.submit("Again.").request())[0].contains("Skills loaded (load again if needed):\n- pdf\n"));
}

#[test]
fn closing_waits_for_the_hook_at_the_end_of_a_turn_and_an_interrupt_ends_it() {
    let mut bench = with(
        Extensions {
            hooks: Hooks { turn_end: vec![hook("notify", None)], ..Hooks::default() },
            ..Extensions::default()
        },
        200_000,
    );
    bench.submit("Go.").act(Action::CloseWhenIdle).reply(text("Done.")).act(Action::Interrupt);
    let is_closed =
        |bench: &Bench| matches!(bench.effects.last(), Some(Effect::Report(Report::Event(Event::Closed { .. }))));
    assert!(bench.effects.contains(&Effect::CancelTask(TaskId(2))) && !is_closed(&bench));
    assert!(is_closed(bench.finish(Outcome::failure("Interrupted."))));
}
