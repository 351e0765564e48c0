//! From a command that an extension adds to the message that it stands for.

use crate::engine::message;
use crate::engine::state::{Done, Engine};
use crate::engine::work::Work;
use crate::extension::{CustomCommand, Piece};
use crate::front_end::Event;
use crate::query::FetchCommand;

/// `line` is what the user entered, which ends with the `arguments`.
pub fn run(engine: &mut Engine, name: String, command: &CustomCommand, line: &str, arguments: &str) -> Done {
    let line = line.to_owned();
    match &command.text {
        Some(template) => send(engine, line, Piece::all_of(template, arguments)),
        None => engine
            .query(FetchCommand { name, arguments: arguments.into() }, |engine, pieces| send(engine, line, pieces)),
    }
}

fn send(engine: &mut Engine, line: String, pieces: Vec<Piece>) -> Done {
    let texts = pieces.iter().map(|piece| if let Piece::Text(text) = piece { Some(text.as_str()) } else { None });
    match texts.collect::<Option<String>>() {
        Some(text) => message::enqueue_with_files(engine, &text),
        None if engine.work.is_idle() => {
            engine.work = Work::expansion(&mut engine.shared, &mut engine.conversation, line, pieces);
        }
        None => {
            engine.shared.emit(Event::DraftReturned(line));
            return Err(
                "That command runs programs, which it cannot during a turn. Wait for it, or interrupt it.".into()
            );
        }
    }
    Ok(())
}
