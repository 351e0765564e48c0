//! The promise that no summary loses a word of the user's. The simulation's summaries remember nothing.

use crate::bench::*;

/// What the user said in a session, read from the wording of its archive and not from the engine's own facts.
fn said(records: &[Record]) -> Vec<(u64, &str)> {
    let mut said = Vec::new();
    for Record { number, item, .. } in records {
        match item {
            Item::Message(message) if message.author != Author::Engine => said.push((*number, &*message.text)),
            Item::Result(result) => {
                let words = result.outcome.text.lines().filter_map(|line| Some(&line[line.find("Mind ")?..]));
                said.extend(words.map(|words| (*number, words)));
            }
            Item::Revision(Revision::Withdraw { from }) => said.retain(|(number, _)| number < from),
            _ => {}
        }
    }
    said
}

/// Each thing that the user said is in the `request`: whole or, once they have said too much, as a pointer.
///
/// It returns how many things are only pointed to.
pub fn check(request: &Request, records: &[Record], smallest_window: Tokens) -> usize {
    let messages = request.entries.iter().filter_map(Entry::message).map(|message| &*message.text);
    let results = request.entries.iter().filter_map(Entry::round).flat_map(|round| round.results());
    let texts: Vec<&str> = messages.chain(results.map(|result| &*result.outcome.text)).collect();
    let said = said(records);
    let mut missing = said.clone();
    missing.retain(|(_, words)| !texts.iter().any(|text| text.contains(words)));
    if missing.is_empty() {
        return 0;
    }

    // The budget is a tenth of what the reserve leaves, by a count that may be twice the estimate.
    // A message that was taken back has used up its share meanwhile.
    let ever_said = records.chunks(1).flat_map(self::said);
    let cost: Tokens = ever_said.map(|(_, words)| estimate(words) + 40).sum();
    assert!(cost > smallest_window / 30, "words gave way within their budget: {missing:?}");
    for (number, words) in &missing {
        assert!(points_to(texts[0], *number), "item {number} is lost: {words}\n{}", texts[0]);
    }
    missing.len()
}

fn points_to(summary: &str, item: u64) -> bool {
    let mut lists = summary.lines().filter_map(|line| line.strip_prefix("[Left out, for you to recall: item "));
    let is_named = summary.contains(&format!("recall item {item} for all of it"))
        || lists.any(|list| list.trim_end_matches(']').split(", item ").any(|number| number == item.to_string()));
    let ranges = summary.split(" more from item ").skip(1).filter_map(|rest| {
        let [first, "through", last] = rest.split(' ').take(3).collect::<Vec<_>>()[..] else { return None };
        Some(first.parse::<u64>().ok()?..=last.parse().ok()?)
    });
    is_named || ranges.into_iter().any(|range| range.contains(&item))
}
