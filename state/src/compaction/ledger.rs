//! The end of every summary, which no model writes: it is rebuilt from facts each time.

use std::fmt::Write;

use crate::scope::Scope;
use crate::text::preview;
use crate::todo::TodoStatus;
use crate::tokens::{Tokens, estimate};

const LINE_LENGTH: usize = 240;
const LARGEST_SECTION: Tokens = 2_000;

pub fn write(scope: &Scope) -> String {
    let facts = &scope.conversation.facts;
    let files = facts.changes.iter().rev().map(|change| {
        let path = change.path.strip_prefix(&scope.shared.setup.workspace.path).unwrap_or(&change.path);
        format!(
            "{}{}",
            path.display(),
            match (&change.before, &change.after) {
                (_, None) => " (deleted)",
                (None, _) => " (created)",
                _ => "",
            }
        )
    });
    let todos = facts.todos.iter().filter_map(|todo| match todo.status {
        TodoStatus::Pending => Some(todo.content.clone()),
        TodoStatus::InProgress => Some(format!("(in progress) {}", todo.content)),
        TodoStatus::Completed => None,
    });
    let jobs = scope.shared.jobs.running.iter().map(|(id, command)| format!("job {id}: {command}"));
    let sections = [
        ("Files changed, latest first", files.collect::<Vec<_>>()),
        ("Open todos", todos.collect()),
        ("Running jobs", jobs.collect()),
        ("Skills loaded (load again if needed)", facts.skills.iter().cloned().collect()),
    ];

    let budget = (scope.window().usable() / 40).min(LARGEST_SECTION);
    let mut ledger = String::from("## Ledger\n");
    for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        let _ = writeln!(ledger, "{title}:");
        let mut spent = 0;
        for (index, line) in lines.iter().map(|line| preview(line, LINE_LENGTH)).enumerate() {
            spent += estimate(&line) + 2;
            if index > 0 && spent > budget {
                let _ = writeln!(ledger, "- and {} more", lines.len() - index);
                break;
            }
            let _ = writeln!(ledger, "- {line}");
        }
        ledger.push('\n');
    }
    ledger + "Nothing is lost: `recall` searches all that was said and done by `query`, and returns any `item` whole."
}
