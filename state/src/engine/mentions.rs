//! The files that a message names with `@`, which are read and sent with it.

use std::sync::Arc;

use super::shell::users_own;
use super::state::Engine;
use crate::conversation::AttachedFile;
use crate::query::{self, Mentioned};
use crate::tool::Operation;
use crate::tool::builtin::list::List;

/// A paste may be full of words that start with `@`, and few of those are files.
const MOST_MENTIONS: usize = 40;

/// Has the files read that the newest queued message names. No round takes that message meanwhile.
pub fn attach_files(engine: &mut Engine) {
    let Some(text) = engine.shared.queue.last().map(|message| message.text.clone()) else { return };
    let names = mentions(&text);
    if names.is_empty() {
        return;
    }
    let mut terms = users_own(&engine.shared, Operation::List(List { path: None }));
    terms.bounds.denied = engine.shared.setup.denied_paths();
    engine.shared.files_awaited += 1;
    let _ = engine.query(query::ReadMentions { names, terms: terms.into() }, move |engine, found: Vec<Mentioned>| {
        let shared = &mut engine.shared;
        shared.files_awaited -= 1;
        let mut files = Vec::new();
        for Mentioned { name, path, outcome } in found {
            // The name may have come in a paste, so it opens nothing that the model could not read unasked.
            if !shared.setup.policy(shared.setup.mode()).reads_unasked(&path) {
                shared.note(format!("@{name} was not attached, as reading it needs your approval. The model can ask."));
            } else if outcome.success {
                files.push((name, outcome));
            } else {
                shared.note(format!("@{name} was not attached. {}", outcome.text));
            }
        }
        if let Some(message) = shared.queue.iter_mut().find(|message| Arc::ptr_eq(&message.text, &text)) {
            for (name, outcome) in files {
                message.images.extend(outcome.images);
                message.files.push(AttachedFile { name, text: outcome.text });
            }
        }
        Ok(())
    });
}

/// Each `@path` or `@"a path"` once, without the punctuation that follows it in a sentence.
fn mentions(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    let starts_a_word =
        |at: &usize| text[..*at].chars().next_back().is_none_or(|c| c.is_whitespace() || !c.is_ascii() || c == '(');
    for at in text.match_indices('@').map(|(at, _)| at).filter(starts_a_word) {
        let rest = &text[at + 1..];
        let rest = &rest[..rest.floor_char_boundary(1_024)];
        let name = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').map_or("", |(name, _)| name),
            None => {
                let word = rest.split(|c: char| c.is_whitespace() || "，。、；：！？）".contains(c)).next();
                path_in(word.unwrap_or_default().trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '\'', '"', '`']))
            }
        };
        if !name.is_empty() && !names.iter().any(|known| known == name) {
            names.push(name.to_owned());
        }
        if names.len() == MOST_MENTIONS {
            break;
        }
    }
    names
}

/// `word` without a possessive, or the lines that compilers and editors put after a path: `:12:5` or `#L12-L20`.
fn path_in(word: &str) -> &str {
    let word = word.strip_suffix("'s").or(word.strip_suffix("’s")).unwrap_or(word);
    let are_lines = |lines: &str| lines.chars().all(|c| c.is_ascii_digit() || ":-L".contains(c));
    word.split_once([':', '#']).filter(|(_, lines)| are_lines(lines)).map_or(word, |(path, _)| path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mention_starts_a_word_and_ends_before_punctuation() {
        let text = "@a.rs, (@src/b.rs) and @\"my notes.md\" 看@图.png。 Not me@example.test or @ alone. @a.rs?";
        assert_eq!(mentions(text), ["a.rs", "src/b.rs", "my notes.md", "图.png"]);
    }

    #[test]
    fn lines_or_a_possessive_after_a_path_are_not_part_of_it() {
        let text = "@a.rs:12:5: fails, as do @b.rs#L3-L9 and @c.rs's test in @C#/d.cs";
        assert_eq!(mentions(text), ["a.rs", "b.rs", "c.rs", "C#/d.cs"]);
    }
}
