//! `grep`, on ripgrep's searcher.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, anyhow};
use crystal_state::text::count;
use crystal_state::tool::builtin::grep::Grep;
use crystal_state::tool::{Allowance, Fact, Outcome, Room, marker};
use grep_matcher::Matcher;
use grep_regex::{ErrorKind, RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use ignore::DirEntry;

use crate::Cancel;
use crate::secrets::LineMask;
use crate::tool::context::{Context, Executor};
use crate::tool::search::matches::Matches;
use crate::tool::search::walk::Walk;
use crate::tool::text_file::LARGEST_FILE;

/// How many bytes of a long line are shown, around its first match.
const WIDEST_LINE: usize = 400;
const MOST_CONTEXT_LINES: u64 = 100;
/// Past this many matches, counts by file tell a model more than the lines would, and cost far less.
const MOST_MATCHES: usize = 100;
/// How much of the lines is still shown then, where they are in one file and where they are in several.
const SAMPLE_OF_ONE_FILE: usize = 16 * 1024;
const SAMPLE: usize = 3 * 1024;

impl Executor for Grep {
    fn run(&self, context: &Context) -> Result<Outcome> {
        let matcher = compile(&self.pattern)?;
        let walk = Walk::to_search(context, self.path.as_deref())?;
        let filter = self.glob.as_deref().map(|glob| walk.filter(glob)).transpose()?;
        let around = if self.files_only { 0 } else { self.context.unwrap_or(0).min(MOST_CONTEXT_LINES) as usize };
        let mut searchers = SearcherBuilder::new();
        // Source files hold a NUL at times, so a file that is asked for by name is searched whatever is in it.
        let is_one_file = walk.root.is_file();
        let binary = if is_one_file { BinaryDetection::none() } else { BinaryDetection::quit(0) };
        searchers.binary_detection(binary).heap_limit(Some(LARGEST_FILE as usize));
        searchers.before_context(around).after_context(around);

        walk.run(None, || {
            let (walk, filter, matcher, mut searcher) = (&walk, filter.as_ref(), matcher.clone(), searchers.build());
            move |entry: &DirEntry| {
                let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
                if is_file && filter.is_none_or(|filter| filter.admits(entry.path())) {
                    search_file(context, walk, (&matcher, &mut searcher), entry, self.files_only);
                }
            }
        })?;

        let skipped = match (is_one_file, walk.skips_ignored()) {
            (true, _) => "",
            (_, true) => " Binary files are skipped, and so are ignored ones unless their folder is given as `path`.",
            (_, false) => " Binary files are skipped.",
        };
        let nothing = &format!("No line matches.{}{skipped}", likely_slip(&self.pattern));
        if self.files_only {
            return Ok(walk.into_listing("file", nothing));
        }
        Ok(report(&walk.into_matches(), context.execution.allowance.room(), nothing))
    }
}

/// What to say of an escape that is valid here, but means something else in the regexes of grep or JavaScript.
fn likely_slip(pattern: &str) -> &'static str {
    if pattern.contains(r"\|") {
        r" In this regex `\|` is a literal bar; write `|` for alternatives."
    } else if pattern.contains(r"\<") || pattern.contains(r"\>") {
        r" In this regex `\<` and `\>` are the edges of a word; write `<` and `>` for those signs."
    } else {
        ""
    }
}

fn compile(pattern: &str) -> Result<RegexMatcher> {
    let matcher = RegexMatcherBuilder::new().multi_line(true).crlf(true).line_terminator(Some(b'\n')).build(pattern);
    matcher.map_err(|error| {
        if let ErrorKind::NotAllowed(_) = error.kind() {
            return anyhow!(
                "The pattern has a line break, and a match lies within one line. Use `context` to see more."
            );
        }
        // The last line names the cause. Those before it draw the pattern in a form that the model never wrote.
        let message = error.to_string();
        let cause = message.lines().next_back().unwrap_or_default().trim_start_matches("error: ");
        let is_stray_bracket = ["unclosed", "unopened", "repetition"].iter().any(|word| cause.contains(word));
        let advice = if is_stray_bracket { " Escape a literal ( ) [ ] { } * + ? with `\\`." } else { "" };
        anyhow!("The pattern is not a Rust regex: {}.{advice}", cause.trim_end_matches('.'))
    })
}

fn search_file(
    context: &Context,
    walk: &Walk,
    (matcher, searcher): (&RegexMatcher, &mut Searcher),
    entry: &DirEntry,
    files_only: bool,
) {
    let name = context.shorten(entry.path());
    let secrets = context.toolbox.secrets.lines_of(entry.path());
    let mut found = FileMatches { secrets, matcher, name, files_only, lines: String::new(), total: 0 };
    let searched = File::open(entry.path())
        .and_then(|file| searcher.search_reader(matcher, Cancellable(file, context.cancel), &mut found));
    if let Err(error) = searched {
        walk.add_unreadable(entry.path(), error);
    }
    if found.total > 0 {
        walk.add(entry, found.total, || found.lines);
    }
}

/// The matching lines, or a sample of them and the counts by file.
fn report(matches: &Matches, room: Room, nothing: &str) -> Outcome {
    let unreadable = matches.unreadable().unwrap_or_default();
    let room = room.less(&unreadable);
    if matches.total == 0 {
        return Outcome::success(format!("{nothing}\n{unreadable}").trim_end()).with(Fact::Lines(0));
    }
    let all = matches.first_lines(room);
    if matches.total <= MOST_MATCHES && matches.has_only(all.len()) {
        return Outcome::success(all.concat() + &unreadable).with(Fact::Lines(matches.total));
    }

    let (lines, files) = (count(matches.total, "line"), count(matches.paths, "file"));
    let mut summary = format!("[{lines} match in {files}. These are the first; narrow the search for others.]\n");
    if matches.paths > 1 {
        let mut left = room.share(1, 2).less(&summary);
        for (shown, (path, total)) in matches.counts().enumerate() {
            let row = format!("{}: {total}\n", path.display());
            left = left.less(&row);
            if !left.holds(&row) {
                break;
            }
            summary += if shown == 0 { "[Matches by file, most first]\n" } else { "" };
            summary += &row;
        }
    }
    let sample = match (matches.total <= MOST_MATCHES, matches.paths) {
        (true, _) => Allowance::BYTES,
        (false, 1) => SAMPLE_OF_ONE_FILE,
        (false, _) => SAMPLE,
    };
    let first = matches.first_lines(room.less(&summary).at_most(sample));
    Outcome::success(first.concat() + &summary + &unreadable).with(Fact::Lines(matches.total))
}

/// What has been found in one file, in ripgrep's form: `:` marks a match, and `-` a line of context.
struct FileMatches<'a> {
    secrets: LineMask<'a>,
    matcher: &'a RegexMatcher,
    name: &'a Path,
    files_only: bool,
    lines: String,
    total: usize,
}

impl FileMatches<'_> {
    fn add(&mut self, mark: char, number: Option<u64>, line: &[u8]) {
        if self.lines.len() < Allowance::BYTES {
            let line = String::from_utf8_lossy(line);
            let excerpt = excerpt(self.secrets.mask(&line).trim_end(), self.matcher);
            let _ = writeln!(self.lines, "{}{mark}{}{mark}{excerpt}", self.name.display(), number.unwrap_or_default());
        }
    }
}

impl Sink for FileMatches<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        self.total += 1;
        if self.files_only {
            self.lines = format!("{}\n", self.name.display());
            return Ok(false);
        }
        self.add(':', found.line_number(), found.bytes());
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext) -> io::Result<bool> {
        self.add('-', line.line_number(), line.bytes());
        Ok(true)
    }

    fn context_break(&mut self, _: &Searcher) -> io::Result<bool> {
        if self.lines.len() < Allowance::BYTES {
            self.lines += "--\n";
        }
        Ok(true)
    }
}

fn excerpt(line: &str, matcher: &RegexMatcher) -> String {
    if line.len() <= WIDEST_LINE {
        return line.to_owned();
    }
    let found = matcher.find(line.as_bytes()).ok().flatten().map_or(0, |found| found.start());
    let start = line.floor_char_boundary(found.saturating_sub(WIDEST_LINE / 4));
    let end = line.floor_char_boundary(start + WIDEST_LINE);
    let mark = |is_cut| if is_cut { marker::ELLIPSIS } else { "" };
    [mark(start > 0), &line[start..end], mark(end < line.len())].concat()
}

struct Cancellable<'a>(File, &'a Cancel);

impl Read for Cancellable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.is_cancelled() { Ok(0) } else { self.0.read(buffer) }
    }
}
