//! What the user enters, on its way to becoming a message or a command.

use std::collections::BTreeMap;

use super::shell::Shell;
use super::{Engine, Work};
use crate::command;
use crate::context::Context;
use crate::conversation::Message;
use crate::front_end::{Event, ImageSource, MESSAGE_LIMIT};
use crate::image::{Image, MARKER_PREFIX, marker};
use crate::query::Query;

/// The images that markers may stand for.
#[derive(Default)]
pub struct Attachments {
    images: BTreeMap<u32, Attachment>,
    issued: u32,
}

struct Attachment {
    image: Image,
    /// It was in a message, which may come back to the input box.
    sent: bool,
}

impl Attachments {
    pub fn keep(&mut self, in_draft: &[u32]) {
        self.images.retain(|number, attachment| attachment.sent || in_draft.contains(number));
    }

    /// Forgets them all, and tells whether there were any. Their numbers are never used again.
    pub fn clear(&mut self) -> bool {
        !std::mem::take(&mut self.images).is_empty()
    }

    fn add(&mut self, image: Image, sent: bool) -> u32 {
        self.issued += 1;
        self.images.insert(self.issued, Attachment { image, sent });
        self.issued
    }

    /// The text of a message from an archive, with new markers for its images.
    pub fn reattach(&mut self, message: &Message) -> String {
        let mut pieces = message.text.split(MARKER_PREFIX);
        let (mut text, mut images) = (pieces.next().unwrap_or_default().to_owned(), message.images.iter());
        for piece in pieces {
            text += &match (images.next(), piece.split_once(']')) {
                (Some(image), Some((_, rest))) => marker(self.add(image.clone(), true)) + rest,
                _ => piece.into(),
            };
        }
        text
    }

    /// The message in `text`, with an image for each trusted marker and the prefix stripped from anything else.
    fn message(&mut self, text: &str) -> Message {
        let mut pieces = text.split(MARKER_PREFIX);
        let (mut text, mut images) = (pieces.next().unwrap_or_default().to_owned(), Vec::new());
        for piece in pieces {
            let marked = |number: u32| piece.starts_with(&marker(number)[MARKER_PREFIX.len_utf8()..]);
            if let Some((_, attachment)) = self.images.iter_mut().find(|(number, _)| marked(**number)) {
                attachment.sent = true;
                text.push(MARKER_PREFIX);
                if !images.contains(&attachment.image) {
                    images.push(attachment.image.clone());
                }
            }
            text.push_str(piece);
        }
        Message { text: text.into(), images, ..Message::default() }
    }
}

pub fn submit(engine: &mut Engine, text: String) {
    let line = text.trim();
    if line.is_empty() {
        if !engine.cx.queue.is_empty() {
            engine.work.stop(&mut engine.cx, &mut engine.conversation);
        }
    } else if command::name(line).is_some() {
        command::run(engine, line);
    } else if let Some(command) = line.strip_prefix('!').filter(|command| !command.is_empty()) {
        if !engine.is_busy() {
            engine.work = Work::Shell(Shell::start(&mut engine.cx, command.trim_start()));
        } else {
            engine.cx.error("A command of your own cannot run during a turn. Wait for it, or interrupt it.");
            engine.cx.emit(Event::DraftReturned(text));
        }
    } else {
        enqueue(engine, &text);
    }
}

pub fn enqueue(engine: &mut Engine, text: &str) {
    if text.len() > MESSAGE_LIMIT {
        engine
            .cx
            .error(format!("A message can be {} MiB at most. Put it in a file, and name that.", MESSAGE_LIMIT >> 20));
    } else if !text.replace(MARKER_PREFIX, "").trim().is_empty() {
        let message = engine.attachments.message(text);
        if message.text.matches("[Image #").count() > message.text.matches(MARKER_PREFIX).count() {
            engine.cx.note("An [Image #N] in that message is only text. To send the image, attach it again.");
        }
        engine.cx.queue.push(message);
    }
}

pub fn return_queue(cx: &mut Context) {
    let texts: Vec<_> = cx.queue.drain(..).map(|message| message.text).collect();
    if !texts.is_empty() {
        cx.emit(Event::DraftReturned(texts.join("\n\n")));
    }
}

pub fn attach(engine: &mut Engine, source: ImageSource) -> command::Done {
    let (session, base) = (engine.cx.session.clone(), engine.cx.setup.workspace.path.clone());
    if !engine.cx.has_session() {
        return Err("The session is still opening. Attach the image again in a moment.".into());
    }
    engine.query(Query::Image { session: session.clone(), source, base }, move |engine, image: Image| {
        if engine.cx.session == session {
            let number = engine.attachments.add(image.clone(), false);
            engine.cx.emit(Event::ImageAttached { number, image });
        }
        Ok(())
    })
}
