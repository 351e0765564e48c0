//! The engine's asks, as a permission request or, where the editor shows them, a form.

use std::path::Path;

use crystal_state::front_end::{Answer, ApprovalAsk, Ask, Lasting};
use crystal_state::tool::{Choice, Question};
use crystal_state::undo::{Left, Listed, left_sentences};
use serde_json::{Map, Value, json};

use super::calls::text;
use super::markdown::{TITLE_LENGTH, list};
use super::updates::Updates;
use crate::printable::revealed;
use crate::words::{ask as words, session_title};

/// An editor shows each option of a permission request as a button.
const MOST_BUTTONS: usize = 12;
const ALLOW: &str = "allow_once";
const ALLOW_ALWAYS: &str = "allow_always";
const REJECT: &str = "reject_once";

/// A request to the editor, and how to read the user's answer from its response.
pub struct Dialog {
    pub method: &'static str,
    pub params: Value,
    /// The tool call that was made up to carry it, if any.
    pub stand_in: Option<String>,
    /// This gives `None` if the editor has cancelled the prompt.
    pub read: Box<dyn FnOnce(Value) -> Option<Answer> + Send>,
}

/// The kind of a permission option, its name, and the answer that it gives.
type Button = (&'static str, String, Answer);

/// The dialog for `ask`. An ask that this editor cannot put is shown as text instead, and gives `None`.
pub fn pose(ask: &Ask, shows_forms: bool, updates: &mut Updates) -> Option<Dialog> {
    let (title, labels): (&str, Vec<String>) = match ask {
        Ask::Approval(ask) => return Some(approval(ask, updates)),
        Ask::Trust { directory, changed, programs } => {
            let (reason, programs) = words::trust(*changed, programs);
            let body = format!("{reason}\n\n{}", list(programs.into_iter()));
            let title = format!("Trust {}?", directory.display());
            return Some(yes_or_no(&title, body.trim_end(), words::TRUST_ANSWERS, updates));
        }
        Ask::Restore { workspace, files, left } => return Some(restore(workspace, files, left, updates)),
        Ask::Questions(questions) if shows_forms => return Some(questionnaire(questions)),
        Ask::Questions(questions) => return question(questions, updates),
        Ask::Session { sessions, .. } => {
            (words::RESUME, sessions.iter().map(|it| session_title(it, TITLE_LENGTH)).collect())
        }
        Ask::Rewind(points) => (words::REWIND, points.iter().map(|it| it.preview.clone()).collect()),
        Ask::Choice { topic, options, current } => {
            let mark = |(index, choice)| label(choice) + if Some(index) == *current { " ✓" } else { "" };
            (words::topic(*topic), options.iter().enumerate().map(mark).collect())
        }
    };
    if shows_forms {
        return Some(picker(title, &labels));
    }
    one_of(title, labels.into_iter().zip((0..).map(Answer::Chose)).collect(), updates)
}

fn approval(ask: &ApprovalAsk, updates: &mut Updates) -> Dialog {
    let lasting = words::lasting_approvals(&ask.concern.grants).into_iter();
    let (yes, leave_sandbox) = words::single_approvals(ask.sandboxing);
    let mut buttons = vec![(ALLOW, yes.into(), Answer::Allow(Lasting::Once))];
    buttons.extend(lasting.map(|(lasting, name)| (ALLOW_ALWAYS, name, Answer::Allow(lasting))));
    buttons.push((REJECT, "No".into(), Answer::Deny(None)));
    // It comes last, as an editor's shortcut takes the first button of each kind.
    buttons.extend(leave_sandbox.map(|name| (ALLOW, name.into(), Answer::AllowUnsandboxed)));
    permission(updates.approval(ask), buttons, updates)
}

fn restore(workspace: &Path, files: &[Listed], left: &[Left], updates: &mut Updates) -> Dialog {
    let files = list(files.iter().map(|file| format!("`{}`: {}", file.name(workspace), file.fate())));
    let body =
        [vec![files], left_sentences(left, workspace), vec![words::RESTORE_IS_SAFE.into()]].concat().join("\n\n");
    yes_or_no(words::RESTORE, &body, words::RESTORE_ANSWERS, updates)
}

fn yes_or_no(title: &str, body: &str, [yes, no]: [&str; 2], updates: &mut Updates) -> Dialog {
    let buttons = vec![(ALLOW, yes.into(), Answer::Yes), (REJECT, no.into(), Answer::No)];
    permission(json!({ "title": revealed(title), "content": [text(&revealed(body))] }), buttons, updates)
}

/// Without forms, only one question with a choice of answers can be put.
fn question(questions: &[Question], updates: &mut Updates) -> Option<Dialog> {
    if let [Question { question, options, multiple: false }] = questions {
        let reply = |choice: &Choice| (label(choice), Answer::Replies(vec![choice.label.clone()]));
        return one_of(question, options.iter().map(reply).collect(), updates);
    }
    for Question { question, options, .. } in questions {
        spell_out(question, options.iter().map(label), updates);
    }
    None
}

fn one_of(title: &str, options: Vec<(String, Answer)>, updates: &mut Updates) -> Option<Dialog> {
    if !(1..=MOST_BUTTONS).contains(&options.len()) {
        spell_out(title, options.into_iter().map(|(name, _)| name), updates);
        return None;
    }
    let buttons = options.into_iter().map(|(name, answer)| (ALLOW, name, answer));
    let buttons = buttons.chain([(REJECT, "None of these".into(), Answer::Dismissed)]);
    Some(permission(json!({ "title": title }), buttons.collect(), updates))
}

fn spell_out(title: &str, options: impl Iterator<Item = String>, updates: &mut Updates) {
    updates.remark(title);
    updates.remark(&list(options));
}

fn label(Choice { label, description }: &Choice) -> String {
    if description.is_empty() { label.clone() } else { format!("{label}: {description}") }
}

fn permission(mut call: Value, buttons: Vec<Button>, updates: &mut Updates) -> Dialog {
    let stand_in = call.get("toolCallId").is_none().then(|| updates.begin_stand_in(call.clone()));
    if let Some(id) = &stand_in {
        call["toolCallId"] = id.clone().into();
    }
    let options = (0..).zip(&buttons).map(|(index, (kind, name, _))| {
        let id = format!("{index}");
        json!({ "optionId": id, "name": name, "kind": kind })
    });
    let params = json!({ "toolCall": call, "options": Value::from_iter(options) });
    let read = move |response: Value| {
        let outcome = &response["outcome"];
        let chosen = index(&outcome["optionId"]).filter(|_| outcome["outcome"] == "selected");
        let answer =
            chosen.and_then(|index| buttons.into_iter().nth(index)).map_or(Answer::Dismissed, |button| button.2);
        (outcome["outcome"] != "cancelled").then_some(answer)
    };
    Dialog { method: "session/request_permission", params, stand_in, read: Box::new(read) }
}

fn index(id: &Value) -> Option<usize> {
    id.as_str()?.parse().ok()
}

fn picker(title: &str, labels: &[String]) -> Dialog {
    let options = labels.iter().enumerate().map(|(index, label)| json!({ "const": index.to_string(), "title": label }));
    let field = json!({ "type": "string", "title": title, "oneOf": Value::from_iter(options) });
    form(title, Map::from_iter([("choice".into(), field)]), |content| index(&content["choice"]).map(Answer::Chose))
}

/// Each question has a field for its options, if it has any, and one for the user's own words.
fn questionnaire(questions: &[Question]) -> Dialog {
    let keys = |index: usize| [format!("choice{index}"), format!("words{index}")];
    let mut fields = Map::new();
    for (index, Question { question, options, multiple }) in questions.iter().enumerate() {
        let [choice_key, words_key] = keys(index);
        let offered =
            Value::from_iter(options.iter().map(|choice| json!({ "const": choice.label, "title": label(choice) })));
        let field = match multiple {
            true => json!({ "type": "array", "title": question, "items": { "anyOf": offered } }),
            false => json!({ "type": "string", "title": question, "oneOf": offered }),
        };
        fields.extend((!options.is_empty()).then_some((choice_key, field)));
        let title = if options.is_empty() { question } else { "Something else" };
        fields.insert(words_key, json!({ "type": "string", "title": title }));
    }
    let count = questions.len();
    form("The model asks:", fields, move |content| {
        let reply = |index| {
            let values = keys(index).map(|key| &content[key]);
            let values =
                values.iter().flat_map(|value| value.as_array().map_or(std::slice::from_ref(*value), Vec::as_slice));
            values.filter_map(Value::as_str).filter(|text| !text.is_empty()).collect::<Vec<_>>().join(", ")
        };
        let replies: Vec<String> = (0..count).map(reply).collect();
        replies.iter().any(|reply| !reply.is_empty()).then_some(Answer::Replies(replies))
    })
}

fn form(
    message: &str,
    fields: Map<String, Value>,
    read: impl FnOnce(&Value) -> Option<Answer> + Send + 'static,
) -> Dialog {
    let params =
        json!({ "mode": "form", "message": message, "requestedSchema": { "type": "object", "properties": fields } });
    let read = move |response: Value| {
        let answer = read(&response["content"]).filter(|_| response["action"] == "accept");
        Some(answer.unwrap_or(Answer::Dismissed))
    };
    Dialog { method: "elicitation/create", params, stand_in: None, read: Box::new(read) }
}
