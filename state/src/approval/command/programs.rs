//! The programs that only read, and the flags under which that holds.
//!
//! Flags that write, run another program, follow links while walking, or take file names from a file are left out.

use super::flags::Operands::{self, AtMost, Paths, Script, Text};
use super::flags::Usage;
use super::word::{Kind, Word};
use super::{git, scripts};

pub const ANY_PATTERN: Operands = Script(|_| true);

/// Names, operands and flags, as [`Usage`] describes them.
const PROGRAMS: &[(&str, Operands, &str)] = &[
    ("awk", Script(scripts::is_plain_awk), "-Fv= ^"),
    ("basename dirname", Text, "-az -s="),
    ("cat", Paths, "-AbeEnstTuv --number --show-all"),
    ("cmp", Paths, "-bls -n="),
    ("column", Paths, "-tx -sc="),
    ("comm", Paths, "-#i"),
    ("cut", Paths, "-sz -bcdf= --complement --delimiter= --fields="),
    ("date", Script(|format| format.starts_with('+')), "-uR -I? --utc --iso-8601"),
    ("df", Paths, "-hHikPT"),
    ("diff", Paths, "-abBciNpqsuwy -UCW= --brief --color --side-by-side --strip-trailing-cr --unified"),
    ("du", Paths, "-abchkmsx -d= --apparent-size --exclude= --max-depth= --summarize"),
    ("file", Paths, "-bi --brief --mime --mime-encoding --mime-type"),
    ("fold", Paths, "-s -w="),
    (
        "grep egrep fgrep",
        ANY_PATTERN,
        "-#abcEFGhHiIlLnoPqrsvwxzZ -ABCm= -e=! -f<! --after-context= --before-context= --binary-files= --color \
         --context --count --exclude= --exclude-dir= --extended-regexp --files-with-matches --files-without-match \
         --fixed-strings --ignore-case --include= --invert-match --line-number --max-count= --no-filename \
         --only-matching --quiet --recursive --word-regexp",
    ),
    ("head tail", Paths, "-#qv -cn= --bytes= --lines="),
    ("hexdump", Paths, "-Cbcdxv -ns="),
    ("id uname whoami nproc pwd true false", AtMost(0), "-agmnrsuLP --all"),
    ("jq", Script(scripts::is_plain_jq), "-acejnrsCMRS --compact-output --raw-output --slurp --sort-keys --tab"),
    ("ls", Paths, "-#aAcCdFghiklmnopqrRsStuUvxX -I= --all --color --group-directories-first --sort= --time-style="),
    ("md5sum sha1sum sha256sum sha512sum cksum", Paths, "-bt --tag"),
    ("nl", Paths, "-bnsvw="),
    ("od", Paths, "-abcdxv -AjNt="),
    ("paste", Paths, "-s -d="),
    ("readlink realpath", Paths, "-efm"),
    ("rev tac", Paths, ""),
    (
        "rg",
        ANY_PATTERN,
        "-.abcFHiIlnNoPqsSuUvwx -ABCdgmMrtT= -e=! -f<! --after-context= --before-context= --case-sensitive --color= \
         --column --context= --count --count-matches --files! --files-with-matches --files-without-match \
         --fixed-strings --glob= --heading --hidden --iglob= --ignore-case --invert-match --json --line-number \
         --max-columns= --max-count= --max-depth= --multiline --no-filename --no-heading --no-ignore \
         --no-line-number --no-messages --only-matching --pcre2 --replace= --smart-case --sort= --stats --trim \
         --type= --type-list --type-not= --vimgrep --with-filename --word-regexp",
    ),
    ("sed", Script(scripts::is_plain_sed), "-Enrsz --quiet"),
    ("seq", Text, "-w -fs="),
    ("sleep", Text, ""),
    ("sort", Paths, "-bdfghMnrsuVz -kt= --key= --numeric-sort --reverse --unique"),
    ("stat", Paths, "-Lt -c= --format= --printf="),
    ("strings", Paths, "-a -n="),
    ("tr", Text, "-cds"),
    ("tree", Paths, "-adfFhipsC -ILP= --dirsfirst --du --gitignore --noreport --prune"),
    ("uniq", AtMost(1), "-cdiu -fsw= --count ^"),
    ("wc", Paths, "-clLmw --bytes --chars --lines --words"),
    ("which type", Text, "-a"),
    ("xxd", AtMost(1), "-cgls= ^"),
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
    let text = |arguments| Usage { flags: "", operands: Text }.paths_read(arguments);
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
        program => usage(PROGRAMS, program)?.paths_read(arguments),
    }
}

pub fn usage(table: &[(&str, Operands, &'static str)], name: &str) -> Option<Usage> {
    table.iter().find(|(names, ..)| is_among(names, name)).map(|&(_, operands, flags)| Usage { flags, operands })
}

/// Whether `program` has some use that only reads.
pub fn is_reader(program: &str) -> bool {
    is_among("command echo find printf test", program) || usage(PROGRAMS, program).is_some()
}

pub fn is_among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

fn find(arguments: &[Word]) -> Option<Vec<String>> {
    let roots = arguments.iter().take_while(|word| !word.text.starts_with(['-', '!', '('])).count();
    let mut paths = Usage { flags: "", operands: Paths }.paths_read(&arguments[..roots])?;
    let mut expression = arguments[roots..].iter().map(Word::literal);
    while let Some(part) = expression.next() {
        match part? {
            "-newer" => paths.push(expression.next()??.to_owned()),
            test if is_among(FIND_TESTS, test) => drop(expression.next()??),
            switch => is_among(FIND_SWITCHES, switch).then_some(())?,
        }
    }
    Some(paths)
}
