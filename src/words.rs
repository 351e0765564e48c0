//! Figures and names as people like to read them.

use std::path::Path;
use std::time::Duration;

use crystal_state::Time;
use crystal_state::approval::Grant;
use crystal_state::front_end::{HelperStatus, Lasting, SandboxStatus, Status, ToolInfo, Topic};
use crystal_state::model::Thinking;
use crystal_state::session::Mode;
use crystal_state::text::{count, preview};
use crystal_state::tokens::Tokens;
use jiff::Timestamp;

use crate::printable::revealed;

pub fn tokens(count: Tokens) -> String {
    let (figure, unit) = match count {
        0..1_000 => return count.to_string(),
        1_000..999_500 => (count as f64 / 1e3, 'k'),
        _ => (count as f64 / 1e6, 'M'),
    };
    let figure = format!("{figure:.*}", usize::from(figure < 100.0));
    format!("{}{unit}", figure.trim_end_matches(".0"))
}

pub fn cost(dollars: f64) -> String {
    format!("${dollars:.*}", if dollars > 0.0 && dollars < 0.1 { 3 } else { 2 })
}

pub fn duration(span: Duration) -> String {
    match span.as_secs() {
        seconds @ 0..60 => format!("{seconds}s"),
        seconds @ 60..3_600 => format!("{}m {}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {}m", seconds / 3_600, seconds / 60 % 60),
    }
}

pub fn ago(span: Duration) -> String {
    match span.as_secs() / 60 {
        0 => "just now".into(),
        minutes @ 1..60 => format!("{minutes}m ago"),
        minutes @ 60..1_440 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1_440),
    }
}

pub fn instant(time: Time) -> Timestamp {
    Timestamp::from_millisecond(time.0 as i64).unwrap_or_default()
}

/// In UTC, as RFC 3339 writes it.
pub fn timestamp(time: Time) -> String {
    format!("{:.3}", instant(time))
}

/// With `~` for the operator's `home`.
pub fn path(path: &Path, home: Option<&Path>) -> String {
    match home.and_then(|home| path.strip_prefix(home).ok()) {
        Some(rest) => Path::new("~").join(rest).components().as_path().display().to_string(),
        None => path.display().to_string(),
    }
}

pub fn thinking(thinking: &Thinking) -> Option<&str> {
    match thinking {
        Thinking::Omitted => None,
        Thinking::Default => Some("default"),
        Thinking::Off => Some("off"),
        Thinking::Effort(effort) => Some(effort),
    }
}

/// A tool's name as a heading.
pub fn tool(name: &str) -> String {
    match (name, name.strip_prefix("mcp__")) {
        ("todowrite", _) => "Todos".into(),
        (_, Some(server_and_tool)) => server_and_tool.replacen("__", " ", 1),
        _ => name.chars().take(1).flat_map(char::to_uppercase).chain(name.chars().skip(1)).collect(),
    }
}

/// The first sentence of a tool's description.
pub fn purpose(tool: &ToolInfo) -> String {
    preview(tool.description.split_inclusive(". ").next().unwrap_or_default(), 160)
}

pub fn topic(topic: Topic) -> &'static str {
    match topic {
        Topic::Model => "Model",
        Topic::Thinking => "Thinking level",
        Topic::Context => "Context window",
        Topic::Tier => "Service tier",
        Topic::Speed => "Speed",
        Topic::Approval => "Approval mode",
        Topic::GrantToRemove => "Remove a permission",
        Topic::PromptSet => "Prompt set",
        Topic::PromptAttachment => "Prompt attachment",
    }
}

/// Why the operator is asked for trust.
pub fn trust(changed: bool) -> &'static str {
    if changed {
        "Its hooks, MCP servers, plugins or external tools have changed since you trusted it."
    } else {
        "Crystal will follow its instructions and may run its hooks, MCP servers, plugins and external tools."
    }
}

/// The ways to approve more than one call, if there are `grants` to give.
pub fn lasting_approvals(grants: &[Grant]) -> Vec<(Lasting, String)> {
    if grants.is_empty() {
        return Vec::new();
    }
    let name = |grant: &Grant| if *grant == Grant::Edits { "edits".into() } else { format!("`{grant}`") };
    let scope = grants.iter().map(name).collect::<Vec<_>>().join(", ");
    let scope = revealed(&scope);
    vec![
        (Lasting::Session, format!("Yes, and allow {scope} for this session")),
        (Lasting::Workspace, format!("Yes, and always allow {scope} in this workspace")),
    ]
}

/// The rows of `/status`.
pub fn status(status: &Status, home: Option<&Path>) -> impl Iterator<Item = (&'static str, String)> {
    let Status { chrome, usage, .. } = status;
    let helper = |HelperStatus { model, thinking: level }: &HelperStatus| match thinking(level) {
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
    let rows = [
        ("Session", Some(status.session.to_string())),
        ("Workspace", Some(path(&chrome.workspace, home))),
        ("Model", Some(chrome.model.to_string())),
        ("Thinking", thinking(&chrome.thinking).map(Into::into)),
        ("Tier", chrome.tier.clone()),
        ("Speed", chrome.speed.clone()),
        ("Mode", Some(if chrome.mode == Mode::Plan { "Plan" } else { "Work" }.into())),
        ("Approval", Some(chrome.approval.to_string())),
        ("Approval model", status.approval_model.as_ref().map(helper)),
        ("Sandbox", Some(sandbox.into())),
        ("Instructions", (!instructions.is_empty()).then(|| instructions.join(", "))),
        ("Compaction model", status.compaction_model.as_ref().map(helper)),
        ("Microcompaction", micro),
        ("Turns", Some(status.turns.to_string())),
        ("Compactions", (status.compactions > 0).then(|| status.compactions.to_string())),
        ("Tokens", Some(totals.unwrap_or_else(|| "unknown".into()))),
        ("Cache hits", status.cache_hit_rate.map(|rate| format!("{rate}%"))),
        ("Cost", usage.session.and_then(|usage| usage.cost).map(cost)),
        ("Context", Some(format!("{used} of {window} ({}%), compacts at {compacts_at}", usage.percent))),
    ];
    rows.into_iter().filter_map(|(name, value)| Some((name, value?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn token_counts_keep_three_figures_at_most() {
        let counts = [999, 1_000, 12_340, 99_990, 200_000, 999_499, 999_500, 1_250_001];
        assert_eq!(counts.map(tokens), ["999", "1k", "12.3k", "100k", "200k", "999k", "1M", "1.3M"]);
    }

    #[test]
    fn only_the_home_itself_becomes_a_tilde() {
        let short = |full: &str| path(Path::new(full), Some(Path::new("/home/a")));
        assert_eq!(["/home/a", "/home/a/b", "/home/ab"].map(short), ["~", "~/b", "/home/ab"]);
    }
}
