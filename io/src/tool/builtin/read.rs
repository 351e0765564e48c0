//! `read`: a page of a text file, or an image.

use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, ensure};
use crystal_state::front_end::ImageSource;
use crystal_state::text::{count, nearest};
use crystal_state::tool::builtin::read;
use crystal_state::tool::{Fact, Outcome};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::store::Fingerprinting;
use crate::tool::context::{Context, Executor};
use crate::tool::text_file::{LARGEST, is_binary};
use crate::{file, image};

const WIDEST_LINE: usize = 2_000;
/// Enough of a line to fill that width, and to recognise a key that straddles the cut.
const LINE_BYTES: u64 = 16 * 1024;

impl Executor for read::Read {
    fn run(&self, context: &Context) -> Result<Outcome> {
        let Self { path: name, offset, limit } = self;
        let path = context.paths().reach(name)?;
        let cannot = || format!("Cannot read {name}");
        let file = file::open(&path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => missing(&path),
            _ => error.into(),
        });
        let mut file = BufReader::new(file.with_context(cannot)?);
        let start = file.fill_buf().with_context(cannot)?;
        if image::format_of(start).is_some() && str::from_utf8(start).is_err() {
            return view(context, name, path);
        }
        ensure!(!is_binary(start), "{}: it is a binary file", cannot());

        let lines = (offset.unwrap_or(1).max(1), limit.filter(|&limit| limit > 0).unwrap_or(u64::MAX));
        // A file that is too large to change has no use for a fingerprint.
        if file.get_ref().metadata().with_context(cannot)?.len() > LARGEST {
            return page(context, file, lines).with_context(cannot);
        }
        let mut file = Fingerprinting::new(file.take(LARGEST));
        let outcome = page(context, &mut file, lines).with_context(cannot)?;
        Ok(outcome.with(Fact::Read { path, content: file.finish().with_context(cannot)? }))
    }
}

fn missing(path: &Path) -> anyhow::Error {
    let entries = path.parent().into_iter().flat_map(file::entries);
    let names: Vec<_> = entries.take(2_000).filter_map(|entry| entry.file_name().into_string().ok()).collect();
    match nearest(&path.file_name().unwrap_or_default().to_string_lossy(), names.iter().map(String::as_str)) {
        Some(name) => anyhow!("it does not exist. The nearest name in its folder is {name}"),
        None => anyhow!("it does not exist. Look for it with glob"),
    }
}

fn view(context: &Context, name: &str, path: PathBuf) -> Result<Outcome> {
    let image = image::load(&ImageSource::File(path), &context.toolbox.home.blobs(&context.execution.archive.session))?;
    let text = format!("{name} is an image, shown at {}x{}.", image.width, image.height);
    Ok(Outcome { images: vec![image], ..Outcome::success(text) })
}

/// As many as fit of the `limit` lines from `first`, numbered.
fn page(context: &Context, bytes: impl Read, (first, limit): (u64, u64)) -> Result<Outcome> {
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    let mut text = BufReader::new(decoded);
    let mut passed = 0;
    while passed + 1 < first && text.skip_until(b'\n')? > 0 {
        passed += 1;
        if passed % 10_000 == 0 {
            context.check_cancelled()?;
        }
    }

    let more = |next: u64| format!("[The file goes on. Read from offset {next} for more.]");
    let mut room = context.execution.allowance.room().less(&more(u64::MAX));
    let (mut page, mut line) = (String::new(), Vec::new());
    for number in passed + 1.. {
        line.clear();
        if (&mut text).take(LINE_BYTES).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        if !line.ends_with(b"\n") {
            text.skip_until(b'\n')?;
        }
        let numbered = numbered(number, &context.toolbox.secrets.mask(&String::from_utf8_lossy(&line)));
        if number - passed > limit || !(page.is_empty() || room.holds(&numbered)) {
            let lines = Fact::Lines(page.lines().count());
            return Ok(Outcome::success(page + &more(number)).with(lines));
        }
        room = room.less(&numbered);
        page += &numbered;
    }
    ensure!(
        !page.is_empty() || passed == 0,
        "offset {first} is past its end, as it has {}",
        count(passed as usize, "line")
    );
    Ok(if page.is_empty() {
        Outcome::success("[The file is empty.]").with(Fact::Lines(0))
    } else {
        Outcome::success(page)
    })
}

fn numbered(number: u64, line: &str) -> String {
    let line = line.lines().next().unwrap_or_default();
    match line.char_indices().nth(WIDEST_LINE) {
        Some((cut, _)) => format!("{number}\t{} [line cut here; grep shows any part of it]\n", &line[..cut]),
        None => format!("{number}\t{line}\n"),
    }
}
