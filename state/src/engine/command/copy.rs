//! `/copy`: the last answer, or one of its code blocks.

use pulldown_cmark::{Event as Markdown, Parser, Tag, TagEnd};

use crate::conversation::Entry;
use crate::engine::state::{Done, Engine};
use crate::front_end::Event;
use crate::text::count;

pub fn copy(engine: &mut Engine, which: &str) -> Done {
    let mut replies = engine.conversation.entries().filter_map(Entry::round).map(|round| round.reply().text());
    let answer = replies.rfind(|text| !text.trim().is_empty()).ok_or("There is no answer to copy yet.")?;
    let blocks = code_blocks(&answer);
    let choices = match blocks.len() {
        0 => "It has no code block.".to_owned(),
        1 => "/copy 1 takes only its code block.".to_owned(),
        last => format!("/copy 1 to /copy {last} each take one of its code blocks."),
    };
    let (text, note) = if which.is_empty() {
        (answer.trim().to_owned(), format!("Copied the last answer. {}", if blocks.is_empty() { "" } else { &choices }))
    } else {
        let number = if which.eq_ignore_ascii_case("code") { blocks.len() } else { which.parse().unwrap_or(0) };
        let block = number.checked_sub(1).and_then(|index| blocks.get(index));
        let block = block.ok_or_else(|| format!("/copy takes the last answer. {choices}"))?;
        // With its last line break, a command would run as soon as it is pasted.
        (
            block.trim_end_matches('\n').to_owned(),
            format!("Copied code block {number} ({}).", count(block.lines().count(), "line")),
        )
    };
    engine.shared.emit(Event::CopyRequested(text));
    engine.shared.note(note.trim_end());
    Ok(())
}

fn code_blocks(markdown: &str) -> Vec<String> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for event in Parser::new(markdown) {
        match (event, &mut open) {
            (Markdown::Start(Tag::CodeBlock(_)), _) => open = Some(String::new()),
            (Markdown::Text(text), Some(code)) => code.push_str(&text),
            (Markdown::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}
