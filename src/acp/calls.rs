//! Tool calls as an editor shows them: a title, a kind, places, live output and diffs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crystal_io::path::expand_tilde;
use crystal_state::change::Diff;
use crystal_state::front_end::{ApprovalAsk, Event, FinishedCall, IssuedCall};
use crystal_state::text::{fenced, preview, push_keeping_end};
use crystal_state::tool::{Detail, ToolKind};
use serde_json::{Value, json};

use crate::printable::{printable, revealed};

/// Each update replaces a call's content, so only the end of a running command's output is sent.
const LIVE_BYTES: usize = 4_096;
const TITLE_LENGTH: usize = 200;

#[derive(Default)]
pub struct Calls {
    pub workspace: PathBuf,
    running: Vec<Running>,
    issued: u64,
}

struct Running {
    /// A model's own ids can come round again in a long session.
    id: String,
    call: Arc<IssuedCall>,
    output: String,
}

impl Calls {
    pub fn new_id(&mut self) -> String {
        self.issued += 1;
        format!("call-{}", self.issued)
    }

    pub fn issued(&mut self, call: &Arc<IssuedCall>) -> Value {
        let (id, mut fields) = (self.new_id(), self.describe(call));
        fields["toolCallId"] = id.clone().into();
        self.running.push(Running { id, call: call.clone(), output: String::new() });
        fields
    }

    pub fn started(&mut self, call: &str) -> Option<Value> {
        self.find(call).map(|Running { id, .. }| json!({ "toolCallId": id, "status": "in_progress" }))
    }

    pub fn progressed(&mut self, call: &str, output: &str) -> Option<Value> {
        self.find(call).map(|running| running.progress(output))
    }

    /// A subagent's calls show as its output.
    pub fn subagent_progressed(&mut self, call: &str, event: &Event) -> Option<Value> {
        let Event::ToolCallsIssued(calls) = event else { return None };
        self.progressed(call, &calls.iter().map(|call| title(call) + "\n").collect::<String>())
    }

    /// All that the user would be approving, with hidden characters made visible.
    pub fn approval(&self, ApprovalAsk { call, previews, concern, .. }: &ApprovalAsk) -> Value {
        let mut content = Vec::from_iter(concern.warning.iter().map(|warning| text(&revealed(warning))));
        content.extend(previews.iter().flat_map(|preview| diffs(&preview.path, &revealed(&preview.diff.hunks))));
        match &call.heading.detail {
            Some(Detail::Input { text, .. }) => content.push(code(&revealed(text))),
            Some(Detail::Arguments(arguments)) => content.push(code(&revealed(&format!("{arguments:#}")))),
            _ if previews.is_empty() => content.push(code(&revealed(&call.heading.subject))),
            _ => {}
        }
        let mut fields = self.describe(call);
        fields["content"] = content.into();
        if let Some(running) = self.running.iter().find(|running| running.call == *call) {
            fields["toolCallId"] = running.id.clone().into();
        }
        fields
    }

    fn describe(&self, call: &IssuedCall) -> Value {
        let kind = match call.heading.kind {
            ToolKind::Read => "read",
            ToolKind::Search => "search",
            ToolKind::Fetch => "fetch",
            ToolKind::Edit => "edit",
            ToolKind::Run => "execute",
            ToolKind::Plan | ToolKind::Delegate => "think",
            ToolKind::Question | ToolKind::Other => "other",
        };
        let locations = call.heading.location.iter().map(|location| place(&self.locate(&location.path), location.line));
        json!({
            "title": title(call),
            "kind": kind,
            "status": "pending",
            "locations": Value::from_iter(locations),
            "rawInput": serde_json::from_str::<Value>(&call.written.arguments).ok(),
        })
    }

    pub fn finished(&mut self, FinishedCall { call, outcome, changes }: &FinishedCall) -> Option<Value> {
        let index = self.running.iter().position(|running| running.call.id() == call.id())?;
        let Running { id, .. } = self.running.remove(index);
        let edits: Vec<_> = changes.iter().filter(|change| !change.diff.hunks.is_empty()).collect();
        let mut content: Vec<Value> = edits.iter().flat_map(|edit| diffs(&edit.path, &edit.diff.hunks)).collect();
        // The text of an edit only repeats its diff.
        if content.is_empty() || call.heading.kind != ToolKind::Edit {
            content.insert(0, code(&printable(&outcome.text)));
        }
        let mut fields = json!({ "toolCallId": id, "status": status(outcome.success), "content": content });
        if !edits.is_empty() {
            fields["locations"] = edits.iter().map(|edit| place(&edit.path, first_line(&edit.diff))).collect();
        }
        Some(fields)
    }

    fn find(&mut self, id: &str) -> Option<&mut Running> {
        self.running.iter_mut().find(|running| **running.call.id() == *id)
    }

    fn locate(&self, path: &str) -> PathBuf {
        self.workspace.join(expand_tilde(path.as_ref())).components().collect()
    }
}

impl Running {
    fn progress(&mut self, output: &str) -> Value {
        push_keeping_end(&mut self.output, output, LIVE_BYTES);
        json!({ "toolCallId": self.id, "content": [code(&printable(&self.output))] })
    }
}

pub fn status(success: bool) -> &'static str {
    if success { "completed" } else { "failed" }
}

pub fn text(text: &str) -> Value {
    json!({ "type": "content", "content": { "type": "text", "text": text } })
}

fn code(content: &str) -> Value {
    text(&fenced(content))
}

fn title(call: &IssuedCall) -> String {
    let subject = preview(&revealed(&call.heading.subject), TITLE_LENGTH);
    match call.heading.detail {
        Some(Detail::Command { .. }) => subject,
        _ => format!("{} {subject}", call.title).trim_end().into(),
    }
}

fn place(path: &Path, line: Option<u64>) -> Value {
    json!({ "path": path.to_string_lossy(), "line": line.and_then(|line| u32::try_from(line).ok()) })
}

fn first_line(diff: &Diff) -> Option<u64> {
    Diff::hunk_starts(diff.hunks.lines().next()?).map(|(_, new)| new as u64)
}

/// The protocol wants the text before and after, so each hunk gives its own two sides.
fn diffs(path: &Path, hunks: &str) -> Vec<Value> {
    let mut sides: Vec<(Option<String>, String)> = Vec::new();
    let mut omissions = Vec::new();
    let mut lines = hunks.split_inclusive('\n').peekable();
    while let Some(mut line) = lines.next() {
        if lines.next_if(|next| next.starts_with("\\ No newline")).is_some() {
            line = line.trim_end_matches('\n');
        }
        match (line.split_at_checked(1), sides.last_mut()) {
            (Some(("@", header)), _) => sides.push(((!header.starts_with("@ -0,0")).then(String::new), String::new())),
            (Some(("\\", note)), _) => omissions.push(text(note.trim())),
            (Some((mark, line)), Some((old, new))) => {
                old.iter_mut().filter(|_| mark != "+").for_each(|old| old.push_str(line));
                new.extend((mark != "-").then_some(line));
            }
            _ => {}
        }
    }
    let diff = |(old, new)| json!({ "type": "diff", "path": path.to_string_lossy(), "oldText": old, "newText": new });
    sides.into_iter().map(diff).chain(omissions).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sides(hunks: &str) -> Value {
        diffs("/a".as_ref(), hunks).iter().map(|diff| json!([diff["oldText"], diff["newText"]])).collect()
    }

    #[test]
    fn each_hunk_gives_its_text_before_and_after() {
        let hunks = "@@ -1,2 +1,2 @@\n a\n-b\n+@@\n@@ -9 +9 @@\n-y\n\\ No newline at end of file\n+y\n";
        assert_eq!(sides(hunks), json!([["a\nb\n", "a\n@@\n"], ["y", "y\n"]]));
        assert_eq!(sides("@@ -0,0 +1 @@\n+new\n"), json!([[null, "new\n"]]));
    }

    #[test]
    fn a_diff_that_was_cut_says_so() {
        let shown = diffs("/a".as_ref(), "@@ -1,9 +1,9 @@\n-a\n\\ 17 more lines not shown\n");
        assert_eq!(shown.last(), Some(&text("17 more lines not shown")));
    }
}
