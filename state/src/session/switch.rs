//! Saving the session, and leaving it for another.

use super::directory::reread_instructions;
use super::{Header, Snapshot};
use crate::command::Done;
use crate::context::{Account, Jobs};
use crate::conversation::{Conversation, Item};
use crate::front_end::Event;
use crate::id::SessionId;
use crate::query::Saved;
use crate::text::count;
use crate::tool::Outcome;
use crate::usage::Usage;
use crate::{Effect, Engine};

const MAY_HAVE_RUN: &str = "Crystal stopped before this call returned, so it may have partly run. \
    Check what it did before you repeat it.";

/// A session in which nothing has been said leaves no file.
pub fn save(Engine { cx, conversation, .. }: &mut Engine) {
    cx.save_due = false;
    if conversation.last == 0 {
        return;
    }
    let header = Header {
        id: cx.session.clone(),
        workspace: cx.setup.workspace.path.clone(),
        updated: conversation.updated,
        preview: conversation.trail.preview.clone(),
        latest: conversation.trail.latest(),
        turns: conversation.trail.turns,
    };
    let (mode, system, total) = (cx.setup.saved_mode, cx.setup.prompt.system.clone(), cx.account.total);
    cx.effect(Effect::Save(Box::new(Snapshot { header, mode, system, conversation: conversation.clone(), total })));
}

pub fn start_fresh(engine: &mut Engine) {
    let id = engine.cx.new_session_id();
    enter(engine, id, Conversation::default(), Some(Usage::default()));
}

pub fn clear(engine: &mut Engine, _: &str) -> Done {
    leave(engine, Leaving::ForGood);
    engine.cx.emit(Event::ConversationCleared);
    start_fresh(engine);
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Leaving {
    ForGood,
    /// The same work goes on under another id, with its jobs and grants.
    ForBranch,
}

pub fn leave(engine: &mut Engine, leaving: Leaving) {
    if !engine.cx.has_session() {
        return;
    }
    save(engine);
    let cx = &mut engine.cx;
    if let Some(question) = engine.side_question.take() {
        question.cancel(cx);
    }
    if engine.attachments.clear() {
        cx.emit(Event::ImageHistoryInvalidated);
        cx.queue.iter_mut().for_each(|message| message.images.clear());
    }
    if leaving == Leaving::ForGood {
        cx.setup.grants.clear();
        cx.jobs = Jobs::default();
        cx.effect(Effect::StopJobs);
    }
    cx.effect(Effect::Release(cx.session.clone()));
}

fn enter(engine: &mut Engine, id: SessionId, conversation: Conversation, total: Option<Usage>) {
    if engine.cx.has_session() {
        reread_instructions(engine);
    }
    engine.conversation = conversation;
    engine.cx.account = Account { total, ..Account::default() };
    engine.cx.session = id.clone();
    engine.cx.emit(Event::SessionStarted(id));
}

/// Goes on in a session that the store has opened, and shows its history if the screen does not hold it already.
pub fn enter_saved(engine: &mut Engine, saved: Saved, show: bool) {
    let Saved { snapshot: Snapshot { header, mode, conversation, total, .. }, mut history, damaged } = saved;
    if show && engine.conversation.last > 0 {
        engine.cx.emit(Event::ConversationCleared);
    }
    let earlier = conversation.last.saturating_sub(history.len() as u64);
    engine.cx.setup.saved_mode = mode;
    engine.cx.setup.rebuild_prompt();
    enter(engine, header.id, conversation, total);

    let Engine { cx, conversation, .. } = engine;
    for call in conversation.unanswered() {
        history.push(Item::Result(cx.record_result(conversation, &call, Outcome::failure(MAY_HAVE_RUN))));
    }
    if show {
        cx.emit(Event::HistoryReplayed { earlier, items: history });
    }
    if damaged > 0 {
        cx.note(format!("{} of this session's archive could not be read. The rest is intact.", count(damaged, "line")));
    }
    conversation.updated = cx.now;
    cx.save();
}
