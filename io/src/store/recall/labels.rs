//! Tells the model where a piece of text comes from, and how to get more of it.

use std::io;
use std::ops::ControlFlow;

use crystal_state::conversation::{Call, Item, Record};
use memchr::memmem;

use super::passages::Passage;
use super::sources::{Conversation, Output, Source, Sources};
use crate::Secrets;
use crate::store::archive::Archive;
use crate::store::head::ItemKind;

/// How many bytes before a result its call is looked for. An archive is read forwards, so each try starts earlier.
const REACHES: [u64; 3] = [64 << 10, 512 << 10, 4 << 20];

/// The label of a hit. It is `None` for output that none of the conversations has seen, as in another branch.
pub fn of_passage(sources: &Sources, passage: &Passage, secrets: &Secrets) -> io::Result<Option<String>> {
    match passage.source {
        Source::Conversation(index) => {
            let conversation = &sources.conversations[index];
            let Some(record) = conversation.archive.item_at(passage.chunk)? else { return Ok(None) };
            Ok(Some(format!(
                "{}, offset {}",
                of_item(conversation, passage.chunk, &record, secrets)?,
                passage.characters_before
            )))
        }
        Source::Output(index) => {
            let output = &sources.outputs[index];
            for conversation in &sources.conversations[output.conversations.clone()] {
                if let Some((offset, record)) = pointing_to(output, &conversation.archive)? {
                    let line = output.lines_before(passage.chunk)? + passage.lines_before + 1;
                    let item = of_item(conversation, offset, &record, secrets)?;
                    return Ok(Some(format!("{item}, cut from it: line {line} of {}", output.path.display())));
                }
            }
            Ok(None)
        }
    }
}

/// The number and kind of the item at `offset`, with the call that made it and the conversation that it is in.
pub fn of_item(conversation: &Conversation, offset: u64, record: &Record, secrets: &Secrets) -> io::Result<String> {
    let call = match &record.item {
        Item::Result(result) => call_before(&conversation.archive, offset, &result.call)?,
        _ => None,
    };
    let source = match conversation.name.as_str() {
        "" => String::new(),
        name => format!(" of source {name} ({})", conversation.about),
    };
    Ok(format!("item {}{source}, {}", record.number, kind(&record.item, call.as_ref(), secrets)))
}

/// What kind of item this is. Its call is masked before it is cut short, as half of a secret would not be recognised.
pub fn kind(item: &Item, call: Option<&Call>, secrets: &Secrets) -> String {
    item.label(call.map(|call| Call { arguments: secrets.mask(&call.arguments).into(), ..call.clone() }).as_ref())
}

/// The call with this `id` in the latest reply before `offset`.
fn call_before(archive: &Archive, offset: u64, id: &str) -> io::Result<Option<Call>> {
    let mut found = None;
    for reach in REACHES {
        archive.lines(offset.saturating_sub(reach), |line| {
            if line.offset >= offset {
                return ControlFlow::Break(());
            }
            if line.head().kind == Some(ItemKind::Reply)
                && let Some(Record { item: Item::Reply(reply), .. }) = line.record()
            {
                found = Some(reply.calls().find(|call| *call.id == *id).cloned());
            }
            ControlFlow::Continue(())
        })?;
        if found.is_some() || reach >= offset {
            break;
        }
    }
    Ok(found.flatten())
}

/// The first item that names the file of `output`. That is the result which was cut.
fn pointing_to(output: &Output, archive: &Archive) -> io::Result<Option<(u64, Record)>> {
    let name = memmem::Finder::new(output.path.file_name().unwrap_or_default().as_encoded_bytes());
    archive.lines(0, |line| match name.find(line.bytes).and_then(|_| line.record()) {
        Some(record) => ControlFlow::Break((line.offset, record)),
        None => ControlFlow::Continue(()),
    })
}
