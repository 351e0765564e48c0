//! What an edit is told when its text is not in the file.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::look_alikes;

/// Says that `old`, which the model knows by `name`, is not in `text`, and shows what is most like it.
pub fn explain(text: &str, old: &str, name: &str) -> String {
    const MOST_LINES: usize = 40;
    const WIDEST: usize = 300;
    let alike = alike(text, old);
    let Some(start) = alike.or_else(|| nearest(text, old)) else {
        return format!("{name} is not in it, nor is anything like it. Read the file again");
    };
    let lines = || text.lines().skip(start).take(old.lines().count());
    let differs = if alike.is_some() {
        name_look_alikes(&lines().collect::<String>(), old, name)
    } else if !lines().map(squeeze).eq(old.lines().map(squeeze)) {
        String::new()
    } else if lines().any(|line| line.contains('\t')) == old.contains('\t') {
        " It differs only in whitespace.".into()
    } else if old.contains('\t') {
        format!(" The file has spaces where {name} has tabs.")
    } else {
        format!(" The file has tabs where {name} has spaces.")
    };
    let shown = lines().take(MOST_LINES).zip(start + 1..).map(|(line, number)| {
        // Cut between words, so that a key stays whole and can be masked.
        let end =
            if line.len() > WIDEST { line[..line.floor_char_boundary(WIDEST)].rfind(' ') } else { Some(line.len()) };
        format!("\n{number}\t{}{}", &line[..end.unwrap_or(0)], if line.len() > WIDEST { "…" } else { "" })
    });
    format!("{name} is not in it.{differs} The nearest text is:{}", shown.collect::<String>())
}

/// The line of `text`, from 0, at which `old` would start if look-alike characters were the same.
fn alike(text: &str, old: &str) -> Option<usize> {
    if text.is_ascii() && old.is_ascii() {
        return None;
    }
    let [text, old] = [text, old].map(|text| look_alikes::plain_form(text).collect::<String>());
    text.find(&old).map(|start| text[..start].matches('\n').count())
}

fn name_look_alikes(found: &str, old: &str, name: &str) -> String {
    let sides = [("The file", look_alikes::only_in(found, old)), (name, look_alikes::only_in(old, found))];
    let sides =
        sides.iter().filter(|(_, odd)| !odd.is_empty()).map(|(side, odd)| format!(" {side} has {}.", odd.join(", ")));
    format!(
        " It differs only in characters that look alike, such as quotes, dashes and spaces.{}",
        sides.collect::<String>()
    )
}

fn squeeze(line: &str) -> String {
    line.split_whitespace().collect()
}

/// The line of `text`, from 0, at which something like `old` starts.
fn nearest(text: &str, old: &str) -> Option<usize> {
    let wanted: HashMap<_, _> = old.lines().map(squeeze).zip(0..).filter(|(line, _)| !line.is_empty()).collect();
    // Each line that both have votes for a start, and a long line counts for more than a brace.
    let mut votes = HashMap::<usize, usize>::new();
    for (number, line) in text.lines().map(squeeze).enumerate() {
        if let Some(&within) = wanted.get(&line) {
            *votes.entry(number.saturating_sub(within)).or_default() += line.len();
        }
    }
    let (longest, &within) = wanted.iter().max_by_key(|&(line, within)| (line.len(), Reverse(within)))?;
    let elected = votes.into_iter().max_by_key(|&(start, votes)| (votes, Reverse(start)));
    elected.filter(|&(_, votes)| votes * 4 >= longest.len()).map(|(start, _)| start).or_else(|| {
        let head = |line: &str| line.trim().chars().take(200).collect::<String>();
        let longest = head(longest);
        let likeness = text.lines().take(50_000).map(|line| strsim::sorensen_dice(&head(line), &longest));
        let (number, likeness) = likeness.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        (likeness > 0.4).then(|| number.saturating_sub(within))
    })
}
