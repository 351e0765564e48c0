//! Commands that act on the running session in one step.

use super::words::{on_or_off, toggle};
use crate::engine::message;
use crate::engine::side_question::SideQuestion;
use crate::engine::state::{Done, Engine};
use crate::front_end::{Event, ImageSource};
use crate::mode::Mode;
use crate::text::unquoted;

pub fn plan(engine: &mut Engine, argument: &str) -> Done {
    let plan = toggle(argument, engine.shared.setup.mode() == Mode::Plan)?;
    engine.shared.setup.change().select_mode(if plan { Mode::Plan } else { Mode::Work });
    Ok(())
}

pub fn verbose(engine: &mut Engine, argument: &str) -> Done {
    engine.verbose = toggle(argument, engine.verbose)?;
    engine.shared.note(format!("Verbose output is {}.", on_or_off(engine.verbose)));
    Ok(())
}

pub fn attach(engine: &mut Engine, path: &str) -> Done {
    let path = unquoted(path);
    message::attach(engine, if path.is_empty() { ImageSource::Clipboard } else { ImageSource::File(path.into()) });
    Ok(())
}

pub fn side_question(engine: &mut Engine, question: &str) -> Done {
    if question.is_empty() {
        return Err("Put the question after /btw.".into());
    }
    if engine.side_question.is_some() {
        engine.shared.emit(Event::DraftReturned(format!("/btw {question}")));
        return Err("The last side question has not been answered yet.".into());
    }
    engine.side_question = Some(SideQuestion::start(&mut engine.shared, &engine.conversation, question)?);
    Ok(())
}
