//! `/export`: which format, and which file.

use std::path::PathBuf;

use super::directory::here;
use crate::engine::command::first_word;
use crate::engine::state::{Done, Engine};
use crate::query::{self, ExportFormat};
use crate::text::unquoted;

pub fn export(engine: &mut Engine, argument: &str) -> Done {
    if engine.conversation.last == 0 {
        return Err("There is nothing to export yet.".into());
    }
    let (word, rest) = first_word(argument);
    let (argument, rest) = (unquoted(argument), unquoted(rest));
    let (format, path) = match word.to_lowercase().as_str() {
        "markdown" => (ExportFormat::Markdown, rest),
        "json" => (ExportFormat::Json, rest),
        _ if argument.to_lowercase().ends_with(".json") => (ExportFormat::Json, argument),
        _ => (ExportFormat::Markdown, argument),
    };
    let session = engine.shared.session.clone();
    let extension = if format == ExportFormat::Json { "json" } else { "md" };
    let path = if path.is_empty() {
        format!("crystal-{session}-{}.{extension}", engine.conversation.last)
    } else {
        path.into()
    };
    engine.query(query::Export { session, format, path, base: here(engine) }, |engine, path: PathBuf| {
        engine.shared.note(format!("Exported to {}", path.display()));
        Ok(())
    })
}
