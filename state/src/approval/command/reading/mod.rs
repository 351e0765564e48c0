//! The programs that only read, and the flags under which that holds.
//!
//! Flags that write, run another program, follow links while walking, or take file names from a file are left out.

mod git;
mod scripts;
mod usage;

use self::usage::Operands::{AtMost, Paths, Script, Text};
use self::usage::{ANY_PATTERN, Usage};
use super::text::is_among;
use super::word::{Kind, Word};

const PROGRAMS: &[Usage] = &[
    Usage::of("awk", Script(scripts::is_plain_awk)).values("-Fv").flags_first(),
    Usage::of("basename dirname", Text).switches("-az").values("-s"),
    Usage::of("cat", Paths).switches("-AbeEnstTuv --number --show-all"),
    Usage::of("cmp", Paths).switches("-bls").values("-n"),
    Usage::of("column", Paths).switches("-tx").values("-sc"),
    Usage::of("comm", Paths).switches("-i").numbers(),
    Usage::of("cut", Paths).switches("-sz --complement").values("-bcdf --delimiter --fields"),
    Usage::of("date", Script(|format| format.starts_with('+'))).switches("-uR --utc --iso-8601").optional_values("-I"),
    Usage::of("df", Paths).switches("-hHikPT"),
    Usage::of("diff", Paths)
        .switches("-abBciNpqsuwy --brief --color --side-by-side --strip-trailing-cr --unified")
        .values("-UCW"),
    Usage::of("du", Paths).switches("-abchkmsx --apparent-size --summarize").values("-d --exclude --max-depth"),
    Usage::of("file", Paths).switches("-bi --brief --mime --mime-encoding --mime-type"),
    Usage::of("fold", Paths).switches("-s").values("-w"),
    Usage::of("grep egrep fgrep", ANY_PATTERN)
        .switches(
            "-abcEFGhHiIlLnoPqrsvwxzZ --color --context --count --extended-regexp --files-with-matches \
             --files-without-match --fixed-strings --ignore-case --invert-match --line-number --no-filename \
             --only-matching --quiet --recursive --word-regexp",
        )
        .values(
            "-ABCm -e --after-context --before-context --binary-files --exclude --exclude-dir --include \
             --max-count",
        )
        .paths("-f")
        .instead_of_operand("-e -f")
        .numbers(),
    Usage::of("head tail", Paths).switches("-qv").values("-cn --bytes --lines").numbers(),
    Usage::of("hexdump", Paths).switches("-Cbcdxv").values("-ns"),
    Usage::of("id uname whoami nproc pwd true false", AtMost(0)).switches("-agmnrsuLP --all"),
    Usage::of("jq", Script(scripts::is_plain_jq))
        .switches("-acejnrsCMRS --compact-output --raw-output --slurp --sort-keys --tab"),
    Usage::of("ls", Paths)
        .switches("-aAcCdFghiklmnopqrRsStuUvxX --all --color --group-directories-first")
        .values("-I --sort --time-style")
        .numbers(),
    Usage::of("md5sum sha1sum sha256sum sha512sum cksum", Paths).switches("-bt --tag"),
    Usage::of("nl", Paths).values("-bnsvw"),
    Usage::of("od", Paths).switches("-abcdxv").values("-AjNt"),
    Usage::of("paste", Paths).switches("-s").values("-d"),
    Usage::of("readlink realpath", Paths).switches("-efm"),
    Usage::of("rev tac", Paths),
    Usage::of("rg", ANY_PATTERN)
        .switches(
            "-.abcFHiIlnNoPqsSuUvwx --case-sensitive --column --count --count-matches --files \
             --files-with-matches --files-without-match --fixed-strings --heading --hidden --ignore-case \
             --invert-match --json --line-number --multiline --no-filename --no-heading --no-ignore \
             --no-line-number --no-messages --only-matching --pcre2 --smart-case --stats --trim --type-list \
             --vimgrep --with-filename --word-regexp",
        )
        .values(
            "-ABCdgmMrtT -e --after-context --before-context --color --context --glob --iglob --max-columns \
             --max-count --max-depth --replace --sort --type --type-not",
        )
        .paths("-f")
        .instead_of_operand("-e -f --files"),
    Usage::of("sed", Script(scripts::is_plain_sed)).switches("-Enrsz --quiet"),
    Usage::of("seq", Text).switches("-w").values("-fs"),
    Usage::of("sleep", Text),
    Usage::of("sort", Paths).switches("-bdfghMnrsuVz --numeric-sort --reverse --unique").values("-kt --key"),
    Usage::of("stat", Paths).switches("-Lt").values("-c --format --printf"),
    Usage::of("strings", Paths).switches("-a").values("-n"),
    Usage::of("tr", Text).switches("-cds"),
    Usage::of("tree", Paths).switches("-adfFhipsC --dirsfirst --du --gitignore --noreport --prune").values("-ILP"),
    Usage::of("uniq", AtMost(1)).switches("-cdiu --count").values("-fsw").flags_first(),
    Usage::of("wc", Paths).switches("-clLmw --bytes --chars --lines --words"),
    Usage::of("which type", Text).switches("-a"),
    Usage::of("xxd", AtMost(1)).values("-cgls").flags_first(),
];

/// Those that only print for `--version`. Launchers such as rustup's may run what the project tells them to.
const VERSIONED: &[&str] = &[
    "bash", "cc", "clang", "cmake", "g++", "gcc", "git", "jq", "make", "node", "npm", "python", "python3", "rg", "ruby",
];

/// The parts of a `find` expression that only test or print, by what follows them.
const FIND_SWITCHES: &str =
    "! ( ) -a -and -depth -empty -executable -false -ls -not -o -or -print -print0 -prune -quit -readable -true -xdev";
const FIND_TESTS: &str = "-iname -ipath -iregex -maxdepth -mindepth -mmin -mtime -name -newermt -path -perm -printf \
                          -regex -regextype -size -type -user -wholename";

/// The paths that a simple command reads, if reading is all that it does.
pub fn paths_read(words: &[Word]) -> Option<Vec<String>> {
    let (program, arguments) = words.split_first()?;
    let first = arguments.first().and_then(Word::literal);
    let text = |arguments| Usage::of("", Text).paths_read(arguments);
    match program.literal()? {
        program if VERSIONED.contains(&program) && arguments.len() == 1 && first == Some("--version") => {
            Some(Vec::new())
        }
        "echo" => {
            Some(arguments.iter().filter(|word| word.kind == Kind::Wildcard).map(|word| word.text.clone()).collect())
        }
        // With `-v` or `%n` it sets a variable, whose name can hold a command.
        "printf" if first.is_some_and(scripts::is_plain_format) => text(&arguments[1..]),
        "command" if first == Some("-v") => text(&arguments[1..]),
        "test" if arguments.len() == 2 && ["-d", "-e", "-f", "-s", "-x"].contains(&first?) => {
            Some(vec![arguments[1].literal()?.to_owned()])
        }
        // A further operand would set the clock.
        "date" if arguments.iter().filter(|word| !word.text.starts_with('-')).count() > 1 => None,
        "find" => find(arguments),
        "git" => git::paths_read(arguments),
        program => Usage::find(PROGRAMS, program)?.paths_read(arguments),
    }
}

/// Whether `program` has some use that only reads.
pub fn is_reader(program: &str) -> bool {
    is_among("command echo find printf test", program) || Usage::find(PROGRAMS, program).is_some()
}

fn find(arguments: &[Word]) -> Option<Vec<String>> {
    let roots = arguments.iter().take_while(|word| !word.text.starts_with(['-', '!', '('])).count();
    let mut paths = Usage::of("find", Paths).paths_read(&arguments[..roots])?;
    let mut expression = arguments[roots..].iter().map(Word::literal);
    while let Some(part) = expression.next() {
        match part? {
            "-newer" => paths.push(expression.next()??.to_owned()),
            test if is_among(FIND_TESTS, test) => _ = expression.next()??,
            switch if is_among(FIND_SWITCHES, switch) => {}
            _ => return None,
        }
    }
    Some(paths)
}
