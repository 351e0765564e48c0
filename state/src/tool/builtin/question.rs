//! `question`: decisions that are the user's to make.

use crate::text::preview;
use crate::tool::definition::*;
use crate::tool::outcome::{Fact, Outcome};

/// The results of this tool are the user's own words.
pub const NAME: &str = "question";

pub(crate) const BUILTIN: Builtin = Builtin {
    name: NAME,
    title: "Question",
    offered: Offered::ToTheLead,
    description: "Ask the user to decide what you cannot find out or sensibly assume. Put the option you \
                  recommend first; they can always answer in their own words.",
    parameters: &[required(
        "questions",
        Shape::List(&[
            required("question", Shape::Text, ""),
            optional(
                "options",
                Shape::List(&[required("label", Shape::Text, ""), optional("description", Shape::Text, "")]),
                "",
            ),
            optional("multiple", Shape::Switch, "Several options may be chosen"),
        ]),
        "",
    )],
};

/// The arguments of a call of `question`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Questions {
    pub questions: Vec<Question>,
}

impl Tool for Questions {
    fn flaw(&self) -> Option<String> {
        self.questions.is_empty().then(|| "`questions` is empty".into())
    }

    fn access(&self) -> Access {
        Access::default()
    }

    fn heading(&self) -> Heading {
        let first = self.questions.first().map_or("", |first| &first.question);
        Heading::new(ToolKind::Question, preview(first, PREVIEW_LENGTH))
    }
}

impl Questions {
    /// What the model is told, given one reply for each question, or `None` if they were dismissed.
    pub(crate) fn outcome(&self, replies: Option<&[String]>) -> Outcome {
        let Some(replies) = replies else {
            const ADVICE: &str = " Use your own judgement, and say what you assumed.";
            return Outcome::failure(format!("The question was dismissed.{ADVICE}"))
                .with(Fact::ForModel(ADVICE.into()));
        };
        let pairs =
            self.questions.iter().zip(replies).map(|(asked, reply)| format!("Q: {}\nA: {reply}", asked.question));
        Outcome::success(pairs.collect::<Vec<_>>().join("\n\n")).said_by_user()
    }
}

/// One thing that the model asks the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub question: String,
    /// The user may always answer in their own words instead.
    #[serde(default)]
    pub options: Vec<Choice>,
    #[serde(default)]
    pub multiple: bool,
}

/// One option of a question or a picker.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub label: String,
    #[serde(default)]
    pub description: String,
}
