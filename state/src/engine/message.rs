//! What the user enters, on its way to becoming a message.

use super::mentions;
use super::state::Engine;
use crate::front_end::{Event, ImageSource, MESSAGE_LIMIT};
use crate::image::MARKER_PREFIX;
use crate::query;

pub fn enqueue(engine: &mut Engine, text: &str) {
    if text.len() > MESSAGE_LIMIT {
        engine
            .shared
            .error(format!("A message can be {} MiB at most. Put it in a file, and name that.", MESSAGE_LIMIT >> 20));
    } else if !text.replace(MARKER_PREFIX, "").trim().is_empty() {
        let message = engine.attachments.message(text);
        if message.text.matches("[Image #").count() > message.text.matches(MARKER_PREFIX).count() {
            engine.shared.note("An [Image #N] in that message is only text. To send the image, attach it again.");
        }
        engine.shared.queue.push(message);
    }
}

/// As [`enqueue`], with the files that the text names with `@`.
pub fn enqueue_with_files(engine: &mut Engine, text: &str) {
    let queued = engine.shared.queue.len();
    enqueue(engine, text);
    if engine.shared.queue.len() > queued {
        mentions::attach_files(engine);
    }
}

/// Whether the next message is the first of its conversation, and has no overview yet.
pub fn awaits_overview(engine: &Engine) -> bool {
    engine.conversation.transcript.is_empty()
        && engine.shared.queue.first().is_some_and(|first| first.overview.is_none())
}

/// Has the overview looked up for the first message of a conversation, which waits in the queue meanwhile.
pub fn survey(engine: &mut Engine) {
    let setup = &engine.shared.setup;
    let (workspace, root) = (setup.workspace.path.clone(), setup.workspace.covered_root().clone());
    let denied = setup.denied_paths();
    let _ = engine.query(query::Survey { workspace, root, denied }, |engine, overview| {
        let usable = engine.shared.setup.window(&engine.shared.setup.model).usable();
        if let Some(first) = engine.shared.queue.first_mut() {
            first.overview = Some(overview.text(usable).into());
        }
        Ok(())
    });
}

pub fn attach(engine: &mut Engine, source: ImageSource) {
    let (session, base) = (engine.shared.session.clone(), engine.shared.setup.workspace.path.clone());
    let _ = engine.query(query::LoadImage { session: session.clone(), source, base }, move |engine, loaded| {
        match loaded {
            _ if engine.shared.session != session => {}
            Ok(image) => {
                let number = engine.attachments.add(image.clone(), false);
                engine.shared.emit(Event::ImageAttached { number, image });
            }
            Err(problem) => engine.shared.emit(Event::AttachFailed(problem)),
        }
        Ok(())
    });
}
