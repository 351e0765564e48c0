//! What is kept of a model's reply.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::truncation;
use crate::Text;
use crate::conversation::{Call, Content, Conversation, Entry, Item, Part, Reply};
use crate::front_end::Event;
use crate::model::ModelId;
use crate::request::{Completion, Finish};
use crate::scope::{Owner, Scope};

/// A reply that is in the conversation.
pub struct KeptReply {
    pub finish: Finish,
    pub text: String,
    /// The calls to run.
    pub calls: Vec<Call>,
    /// The reply is no answer: it made or began a call, or said nothing.
    pub unfinished: bool,
}

/// Records what may be kept of a reply by `model`, and closes its round.
pub fn keep(scope: &mut Scope, model: ModelId, completion: Completion) -> KeptReply {
    let is_miscounted = truncation::is_impossibly_low(scope, &completion);
    let Completion { mut parts, finish, mut usage, .. } = completion;
    let has_calls = parts.iter().any(|part| part.call().is_some());
    if has_calls && finish != Finish::Stop {
        // These calls must never run, and neither the count nor the opaque state describes what is left.
        parts = parts.into_iter().filter(|part| part.text().is_some()).map(|part| part.content.into()).collect();
        usage = None;
    }
    for part in &mut parts {
        if let Content::Call(call) = &mut part.content {
            scope.agent.prompt.respell(call);
        }
    }
    name_calls(&mut parts, scope.conversation);
    let reply = Arc::new(Reply { model, parts, usage });
    if reply.parts.iter().any(Part::says_something) {
        scope.record(Item::Reply(reply.clone()));
        if is_miscounted {
            scope.conversation.forget_count();
        }
        if usage.is_some() && !matches!(scope.owner, Owner::Private) {
            // The reply holds the usage of the latest charge, which therefore needs no item of its own.
            scope.shared.account.unarchived.pop();
        }
    }
    scope.emit(Event::ModelRoundClosed(reply.clone()));
    let text = reply.text();
    KeptReply { finish, calls: reply.calls().cloned().collect(), unfinished: has_calls || text.trim().is_empty(), text }
}

/// Some servers give calls no id, or the same one every time, and results are paired by id.
fn name_calls(parts: &mut [Part], conversation: &Conversation) {
    let earlier = || conversation.entries().filter_map(Entry::round).flat_map(|round| round.results());
    let mut taken = BTreeSet::<Text>::new();
    for (index, part) in parts.iter_mut().enumerate() {
        let Content::Call(call) = &mut part.content else { continue };
        let mut suffix = index;
        while call.id.is_empty() || taken.contains(&call.id) || earlier().any(|result| result.call == call.id) {
            call.id = format!("call_{}_{suffix}", conversation.last.saturating_add(1)).into();
            suffix += 1;
        }
        taken.insert(call.id.clone());
    }
}
