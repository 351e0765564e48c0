//! What the commands that only report something say, in the Markdown that an editor shows.

use crystal_state::change::{Change, Diff};
use crystal_state::front_end::{CommandInfo, Status, ToolInfo};
use crystal_state::session::Header;
use crystal_state::text::fenced;
use crystal_state::todo::{Todo, TodoStatus};

use crate::words;

/// Of a session in a list.
pub const TITLE_LENGTH: usize = 120;

pub fn error(text: &str) -> String {
    format!("**Error:** {text}")
}

pub fn compacted(summary: Option<&str>) -> String {
    summary.map_or("Compacted context".into(), |summary| format!("**Earlier context**\n\n{summary}"))
}

pub fn help(commands: &[CommandInfo]) -> String {
    list(commands.iter().filter(|command| command.listed_in_editors).map(command))
}

pub fn status(status: &Status) -> String {
    list(words::status(status, None).map(|(name, value)| format!("**{name}:** {value}")))
}

pub fn tools(tools: &[ToolInfo]) -> String {
    list(tools.iter().map(|tool| format!("`{}`: {}", tool.name, words::purpose(tool))))
}

pub fn todos(todos: &[Todo]) -> String {
    if todos.is_empty() { "No todos".into() } else { list(todos.iter().map(todo)) }
}

pub fn sessions(sessions: &[Header]) -> String {
    if sessions.is_empty() {
        return "No saved sessions".into();
    }
    list(sessions.iter().map(|header| format!("`{}`: {}", header.id, words::session_title(header, TITLE_LENGTH))))
}

pub fn changes(files: &[Change]) -> String {
    let file = |file: &Change| {
        let Diff { hunks, added, removed } = &file.diff;
        let heading = format!("`{}` {}, +{added} -{removed}", file.path.display(), words::what_became_of(file));
        if hunks.is_empty() { heading } else { format!("{heading}\n\n{}", fenced(hunks).replacen('\n', "diff\n", 1)) }
    };
    files.iter().map(file).collect::<Vec<_>>().join("\n\n")
}

fn command(CommandInfo { name, arguments, summary, .. }: &CommandInfo) -> String {
    format!("`{}`: {summary}", format!("/{name} {arguments}").trim_end())
}

fn todo(Todo { content, status }: &Todo) -> String {
    format!("[{}] {content}", if *status == TodoStatus::Completed { 'x' } else { ' ' })
}

pub fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}
