//! Every setting and every flag must change what the program does.
//!
//! Each has a row below. Its scene is played twice, with and without the option, and the row names some text that
//! only one of the two leaves behind.

mod scenes;

use std::collections::BTreeSet;
use std::thread;

use crystal_io::Sandbox;
use crystal_state::settings::Settings;
use scenes::*;

use crate::support::*;

/// What an option does to the trace of its scene.
#[derive(Clone, Copy)]
enum Effect {
    Adds(&'static str),
    Removes(&'static str),
}
use Effect::{Adds, Removes};

/// A setting with its value in JSON, or a flag with its value; the scene to try it in; and its effect.
type Row = (&'static str, &'static str, fn() -> Scene, Effect);

const SECOND_MODEL: Effect = Adds(r#""model":"second""#);
const OTHER_PROVIDER: Effect = Adds("the-other-provider");
const HIGH_EFFORT: Effect = Adds(r#""reasoning_effort":"high""#);
const SUMMARY_REQUEST: &str = "Write the summary now";
const CLEARED: &str = "[cleared ";
const PRUNED: &str = "omitted after compaction";

#[rustfmt::skip]
const SETTINGS: &[Row] = &[
    ("provider", r#""other""#, plain, OTHER_PROVIDER),
    ("model", r#""second""#, plain, SECOND_MODEL),
    ("thinkingEffort", r#""high""#, plain, HIGH_EFFORT),
    ("contextSelections", r#"{"mock": {"scripted": 12000}}"#, long_task, Adds(SUMMARY_REQUEST)),
    ("tierSelections", r#"{"mock": {"scripted": "flex"}}"#, plain, Adds(r#""service_tier":"flex""#)),
    ("speedSelections", r#"{"mock": {"scripted": "fast"}}"#, plain, Adds(r#""speed":"fast""#)),
    ("approval", r#""full""#, unapproved, Adds("workspace/made")),
    ("approvalModel.enabled", "false", reviewed_by_second, Removes(r#""model":"second""#)),
    ("approvalModel.provider", r#""other""#, reviewed, OTHER_PROVIDER),
    ("approvalModel.model", r#""second""#, reviewed, SECOND_MODEL),
    ("approvalModel.thinkingEffort", r#""high""#, reviewed, HIGH_EFFORT),
    ("allow", r#"["Bash(touch:*)"]"#, unapproved, Adds("workspace/made")),
    ("ask", r#"["Bash(touch:*)"]"#, touching, Removes("workspace/made")),
    ("deny", r#"["Bash(touch:*)"]"#, touching, Removes("workspace/made")),
    ("sandbox.readable", r#"["~/.netrc"]"#, reading_a_login, Adds("read-42")),
    ("sandbox.enabled", "false", writing_outside, Adds("made-42")),
    ("sandbox.network", "false", connecting, Removes("connected-42")),
    ("sandbox.writable", r#"["~/outside"]"#, writing_outside, Adds("made-42")),
    ("workspaceTrust", "false", untrusted_chat, Adds("Ask anything")),
    ("bashTimeoutSeconds", "1", slow_command, Removes("woke-42")),
    ("passEnvironment", r#"["MOCK_API_KEY"]"#, looking_for_key, Adds("key-is-set")),
    ("retry.enabled", "false", failing, Removes(r#""type":"retry""#)),
    ("retry.maximumRetries", "1", failing, Removes(r#""attempt":2"#)),
    ("retry.initialDelaySeconds", "0.007", failing, Adds(r#""delayMs":7,"#)),
    ("retry.backoffFactor", "3", failing, Adds(r#""delayMs":60,"#)),
    ("retry.jitterFactor", "1", failing, Removes("delays: [20, 40, 80]")),
    ("retry.maximumDelaySeconds", "0.025", failing, Adds(r#""delayMs":25,"#)),
    ("compactionThreshold", "0.06", long_task_in_64k, Adds(SUMMARY_REQUEST)),
    ("compactionModel.enabled", "false", summarised_by_second, Removes(r#""model":"second""#)),
    ("compactionModel.provider", r#""other""#, summarised, OTHER_PROVIDER),
    ("compactionModel.model", r#""second""#, summarised, SECOND_MODEL),
    ("compactionModel.thinkingEffort", r#""high""#, summarised, HIGH_EFFORT),
    ("microCompaction.enabled", "false", pruning, Removes(PRUNED)),
    ("microCompaction.protectTurns", "5", pruning, Removes(PRUNED)),
    ("microCompaction.protectTokens", "90000", pruning, Removes(PRUNED)),
    ("microCompaction.minimumTokens", "90000", pruning, Removes(PRUNED)),
    ("economy", "true", paid_task, Adds(CLEARED)),
    ("cacheLifetime", r#""long""#, cached, Adds(r#""ttl":"1h""#)),
    ("showCompactionSummary", "false", compacting_chat, Removes("Ledger")),
    ("showAutomaticCompactionSummary", "true", summarised_chat, Adds("Ledger")),
    ("promptSet", r#""terse""#, with_examples, Adds("three sentences at most")),
    ("promptAttachments", "false", with_examples, Removes("British spelling")),
    ("skills", "false", with_examples, Removes("- release-notes")),
    ("externalTools", "false", with_examples, Removes(r#""name":"line_count""#)),
    ("mcp", "false", with_examples, Removes("mcp__clock")),
    ("plugins", "false", with_examples, Removes(r#""name":"git_branch""#)),
    ("hooks", "false", with_examples, Removes("user/crystal-turns.jsonl")),
];

#[rustfmt::skip]
const FLAGS: &[Row] = &[
    ("--provider", "other", plain, OTHER_PROVIDER),
    ("--model", "second", plain, SECOND_MODEL),
    ("--base-url", URL, plain, Removes(KEY)),
    ("--thinking", "high", plain, HIGH_EFFORT),
    ("--context", "12k", long_task, Adds(SUMMARY_REQUEST)),
    ("--tier", "flex", plain, Adds(r#""service_tier":"flex""#)),
    ("--speed", "fast", plain, Adds(r#""speed":"fast""#)),
    ("--workspace", "~/outside", printing_folder, Adds("user/outside")),
    ("--continue", "", after_a_session, Adds(EARLIER_TASK)),
    ("--resume", SESSION, after_a_session, Adds(EARLIER_TASK)),
    ("--fork", SESSION, after_a_session, Adds(EARLIER_TASK)),
    ("--plan", "", plain, Removes(r#""name":"write""#)),
    ("--work", "", continuing_a_plan, Adds(r#""name":"write""#)),
    ("--approval", "full", unapproved, Adds("workspace/made")),
    ("--approval-model", "off", reviewed_by_second, Removes(r#""model":"second""#)),
    ("--approval-provider", "other", reviewed, OTHER_PROVIDER),
    ("--approval-model-id", "second", reviewed, SECOND_MODEL),
    ("--approval-thinking", "high", reviewed, HIGH_EFFORT),
    ("--allow", "Bash(touch:*)", unapproved, Adds("workspace/made")),
    ("--deny", "Bash(touch:*)", touching, Removes("workspace/made")),
    ("--add-dir", "~/outside", plain, Adds("user/outside")),
    ("--sandbox", "off", writing_outside, Adds("made-42")),
    ("--compaction-model", "off", summarised_by_second, Removes(r#""model":"second""#)),
    ("--compaction-provider", "other", summarised, OTHER_PROVIDER),
    ("--compaction-model-id", "second", summarised, SECOND_MODEL),
    ("--compaction-thinking", "high", summarised, HIGH_EFFORT),
    ("--economy", "", paid_task, Adds(CLEARED)),
    ("--prompt-set", "terse", with_examples, Adds("three sentences at most")),
    ("--prompt-attachments", "off", with_examples, Removes("British spelling")),
    ("--skills", "off", with_examples, Removes("- release-notes")),
    ("--external-tools", "off", with_examples, Removes(r#""name":"line_count""#)),
    ("--mcp", "off", with_examples, Removes("mcp__clock")),
    ("--plugins", "off", with_examples, Removes(r#""name":"git_branch""#)),
    ("--model-calls", "1", long_task, Adds("exit: Some(3)")),
    ("--tool-calls", "1", long_task, Adds("exit: Some(3)")),
    ("--duration", "1", slow_command, Adds("exit: Some(3)")),
    ("--max-cost", "0.01", paid_task, Adds("exit: Some(3)")),
    ("--bash-timeout", "1", slow_command, Removes("woke-42")),
    ("--home", "../user/second-home", with_second_home, SECOND_MODEL),
    ("--record", "inputs.jsonl", plain, Adds("workspace/inputs.jsonl")),
    ("--format", "json", plain, Adds(r#""type":"step_start""#)),
    ("--output-schema", "schema.json", with_schema, Adds("fits this JSON Schema")),
    ("--command", "review", plain, Adds("Put the worst first")),
    ("--show-thinking", "", plain, Adds(THOUGHT)),
    ("--image", "dot.png", with_image, Adds("data:image/")),
    ("--space", "", printing_folder, Adds(".crystal/space")),
    ("--workspace-trust", "off", untrusted, Adds("exit: Some(0)")),
];

fn leaf_keys(prefix: &str, value: &Value) -> Vec<String> {
    match value.as_object().filter(|members| !members.is_empty()) {
        Some(members) => members.iter().flat_map(|(key, value)| leaf_keys(&format!("{prefix}.{key}"), value)).collect(),
        None => vec![prefix.trim_start_matches('.').into()],
    }
}

/// Checks that `rows` cover exactly the `options`, and that each row has its effect once it is `given` to a scene.
#[track_caller]
fn check(options: BTreeSet<String>, rows: &[Row], give: fn(Scene, &str, &str) -> Scene) {
    let covered: BTreeSet<String> = rows.iter().map(|row| row.0.into()).collect();
    let unmatched: Vec<_> = options.symmetric_difference(&covered).collect();
    assert!(unmatched.is_empty(), "each option needs a row, and each row an option: {unmatched:?}");

    let is_possible = |row: &&Row| Sandbox::is_available() || !row.0.contains("sandbox");
    let rows: Vec<Row> = rows.iter().filter(is_possible).copied().collect();

    let fault = |&(name, value, scene, effect): &Row| {
        let (without, with) = (scene().play(), give(scene(), name, value).play());
        let (text, holds, lacks) = match effect {
            Adds(text) => (text, &with, &without),
            Removes(text) => (text, &without, &with),
        };
        // An option that only stops the program would remove anything.
        let is_refused = with.contains("exit: Some(1)") && !without.contains("exit: Some(1)");
        let works = holds.contains(text) && !lacks.contains(text) && !is_refused;
        (!works).then(|| format!("{name} {value} makes no difference to {text:?}. With it:\n{with:.1500}"))
    };
    let faults: Vec<String> = thread::scope(|scope| {
        let shares = rows.chunks(rows.len().div_ceil(4));
        let workers: Vec<_> =
            shares.map(|rows| scope.spawn(|| Vec::from_iter(rows.iter().filter_map(fault)))).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn every_setting_changes_something() {
    check(leaf_keys("", &json!(Settings::default())).into_iter().collect(), SETTINGS, |scene, key, value| {
        let value: Value = serde_json::from_str(value).unwrap();
        scene.config(key.rsplit('.').fold(value, |inner, name| json!({ name: inner })))
    });
}

#[test]
fn every_flag_changes_something() {
    let help = Scratch::default().run(["run", "--help"]).exits(0).stdout;
    let options = help.lines().filter(|line| line.starts_with("  -"));
    let names = options.filter_map(|line| line.split([' ', ',']).find(|word| word.starts_with("--")));
    check(names.filter(|name| *name != "--help").map(String::from).collect(), FLAGS, |scene, flag, value| {
        if value.is_empty() { scene.flags(&[flag]) } else { scene.flags(&[flag, value]) }
    });
}
