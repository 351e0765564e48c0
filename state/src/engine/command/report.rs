//! Commands that only tell.

use crate::engine::state::{Done, Engine};
use crate::engine::work::between_turns;
use crate::front_end::{ContextUse, Event, Status, ToolInfo};
use crate::helper::Helper;
use crate::tokens::estimate;
use crate::usage::percent;

pub fn todos(engine: &mut Engine, _: &str) -> Done {
    engine.shared.emit(Event::TodosListed(engine.conversation.facts.todos.clone()));
    Ok(())
}

pub fn tools(engine: &mut Engine) -> Done {
    let tools = engine.shared.setup.lead().prompt.tools.iter().map(|tool| ToolInfo {
        name: tool.name.clone(),
        description: tool.description.clone(),
        tokens: estimate(&tool.declaration()),
    });
    engine.shared.emit(Event::ToolsListed(tools.collect()));
    Ok(())
}

pub fn status(engine: &mut Engine, _: &str) -> Done {
    let long_cache = between_turns(&mut engine.shared, &mut engine.conversation, |scope| scope.long_cache());
    let Engine { shared, conversation, work, .. } = &*engine;
    let setup = &shared.setup;
    let status = Status {
        session: shared.session.clone(),
        chrome: setup.status_bar(),
        usage: work.usage(shared, conversation),
        cache_hit_rate: shared.account.total.and_then(|total| percent(total.cache_read, total.input)),
        spending: shared.account.spending.clone(),
        cache_seconds: setup.model.cache_seconds.map(|seconds| if long_cache { seconds.long } else { seconds.short }),
        economy: setup.settings.economy,
        context: context_use(engine),
        turns: conversation.facts.turns,
        compactions: conversation.facts.summaries,
        sandbox: setup.sandbox(),
        instructions: setup.workspace.instructions.iter().map(|instructions| instructions.path.clone()).collect(),
        approval_model: setup.helper_status(Helper::Reviewer),
        compaction_model: setup.helper_status(Helper::Summariser),
        micro_compaction: Some(setup.settings.micro_compaction).filter(|micro| micro.enabled),
    };
    engine.shared.emit(Event::StatusReported(Box::new(status)));
    Ok(())
}

/// The estimated parts, scaled so that they add up to the size that the status bar shows.
fn context_use(Engine { shared, conversation, work, .. }: &Engine) -> ContextUse {
    let setup = &shared.setup;
    let (window, prompt, transcript) =
        (setup.shown_window(&setup.model), &setup.lead().prompt, &conversation.transcript);
    let used = work.usage(shared, conversation).context.min(window.size);
    let scale = used as f64 / (prompt.tokens() + transcript.tokens()) as f64;
    let [system, tools, summary] = [prompt.system_tokens, prompt.tool_tokens, transcript.summary_tokens()]
        .map(|part| (part as f64 * scale) as u64);
    let messages = used.saturating_sub(system + tools + summary);
    ContextUse { system, tools, summary, messages, free: window.size - used, compacts_at: window.trigger }
}
