//! The `session/update`s that tell an editor of the engine's events.

use crystal_state::front_end::{ApprovalAsk, CommandInfo, Event, Replayed, StatusBar};
use crystal_state::image::MARKER_PREFIX;
use crystal_state::mode::Mode;
use crystal_state::request::Delta;
use crystal_state::todo::Todo;
use crystal_state::usage::UsageReport;
use serde_json::{Value, json};

use super::calls::{self, Calls};
use super::markdown;
use crate::words;

/// Turns one session's events into updates, and holds them until they are sent.
#[derive(Default)]
pub struct Updates {
    pub mode: Mode,
    calls: Calls,
    last: Said,
    pending: Vec<Value>,
}

/// What the editor's message ends with. It joins chunks as they are, so a change of voice needs a blank line.
#[derive(Clone, Copy, Default, PartialEq)]
enum Said {
    #[default]
    Nothing,
    PartOfAReply,
    Paragraph,
}

impl Updates {
    pub fn take(&mut self) -> Vec<Value> {
        std::mem::take(&mut self.pending)
    }

    pub fn adopt(&mut self, chrome: &StatusBar) {
        self.mode = chrome.mode;
        self.calls.workspace.clone_from(&chrome.workspace);
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn follow(&mut self, event: &Event) {
        match event {
            Event::StreamReceived(Delta::Text(text)) => self.say(text, Said::PartOfAReply),
            Event::StreamReceived(Delta::Reasoning(text)) => self.chunk("agent_thought_chunk", text),
            Event::ModelRoundClosed(_) if self.last == Said::PartOfAReply => self.last = Said::Paragraph,
            Event::RetryScheduled { attempt, of, delay, error } => {
                if self.last == Said::PartOfAReply {
                    self.remark("That reply broke off and is discarded.");
                }
                self.remark(&format!("**Retry {attempt} of {of}** in {}: {error}", words::duration(*delay)));
            }
            Event::ToolCallsIssued(calls) => {
                for call in calls {
                    let fields = self.calls.issued(call);
                    self.push_call(fields);
                }
            }
            Event::ChromeChanged(chrome) => {
                if chrome.mode != self.mode {
                    self.push("current_mode_update", json!({ "currentModeId": chrome.mode }));
                }
                self.adopt(chrome);
            }
            Event::SlashCommandsChanged(commands) => {
                let commands =
                    Value::from_iter(commands.iter().filter(|command| command.listed_in_editors).map(command));
                self.push("available_commands_update", json!({ "availableCommands": commands }));
            }
            Event::TodosChanged(todos) => {
                self.push("plan", json!({ "entries": Value::from_iter(todos.iter().map(plan_entry)) }));
            }
            Event::UsageChanged(report) => self.push("usage_update", usage(report)),
            Event::HistoryReplayed { earlier, items } => self.replay(*earlier, items),
            Event::CallStarted { call, .. } => self.update_call(|calls| calls.started(call)),
            Event::CallProgressed { call, output } => self.update_call(|calls| calls.progressed(call, output)),
            Event::SubagentProgressed { call, event } => {
                self.update_call(|calls| calls.subagent_progressed(call, event))
            }
            Event::ToolResultsReceived(finished) => {
                finished.iter().for_each(|call| self.update_call(|calls| calls.finished(call)));
            }
            Event::NoteWritten(text) => self.remark(text),
            Event::ErrorWritten(text) | Event::AttachFailed(text) => self.remark(&markdown::error(text)),
            Event::TurnFinished(turn) => turn.reason.iter().for_each(|reason| self.remark(&markdown::error(reason))),
            Event::Compacted { summary } => self.remark(&markdown::compacted(summary.as_deref())),
            Event::SideQuestionAnswered { answer, .. } => self.remark(answer),
            Event::SessionStarted(id) => {
                self.remark(&format!("This goes on as the session `{id}`. Load that one to come back to it."));
            }
            Event::HelpRequested(commands) => self.remark(&markdown::help(commands)),
            Event::StatusReported(status) => self.remark(&markdown::status(status)),
            Event::ToolsListed(tools) => self.remark(&markdown::tools(tools)),
            Event::JobsListed(jobs) => {
                self.remark(&markdown::list(jobs.iter().map(|job| format!("Job {}: {}", job.id, job.command))));
            }
            // An editor has its own title, status line and way to copy.
            Event::NameChanged(_) | Event::JobCountChanged(_) | Event::CopyRequested(_) => {}
            Event::ChangesListed(files) => self.remark(&markdown::changes(files)),
            Event::TodosListed(todos) => self.remark(&markdown::todos(todos)),
            Event::SessionsListed { sessions, .. } => self.remark(&markdown::sessions(sessions)),
            // `EditorSession` and `PromptRequest` handle these.
            Event::ImageAttached { .. } | Event::Settled | Event::LaunchFailed(_) | Event::Closed { .. } => {}
            // An editor keeps its own input box and thread, and the protocol has no word for the rest.
            Event::PreferencesChanged { .. }
            | Event::PromptHistoryLoaded(_)
            | Event::ImageHistoryInvalidated
            | Event::ActivityChanged(_)
            | Event::UserMessageSent(_)
            | Event::TurnStarted
            | Event::ModelRoundOpened
            | Event::StreamReceived(Delta::Call(_))
            | Event::ModelRoundClosed(_)
            | Event::CallUnderReview { .. }
            | Event::QueueChanged(_)
            | Event::DraftReturned(_)
            | Event::ConversationCleared => {}
        }
    }

    fn update_call(&mut self, update: impl FnOnce(&mut Calls) -> Option<Value>) {
        if let Some(fields) = update(&mut self.calls) {
            self.push("tool_call_update", fields);
        }
    }

    /// A paragraph of Crystal's own.
    pub fn remark(&mut self, text: &str) {
        self.say(text, Said::Paragraph);
    }

    pub fn end_prompt(&mut self) {
        self.last = Said::Nothing;
    }

    /// The call that `ask` is about. It has no id if it is a subagent's, which the editor has not been told of.
    pub fn approval(&self, ask: &ApprovalAsk) -> Value {
        self.calls.approval(ask)
    }

    /// Makes up a tool call, as the protocol asks permission for nothing else. Returns its id.
    pub fn begin_stand_in(&mut self, mut fields: Value) -> String {
        let id = self.calls.new_id();
        fields["toolCallId"] = id.clone().into();
        self.push_call(fields);
        id
    }

    pub fn end_stand_in(&mut self, id: &str, success: bool) {
        self.push("tool_call_update", json!({ "toolCallId": id, "status": calls::status(success) }));
    }

    fn replay(&mut self, earlier: u64, items: &[Replayed]) {
        if earlier > 0 {
            self.remark(&words::not_replayed(earlier));
        }
        for item in items {
            match item {
                Replayed::Message(message) => {
                    self.chunk("user_message_chunk", &message.text.replace(MARKER_PREFIX, ""));
                    self.end_prompt();
                }
                Replayed::Reply(reply) => {
                    self.chunk("agent_thought_chunk", &reply.reasoning());
                    self.remark(&reply.text());
                }
                Replayed::Call(finished) | Replayed::Command(finished) => {
                    let fields = self.calls.issued(&finished.call);
                    self.push_call(fields);
                    self.update_call(|calls| calls.finished(finished));
                }
                Replayed::Compacted => self.remark(&markdown::compacted(None)),
            }
        }
        self.end_prompt();
    }

    fn say(&mut self, text: &str, said: Said) {
        if !text.is_empty() {
            let joins = self.last == Said::Nothing || (self.last, said) == (Said::PartOfAReply, Said::PartOfAReply);
            self.chunk("agent_message_chunk", &[if joins { "" } else { "\n\n" }, text].concat());
            self.last = said;
        }
    }

    fn chunk(&mut self, kind: &str, text: &str) {
        if !text.is_empty() {
            self.push(kind, json!({ "content": { "type": "text", "text": text } }));
        }
    }

    fn push_call(&mut self, fields: Value) {
        self.last = Said::Nothing;
        self.push("tool_call", fields);
    }

    pub fn push(&mut self, kind: &str, mut fields: Value) {
        fields["sessionUpdate"] = kind.into();
        self.pending.push(fields);
    }
}

fn command(CommandInfo { name, arguments, summary, .. }: &CommandInfo) -> Value {
    let input = (!arguments.is_empty()).then(|| json!({ "hint": arguments }));
    json!({ "name": name, "description": summary, "input": input })
}

fn plan_entry(Todo { content, status }: &Todo) -> Value {
    json!({ "content": content, "status": status, "priority": "medium" })
}

fn usage(report: &UsageReport) -> Value {
    let cost = report.session.and_then(|usage| usage.cost).map(|amount| json!({ "amount": amount, "currency": "USD" }));
    json!({ "used": report.context, "size": report.window, "cost": cost })
}
