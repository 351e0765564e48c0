//! The items of an archive, as a front end is to show them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::Text;
use crate::change::Change;
use crate::conversation::{Author, Call, Item, ToolResult};
use crate::front_end::{FinishedCall, IssuedCall, Replayed};

/// The results among `items` are shown with their calls, so `items` should not begin or end inside a round.
pub fn replay(items: &[Item]) -> Vec<Replayed> {
    let mut shown = Vec::new();
    // Each group is one item, and the results and changes that follow it.
    for group in items.chunk_by(|_, next| matches!(next, Item::Result(_) | Item::Changes(_))) {
        let mut calls = Vec::new();
        match &group[0] {
            Item::Message(message) if message.author != Author::Engine => {
                shown.push(Replayed::Message(message.clone()))
            }
            Item::Reply(reply) => {
                calls.extend(reply.calls());
                shown.push(Replayed::Reply(reply.clone()));
            }
            Item::Command(command) => shown.push(Replayed::Command(FinishedCall {
                call: Arc::new(IssuedCall::of_user_command(Text::default(), command.command.clone())),
                outcome: command.outcome.clone(),
                changes: Vec::new(),
            })),
            Item::Summary(_) => shown.push(Replayed::Compacted),
            Item::Message(_) | Item::Result(_) | Item::Changes(_) | Item::Revision(_) | Item::Charge(_) => {}
        }
        shown.extend(finished_calls(&calls, group).into_iter().map(Replayed::Call));
    }
    shown
}

/// The results among `items`, in the order of their `calls`.
fn finished_calls(calls: &[&Call], items: &[Item]) -> Vec<FinishedCall> {
    let mut changes = BTreeMap::<&Text, Vec<Change>>::new();
    let mut results: Vec<&ToolResult> = Vec::new();
    for item in items {
        let call = match item {
            Item::Changes(item) if let Some(call) = &item.call => call,
            Item::Result(result) => {
                results.push(result);
                &result.call
            }
            _ => continue,
        };
        changes.entry(call).or_default().extend(item.changed_files().into_iter().cloned());
    }
    let place = |result: &ToolResult| calls.iter().position(|call| call.id == result.call);
    results.sort_by_key(|result| place(result));
    let finish = |result: &ToolResult| {
        let call = match place(result) {
            Some(index) => IssuedCall::of_archived(calls[index]),
            // The reply that made the call is too far back to be replayed.
            None => {
                IssuedCall::new(Call { id: result.call.clone(), name: result.name.clone(), arguments: "".into() }, None)
            }
        };
        let changes = changes.remove(&result.call).unwrap_or_default();
        FinishedCall { call: call.into(), outcome: result.outcome.clone(), changes }
    };
    results.into_iter().map(finish).collect()
}
