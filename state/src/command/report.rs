//! Commands that only tell.

use super::Done;
use crate::Engine;
use crate::front_end::{ContextUse, Event, Status, ToolInfo};
use crate::prompt::declaration;
use crate::setup::Helper;
use crate::tokens::estimate;
use crate::usage::percent;

pub fn help(engine: &mut Engine, _: &str) -> Done {
    engine.cx.emit(Event::HelpRequested(super::list(&engine.cx.setup.extensions)));
    Ok(())
}

pub fn todos(engine: &mut Engine, _: &str) -> Done {
    engine.cx.emit(Event::TodosListed(engine.conversation.trail.todos.clone()));
    Ok(())
}

pub fn tools(engine: &mut Engine) -> Done {
    let tools = engine.cx.setup.prompt.tools.iter().map(|tool| ToolInfo {
        name: tool.name.clone(),
        description: tool.description.clone(),
        tokens: estimate(&declaration(tool)),
    });
    engine.cx.emit(Event::ToolsListed(tools.collect()));
    Ok(())
}

pub fn status(engine: &mut Engine, _: &str) -> Done {
    let Engine { cx, conversation, work, .. } = &*engine;
    let setup = &cx.setup;
    let status = Status {
        session: cx.session.clone(),
        chrome: setup.chrome(),
        usage: work.usage(cx, conversation),
        cache_hit_rate: cx.account.total.and_then(|total| percent(total.cache_read, total.input)),
        context: context_use(engine),
        turns: conversation.trail.turns,
        compactions: conversation.trail.summaries,
        sandbox: setup.sandbox(),
        instructions: setup.workspace.instructions.iter().map(|instructions| instructions.path.clone()).collect(),
        approval_model: setup.helper_status(Helper::Reviewer),
        compaction_model: setup.helper_status(Helper::Summariser),
        micro_compaction: Some(setup.settings.micro_compaction).filter(|micro| micro.enabled),
    };
    engine.cx.emit(Event::StatusReported(Box::new(status)));
    Ok(())
}

/// The estimated parts, scaled so that they add up to the size that the status bar shows.
fn context_use(Engine { cx, conversation, work, .. }: &Engine) -> ContextUse {
    let (window, prompt, transcript) = (cx.setup.real_window(), &cx.setup.prompt, &conversation.transcript);
    let used = work.usage(cx, conversation).context.min(window.size);
    let scale = used as f64 / (prompt.tokens() + transcript.tokens()) as f64;
    let [system, tools, summary] = [prompt.system_tokens, prompt.tool_tokens, transcript.summary_tokens()]
        .map(|part| (part as f64 * scale) as u64);
    let messages = used.saturating_sub(system + tools + summary);
    ContextUse { system, tools, summary, messages, free: window.size - used, compacts_at: window.trigger }
}
