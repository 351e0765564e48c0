//! How much of a command a remembered grant names.

use super::programs::{is_among, is_reader};
use super::word::Word;
use crate::approval::Grant;

/// These run whatever their arguments say, change the shell for the commands after them, or cannot be undone.
const NEVER: &str = ". alias bind builtin busybox cd chroot chrt compgen complete coproc dd declare doas enable env eval \
    exec export fc flock gawk getopts hash ionice let local mapfile mawk nc nice nohup nsenter parallel popd pushd read \
    readarray readonly runuser script set setsid shopt source ssh stdbuf strace su sudo taskset time timeout trap \
    typeset ulimit umask unset unshare wait watch xargs";
/// These are granted one script or module at a time. A version after the name makes no difference.
const INTERPRETERS: &str = "R Rscript ash bash clojure csh dash elixir elvish erl expect fish ghci groovy guile iex ipython \
    irb java jshell julia kotlin ksh lua luajit node nodejs nu ocaml octave osascript perl php powershell pwsh pypy \
    python racket raku ruby runghc sbcl scala sh swift tclsh tcsh ts-node tsx xonsh zsh";
/// What follows these is a command of its own.
const RUNNERS: &str = "bunx npx uvx bun:run bun:x bundle:exec conda:run deno:run npm:exec npm:run npm:x pdm:run pipenv:run \
    pipx:run pnpm:dlx pnpm:exec pnpm:run poetry:run uv:run yarn:dlx yarn:exec yarn:run";
/// Without a subcommand these could do anything.
const SUITES: &str = "apt apt-get aws az brew bun bundle cargo conda deno docker dotnet gcloud gh git go helm kubectl npm \
    pip pipx pnpm podman poetry rustup systemctl terraform uv yarn";
/// The first argument of these names a group of subcommands.
const NESTED: &str = "aws az gcloud gh docker:compose git:remote git:stash git:submodule git:worktree go:mod uv:pip";
/// The first argument of these is no subcommand, whatever it looks like.
const SIMPLE: &str = "black chmod cp eslint jest ln mkdir mv mypy prettier pytest rm rmdir tee touch tsc";

/// The grant that covers this simple command, if it is safe to offer one.
pub fn covering(words: &[Word]) -> Option<Grant> {
    let words: Vec<_> = words.iter().map_while(Word::literal).collect();
    let named = words.get(..scope(&words)?)?;
    let is_plain = |word: &&str| !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || c == '=');
    named.iter().all(is_plain).then(|| Grant::Command(named.join(" ")))
}

/// How many of `words` say what is run.
fn scope(words: &[&str]) -> Option<usize> {
    let file = words.first()?.rsplit('/').next()?;
    let program = if file == "." { file } else { file.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') };
    let is_subcommand = |index: usize| {
        words.get(index).is_some_and(|word| {
            word.starts_with(|c: char| c.is_ascii_lowercase())
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
        })
    };
    let pair = format!("{program}:{}", words.get(1).unwrap_or(&""));
    let then = |skipped: usize| Some(skipped + scope(words.get(skipped..)?)?);
    match words {
        // A reader that gets here has a flag that writes or runs something.
        _ if is_among(NEVER, program) || is_reader(program) || program.starts_with('-') => None,
        [_, "-m", ..] if is_among(INTERPRETERS, program) => then(2),
        [_, script, ..] if is_among(INTERPRETERS, program) => {
            (!script.starts_with(['-', '+']) && !script.starts_with("/dev/")).then_some(2)
        }
        _ if is_among(INTERPRETERS, program) => None,
        [_, "run", "test", ..] if is_among(RUNNERS, &pair) => Some(3),
        _ if is_among(RUNNERS, program) => then(1),
        _ if is_among(RUNNERS, &pair) => then(2),
        [_, "eval", ..] => None,
        _ if is_among(SIMPLE, program) => Some(1),
        _ if is_subcommand(1) && is_subcommand(2) && (is_among(NESTED, program) || is_among(NESTED, &pair)) => Some(3),
        _ if is_subcommand(1) => Some(2),
        _ => (!is_among(SUITES, program)).then_some(1),
    }
}
