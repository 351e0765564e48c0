//! Small things done to text in several places.

use std::borrow::Cow;

/// Text that the transcript, events and requests share without copying.
pub type Text = std::sync::Arc<str>;

/// The candidate that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let likeness = |candidate: &str| strsim::jaro_winkler(&word, &candidate.to_lowercase());
    candidates.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// A sentence that suggests the candidate which `word` is a slip for or the start of, after `prefix`. If none is that
/// near, it is empty.
pub fn did_you_mean<'a>(prefix: &str, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let word = word.to_lowercase();
    let distance = |candidate: &str| match strsim::osa_distance(&word, candidate) {
        slips if slips <= (word.chars().count() / 3).max(1) => Some(slips),
        slips => (word.len() >= 3 && candidate.starts_with(&word)).then_some(slips),
    };
    let near = candidates.into_iter().filter_map(|candidate| Some((distance(candidate)?, candidate))).min();
    near.map(|(_, candidate)| format!(" Did you mean {prefix}{candidate}?")).unwrap_or_default()
}

/// The head and end of `text`, `keep` characters in all, around the `gap` made from the count left out.
pub fn head_and_end(text: &str, keep: usize, gap: impl FnOnce(usize) -> String) -> Cow<'_, str> {
    let length = text.chars().count();
    if length <= keep {
        return text.into();
    }
    let offset = |characters| text.char_indices().nth(characters).map_or(text.len(), |(offset, _)| offset);
    let (head, end) = (offset(keep.div_ceil(2)), offset(length - keep / 2));
    [&text[..head], &gap(length - keep), &text[end..]].concat().into()
}

/// Adds `more` to `text`, and keeps only about the last `bytes` of it.
pub fn push_keeping_end(text: &mut String, more: &str, bytes: usize) {
    text.push_str(more);
    text.drain(..text.ceil_char_boundary(text.len().saturating_sub(bytes)));
}

/// A Markdown code block that nothing in `text` can end.
pub fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.strip_suffix('\n').unwrap_or(text))
}

/// What is inside `text` if all of that is one code block, and otherwise `text`.
pub fn without_fence(text: &str) -> &str {
    let inside = || Some(text.strip_prefix("```")?.split_once('\n')?.1.strip_suffix("```")?.trim());
    inside().unwrap_or(text)
}

/// `text` on one line of at most `length` characters.
pub fn preview(text: &str, length: usize) -> String {
    let mut characters = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut line: String = characters.by_ref().take(length).collect();
    if characters.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// As many of the `notes` as a person would read, and as much of each. A broken file can give one for every line.
pub fn few_notes(mut notes: Vec<String>) -> Vec<String> {
    const MOST: usize = 20;
    const LONGEST: usize = 2_000;
    if notes.len() > MOST {
        let more = notes.drain(MOST..).count();
        notes.push(format!("{more} more notes are left out. `crystal doctor` lists what is skipped."));
    }
    notes.iter().map(|note| head_and_end(note, LONGEST, |_| " … ".into()).into_owned()).collect()
}

/// `text` without the pair of quotes around it, if it has one.
pub fn unquoted(text: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn head_and_end_counts_characters() {
        assert_eq!(head_and_end("一二三四五六七", 3, |left_out| format!("<{left_out}>")), "一二<4>七");
        assert_eq!(head_and_end("abc", 3, |_| unreachable!()), "abc");
        assert_eq!(head_and_end("abc", 0, |left_out| left_out.to_string()), "3");
    }

    #[test]
    fn only_a_near_miss_gets_a_suggestion() {
        let suggested = |word| did_you_mean("--", word, ["sandbox", "model", "approval", "add-dir"]);
        assert_eq!(
            ["modle", "APPROVE", "sand"].map(suggested).concat(),
            " Did you mean --model? Did you mean --approval? Did you mean --sandbox?"
        );
        assert_eq!(["json", "yolo", "a", ""].map(suggested).concat(), "");
    }

    #[test]
    fn a_preview_is_one_bounded_line() {
        assert_eq!(preview("  fix\n the\tbug ", 20), "fix the bug");
        assert_eq!(preview("fix the bug", 6), "fix t…");
    }

    #[test]
    fn a_fence_is_longer_than_any_inside_it() {
        assert_eq!(fenced("a `b`\n"), "```\na `b`\n```");
        assert_eq!(fenced("````\n# c"), "`````\n````\n# c\n`````");
    }
}
