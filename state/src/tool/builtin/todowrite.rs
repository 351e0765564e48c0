//! `todowrite`: the model's list of what is left to do.

use crate::text::count;
use crate::todo::{Todo, TodoStatus};
use crate::tool::definition::*;
use crate::tool::outcome::{Fact, Outcome};

pub(crate) const NAME: &str = "todowrite";

pub(crate) const BUILTIN: Builtin = Builtin {
    name: NAME,
    title: "Todos",
    offered: Offered::ToTheLead,
    description: "Replace the todo list that the user sees. Use it for work of three or more steps. Keep one \
                  item in progress, and complete each as soon as it is done and checked.",
    parameters: &[required(
        "todos",
        Shape::List(&[
            required("content", Shape::Text, ""),
            required("status", Shape::OneOf(&["pending", "in_progress", "completed"]), ""),
        ]),
        "",
    )],
};

/// The arguments of a call of `todowrite`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TodoWrite {
    pub todos: Vec<Todo>,
}

impl Tool for TodoWrite {
    fn access(&self) -> Access {
        Access::default()
    }

    fn heading(&self) -> Heading {
        Heading::new(ToolKind::Plan, count(self.todos.len(), "item"))
    }
}

impl TodoWrite {
    pub(crate) fn outcome(&self) -> Outcome {
        let done = self.todos.iter().filter(|todo| todo.status == TodoStatus::Completed).count();
        let text = format!("Todos updated: {done} of {} done.", self.todos.len());
        Outcome::success(text).with(Fact::Todos(self.todos.clone()))
    }
}
