//! The parts of tools that the engine serves itself, as they need only the conversation or the user.

use crate::context::Context;
use crate::conversation::Conversation;
use crate::effect::Lookup;
use crate::front_end::Answer;
use crate::tool::{Fact, Findings, Invocation, Outcome, Question, Todo, TodoStatus};

/// Why a call cannot work, so that nobody is asked about it.
pub fn problem(invocation: &Invocation, findings: &Findings, conversation: &Conversation) -> Option<String> {
    findings.problem.clone().or_else(|| {
        let Invocation::Write { path, .. } = invocation else { return None };
        let current = findings.current.as_ref()?;
        match conversation.trail.seen.get(findings.paths.first()?) {
            Some(seen) if seen == current => None,
            Some(_) => Some(format!("{path} has changed since you last read it. Read it again before you replace it.")),
            None => Some(format!("{path} exists and you have not read it. Read it first, or use edit.")),
        }
    })
}

pub fn todos(todos: Vec<Todo>) -> Outcome {
    let done = todos.iter().filter(|todo| todo.status == TodoStatus::Completed).count();
    Outcome::success(format!("Todos updated: {done} of {} done.", todos.len())).with(Fact::Todos(todos))
}

pub fn replies(cx: &mut Context, questions: &[Question], answer: &Answer) -> Outcome {
    let Answer::Replies(replies) = answer else {
        cx.account.turn.denied = true;
        return Outcome::failure("The question was dismissed. Use your own judgement, and say what you assumed.");
    };
    let pairs = questions.iter().zip(replies).map(|(asked, reply)| format!("Q: {}\nA: {reply}", asked.question));
    Outcome::success(pairs.collect::<Vec<_>>().join("\n\n"))
}

pub fn lookup(query: Option<String>, item: Option<u64>, offset: Option<usize>) -> Result<Lookup, &'static str> {
    // Models that must fill in every argument send 0 and "" for the ones that they do not mean.
    match (item.filter(|&number| number > 0), query.filter(|query| !query.trim().is_empty())) {
        (Some(number), _) => Ok(Lookup::Item { number, offset: offset.unwrap_or(0) }),
        (None, Some(query)) => Ok(Lookup::Search(query)),
        (None, None) => Err("Give recall a `query` to search for, or the number of an `item` to read."),
    }
}
