//! The form that puts each of the engine's asks to the user.

use std::path::Path;

use std::cmp::Reverse;

use crystal_io::terminal::Style;
use crystal_state::front_end::{Answer, ApprovalAsk, Ask, Lasting};
use crystal_state::tool::{Choice, Detail, Preview, Question};
use crystal_state::undo::{Left, Listed, left_sentences};

use super::form::{Entry, Form, Kind};
use crate::chat::feed::diff;
use crate::chat::layout::Paragraph;
use crate::chat::theme::{WARNING, accent, dim, margin, plain, spaces, styled};
use crate::chat::{Viewport, listing};
use crate::printable::revealed;
use crate::words::{ago, ask as words, session_title};

/// The form, and the answer that each of its entries gives. An entry with none leads on to some text.
pub fn form(ask: &Ask, viewport: &Viewport) -> (Form, Vec<Option<Answer>>) {
    let search = |title: &str, entries: Vec<Entry>, selected: usize| {
        let answers = (0..entries.len()).map(Answer::Chose).map(Some).collect();
        (Form::new(Kind::Search, title, entries).with_selected(selected), answers)
    };
    match ask {
        Ask::Approval(ask) => approval(ask),
        Ask::Questions(questions) => (question(questions, 0), Vec::new()),
        Ask::Session { sessions, all_workspaces } => {
            let entries = sessions.iter().map(|header| {
                Entry::new(
                    session_title(header, viewport.width() / 2),
                    listing::session_facts(header, *all_workspaces, viewport),
                )
                .found_by(format!(
                    "{} {} {}",
                    session_title(header, usize::MAX),
                    header.id,
                    header.workspace.display()
                ))
            });
            let newest = sessions.iter().enumerate().min_by_key(|(_, header)| Reverse(header.updated));
            search(words::RESUME, entries.collect(), newest.map_or(0, |(index, _)| index))
        }
        Ask::Rewind(points) => {
            let entries = points.iter().map(|point| Entry::new(&point.preview, ago(viewport.now.since(point.at))));
            search(words::REWIND, entries.collect(), points.len())
        }
        Ask::Choice { topic, options, current } => {
            let mut entries: Vec<Entry> = options.iter().map(entry).collect();
            if let Some(entry) = current.and_then(|current| entries.get_mut(current)) {
                entry.label += " ✓";
            }
            search(words::topic(*topic), entries, current.unwrap_or_default())
        }
        Ask::Trust { directory, changed, programs } => trust(&viewport.path(directory), *changed, programs),
        Ask::Restore { workspace, files, left } => restore(workspace, files, left),
    }
}

pub fn question(questions: &[Question], index: usize) -> Form {
    let Some(Question { question, options, multiple }) = questions.get(index) else { return own_words("Your answer") };
    let place = if questions.len() > 1 { format!(" ({} of {})", index + 1, questions.len()) } else { String::new() };
    let title = revealed(question) + place.as_str();
    let form = if options.is_empty() {
        Form::new(Kind::Text, &title, Vec::new())
    } else {
        let entries = options.iter().map(entry).chain([Entry::new("Something else…", "")]);
        Form::new(if *multiple { Kind::Several } else { Kind::One }, &title, entries.collect())
    };
    form.with_escape("dismisses")
}

pub fn own_words(title: &str) -> Form {
    Form::new(Kind::Text, title, Vec::new()).with_escape("goes back")
}

fn entry(choice: &Choice) -> Entry {
    Entry::new(revealed(&choice.label), revealed(&choice.description))
}

/// What a call that is asked about would do to each file.
pub fn diffs(ask: &Ask, viewport: &Viewport) -> impl Iterator<Item = Paragraph> + use<> {
    let previews = if let Ask::Approval(ask) = ask { &ask.previews[..] } else { &[] };
    let file = |Preview { path, diff, .. }: &Preview| {
        let name = (previews.len() > 1).then(|| Paragraph::indented(accent(&revealed(&viewport.path(path)))));
        [Paragraph::default()].into_iter().chain(name).chain(diff::paragraphs(path, diff, revealed))
    };
    Vec::from_iter(previews.iter().map(file)).into_iter().flatten()
}

fn approval(ApprovalAsk { call, concern, sandboxing, .. }: &ApprovalAsk) -> (Form, Vec<Option<Answer>>) {
    let verbatim = |mark, text: &str| Paragraph::each_line(mark, Style::PLAIN, &revealed(text));
    let (title, subject) = (&call.title, &call.heading.subject);
    let (question, mut body) = match &call.heading.detail {
        Some(Detail::Command { background }) => {
            let question = if *background { "Run this command in the background?" } else { "Run this command?" };
            (question.into(), verbatim(accent("  $ "), subject))
        }
        Some(Detail::Input { job, text }) => (format!("Type this into job {job}?"), verbatim(accent("  > "), text)),
        Some(Detail::Arguments(arguments)) => {
            (format!("Call {title}?"), verbatim(spaces(4), &format!("{arguments:#}")))
        }
        None => (format!("{title} {}?", subject.replace('\n', "<U+000A>")), Vec::new()),
    };
    if !body.is_empty() {
        body.insert(0, Paragraph::default());
    }
    let mut warning = Vec::new();
    if let Some(text) = &concern.warning {
        warning.push(Paragraph::default());
        warning.extend(Paragraph::each_line(styled(WARNING.bold(), "! "), Style::PLAIN.bold(), &revealed(text)));
    }
    // The choices that are not always on offer come last, so that a number never changes its meaning.
    let (yes, leave_sandbox) = words::single_approvals(*sandboxing);
    let mut entries = vec![Entry::new(yes, ""), Entry::new("No", ""), Entry::new("No, and say why…", "")];
    let mut answers = vec![Some(Answer::Allow(Lasting::Once)), Some(Answer::Deny(None)), None];
    for (lasting, label) in words::lasting_approvals(&concern.grants) {
        entries.push(Entry::new(label, ""));
        answers.push(Some(Answer::Allow(lasting)));
    }
    if let Some(label) = leave_sandbox {
        entries.push(Entry::new(label, "").needing_enter());
        answers.push(Some(Answer::AllowUnsandboxed));
    }

    (
        Form::new(Kind::One, &revealed(&question), entries)
            .with_body(body)
            .with_warning(warning)
            .with_escape("stops the turn"),
        answers,
    )
}

fn trust(directory: &str, changed: bool, programs: &[String]) -> (Form, Vec<Option<Answer>>) {
    let (reason, programs) = words::trust(changed, programs);
    let mut body = vec![Paragraph::indented(accent(&revealed(directory))), Paragraph::indented(dim(reason))];
    body.extend(programs.iter().map(|program| Paragraph::hanging(margin() + margin(), plain(program))));
    yes_or_no("Trust this directory?", body, words::TRUST_ANSWERS)
}

fn restore(workspace: &Path, files: &[Listed], left: &[Left]) -> (Form, Vec<Option<Answer>>) {
    let listed = files.iter().map(|file| {
        let line = plain(&revealed(&file.name(workspace))) + dim(&format!(" · {}", file.fate()));
        Paragraph::hanging(margin() + margin(), line)
    });
    let left = left_sentences(left, workspace);
    let left = left.iter().map(|sentence| Paragraph::indented(styled(WARNING, &revealed(sentence))));
    let body = listed.chain(left).chain([Paragraph::indented(dim(words::RESTORE_IS_SAFE))]);
    yes_or_no(words::RESTORE, body.collect(), words::RESTORE_ANSWERS)
}

fn yes_or_no(title: &str, body: Vec<Paragraph>, labels: [&str; 2]) -> (Form, Vec<Option<Answer>>) {
    let entries = labels.map(|label| Entry::new(label, ""));
    (Form::new(Kind::One, title, entries.into()).with_body(body), vec![Some(Answer::Yes), Some(Answer::No)])
}
