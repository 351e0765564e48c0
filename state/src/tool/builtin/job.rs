//! `job`: waiting for a command that runs in the background, typing into it, or stopping it.

use super::bash::{self, Bash};
use crate::Text;
use crate::tool::definition::*;

/// A terminal drops the rest of a longer line without a word.
const LONGEST_INPUT: usize = 4_000;

pub(crate) const BUILTIN: Builtin = Builtin {
    name: "job",
    title: "Job",
    offered: Offered::InWork,
    description: "Get a job's new output and status. Never poll: wait.",
    parameters: &[
        required("id", Shape::Count, ""),
        optional("wait", Shape::Count, "Most seconds to wait for its end, or for until"),
        optional("until", Shape::Text, "Regex to wait for in its output"),
        optional("input", Shape::Text, "Lines to type into a tty job; \\u0003 is Ctrl+C"),
        optional("stop", Shape::Switch, ""),
    ],
};

/// The arguments of a call of `job`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub id: u64,
    /// In seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Text>,
    #[serde(default)]
    pub stop: bool,
}

impl Job {
    pub fn waits(&self) -> bool {
        self.wait.is_some_and(|seconds| seconds > 0) || self.until.is_some()
    }

    /// The keys that `input` stands for. Enter follows it, unless it ends with a control key of its own.
    pub fn keys(&self) -> Option<String> {
        let keys = self.input.as_ref()?.replace("\r\n", "\r").replace('\n', "\r");
        Some(if keys.ends_with(char::is_control) { keys } else { keys + "\r" })
    }
}

impl Tool for Job {
    fn flaw(&self) -> Option<String> {
        let is_too_long = self.input.as_ref().is_some_and(|input| input.len() > LONGEST_INPUT);
        is_too_long.then(|| format!("`input` is over {LONGEST_INPUT} bytes; put it in a file that the job reads"))
    }

    fn access(&self) -> Access {
        Access::running(match &self.input {
            Some(text) => Runs::Input { job: self.id, text: text.clone() },
            None if self.stop || self.waits() => Runs::Job,
            None => Runs::Nothing,
        })
    }

    fn heading(&self) -> Heading {
        let id = self.id;
        let subject = match (&self.input, &self.until) {
            _ if self.stop => format!("stop {id}"),
            (Some(input), _) => format!("{id} < {input}"),
            (None, Some(pattern)) => format!("{id}, until {pattern}"),
            (None, None) if self.waits() => format!("{id}, until it ends"),
            (None, None) => id.to_string(),
        };
        let detail = self.input.clone().map(|text| Detail::Input { job: id, text });
        Heading { detail, ..Heading::new(ToolKind::Run, subject) }
    }

    /// The job may be a shell, so what is typed into it is a command too.
    fn equivalents(&self) -> Vec<Equivalent> {
        let typed = self.input.clone().map(|input| Equivalent::new(&bash::BUILTIN, Bash::plain(input)));
        [Equivalent::new(&BUILTIN, self)].into_iter().chain(typed).collect()
    }
}
