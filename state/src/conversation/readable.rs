//! Items as text, for `recall` and for searches.

use serde_json::Value;

use super::{Author, Call, Content, Item};
use crate::text::preview;
use crate::tool::Invocation;
use crate::tool::builtin::recall;

/// The most characters of its subject that the brief form of a call has.
const BRIEF_LENGTH: usize = 80;

impl Item {
    /// What kind of item this is, in a few words. A result is described by its `call`, if that is known.
    pub fn label(&self, call: Option<&Call>) -> String {
        match self {
            Self::Message(message) if message.author == Author::Engine => "notice".into(),
            Self::Message(_) => "user".into(),
            Self::Reply(_) => "agent".into(),
            Self::Result(result) => {
                let kind = if result.outcome.success { "result" } else { "failure" };
                format!("{kind} of {}", call.map_or(result.name.to_string(), Call::brief))
            }
            Self::Changes(_) => "changed files".into(),
            Self::Command(_) => "command of the user's".into(),
            Self::Summary(_) => "summary".into(),
            Self::Revision(_) => "revision".into(),
            Self::Charge(_) => "charge".into(),
        }
    }

    /// The text that `recall` searches and returns. What only repeats other items is left out of it: the calls and
    /// results of `recall` itself, and the words that a summary quotes.
    pub fn readable(&self) -> Option<String> {
        Some(match self {
            Self::Message(message) => message.text.to_string(),
            Self::Reply(reply) => {
                let parts = reply.parts.iter().filter_map(|part| match &part.content {
                    Content::Text(text) | Content::Reasoning(text) => Some(text.to_string()),
                    Content::Call(call) => (*call.name != *recall::NAME).then(|| call.readable()),
                });
                parts.collect::<Vec<_>>().join("\n")
            }
            Self::Result(result) if *result.name == *recall::NAME => return None,
            Self::Result(result) => result.outcome.text.to_string(),
            // A diff may show a file that the model is not allowed to read, so only the paths are given.
            Self::Changes(_) => self.changed_files().iter().map(|file| format!("{}\n", file.path.display())).collect(),
            Self::Command(command) => format!("$ {}\n{}", command.command, command.outcome.text),
            Self::Summary(summary) => format!("{}\n\n{}", summary.text, summary.ledger),
            Self::Revision(_) | Self::Charge(_) => return None,
        })
    }

    /// What the user and the agent said to each other in this item. It is empty for most.
    pub fn spoken(&self) -> String {
        match self {
            Self::Message(message) if message.author != Author::Engine => message.text.to_string(),
            Self::Reply(reply) => reply.text(),
            Self::Result(result) => result.outcome.users_words().collect::<Vec<_>>().join("\n"),
            Self::Command(command) => command.command.to_string(),
            Self::Message(_) | Self::Changes(_) | Self::Summary(_) | Self::Revision(_) | Self::Charge(_) => {
                String::new()
            }
        }
    }
}

impl Call {
    /// The tool and what the call is about, on one short line.
    pub fn brief(&self) -> String {
        let subject =
            Invocation::parse(&self.name, &self.arguments).map(|invocation| invocation.tool().heading().subject);
        format!("{} {}", self.name, preview(&subject.unwrap_or_default(), BRIEF_LENGTH)).trim_end().into()
    }

    /// The name, then each argument with its strings unescaped.
    fn readable(&self) -> String {
        let Ok(Value::Object(arguments)) = serde_json::from_str(&self.arguments) else {
            return format!("{} {}", self.name, self.arguments);
        };
        let lines = arguments.iter().map(|(name, value)| match value {
            Value::String(text) => format!("\n{name}: {text}"),
            value => format!("\n{name}: {value}"),
        });
        format!("calls {}{}", self.name, lines.collect::<String>())
    }
}
