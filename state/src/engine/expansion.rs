//! The inline commands of a custom command. Each is judged and run as a model's call would be.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::Input;
use crate::call::{ActiveCall, Pace};
use crate::conversation::Call;
use crate::extension::Piece;
use crate::front_end::{Event, IssuedCall};
use crate::scope::Scope;
use crate::tool::builtin::bash::Bash;
use crate::tool::{Allowance, Invocation, Operation};

/// A message that waits for the output of its inline commands.
pub struct Expansion {
    /// What the user entered, which they get back if a command does not run.
    line: String,
    text: String,
    pieces: VecDeque<Piece>,
    /// The whole text, once every command has run.
    pub message: Option<String>,
    /// `None` once the message is complete or given up.
    running: Option<ActiveCall>,
    is_cancelled: bool,
}

impl Expansion {
    pub fn start(scope: &mut Scope, line: String, pieces: Vec<Piece>) -> Self {
        let mut expansion = Self {
            line,
            text: String::new(),
            pieces: pieces.into(),
            message: None,
            running: None,
            is_cancelled: false,
        };
        expansion.proceed(scope);
        expansion
    }

    pub fn is_done(&self) -> bool {
        self.running.is_none()
    }

    pub fn handle(&mut self, scope: &mut Scope, input: &Input) {
        if let Some(call) = &mut self.running {
            call.handle(scope, input);
            self.proceed(scope);
        }
    }

    pub fn cancel(&mut self, scope: &mut Scope) {
        self.is_cancelled = true;
        if let Some(call) = &mut self.running {
            call.cancel(scope);
            self.proceed(scope);
        }
    }

    fn proceed(&mut self, scope: &mut Scope) {
        loop {
            if let Some(call) = self.running.take_if(|call| call.is_ready_to_record()) {
                let finished = call.into_finished();
                let has_ended = finished.outcome.exit_status().is_some() && !self.is_cancelled;
                self.text += finished.outcome.text.trim_end();
                scope.emit(Event::ToolResultsReceived(vec![finished]));
                if !has_ended {
                    scope.shared.error("Nothing was sent, as an inline command did not run to its end.");
                    return scope.emit(Event::DraftReturned(self.line.clone()));
                }
            }
            match &mut self.running {
                Some(call) if matches!(call.pace(), Pace::WaitsForItsTurn) => call.take_turn(scope),
                Some(_) => return,
                None => match self.pieces.pop_front() {
                    Some(Piece::Text(text)) => self.text += &text,
                    Some(Piece::Inline(command)) => self.running = Some(call(scope, &command)),
                    None => return self.message = Some(std::mem::take(&mut self.text)),
                },
            }
        }
    }
}

fn call(scope: &mut Scope, command: &str) -> ActiveCall {
    let invocation = Invocation::Operation(Operation::Bash(Bash::plain(command.into())));
    let id = format!("inline_{}", scope.shared.new_task_id().0).into();
    let written = Call { id, name: invocation.name().into(), arguments: invocation.arguments().to_string().into() };
    let issued = Arc::new(IssuedCall::new(written, Some(&invocation)));
    scope.emit(Event::ToolCallsIssued(vec![issued.clone()]));
    let allowance = Allowance { tokens: scope.window().usable() / 10 };
    ActiveCall::start(scope, issued, invocation, allowance)
}
