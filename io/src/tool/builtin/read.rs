//! `read`: a page of a text file, or an image.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, ensure};
use crystal_state::front_end::ImageSource;
use crystal_state::text::{count, nearest};
use crystal_state::tool::builtin::read;
use crystal_state::tool::{Fact, Outcome, Reading, Seen, marker};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::store::Fingerprinting;
use crate::tool::context::{Context, Executor};
use crate::tool::text_file::{ASK_FOR_ENCODING, LARGEST_FILE, encoding_named, is_binary};
use crate::{file, image};

const WIDEST_LINE: usize = 2_000;
/// Enough of a line to fill that width, and to recognise a key that straddles the cut.
const LINE_BYTES: u64 = 16 * 1024;

impl Executor for read::Read {
    fn run(&self, context: &Context) -> Result<Outcome> {
        let Self { path: name, offset, limit, encoding } = self;
        let label = encoding.as_deref().filter(|label| !label.is_empty());
        let encoding = label.map_or(Ok(UTF_8), encoding_named)?;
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
        ensure!(!is_binary(start, encoding), "{}: it is a binary file, or UTF-16 that needs its `encoding`", cannot());

        let lines = (offset.unwrap_or(1).max(1), limit.filter(|&limit| limit > 0).unwrap_or(u64::MAX));
        // A file that is too large to change has no use for a fingerprint.
        if file.get_ref().metadata().with_context(cannot)?.len() > LARGEST_FILE {
            return Ok(page(context, &path, file, encoding, lines).with_context(cannot)?.0);
        }
        let mut file = Fingerprinting::new(file.take(LARGEST_FILE));
        let (outcome, seen) = page(context, &path, &mut file, encoding, lines).with_context(cannot)?;
        let (content, encoding) = (file.finish().with_context(cannot)?, label.map(String::from));
        Ok(outcome.with(Fact::Read(Reading { path, content, encoding, seen })))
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

/// As many as fit of the `limit` lines from `first`, numbered, and which they are if all are shown as they stand.
fn page(
    context: &Context,
    path: &Path,
    bytes: impl Read,
    encoding: &'static Encoding,
    (first, limit): (u64, u64),
) -> Result<(Outcome, Option<Seen>)> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(Some(encoding).filter(|&encoding| encoding != UTF_8)).bom_override(true);
    let decoded = decoder.utf8_passthru(true).strip_bom(true).build(bytes);
    let mut text = BufReader::new(decoded);
    let mut passed = 0;
    while passed + 1 < first && text.skip_until(b'\n')? > 0 {
        passed += 1;
        if passed % 10_000 == 0 {
            context.check_cancelled()?;
        }
    }

    let more = |next: u64, length: &str| format!("{}{next} for more. It has {length}.]", marker::FILE_GOES_ON);
    let undecoded = format!(
        "[The file is not {}, and {} stands for bytes that could not be decoded. {ASK_FOR_ENCODING}.]",
        encoding.name(),
        marker::REPLACEMENT
    );
    let mut room =
        context.execution.allowance.room().less(&more(u64::MAX, "over 18446744073709551615 lines")).less(&undecoded);
    let (mut page, mut bytes) = (String::new(), Vec::new());
    let (mut next, mut is_altered, mut is_undecoded) = (None, false, false);
    let mut secrets = context.toolbox.secrets.lines_of(path);
    for number in passed + 1.. {
        bytes.clear();
        if (&mut text).take(LINE_BYTES).read_until(b'\n', &mut bytes)? == 0 {
            break;
        }
        let is_cut = !bytes.ends_with(b"\n") && text.skip_until(b'\n')? > 0;
        let line = String::from_utf8_lossy(&bytes);
        let line = line.lines().next().unwrap_or_default();
        let masked = secrets.mask(line);
        let shown = shortened(&masked);
        let numbered = format!("{number}\t{shown}\n");
        if number - passed > limit || !(page.is_empty() || room.holds(&numbered)) {
            next = Some(number);
            break;
        }
        is_altered |= shown != line;
        is_undecoded |= match encoding == UTF_8 {
            // The end of a line that was cut may be half a character.
            true => str::from_utf8(&bytes).is_err_and(|error| !is_cut || error.error_len().is_some()),
            false => shown.contains(marker::REPLACEMENT),
        };
        room = room.less(&numbered);
        page += &numbered;
    }
    ensure!(
        !page.is_empty() || passed == 0,
        "offset {first} is past its end, as it has {}",
        count(passed as usize, "line")
    );

    let empty = page.is_empty().then(|| "[The file is empty.]".to_owned());
    let goes_on = next.map(|next| length(text, next).map(|length| more(next, &length))).transpose()?;
    let notes: Vec<_> = [empty, is_undecoded.then_some(undecoded), goes_on].into_iter().flatten().collect();
    let facts = if notes.is_empty() { Vec::new() } else { vec![Fact::Lines(page.lines().count())] };
    let seen = (!is_altered && !is_undecoded).then_some(Seen::Lines { first: passed + 1, next });
    Ok((Outcome { facts, ..Outcome::success(page + &notes.join("\n")) }, seen))
}

/// How long a file is that has `passed` lines before the `rest`. A huge one is not counted to its end.
fn length(rest: impl BufRead, passed: u64) -> io::Result<String> {
    let (mut rest, mut lines, mut ends_with_break) = (rest.take(LARGEST_FILE), passed as usize, true);
    while let chunk @ [.., last] = rest.fill_buf()? {
        lines += memchr::memchr_iter(b'\n', chunk).count();
        ends_with_break = *last == b'\n';
        let length = chunk.len();
        rest.consume(length);
    }
    let over = if rest.limit() == 0 { "over " } else { "" };
    Ok(format!("{over}{}", count(lines + usize::from(!ends_with_break), "line")))
}

fn shortened(line: &str) -> Cow<'_, str> {
    match line.char_indices().nth(WIDEST_LINE) {
        Some((cut, _)) => format!("{} {}", &line[..cut], marker::LINE_CUT).into(),
        None => line.into(),
    }
}
