//! How long a call waits for a job.

use std::time::Duration;

use regex::{Regex, RegexBuilder};

/// How long a job may be silent before its first output, and after it, until its first moments are over.
const SILENCE_BEFORE: Duration = Duration::from_millis(700);
const SILENCE_AFTER: Duration = Duration::from_millis(300);
const LONGEST_MOMENTS: Duration = Duration::from_secs(2);
/// How long a program on a terminal may work on a line that it has not answered with a prompt.
const LONGEST_ANSWER: Duration = Duration::from_secs(10);
const SILENCE_WITHOUT_PROMPT: Duration = Duration::from_secs(2);

/// What a call waits for. The end of the job ends any wait.
pub enum Wait {
    Not,
    /// For its first output to pause.
    FirstMoments,
    /// For a program on a terminal to ask for input. With no limit, a longer silence ends the wait too.
    Prompt {
        limit: Option<Duration>,
    },
    /// For the pattern, if there is one, but no longer than the limit.
    Until {
        pattern: Option<Regex>,
        limit: Option<Duration>,
    },
}

/// What a job has done since a wait began.
pub struct Activity {
    pub waited: Duration,
    /// How long after the wait began the job last printed.
    pub last_output: Option<Duration>,
    /// It has begun a line on its terminal and not ended it, as a prompt does.
    pub shows_prompt: bool,
}

impl Wait {
    /// A pattern that is no regex is taken as it stands. One that is matches itself too, as `(Pdb)` is meant to.
    pub fn until(pattern: Option<&str>, limit: Option<Duration>) -> Self {
        let compile = |pattern: &str| RegexBuilder::new(pattern).multi_line(true).crlf(true).build().ok();
        let pattern = pattern.and_then(|pattern| {
            let literal = regex::escape(pattern);
            compile(pattern).and_then(|_| compile(&format!("{literal}|{pattern}"))).or_else(|| compile(&literal))
        });
        Self::Until { pattern, limit }
    }

    /// A wait for the same pattern that is over after `longest`, if not sooner.
    pub fn at_most(&self, longest: Duration) -> Self {
        let own = if let Self::Until { limit, .. } = self { *limit } else { None };
        Self::Until { pattern: self.pattern().cloned(), limit: Some(own.unwrap_or(longest).min(longest)) }
    }

    pub fn pattern(&self) -> Option<&Regex> {
        if let Self::Until { pattern, .. } = self { pattern.as_ref() } else { None }
    }

    /// How much longer to wait if nothing more happens. `None` has no end.
    pub fn time_left(&self, Activity { waited, last_output, shows_prompt }: Activity) -> Option<Duration> {
        let end = match (self, last_output) {
            (Self::Not, _) => Duration::ZERO,
            (Self::FirstMoments, None) => SILENCE_BEFORE,
            (Self::FirstMoments, Some(last)) => (last + SILENCE_AFTER).min(LONGEST_MOMENTS),
            (Self::Prompt { limit }, last) if shows_prompt => {
                (last.unwrap_or_default() + SILENCE_AFTER).min(limit.unwrap_or(LONGEST_ANSWER))
            }
            (Self::Prompt { limit: Some(limit) }, _) => *limit,
            (Self::Prompt { limit: None }, last) => {
                (last.unwrap_or_default() + SILENCE_WITHOUT_PROMPT).min(LONGEST_ANSWER)
            }
            (Self::Until { limit, .. }, _) => (*limit)?,
        };
        Some(end.saturating_sub(waited))
    }
}

/// `output` without the terminal's echo of the lines that were `typed`, of which the last may have come only in part.
pub fn without_echo(mut output: String, typed: &str) -> String {
    let mut from = 0;
    for line in typed.split('\r').filter(|line| !line.is_empty()) {
        if let Some(at) = output[from..].find(&format!("{line}\n")) {
            from += at;
            output.replace_range(from..from + line.len(), "");
        } else {
            let mut starts = (1..=line.len()).rev().filter_map(|length| line.get(..length));
            let echoed = starts.find(|start| output[from..].ends_with(start)).map_or(0, str::len);
            output.truncate(output.len() - echoed);
        }
    }
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_echo_is_taken_out_whole_or_begun_and_an_answer_stays() {
        for (output, left) in [("a = 1\n>>> a\na\n", "\n>>> \na\n"), ("a =", ""), ("Sure? ", "Sure? ")] {
            assert_eq!(without_echo(output.into(), "a = 1\ra\r"), left);
        }
    }
}
