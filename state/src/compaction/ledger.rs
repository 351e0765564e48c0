//! The end of every summary, which no model writes: it is rebuilt from facts each time.

use std::fmt::Write;

use super::{files, quotes};
use crate::Text;
use crate::conversation::{FailedCommand, Summary};
use crate::id::ItemNumber;
use crate::scope::Scope;
use crate::text::preview;
use crate::todo::{Todo, TodoStatus};
use crate::tokens::{Tokens, estimate};

const LINE_LENGTH: usize = 240;
const LARGEST_SECTION: Tokens = 2_000;
const CLOSING: &str = "Nothing is lost: `recall` searches all that was said and done by `query`, \
    returns any `item` whole, and outlines items `through` another.";

/// The summary that has a model's `text`, and stands in for the items before `tail` but for the `pinned` ones.
pub fn complete(scope: &Scope, text: Text, tail: ItemNumber, pinned: Vec<ItemNumber>) -> Summary {
    let summary = Summary { text, ledger: write(scope).into(), tail, pinned, ..Summary::default() };
    let sayings: Vec<_> = scope.conversation.facts.words.folded_into(&summary).collect();
    Summary { quotes: quotes::write(&sayings, scope.window().quotes()).into(), quoted: sayings.len(), ..summary }
}

fn write(scope: &Scope) -> String {
    let facts = &scope.conversation.facts;
    let budget = (scope.window().usable() / 40).min(LARGEST_SECTION);
    let files = files::lines(&facts.changes, &scope.shared.setup.workspace.path, budget);
    let failing = facts.commands.own_failures().rev().map(failure);
    let jobs = scope.shared.jobs.running.iter().map(|(id, job)| format!("job {id}: {}", job.command));
    let sections = [
        ("Files changed, latest first", files),
        ("Commands that failed and have not passed since, latest first", within(budget / 2, failing.collect())),
        ("Open todos", within(budget, open_todos(&facts.todos))),
        ("Running jobs", within(budget, jobs.collect())),
        ("Skills loaded (load again if needed)", within(budget, facts.skills.iter().cloned().collect())),
    ];

    let mut ledger = String::from("## Ledger\n");
    for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        let _ = writeln!(ledger, "{title}:\n- {}\n", lines.join("\n- "));
    }
    ledger + &instructions(scope) + CLOSING
}

fn failure(FailedCommand { item, end }: &FailedCommand) -> String {
    let fate = if end.timed_out { "timed out".into() } else { format!("exit status {}", end.status) };
    format!("(item {item}, {fate}): {}", end.command)
}

/// The instructions that had joined the conversation: whole while there is room, and then by name.
fn instructions(scope: &Scope) -> String {
    let (mut text, mut room, mut left_out) = (String::new(), scope.window().usable() / 20, Vec::new());
    for (path, section) in &scope.conversation.facts.instructions {
        match room.checked_sub(estimate(section)) {
            Some(rest) => {
                room = rest;
                let _ = writeln!(text, "{section}\n");
            }
            None => left_out.push(path.display().to_string()),
        }
    }
    if !left_out.is_empty() {
        let paths = within(scope.window().usable() / 80, left_out).join("\n- ");
        let _ = writeln!(text, "Instructions to read again before you work in their folders:\n- {paths}\n");
    }
    text
}

pub fn open_todos(todos: &[Todo]) -> Vec<String> {
    let open = todos.iter().filter_map(|todo| match todo.status {
        TodoStatus::Pending => Some(todo.content.clone()),
        TodoStatus::InProgress => Some(format!("(in progress) {}", todo.content)),
        TodoStatus::Completed => None,
    });
    open.collect()
}

/// The first of `lines`, as many more as `budget` holds, and a count of the rest.
fn within(budget: Tokens, lines: Vec<String>) -> Vec<String> {
    let (mut kept, mut spent) = (Vec::new(), 0);
    for line in lines.iter().map(|line| preview(line, LINE_LENGTH)) {
        spent += estimate(&line) + 2;
        if !kept.is_empty() && spent > budget {
            kept.push(format!("and {} more", lines.len() - kept.len()));
            break;
        }
        kept.push(line);
    }
    kept
}
