//! What the commands that only report something say, in the Markdown that an editor shows.

use crystal_state::front_end::{CommandInfo, Event};
use crystal_state::session::Header;
use crystal_state::tool::{Todo, TodoStatus};

use crate::words;

/// An editor has its own way to do these, or could not follow them.
const TERMINAL_COMMANDS: [&str; 9] =
    ["attach", "cd", "clear", "fork", "quit", "resume", "sessions", "space", "verbose"];

pub fn suits_an_editor(command: &&CommandInfo) -> bool {
    !TERMINAL_COMMANDS.contains(&command.name.as_str())
}

pub fn remark(event: &Event) -> Option<String> {
    Some(match event {
        Event::NoteWritten(text) => text.clone(),
        Event::ErrorWritten(text) => format!("**Error:** {text}"),
        Event::RetryScheduled { attempt, of, delay, error } => {
            format!("**Retry {attempt} of {of}** in {}: {error}", words::duration(*delay))
        }
        Event::Compacted { summary: Some(summary) } => format!("**Earlier context**\n\n{summary}"),
        Event::Compacted { summary: None } => "Compacted context".into(),
        Event::SideQuestionAnswered { answer, .. } => answer.to_string(),
        Event::SessionStarted(id) => format!("This goes on as the session `{id}`. Load that one to come back to it."),
        Event::HelpRequested(commands) => list(commands.iter().filter(suits_an_editor).map(command)),
        Event::StatusReported(status) => {
            list(words::status(status, None).map(|(name, value)| format!("**{name}:** {value}")))
        }
        Event::ToolsListed(tools) => {
            list(tools.iter().map(|tool| format!("`{}`: {}", tool.name, words::purpose(tool))))
        }
        Event::TodosListed(todos) if todos.is_empty() => "No todos".into(),
        Event::TodosListed(todos) => list(todos.iter().map(todo)),
        Event::SessionsListed { sessions, .. } if sessions.is_empty() => "No saved sessions".into(),
        Event::SessionsListed { sessions, .. } => {
            list(sessions.iter().map(|Header { id, preview, .. }| format!("`{id}`: {preview}")))
        }
        _ => return None,
    })
}

fn command(CommandInfo { name, arguments, summary }: &CommandInfo) -> String {
    format!("`{}`: {summary}", format!("/{name} {arguments}").trim_end())
}

fn todo(Todo { content, status }: &Todo) -> String {
    format!("[{}] {content}", if *status == TodoStatus::Completed { 'x' } else { ' ' })
}

pub fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

/// A code block that nothing in `text` can end.
pub fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end_matches('\n'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fence_is_longer_than_any_inside_it() {
        assert_eq!(fenced("a `b`\n"), "```\na `b`\n```");
        assert_eq!(fenced("````\n# c"), "`````\n````\n# c\n`````");
    }
}
