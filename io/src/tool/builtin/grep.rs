//! `grep`, on ripgrep's searcher.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context as _, Result};
use crystal_state::tool::builtin::grep::Grep;
use crystal_state::tool::{Allowance, Outcome};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, sinks};
use ignore::DirEntry;

use crate::Cancel;
use crate::tool::context::{Context, Executor};
use crate::tool::text_file::LARGEST;
use crate::tool::walk::Walk;

/// How many bytes of a long line are shown, around its first match.
const WIDEST_LINE: usize = 400;

impl Executor for Grep {
    fn run(&self, context: &Context) -> Result<Outcome> {
        let (pattern, path, glob) = (&self.pattern, self.path.as_deref(), self.glob.as_deref());
        let matcher =
            RegexMatcherBuilder::new().multi_line(true).crlf(true).line_terminator(Some(b'\n')).build(pattern);
        let matcher =
            matcher.context("The pattern is not a one-line regex. Escape literal brackets and braces with `\\`")?;
        let walk = Walk::new(context, path)?;
        let filter = glob.map(|glob| walk.filter(glob)).transpose()?;
        let mut searchers = SearcherBuilder::new();
        searchers.binary_detection(BinaryDetection::quit(0)).heap_limit(Some(LARGEST as usize));
        walk.run(None, || {
            let mut search = Search { context, walk: &walk, matcher: matcher.clone(), searcher: searchers.build() };
            let filter = filter.as_ref();
            move |entry: &DirEntry| {
                if entry.file_type().is_some_and(|kind| kind.is_file())
                    && filter.is_none_or(|filter| filter.admits(entry))
                {
                    search.file(entry.path());
                }
            }
        })?;
        Ok(walk.outcome(
            "line",
            "No line matches. Binary files are skipped, and so are ignored ones unless given as `path`.",
        ))
    }
}

struct Search<'a> {
    context: &'a Context<'a>,
    walk: &'a Walk<'a>,
    matcher: RegexMatcher,
    searcher: Searcher,
}

impl Search<'_> {
    fn file(&mut self, path: &Path) {
        let Self { context, walk, matcher, searcher } = self;
        let (mut lines, mut total) = (String::new(), 0);
        let sink = sinks::Bytes(|number, line| {
            total += 1;
            if lines.len() < Allowance::BYTES {
                let line = String::from_utf8_lossy(line);
                let excerpt = excerpt(context.toolbox.secrets.mask(&line).trim_end(), matcher);
                lines += &format!("{}:{number}:{excerpt}\n", context.shorten(path).display());
            }
            Ok(true)
        });
        // A file that cannot be read to its end gives what it has given.
        let _ = File::open(path)
            .and_then(|file| searcher.search_reader(&*matcher, Cancellable(file, context.cancel), sink));
        if total > 0 {
            walk.add(path, total, || lines);
        }
    }
}

fn excerpt(line: &str, matcher: &RegexMatcher) -> String {
    if line.len() <= WIDEST_LINE {
        return line.to_owned();
    }
    let found = matcher.find(line.as_bytes()).ok().flatten().map_or(0, |found| found.start());
    let start = line.floor_char_boundary(found.saturating_sub(WIDEST_LINE / 4));
    let end = line.floor_char_boundary(start + WIDEST_LINE);
    let mark = |is_cut| if is_cut { "[…]" } else { "" };
    [mark(start > 0), &line[start..end], mark(end < line.len())].concat()
}

struct Cancellable<'a>(File, &'a Cancel);

impl Read for Cancellable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.is_cancelled() { Ok(0) } else { self.0.read(buffer) }
    }
}
