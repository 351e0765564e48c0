//! Reads items back by their numbers: one of them in pages, or many of them a line each.

use std::ops::{ControlFlow, RangeInclusive};

use anyhow::{Context, Result, ensure};
use crystal_state::conversation::{Item, Reply};
use crystal_state::id::ItemNumber;
use crystal_state::text::head_and_end;
use crystal_state::tool::Allowance;

use super::labels;
use super::sources::Conversation;
use crate::Secrets;

/// How many characters of an item's head and end its line in an outline has.
const GIST_LENGTH: usize = 110;

pub fn page(
    conversation: &Conversation,
    number: ItemNumber,
    offset: usize,
    allowance: Allowance,
    secrets: &Secrets,
) -> Result<String> {
    let found = conversation.archive.item(number)?;
    let (place, record) = found.with_context(|| format!("There is no item {number}. Search by query instead."))?;
    let text = record.item.readable().with_context(|| format!("Item {number} has no text of its own."))?;
    let text = secrets.mask(&text);
    let length = text.chars().count();
    ensure!(offset < length.max(1), "Item {number} has only {length} characters.");

    let rest = &text[text.char_indices().nth(offset).map_or(0, |(start, _)| start)..];
    let title = format!("[{}, {length} characters]\n", labels::of_item(conversation, place, &record, secrets)?);
    let more = |offset: usize| format!("\n[For the rest, recall item {number} with offset {offset}.]");
    let room = allowance.room().less(&title).less(&more(length));
    let shown = room.page(rest);
    let count = shown.chars().count();
    Ok(if shown.len() < rest.len() { format!("{title}{shown}{}", more(offset + count)) } else { title + shown })
}

pub fn outline(
    conversation: &Conversation,
    numbers: RangeInclusive<ItemNumber>,
    allowance: Allowance,
    secrets: &Secrets,
) -> Result<String> {
    let (first, last) = (*numbers.start(), *numbers.end());
    let more = |next: ItemNumber| format!("[For the rest, recall item {next} through {last}.]");
    let (mut text, mut room) = (String::new(), allowance.room().less(&more(last)));
    let mut latest_reply = None;
    conversation.archive.lines(0, |line| {
        let Some(number) = line.head().number else { return ControlFlow::Continue(()) };
        if number > last {
            return ControlFlow::Break(());
        }
        let Some(record) = numbers.contains(&number).then(|| line.record()).flatten() else {
            return ControlFlow::Continue(());
        };
        if let Item::Reply(reply) = &record.item {
            latest_reply = Some(reply.clone());
        }
        let Some(row) = row(&record.item, latest_reply.as_deref(), secrets) else { return ControlFlow::Continue(()) };
        let row = format!("{} {row}\n", record.number);
        if !room.holds(&row) && !text.is_empty() {
            text += &more(record.number);
            return ControlFlow::Break(());
        }
        room = room.less(&row);
        text += &row;
        ControlFlow::Continue(())
    })?;
    ensure!(!text.is_empty(), "There is nothing to show from item {first} through {last}.");
    Ok(text.trim_end().into())
}

/// An item on one line. A reply that only made calls has none, since each result names its call.
fn row(item: &Item, latest_reply: Option<&Reply>, secrets: &Secrets) -> Option<String> {
    let (text, call) = match item {
        Item::Reply(reply) => (Some(reply.text()).filter(|text| !text.trim().is_empty())?, None),
        Item::Result(result) => {
            (item.readable()?, latest_reply.and_then(|reply| reply.calls().find(|call| call.id == result.call)))
        }
        _ => (item.readable()?, None),
    };
    let text = secrets.mask(&text).split_whitespace().collect::<Vec<_>>().join(" ");
    Some(format!("{}: {}", labels::kind(item, call, secrets), head_and_end(&text, GIST_LENGTH, |_| " … ".into())))
}
