//! The files that a message names with `@`, which are read and sent with it.

use std::sync::Arc;

use super::shell::users_own;
use super::state::Engine;
use crate::conversation::AttachedFile;
use crate::query::{self, Mentioned};
use crate::tool::Operation;
use crate::tool::builtin::list::List;

/// A paste may be full of words that start with `@`, and few of those are files.
const MOST_MENTIONS: usize = 200;
/// The marks that may stand around a mention.
const ENCLOSURES: [(char, char); 9] =
    [('"', '"'), ('\'', '\''), ('`', '`'), ('(', ')'), ('[', ']'), ('*', '*'), ('“', '”'), ('‘', '’'), ('«', '»')];

/// Has the files read that the newest queued message names. No round takes that message meanwhile.
pub fn attach_files(engine: &mut Engine) {
    let Some(text) = engine.shared.queue.last().map(|message| message.text.clone()) else { return };
    let mut names = mentions(&text);
    names.retain(|name| !engine.names_in_data.contains(name));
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

/// The names that `text` mentions and the user's `own_words` in it do not.
pub fn only_in_data(text: &str, own_words: &str) -> Vec<String> {
    let own = mentions(own_words);
    mentions(text).into_iter().filter(|name| !own.contains(name)).collect()
}

/// Each `@path`, `@"a path"` or `"@a path"` once, without the punctuation that follows it in a sentence.
fn mentions(text: &str) -> Vec<String> {
    let closing_mark = |opening| ENCLOSURES.iter().find(|pair| pair.0 == opening).map(|pair| pair.1);
    let before = |at: usize| text[..at].chars().next_back().unwrap_or(' ');
    let starts_a_word =
        |&at: &usize| before(at).is_whitespace() || !before(at).is_ascii() || closing_mark(before(at)).is_some();
    let mut names = Vec::new();
    for at in text.match_indices('@').map(|(at, _)| at).filter(starts_a_word).take(MOST_MENTIONS) {
        let rest = &text[at + 1..];
        let rest = rest[..rest.floor_char_boundary(1_024)].lines().next().unwrap_or_default();
        let candidates = match rest.split_at_checked(1) {
            Some((quote @ ("\"" | "'"), quoted)) => [quoted.split_once(quote).map(|(name, _)| name), None],
            // Quotes may hold a name with spaces, or a sentence that starts with a name. Only one will be a file.
            _ => {
                let enclosed = closing_mark(before(at)).and_then(|mark| Some(rest.split_once(mark)?.0));
                [Some(first_path(rest)), enclosed.map(path_in)]
            }
        };
        for name in candidates.into_iter().flatten().filter(|name| !name.is_empty()) {
            if !names.iter().any(|known| known == name) {
                names.push(name.to_owned());
            }
        }
    }
    names
}

fn first_path(text: &str) -> &str {
    let word = text.split(|c: char| c.is_whitespace() || "，。、；：！？）".contains(c)).next().unwrap_or_default();
    path_in(word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '\'', '"', '`', '*', '”', '’', '»']))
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
    fn a_mention_may_stand_in_quotes() {
        let text = "\"@a.rs\", '@b.rs', `@c.rs`, “@d.rs”, **@e.rs**, @'f g' and \"@my notes.md\"";
        assert_eq!(mentions(text), ["a.rs", "b.rs", "c.rs", "d.rs", "e.rs", "f g", "my", "my notes.md"]);
    }

    #[test]
    fn lines_or_a_possessive_after_a_path_are_not_part_of_it() {
        let text = "@a.rs:12:5: fails, as do @b.rs#L3-L9 and @c.rs's test in @C#/d.cs";
        assert_eq!(mentions(text), ["a.rs", "b.rs", "c.rs", "C#/d.cs"]);
    }

    #[test]
    fn fuzzed_messages_mention_only_their_own_words() {
        crystal_fuzz::text(&["@a.rs:12:5, (@b#L3) @\"my notes.md\" 看@图.png。 @c’s"], |text| {
            assert!(mentions(text).iter().all(|name| !name.is_empty() && text.contains(name)));
        });
    }
}
