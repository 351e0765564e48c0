//! What each revision does to an entry.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

use super::{Content, Entry, Opaque, Part, Reply, Revision, Round};
use crate::Text;
use crate::id::ItemNumber;
use crate::image::Image;
use crate::text::head_and_end;
use crate::tool::Outcome;
use crate::tool::marker::{PRUNED, SHORTENED};

pub(super) fn apply(revision: Revision, number: ItemNumber, entry: &mut Entry) {
    match (revision, entry) {
        (Revision::Prune { round: last, results }, Entry::Round(round)) if number <= last => {
            Arc::make_mut(round).rewrite_outcomes(|index, _, outcome| {
                if outcome.success && !outcome.has_users_words() && (number < last || index < results) {
                    *outcome = Outcome::success(PRUNED);
                }
            });
        }
        (Revision::Shorten { keep }, Entry::Round(round)) => shorten(Arc::make_mut(round), number, keep),
        (Revision::DropImages { through }, entry) if number <= through => drop_images(entry),
        (Revision::DropOpaque, entry) => keep_opaque(entry, |_, _| false),
        _ => {}
    }
}

fn shorten(round: &mut Round, number: ItemNumber, keep: usize) {
    let mut has_cut_a_call = false;
    for part in &mut Arc::make_mut(&mut round.reply).parts {
        if let Content::Call(call) = &mut part.content {
            call.arguments = abridge_arguments(&call.arguments, keep, number).into();
            has_cut_a_call |= call.arguments.contains(SHORTENED);
        }
    }
    round.rewrite_outcomes(|_, number, outcome| {
        if !outcome.has_users_words()
            && let Cow::Owned(cut) = abridge(&outcome.text, keep, number)
        {
            outcome.abridge(cut);
        }
        // What the model wrote to a file was in its call.
        if has_cut_a_call {
            outcome.forget_seen();
        }
    });
}

/// The head and end of an item's text, around a pointer to the whole. Never longer than the text.
pub fn abridge(text: &str, keep: usize, item: ItemNumber) -> Cow<'_, str> {
    let short = head_and_end(text, keep, |_| format!("\n{SHORTENED}{item} for all of it …]\n"));
    if short.len() < text.len() { short } else { text.into() }
}

/// Abridges each string in the arguments, so that they stay the JSON that servers insist on.
pub fn abridge_arguments(arguments: &str, keep: usize, item: ItemNumber) -> Cow<'_, str> {
    fn visit(value: &mut Value, keep: usize, item: ItemNumber) {
        match value {
            Value::String(text) => *text = abridge(text, keep, item).into_owned(),
            Value::Array(values) => values.iter_mut().for_each(|value| visit(value, keep, item)),
            Value::Object(fields) => fields.values_mut().for_each(|value| visit(value, keep, item)),
            _ => {}
        }
    }
    if arguments.len() <= keep {
        return arguments.into();
    }
    let Ok(mut value) = serde_json::from_str(arguments) else { return abridge(arguments, keep, item) };
    visit(&mut value, keep, item);
    value.to_string().into()
}

fn drop_images(entry: &mut Entry) {
    if entry.images().next().is_none() {
        return;
    }
    let refer = |text: &mut Text, images: &mut Vec<Image>| {
        let references =
            images.drain(..).map(|image| format!("\n[{}x{} image: left out to save space]", image.width, image.height));
        *text = format!("{text}{}", references.collect::<String>()).into();
    };
    match entry {
        Entry::Message(message) => {
            let message = Arc::make_mut(message);
            refer(&mut message.text, &mut message.images);
        }
        Entry::Round(round) => {
            Arc::make_mut(round).rewrite_outcomes(|_, _, outcome| refer(&mut outcome.text, &mut outcome.images));
        }
    }
}

pub(super) fn keep_opaque(entry: &mut Entry, keep: impl Fn(&Reply, &Opaque) -> bool) {
    let Entry::Round(round) = entry else { return };
    let reply = round.reply.clone();
    let stale = |part: &Part| part.opaque.as_ref().is_some_and(|opaque| !keep(&reply, opaque));
    if reply.parts.iter().any(stale) {
        for part in Arc::make_mut(&mut Arc::make_mut(round).reply).parts.iter_mut().filter(|part| stale(part)) {
            part.opaque = None;
        }
    }
}
