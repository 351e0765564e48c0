//! What the commands that only report something say, in the Markdown that an editor shows.

use crystal_state::front_end::{CommandInfo, Event};
use crystal_state::tool::{Todo, TodoStatus};

use crate::words;

/// Of a session in a list.
pub const TITLE_LENGTH: usize = 120;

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
        Event::HelpRequested(commands) => {
            list(commands.iter().filter(|command| command.listed_in_editors).map(command))
        }
        Event::StatusReported(status) => {
            list(words::status(status, None).map(|(name, value)| format!("**{name}:** {value}")))
        }
        Event::ToolsListed(tools) => {
            list(tools.iter().map(|tool| format!("`{}`: {}", tool.name, words::purpose(tool))))
        }
        Event::TodosListed(todos) if todos.is_empty() => "No todos".into(),
        Event::TodosListed(todos) => list(todos.iter().map(todo)),
        Event::SessionsListed { sessions, .. } if sessions.is_empty() => "No saved sessions".into(),
        Event::SessionsListed { sessions, .. } => list(
            sessions.iter().map(|header| format!("`{}`: {}", header.id, words::session_title(header, TITLE_LENGTH))),
        ),
        _ => return None,
    })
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
