//! What the commands that only report something print.

use std::path::Path;

use crystal_io::terminal::{Color, Line, Style};
use crystal_state::front_end::{CommandInfo, ContextUse, JobInfo, Status, ToolInfo};
use crystal_state::id::SessionId;
use crystal_state::session::Header;
use crystal_state::text::{count, preview};
use crystal_state::todo::{Todo, TodoStatus};

use super::feed::card::output_line;
use super::layout::{Paragraph, clip, columns, last_rows, panel};
use super::theme::{ACCENT, DIM, GOOD, SPECIAL, WARNING, accent, bold, dim, margin, plain, styled};
use super::{Viewport, words};

const KEYS: [(&str, &str); 12] = [
    ("Enter", "Send, or queue during a turn"),
    ("Shift+Enter", "New line; so do Alt+Enter and Ctrl+J"),
    ("Esc", "Interrupt"),
    ("Shift+Tab", "Switch between Plan and Work"),
    ("Up, Ctrl+R", "Recall or search what you entered before"),
    ("@", "Attach a file"),
    ("!", "Run a command yourself"),
    ("Ctrl+G", "Edit the draft in $EDITOR"),
    ("Ctrl+V", "Attach the clipboard's image"),
    ("Ctrl+O", "Look back through the whole session"),
    ("Ctrl+B", "Move a running command to the background"),
    ("Ctrl+C", "Clear the draft, then interrupt, then quit"),
];

pub fn banner(workspace: &Path, viewport: &Viewport) -> Vec<Line> {
    let text = bold("Crystal") + dim(&format!(" {} · {}", env!("CARGO_PKG_VERSION"), viewport.path(workspace)));
    Paragraph::hanging(accent("◆ "), text).rows(viewport.width())
}

pub fn help(commands: &[CommandInfo], width: usize) -> Vec<Line> {
    let command = |command: &CommandInfo| {
        let arguments = if command.arguments.is_empty() { String::new() } else { format!("  {}", command.arguments) };
        (accent(&format!("/{}", command.name)), plain(&command.summary) + dim(&arguments))
    };
    let mut rows = vec![margin() + bold("Commands")];
    rows.extend(columns(commands.iter().map(command).collect(), width));
    rows.extend([Line::default(), margin() + bold("Keys")]);
    rows.extend(columns(KEYS.map(|(key, effect)| (accent(key), plain(effect))).into(), width));
    rows
}

pub fn tools(tools: &[ToolInfo], width: usize) -> Vec<Line> {
    let tool = |tool: &ToolInfo| {
        let purpose = words::purpose(tool);
        (accent(&tool.name), plain(&purpose) + dim(&format!(" {} tokens", words::tokens(tool.tokens))))
    };
    columns(tools.iter().map(tool).collect(), width)
}

/// Each job over the last lines that it printed.
pub fn jobs(jobs: &[JobInfo], width: usize) -> Vec<Line> {
    const LINES: usize = 3;
    let mut rows = Vec::new();
    for JobInfo { id, command, newest_output } in jobs {
        rows.push(clip(accent("● ") + bold(&format!("Job {id} ")) + plain(&preview(command, width)), width));
        let lines = newest_output.lines().filter(|line| !line.trim().is_empty());
        rows.extend(last_rows(lines.map(|line| clip(dim("  │ ") + output_line(DIM, line), width)).collect(), LINES));
    }
    rows.extend(Paragraph::indented(dim("/jobs stop takes a job's number, or all")).rows(width));
    rows
}

pub fn todos(todos: &[Todo], width: usize) -> Vec<Line> {
    let todo = |Todo { content, status }: &Todo| {
        let (mark, text) = match status {
            TodoStatus::Completed => (styled(GOOD, "✓ "), dim(content)),
            TodoStatus::InProgress => (accent("▸ "), bold(content)),
            TodoStatus::Pending => (dim("○ "), plain(content)),
        };
        Paragraph::hanging(margin() + mark, text).rows(width)
    };
    todos.iter().flat_map(todo).collect()
}

/// When a session was last used and how long it is, with its workspace if that is not plain.
pub fn session_facts(header: &Header, with_workspace: bool, viewport: &Viewport) -> String {
    let workspace = if with_workspace { format!(" · {}", viewport.path(&header.workspace)) } else { String::new() };
    format!("{} · {}{workspace}", words::ago(viewport.now.since(header.updated)), count(header.turns as usize, "turn"))
}

pub fn sessions(sessions: &[Header], current: &SessionId, all_workspaces: bool, viewport: &Viewport) -> Vec<Line> {
    let session = |header: &Header| {
        let (mark, note) = if header.id == *current { ("▸ ", " · current") } else { ("  ", "") };
        let facts = dim(&format!("  {}{note}", session_facts(header, all_workspaces, viewport)));
        let mut rows = Paragraph::hanging(accent(mark), accent(&header.id.0) + facts).rows(viewport.width());
        rows.push(clip(margin() + margin() + plain(&words::session_title(header, viewport.width())), viewport.width()));
        rows
    };
    sessions.iter().flat_map(session).collect()
}

pub fn status(status: &Status, viewport: &Viewport) -> Vec<Line> {
    panel("Status", viewport.width(), |width| {
        let facts = words::status(status, viewport.home.as_deref());
        let mut rows = columns(facts.map(|(name, value)| (dim(name), plain(&value))).collect(), width);
        rows.push(Line::default());
        rows.extend(context_bar(&status.context, width));
        rows
    })
}

/// Each part has a pattern as well as a colour, and at least a cell if it is there at all.
fn context_bar(context: &ContextUse, width: usize) -> Vec<Line> {
    let parts = [
        ("system", context.system, Style::colored(Color::Blue), "▓"),
        ("tools", context.tools, SPECIAL, "▒"),
        ("summary", context.summary, WARNING, "▚"),
        ("messages", context.messages, ACCENT, "█"),
        ("free", context.free, DIM, "░"),
    ];
    let window: f64 = parts.iter().map(|(_, tokens, ..)| *tokens as f64).sum();
    let (mut bar, mut legend) = (margin(), Line::default());
    for (name, tokens, style, pattern) in parts.into_iter().filter(|(_, tokens, ..)| *tokens > 0) {
        let cells = (tokens as f64 / window * (width - 2) as f64).ceil() as usize;
        bar += styled(style, &pattern.repeat(cells.min(width - bar.width())));
        legend +=
            styled(style, pattern) + plain(&format!("\u{a0}{name}\u{a0}")) + dim(&words::tokens(tokens)) + margin();
    }
    [bar].into_iter().chain(Paragraph::indented(legend).rows(width)).collect()
}
