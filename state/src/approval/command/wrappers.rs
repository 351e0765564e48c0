//! Programs that only run the command in their arguments, such as `timeout`.

use super::syntax::Simple;
use super::text::is_among;
use super::word::Word;

/// `command` without its wrappers. The variables that `env` sets join its assignments.
pub fn unwrap(Simple { mut assignments, words }: Simple) -> Simple {
    let mut rest = &words[..];
    while let Some(length) = wrapper_length(rest).filter(|length| *length < rest.len()) {
        assignments.extend(rest[..length].iter().filter(|word| word.assignment().is_some()).cloned());
        rest = &rest[length..];
    }
    Simple { assignments, words: rest.to_vec() }
}

/// How many of `words` belong to a wrapper, if they start with one in a form that is understood.
fn wrapper_length(words: &[Word]) -> Option<usize> {
    let text = |index: usize| words.get(index).and_then(Word::literal);
    let is_duration = |word: &str| word.trim_end_matches(['s', 'm', 'h']).parse::<f64>().is_ok();
    let length = match text(0)? {
        "time" => 1 + usize::from(text(1)? == "-p"),
        "nice" if text(1)? == "-n" => 3,
        "nice" => 1,
        "env" => 1 + words[1..].iter().take_while(|word| word.assignment().is_some()).count(),
        "timeout" => {
            let mut index = 1;
            while let Some(flag) = text(index)?.strip_prefix('-') {
                index += if is_among("k s -kill-after -signal", flag) { 2 } else { 1 };
            }
            is_duration(text(index)?).then_some(index + 1)?
        }
        _ => return None,
    };
    // A wildcard among the wrapper's words could stand for several.
    let is_plain = words.get(..length)?.iter().all(|word| word.literal().is_some());
    (is_plain && !words.get(length)?.text.starts_with('-')).then_some(length)
}
