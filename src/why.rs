//! `crystal why`: the session, the request and the change behind a file or one of its lines.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use argh::{ArgsInfo, FromArgs};
use crystal_io::home::Home;
use crystal_io::path::expand_tilde;
use crystal_io::store::{Cause, Store};
use crystal_state::change::Diff;
use crystal_state::text::{count, head_and_end, preview};

use crate::printable::printable;
use crate::{cli, words};

/// How many characters of a request or an explanation are shown.
const SAID_LENGTH: usize = 600;
/// How many lines of the diff are shown on either side of the line.
const CONTEXT: usize = 5;

/// Show the session, the request and the change behind a line, or every change that sessions made to a file.
#[derive(ArgsInfo, FromArgs)]
#[argh(usage = "FILE[:LINE] [FLAGS]", example = "crystal why src/main.rs:42")]
pub struct Flags {
    /// a file, and perhaps a colon and the number of a line
    #[argh(positional)]
    place: String,
    /// the folder of settings and sessions (default ~/.crystal)
    #[argh(option, arg_name = "DIR")]
    home: Option<PathBuf>,
}

pub fn why(flags: Flags) -> Result<()> {
    let store = Store::new(Home::locate(flags.home)?);
    let (name, line) = split_place(&flags.place);
    let path = resolve(name)?;
    let text = match line {
        Some(line) => match store.cause_of_line(&path, line)? {
            (text, Some(cause)) => of_line(&cause, &text, line),
            (_, None) => bail!("No saved session wrote line {line} of {name} as it is now. Try `git blame`."),
        },
        None => match store.causes(&path)? {
            causes if causes.is_empty() => bail!("No saved session changed {name}. Try `git log`."),
            causes => of_file(&causes),
        },
    };
    Ok(cli::print(&printable(&text))?)
}

/// Takes `FILE:LINE` apart, and `FILE:LINE:COLUMN` as compilers print it. A file's own name may look like either.
fn split_place(place: &str) -> (&str, Option<usize>) {
    let (mut name, mut line) = (place, None);
    while !Path::new(name).exists()
        && let Some((shorter, number)) = name.trim_end_matches(':').rsplit_once(':')
        && let Ok(number) = number.parse()
    {
        (name, line) = (shorter, Some(number));
    }
    (name, line)
}

/// The path as a change records it. The file may have been deleted since, and its folders too.
fn resolve(name: &str) -> Result<PathBuf> {
    let path = std::path::absolute(expand_tilde(Path::new(name))).context("Name a file, as in `crystal why a.rs:7`")?;
    if path.is_dir() {
        bail!("{name} is a folder. Name a file in it.");
    }
    let resolved =
        |start: &Path| Some(start.canonicalize().ok()?.iter().chain(path.strip_prefix(start).ok()?).collect());
    path.ancestors().find_map(resolved).with_context(|| format!("Cannot find {name}."))
}

fn of_line(cause: &Cause, line_text: &str, line: usize) -> String {
    let mut text = session_line(cause);
    for request in &cause.requests {
        text += &field("Request", request);
    }
    text += &field("Agent", &cause.explanation);
    text += &field("Change", &change_summary(cause));
    let excerpt = excerpt(&cause.change.diff, line_text, line);
    if !excerpt.is_empty() {
        let _ = writeln!(text, "\n{excerpt}");
    }
    text + "\n" + &resume_line(cause)
}

fn of_file(causes: &[Cause]) -> String {
    let sessions = causes.chunk_by(|a, b| a.session.id == b.session.id).map(|in_session| {
        let mut text = session_line(&in_session[0]);
        for in_turn in in_session.chunk_by(|a, b| a.requests == b.requests) {
            text += &field("Request", &preview(&in_turn[0].requests.join(" → "), SAID_LENGTH / 2));
            text.extend(in_turn.iter().map(|cause| field("Change", &change_summary(cause))));
        }
        text + &resume_line(&in_session[0])
    });
    sessions.collect::<Vec<_>>().join("\n")
}

fn session_line(Cause { session, at, .. }: &Cause) -> String {
    field("Session", &format!("{}  {}", words::local_time(*at), words::session_title(session, 60)))
}

/// A session is resumed in the current directory unless its own is named.
fn resume_line(Cause { session, .. }: &Cause) -> String {
    let mut command = format!("crystal --resume {}", session.id);
    if std::env::current_dir().is_ok_and(|here| here != session.workspace) {
        let workspace = session.workspace.to_string_lossy();
        let _ = write!(command, " --workspace {}", shlex::try_quote(&workspace).unwrap_or_default());
    }
    field("Resume", &command)
}

fn change_summary(Cause { item, call, change, .. }: &Cause) -> String {
    let by = call.as_ref().map_or("a job or a hook".into(), |call| call.brief());
    let what = match (&change.before, &change.after) {
        (None, _) => format!("created it with {}", count(change.diff.added, "line")),
        (_, None) => "deleted it".into(),
        _ => format!("+{} -{}", change.diff.added, change.diff.removed),
    };
    format!("item {item}, {by}: {what}")
}

/// A name with its value, whose further lines are indented. An empty value has no line.
fn field(name: &str, value: &str) -> String {
    let value = head_and_end(value.trim(), SAID_LENGTH, |_| " […] ".into());
    let names = std::iter::once(name).chain(std::iter::repeat(""));
    names.zip(value.lines()).map(|(name, line)| format!("{name:<9}{line}").trim_end().to_owned() + "\n").collect()
}

/// The lines of `diff` around the one that added `text`. Of several, it takes the nearest to where that line is now.
fn excerpt(diff: &Diff, text: &str, line: usize) -> String {
    let rows: Vec<&str> = diff.hunks.lines().collect();
    let (mut number, mut additions) = (0, Vec::new());
    for (index, row) in rows.iter().enumerate() {
        if let Some((_, start)) = Diff::hunk_starts(row) {
            number = start;
        } else if !row.starts_with('-') {
            if row.strip_prefix('+') == Some(text) {
                additions.push((number.abs_diff(line), index));
            }
            number += 1;
        }
    }
    let Some(&(_, found)) = additions.iter().min() else { return String::new() };
    let shown = found.saturating_sub(CONTEXT)..rows.len().min(found + CONTEXT + 1);
    let marked = shown.map(|index| format!("{} {}", if index == found { ">" } else { " " }, rows[index]));
    marked.collect::<Vec<_>>().join("\n")
}
