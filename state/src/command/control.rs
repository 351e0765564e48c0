//! Commands that act on the running session in one step.

use super::{Done, on_or_off, toggle};
use crate::Engine;
use crate::engine::{self, SideQuestion};
use crate::front_end::{Event, ImageSource};
use crate::mode::Mode;
use crate::text::unquoted;

pub fn plan(engine: &mut Engine, argument: &str) -> Done {
    let plan = toggle(argument, engine.cx.setup.mode() == Mode::Plan)?;
    engine.set_mode(if plan { Mode::Plan } else { Mode::Work });
    Ok(())
}

pub fn verbose(engine: &mut Engine, argument: &str) -> Done {
    engine.verbose = toggle(argument, engine.verbose)?;
    engine.cx.note(format!("Verbose output is {}.", on_or_off(engine.verbose)));
    Ok(())
}

pub fn attach(engine: &mut Engine, path: &str) -> Done {
    let path = unquoted(path);
    engine::attach(engine, if path.is_empty() { ImageSource::Clipboard } else { ImageSource::File(path.into()) })
}

pub fn side_question(engine: &mut Engine, question: &str) -> Done {
    if question.is_empty() {
        return Err("Put the question after /btw.".into());
    }
    if engine.side_question.is_some() {
        engine.cx.emit(Event::DraftReturned(format!("/btw {question}")));
        return Err("The last side question has not been answered yet.".into());
    }
    engine.side_question = Some(SideQuestion::start(&mut engine.cx, &engine.conversation, question)?);
    Ok(())
}

pub fn quit(engine: &mut Engine, _: &str) -> Done {
    engine.close();
    Ok(())
}
