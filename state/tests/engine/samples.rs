//! Ready-made values for tests: launches, replies, hooks and files.

use std::path::PathBuf;

use crystal_state::approval::Places;

use crate::bench::*;

pub fn model(name: &str, window: Tokens) -> Model {
    let id = ModelId { provider: "test".into(), name: name.into() };
    Model { id, window, max_tokens: Some((window / 8).min(16_384)), image_input: true, ..Model::default() }
}

pub fn workspace(path: &str) -> Workspace {
    let places = Places { writable: vec![path.into()], sandbox_available: true, ..Places::default() };
    Workspace { path: path.into(), trust: Trust::Trusted, places, ..Workspace::default() }
}

/// A trusted workspace in which nothing asks for approval.
pub fn launch(window: Tokens) -> Launch {
    let mut launch = Launch {
        model: model("main", window),
        workspace: workspace("/project"),
        system: "linux".into(),
        ..Launch::default()
    };
    launch.settings.approval = ApprovalMode::Full;
    launch
}

/// A launch whose model has two cache lifetimes, and the usual prices beside a dollar for fresh input.
pub fn cached_launch(window: Tokens) -> Launch {
    let mut launch = launch(window);
    let (cache_read, cache_write, long_cache_write) = (Some(0.05), Some(1.25), Some(2.0));
    launch.model.price =
        Some(Price { input: 1.0, output: 5.0, cache_read, cache_write, long_cache_write, ..Price::default() });
    launch.model.cache_seconds = Some(CacheSeconds { short: 300, long: 3_600 });
    launch
}

/// Text that is estimated at exactly this many tokens.
pub fn words(tokens: Tokens) -> String {
    let mut text = " lo".repeat((tokens.saturating_sub(1) * 100 / 105) as usize);
    while estimate(&text) < tokens {
        text.push('é');
    }
    text
}

pub fn text(text: &str) -> Completion {
    Completion { parts: vec![Content::Text(text.into()).into()], ..Completion::default() }
}

/// The calls have no ids, so the engine names them.
pub fn calls(calls: &[(&str, Value)]) -> Completion {
    let part = |(name, arguments): &(&str, Value)| {
        Content::Call(Call { id: "".into(), name: (*name).into(), arguments: arguments.to_string().into() }).into()
    };
    Completion { parts: calls.iter().map(part).collect(), ..Completion::default() }
}

pub fn bash(command: &str) -> Completion {
    calls(&[("bash", json!({ "command": command }))])
}

pub fn counted(completion: Completion, input: Tokens, output: Tokens) -> Completion {
    Completion { usage: Some(Usage { input, output, ..Usage::default() }), ..completion }
}

pub fn cut_off(completion: Completion) -> Completion {
    Completion { finish: Finish::Length, ..completion }
}

/// A hook whose key is its name.
pub fn hook(name: &str, tool: Option<&str>) -> Hook {
    Hook::new(HookKey(name.into()), name.into(), tool.map(|tool| vec![tool.into()])).unwrap()
}

pub fn file(content: Fingerprint) -> FileState {
    FileState::File { content, mode: 0o644 }
}

pub const TRANSIENT: ErrorKind = ErrorKind::Transient { retry_after: None };

/// The fact that a call showed this much of a file with this content.
pub fn reading(path: impl Into<PathBuf>, content: &str, seen: Option<Seen>) -> Fact {
    Fact::Read(Reading { path: path.into(), content: Fingerprint(content.into()), encoding: None, seen })
}
