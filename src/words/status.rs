//! The rows of `/status`.

use std::path::Path;

use crystal_state::front_end::{HelperStatus, SandboxStatus, Status};
use crystal_state::mode::Mode;
use crystal_state::text::count;

use super::{cost, path, spending, tokens};

pub fn status(status: &Status, home: Option<&Path>) -> impl Iterator<Item = (&'static str, String)> {
    let Status { chrome, usage, .. } = status;
    let helper = |HelperStatus { model, thinking }: &HelperStatus| match thinking.level() {
        Some(level) => format!("{model}, thinking {level}"),
        None => model.to_string(),
    };
    let sandbox = match status.sandbox {
        SandboxStatus::On { network: true } => "on, with network",
        SandboxStatus::On { network: false } => "on, no network",
        SandboxStatus::Off => "off",
        SandboxStatus::Unavailable => "not available on this system",
    };
    let instructions: Vec<String> = status.instructions.iter().map(|file| path(file, home)).collect();
    let [used, window, compacts_at] = [usage.context, usage.window, status.context.compacts_at].map(tokens);
    let totals = usage.session.map(|it| format!("{} in, {} out", tokens(it.input), tokens(it.output)));
    let micro = status.micro_compaction.map(|micro| {
        format!("keeps {} and {} tokens", count(micro.protect_turns, "turn"), tokens(micro.protect_tokens))
    });
    let total_cost = usage.session.and_then(|usage| usage.cost);
    let rows = [
        ("Session", Some(status.session.to_string())),
        ("Workspace", Some(path(&chrome.workspace, home))),
        ("Model", Some(chrome.model.to_string())),
        ("Thinking", chrome.thinking.level().map(Into::into)),
        ("Tier", chrome.tier.clone()),
        ("Speed", chrome.speed.clone()),
        ("Mode", Some(if chrome.mode == Mode::Plan { "Plan" } else { "Work" }.into())),
        ("Approval", Some(chrome.approval.to_string())),
        ("Approval model", status.approval_model.as_ref().map(helper)),
        ("Sandbox", Some(sandbox.into())),
        ("Instructions", (!instructions.is_empty()).then(|| instructions.join(", "))),
        ("Compaction model", status.compaction_model.as_ref().map(helper)),
        ("Microcompaction", micro),
        ("Economy", status.economy.then(|| "on".into())),
        ("Turns", Some(status.turns.to_string())),
        ("Compactions", (status.compactions > 0).then(|| status.compactions.to_string())),
        ("Tokens", Some(totals.unwrap_or_else(|| "unknown".into()))),
        ("Cache hits", status.cache_hit_rate.map(|rate| format!("{rate}%"))),
        ("Cache lasts", status.cache_seconds.map(|seconds| count(seconds as usize / 60, "minute"))),
        ("Cache misses", spending::misses(&status.spending)),
        ("Cost", total_cost.map(cost)),
        ("Paid for", total_cost.and_then(|total| spending::by_token(&status.spending, total))),
        ("Spent by", spending::by_work(&status.spending)),
        ("Context", Some(format!("{used} of {window} ({}%), compacts at {compacts_at}", usage.percent))),
    ];
    rows.into_iter().filter_map(|(name, value)| Some((name, value?)))
}
