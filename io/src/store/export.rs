//! A whole archive as Markdown or JSON, written as it is read.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, Result, bail};
use crystal_state::conversation::{Author, Content, Item, Record};
use crystal_state::id::SessionId;
use crystal_state::image::MARKER_PREFIX;
use crystal_state::query::ExportFormat;
use crystal_state::text::fenced;

use super::{Store, main_archive, snapshot};
use crate::file::private;

impl Store {
    /// Never replaces a file, and leaves none if it fails.
    pub fn export_to(&self, session: &SessionId, format: ExportFormat, path: &Path) -> Result<()> {
        let file = match private::options().write(true).create_new(true).open(path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                bail!("{} exists already. Name another file, or remove that one first.", path.display())
            }
            file => file.with_context(|| format!("Cannot create {}", path.display()))?,
        };
        let exported = self.export(session, format, file).inspect_err(|_| drop(fs::remove_file(path)));
        exported.with_context(|| format!("Cannot write {}", path.display()))
    }

    pub fn export(&self, session: &SessionId, format: ExportFormat, to: impl Write) -> Result<()> {
        snapshot::check_is_ours(&self.snapshot_path(session), session)?;
        let mut to = BufWriter::new(to);
        match format {
            ExportFormat::Markdown => writeln!(to, "# Session {session}")?,
            ExportFormat::Json => write!(to, "{{\"id\":\"{session}\",\"items\":[")?,
        }
        let (mut separator, mut damaged) = ("\n", 0);
        let failure = self.archive(&main_archive(session))?.lines(0, |line| {
            let written = match (format, line.record()) {
                (ExportFormat::Markdown, Some(record)) => markdown(&mut to, &record),
                (ExportFormat::Markdown, None) => writeln!(to, "\n*A damaged line of the archive is left out here.*"),
                (ExportFormat::Json, Some(_)) => write!(to, "{}", std::mem::replace(&mut separator, ",\n"))
                    .and_then(|()| to.write_all(line.bytes.trim_ascii_end())),
                (ExportFormat::Json, None) => {
                    damaged += 1;
                    Ok(())
                }
            };
            written.map_or_else(ControlFlow::Break, ControlFlow::Continue)
        })?;
        failure.map_or(Ok(()), Err)?;
        if format == ExportFormat::Json {
            writeln!(to, "\n],\"damaged\":{damaged}}}")?;
        }
        Ok(to.flush()?)
    }
}

fn markdown(to: &mut impl Write, record: &Record) -> io::Result<()> {
    match &record.item {
        Item::Message(message) if message.author == Author::Engine => titled(to, "**Notice**", &message.text),
        Item::Message(message) => writeln!(to, "\n## User\n\n{}", message.text.replace(MARKER_PREFIX, "").trim_end()),
        Item::Reply(reply) => {
            writeln!(to, "\n## Assistant")?;
            reply.parts.iter().try_for_each(|part| match &part.content {
                Content::Text(text) | Content::Reasoning(text) if text.trim().is_empty() => Ok(()),
                Content::Text(text) => writeln!(to, "\n{}", text.trim_end()),
                Content::Reasoning(text) => writeln!(to, "\n> {}", text.trim().replace('\n', "\n> ")),
                Content::Call(call) => titled(to, &format!("**Calls {}**", call.name), &call.arguments),
            })
        }
        Item::Result(result) => {
            let status = if result.outcome.success { "Result" } else { "Failure" };
            titled(to, &format!("**{status} of {}**", result.name), &result.outcome.text)
        }
        Item::Summary(summary) => titled(to, "## Earlier context", &summary.whole()),
        Item::Command(command) => titled(to, "**Notice**", &command.message().text),
        Item::Changes(_) | Item::Revision(_) | Item::Charge(_) => Ok(()),
    }
}

fn titled(to: &mut impl Write, title: &str, text: &str) -> io::Result<()> {
    writeln!(to, "\n{title}\n\n{}", fenced(text))
}
