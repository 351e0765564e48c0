//! Tool calls as an editor shows them: a title, a kind, places, live output and diffs.

use std::path::{Path, PathBuf};

use crystal_io::path::expand_tilde;
use crystal_state::change::Diff;
use crystal_state::conversation::{Call, ToolResult};
use crystal_state::front_end::{ApprovalAsk, Event};
use crystal_state::text::{fenced, preview, push_keeping_end};
use crystal_state::tool::{Fact, Invocation};
use serde_json::{Value, json};

use crate::printable::{printable, revealed};
use crate::words;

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
    call: Call,
    output: String,
}

impl Calls {
    pub fn new_id(&mut self) -> String {
        self.issued += 1;
        format!("call-{}", self.issued)
    }

    pub fn issued(&mut self, call: &Call) -> Value {
        let (id, mut fields) = (self.new_id(), self.describe(call));
        fields["toolCallId"] = id.clone().into();
        self.running.push(Running { id, call: call.clone(), output: String::new() });
        fields
    }

    /// What `event` changes of the calls that are running.
    pub fn follow(&mut self, event: &Event) -> Vec<Value> {
        let update = match event {
            Event::CallStarted { call, .. } => {
                self.find(call).map(|Running { id, .. }| json!({ "toolCallId": id, "status": "in_progress" }))
            }
            Event::CallProgressed { call, output } => self.find(call).map(|running| running.progress(output)),
            Event::ChildProgressed { call, event } if let Event::ToolCallsIssued(calls) = &**event => {
                let titles: String =
                    calls.iter().map(|call| title(call, Invocation::parse(call).ok().as_ref()) + "\n").collect();
                self.find(call).map(|running| running.progress(&titles))
            }
            Event::ToolResultsReceived(results) => return results.iter().filter_map(|it| self.finished(it)).collect(),
            _ => None,
        };
        Vec::from_iter(update)
    }

    /// All that the user would be approving, with hidden characters made visible.
    pub fn approval(&self, ApprovalAsk { call, invocation, diff, concern }: &ApprovalAsk) -> Value {
        let mut content = Vec::from_iter(concern.warning.iter().map(|warning| text(&revealed(warning))));
        match (invocation, diff) {
            (Invocation::Write { path, .. } | Invocation::Edit { path, .. }, Some(diff)) => {
                content.extend(diffs(&self.locate(path), &revealed(&diff.hunks)));
            }
            (Invocation::Extension { arguments, .. }, _) => content.push(code(&revealed(&format!("{arguments:#}")))),
            _ => content.push(code(&revealed(&invocation.subject()))),
        }
        let mut fields = self.describe(call);
        fields["title"] = title(call, Some(invocation)).into();
        fields["content"] = content.into();
        if let Some(running) = self.running.iter().find(|running| running.call == *call) {
            fields["toolCallId"] = running.id.clone().into();
        }
        fields
    }

    fn describe(&self, call: &Call) -> Value {
        let invocation = Invocation::parse(call).ok();
        let (kind, location) = match &invocation {
            Some(Invocation::Read { path, offset, .. }) => ("read", Some((path, *offset))),
            Some(Invocation::Write { path, .. } | Invocation::Edit { path, .. }) => ("edit", Some((path, None))),
            Some(Invocation::List { .. } | Invocation::Skill { .. }) => ("read", None),
            Some(Invocation::Glob { .. } | Invocation::Grep { .. } | Invocation::Recall { .. }) => ("search", None),
            Some(Invocation::Bash { .. } | Invocation::Job { .. }) => ("execute", None),
            Some(Invocation::TodoWrite { .. } | Invocation::Agent { .. }) => ("think", None),
            _ => ("other", None),
        };
        let location = location.map(|(path, line)| place(&self.locate(path), line));
        json!({
            "title": title(call, invocation.as_ref()),
            "kind": kind,
            "status": "pending",
            "locations": Value::from_iter(location),
            "rawInput": serde_json::from_str::<Value>(&call.arguments).ok(),
        })
    }

    fn finished(&mut self, ToolResult { call, outcome, .. }: &ToolResult) -> Option<Value> {
        let Running { id, .. } = self.running.remove(self.running.iter().position(|it| it.call.id == *call)?);
        let changes =
            outcome.facts.iter().filter_map(|fact| if let Fact::Changed(it) = fact { Some(it) } else { None });
        let mut content: Vec<Value> = changes.clone().flat_map(|it| diffs(&it.path, &it.diff.hunks)).collect();
        // The text of a change only repeats its diff.
        if content.is_empty() {
            content.insert(0, code(&printable(&outcome.text)));
        }
        let mut fields = json!({ "toolCallId": id, "status": status(outcome.success), "content": content });
        let locations: Vec<Value> = changes.map(|change| place(&change.path, first_line(&change.diff))).collect();
        if !locations.is_empty() {
            fields["locations"] = locations.into();
        }
        Some(fields)
    }

    fn find(&mut self, id: &str) -> Option<&mut Running> {
        self.running.iter_mut().find(|running| *running.call.id == *id)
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

fn title(call: &Call, invocation: Option<&Invocation>) -> String {
    let subject = invocation.map(|it| preview(&revealed(&it.subject()), TITLE_LENGTH)).unwrap_or_default();
    match invocation {
        Some(Invocation::Bash { .. }) => subject,
        Some(Invocation::Extension { name, .. }) => format!("{} {subject}", words::tool(name)),
        _ => format!("{} {subject}", words::tool(&call.name)).trim_end().into(),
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
