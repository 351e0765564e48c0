//! Saving the session, and leaving it for another.

use super::directory::reread_instructions;
use super::history;
use crate::Effect;
use crate::conversation::{Conversation, Item};
use crate::engine::state::{Done, Engine};
use crate::engine::work::between_turns;
use crate::front_end::Event;
use crate::id::SessionId;
use crate::query::Saved;
use crate::scope::{Account, Jobs};
use crate::session::{Header, Label, Snapshot};
use crate::text::{count, preview, unquoted};
use crate::tool::Outcome;
use crate::usage::Usage;

const MAY_HAVE_RUN: &str = "Crystal stopped before this call returned, so it may have partly run. \
    Check what it did before you repeat it.";

/// Archives what was billed for requests that left no reply, so that the archives account for every request.
pub fn archive_charges(Engine { shared, conversation, .. }: &mut Engine) {
    if conversation.last > 0 {
        for charge in std::mem::take(&mut shared.account.unarchived) {
            between_turns(shared, conversation, |scope| scope.record(Item::Charge(charge)));
        }
    }
}

/// A session in which nothing has been said leaves no file.
pub fn save(Engine { shared, conversation, label, as_resumed, .. }: &mut Engine) {
    shared.save_due = false;
    if conversation.last == 0 {
        return;
    }
    as_resumed.take_if(|(last, _)| *last != conversation.last);
    label.is_scripted &= shared.setup.unattended || as_resumed.is_some();
    let header = Header {
        label: label.clone(),
        id: shared.session.clone(),
        workspace: as_resumed.as_ref().map_or(&shared.setup.workspace.path, |(_, workspace)| workspace).clone(),
        updated: conversation.updated,
        preview: conversation.facts.preview.clone(),
        latest: conversation.facts.latest(),
        turns: conversation.facts.turns,
    };
    let snapshot = Snapshot {
        header,
        mode: shared.setup.mode_to_save(),
        system: shared.setup.lead().prompt.system.clone(),
        conversation: conversation.clone(),
        total: shared.account.total,
        spending: shared.account.spending.clone(),
        window: Some(shared.setup.selected_window(&shared.setup.model)),
    };
    shared.effect(Effect::Save(Box::new(snapshot)));
}

pub fn start_fresh(engine: &mut Engine) {
    let id = engine.shared.new_session_id();
    enter(engine, id, Conversation::default(), Some(Usage::default()));
    engine.label = Label { is_scripted: engine.shared.setup.unattended, ..Label::default() };
}

/// `/name`. With no argument it says what the name is.
pub fn name(engine: &mut Engine, argument: &str) -> Done {
    const LONGEST: usize = 80;
    let name = preview(unquoted(argument), usize::MAX);
    if name.chars().count() > LONGEST || name.eq_ignore_ascii_case("all") || name.starts_with('-') {
        return Err(format!("A name has {LONGEST} characters at most, starts with no dash, and is not `all`."));
    }
    if name.is_empty() {
        let now = engine.label.name.as_ref().map_or("has no name".into(), |name| format!("is named {name}"));
        engine.shared.note(format!("This session {now}. Put a new name after /name."));
        return Ok(());
    }
    engine.shared.note(format!("This session is now named {name}. --resume and /resume take that name."));
    (engine.label.name, engine.shared.save_due) = (Some(name), true);
    Ok(())
}

pub fn clear(engine: &mut Engine, _: &str) -> Done {
    leave(engine, Leaving::ForGood);
    engine.shared.emit(Event::ConversationCleared);
    start_fresh(engine);
    Ok(())
}

/// Whether the work ends with the session.
#[derive(Clone, Copy, PartialEq)]
pub enum Leaving {
    ForGood,
    /// The same work goes on under another id, with its jobs and grants.
    ForBranch,
}

pub fn leave(engine: &mut Engine, leaving: Leaving) {
    if !engine.shared.has_session() {
        return;
    }
    save(engine);
    let shared = &mut engine.shared;
    if let Some(mut question) = engine.side_question.take() {
        question.cancel(shared);
    }
    if engine.attachments.clear() {
        shared.emit(Event::ImageHistoryInvalidated);
        shared.queue.iter_mut().for_each(|message| message.images.clear());
    }
    if leaving == Leaving::ForGood {
        shared.setup.change().grants.clear();
        if !shared.jobs.running.is_empty() {
            shared.note(format!("Leaving the session stopped {}.", count(shared.jobs.running.len(), "running job")));
        }
        shared.jobs = Jobs::default();
        shared.effect(Effect::StopJobs);
    }
    shared.effect(Effect::Release(shared.session.clone()));
}

fn enter(engine: &mut Engine, id: SessionId, conversation: Conversation, total: Option<Usage>) {
    if engine.shared.has_session() {
        reread_instructions(engine);
    }
    (engine.conversation, engine.as_resumed) = (conversation, None);
    engine.shared.account = Account { total, ..Account::default() };
    engine.shared.setup.change().needed_window = 0;
    engine.shared.session = id.clone();
    engine.shared.emit(Event::SessionStarted(id));
}

/// Goes on in a session that the store has opened, and shows its history if the screen does not hold it already.
pub fn enter_saved(engine: &mut Engine, saved: Saved, show: bool) {
    let Saved {
        snapshot: Snapshot { header, mode, conversation, total, spending, window, .. },
        history: mut items,
        damaged,
    } = saved;
    if show && engine.conversation.last > 0 {
        engine.shared.emit(Event::ConversationCleared);
    }
    let earlier = conversation.last.saturating_sub(items.len() as u64);
    engine.shared.setup.change().saved_mode = mode;
    enter(engine, header.id, conversation, total);
    engine.label = header.label;

    let Engine { shared, conversation, .. } = engine;
    shared.account.spending = spending;
    for call in conversation.unanswered() {
        let result =
            between_turns(shared, conversation, |scope| scope.record_result(&call, Outcome::failure(MAY_HAVE_RUN)));
        items.push(Item::Result(result));
    }
    if show {
        shared.emit(Event::HistoryReplayed { earlier, items: history::replay(&items) });
    }
    if shared.setup.model.is_working_window && window.is_none_or(|saved| saved > shared.setup.model.window) {
        // A context that was built up in a larger window is not folded away only because the session was resumed.
        between_turns(shared, conversation, |scope| scope.widen_until(|scope| scope.size() <= scope.window().usable()));
    }
    if damaged > 0 {
        shared.note(format!(
            "{} of this session's archive could not be read. The rest is intact.",
            count(damaged, "line")
        ));
    }
    conversation.updated = shared.now;
    shared.save_due = true;
}
