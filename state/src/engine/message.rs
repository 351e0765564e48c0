//! What the user enters, on its way to becoming a message.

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
