//! The values that a front end keeps on show. Each is announced when it differs from what was last announced.

use std::sync::Arc;

use super::Engine;
use super::opening::Stage;
use crate::Text;
use crate::command;
use crate::context::Context;
use crate::extension::Extensions;
use crate::front_end::{Activity, CommandInfo, Event, StatusBar};
use crate::tool::Todo;
use crate::usage::UsageReport;

#[derive(Default)]
pub struct Announced {
    chrome: Option<StatusBar>,
    /// Those that `commands` was made from.
    extensions: Option<Arc<Extensions>>,
    commands: Vec<CommandInfo>,
    usage: UsageReport,
    todos: Vec<Todo>,
    queue: Vec<Text>,
    verbose: bool,
    lean: bool,
    activity: Activity,
}

pub fn changes(engine: &mut Engine) {
    let activity = activity(engine);
    let Engine { cx, announced, conversation, work, .. } = engine;
    let chrome = cx.setup.chrome();
    if announced.chrome.as_ref() != Some(&chrome) {
        cx.emit(Event::ChromeChanged(announced.chrome.insert(chrome).clone()));
    }
    if !announced.extensions.as_ref().is_some_and(|last| Arc::ptr_eq(last, &cx.setup.extensions)) {
        let commands = command::list(announced.extensions.insert(cx.setup.extensions.clone()));
        announce(cx, &mut announced.commands, &commands, Event::SlashCommandsChanged);
    }
    if !std::mem::replace(&mut announced.lean, cx.setup.prompt.lean) && announced.lean {
        cx.note("The window is small, so skills, MCP tools and subagents are left out.");
    }
    let usage = work.usage(cx, conversation);
    let queue = cx.queue.iter().map(|message| message.text.clone()).collect();
    announce(cx, &mut announced.usage, &usage, Event::UsageChanged);
    announce(cx, &mut announced.todos, &conversation.trail.todos, Event::TodosChanged);
    announce(cx, &mut announced.queue, &queue, Event::QueueChanged);
    announce(cx, &mut announced.verbose, &engine.verbose, |verbose| Event::PreferencesChanged { verbose });
    announce(cx, &mut announced.activity, &activity, Event::ActivityChanged);
}

fn announce<T: Clone + PartialEq>(cx: &mut Context, last: &mut T, value: &T, event: impl FnOnce(T) -> Event) {
    if last != value {
        last.clone_from(value);
        cx.emit(event(value.clone()));
    }
}

fn activity(engine: &Engine) -> Activity {
    match engine.work.activity() {
        Some(activity) => activity,
        None if engine.stage == Stage::Closed => Activity::Idle,
        None if engine.side_question.is_some() => Activity::AnsweringSideQuestion,
        None if engine.errands.is_loading() => Activity::Loading,
        None => engine.loader.activity(&engine.cx).unwrap_or_default(),
    }
}
