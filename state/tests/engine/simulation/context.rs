//! What a request still tells the model, whatever was summarised or cleared.

use super::setup::{SUBFOLDER_FILE, SUBFOLDER_RULE};
use crate::bench::*;

fn messages(request: &Request) -> impl Iterator<Item = &str> {
    request.entries.iter().filter_map(Entry::message).map(|message| &*message.text)
}

/// The instructions of the subfolder are there, or else the name of their file.
pub fn check_instructions(request: &Request) {
    let has_them = messages(request).any(|text| text.contains(SUBFOLDER_RULE) || text.contains(SUBFOLDER_FILE));
    assert!(has_them, "the instructions of a subfolder are lost");
}

/// Each call since the last summary is there whole or as its line, and the newest round is whole.
pub fn check_calls(request: &Request, records: &[Record]) {
    let tail_of = |record: &Record| if let Item::Summary(summary) = &record.item { Some(summary.tail) } else { None };
    let tail = records.iter().rev().find_map(tail_of).unwrap_or(1);
    let newest_reply = records.iter().rfind(|record| matches!(record.item, Item::Reply(_))).map(|record| record.number);
    let whole = Vec::from_iter(request.entries.iter().filter_map(Entry::round).flat_map(Round::results));
    let mut is_round_kept = false;
    for Record { number, item, .. } in &records[tail as usize - 1..] {
        is_round_kept |= matches!(item, Item::Reply(_));
        let Item::Result(result) = item else { continue };
        if is_round_kept && !whole.iter().any(|kept| kept.call == result.call) {
            assert!(Some(*number) < newest_reply, "the newest round was cleared");
            let line = format!("[cleared {number}] ");
            assert!(messages(request).any(|text| text.contains(&line)), "the result in item {number} left no line");
        }
    }
}

/// The ledger lists the command that ended last if that failed, and otherwise does not.
pub fn check_ledger(ledger: &str, (command, has_failed): &(String, bool)) {
    let is_listed = ledger.lines().any(|line| line.starts_with("- (item ") && line.ends_with(&format!("): {command}")));
    assert_eq!(is_listed, *has_failed, "the ledger is wrong about `{command}`:\n{ledger}");
}
