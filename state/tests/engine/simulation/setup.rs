//! What a simulated user has configured, drawn from the seed.

use std::time::Duration;

use crystal_state::extension::{ClaudeFilter, CustomCommand, HookKey, NamedAgent};
use crystal_state::settings::MicroCompaction;
use fastrand::Rng;

use crate::bench::*;
use crate::store::Store;

pub const WINDOWS: [Tokens; 7] = [8_000, 8_192, 10_000, 12_000, 16_000, 32_000, 48_000];
/// These take long to fill, so only the first three seeds of each hundred have them.
const LARGE_WINDOWS: [Tokens; 3] = [1_000_000, 200_000, 64_000];
pub const MODEL_CALLS: u64 = 25;
pub const TOOL_CALLS: u64 = 60;
/// What the rules deny: a command, a file and a named agent.
pub const FORBIDDEN: &str = "forbidden";
/// A named agent that may only read. Its tasks start with its name.
pub const READER: &str = "reader";
/// The instructions of a subfolder.
pub const SUBFOLDER_FILE: &str = "/project/sub/AGENTS.md";
pub const SUBFOLDER_RULE: &str = "Indent with tabs here.";

pub fn launch_of(seed: u64, random: &mut Rng) -> Launch {
    let window = LARGE_WINDOWS.get(seed as usize % 100).copied().unwrap_or(random.choice(WINDOWS).unwrap());
    let mut launch = Launch { seed, ..launch(window) };
    launch.budgets = Budgets {
        model_calls: Some(MODEL_CALLS),
        tool_calls: Some(TOOL_CALLS),
        duration: Some(Duration::from_secs(900)),
        cost: (seed % 7 == 4).then(|| dollars(2 * window)),
    };
    launch.answer_schema = (seed % 7 == 5).then(|| json!({ "type": "object", "required": ["done"] }));
    // Here a miss costs little more than a read, so that clearings come often.
    launch.model.price = Some(Price { input: 1.0, cache_read: Some(0.9), ..Price::default() });

    let settings = &mut launch.settings;
    settings.approval = random.choice(ApprovalMode::ALL).unwrap();
    settings.deny = ["Bash", "Read", "Agent"].map(|tool| format!("{tool}({FORBIDDEN})").parse().unwrap()).into();
    settings.economy = seed % 4 != 3;
    settings.micro_compaction = MicroCompaction {
        enabled: random.bool(),
        protect_turns: 2,
        protect_tokens: window / 8,
        minimum_tokens: window / 16,
    };
    launch
}

/// What a prompt of this size costs.
pub fn dollars(tokens: Tokens) -> f64 {
    tokens as f64 / 1e6
}

/// An empty home with a command, two named agents, and for a third of the seeds, hooks.
pub fn home(random: &mut Rng) -> Store {
    let mut extensions = Extensions::default();
    if random.u8(..3) == 0 {
        let mut hooks = |name| Vec::from_iter((0..random.u8(..3)).map(|_| hook(name, random.bool().then_some("bash"))));
        let (before_call, after_call, turn_end) = (hooks("guard"), hooks("format"), hooks("notify"));
        extensions.hooks = Hooks { before_call, after_call, turn_end, broken_guard: None };
        // Only a guard in Claude Code's form runs before a prompt.
        let asking = Hook::of_claude_code(
            HookKey("asking".into()),
            "asking".into(),
            ClaudeFilter::new("Bash", None, false).unwrap(),
        );
        extensions.hooks.before_call.extend(random.bool().then_some(asking));
    }
    let text = Some("Explain this: !`make report`".into());
    extensions
        .commands
        .insert("explain".into(), CustomCommand { arguments: String::new(), summary: String::new(), text });
    let reader = NamedAgent { tools: Some(vec!["Read".into()]), model: Some("small".into()), ..NamedAgent::default() };
    extensions.agents = [(READER.into(), reader), (FORBIDDEN.into(), NamedAgent::default())].into();

    let mut store = Store::default();
    store.extensions = extensions.into();
    store
}
