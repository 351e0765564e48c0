//! Programs, sorted by what their arguments mean.

/// These run whatever their arguments say, or change the shell for the commands after them.
pub const OPAQUE: &str = ". alias bind builtin busybox cd chroot chrt compgen complete coproc declare doas enable env eval \
    exec export fc flock gawk getopts hash ionice let local mapfile mawk nice nohup nsenter parallel popd pushd read \
    readarray readonly runuser script set setsid shopt source ssh stdbuf strace su sudo taskset time timeout trap \
    typeset ulimit umask unset unshare wait watch xargs";
/// These are granted one script or module at a time. A version after the name makes no difference.
pub const INTERPRETERS: &str = "R Rscript ash bash clojure csh dash elixir elvish erl expect fish ghci groovy guile iex \
    ipython irb java jshell julia kotlin ksh lua luajit node nodejs nu ocaml octave osascript perl php powershell pwsh \
    pypy python racket raku ruby runghc sbcl scala sh swift tclsh tcsh ts-node tsx xonsh zsh";
/// What follows these is a command of its own. A subcommand is written after a colon.
pub const RUNNERS: &str = "bunx npx uvx bun:run bun:x bundle:exec conda:run deno:run deno:task hatch:run npm:exec npm:run \
    npm:run-script npm:x pdm:run pipenv:run pipx:run pnpm:dlx pnpm:exec pnpm:run poetry:run uv:run yarn:dlx yarn:exec \
    yarn:run";
/// Each operand of these is a task of its own, so a grant names them all.
pub const TASK_RUNNERS: &str = "ant gmake gradle gradlew invoke just make mvn mvnw ninja rake sbt task";
/// Without a subcommand these could do anything.
pub const NEED_A_SUBCOMMAND: &str =
    "apt apt-get brew bun bundle cargo conda deno dotnet go npm pip pipx pnpm poetry rustup uv yarn";
/// The first argument of these names a group of subcommands.
pub const GROUPED_SUBCOMMANDS: &str =
    "cargo:insta cargo:nextest docker:compose dotnet:ef gh go:mod go:tool uv:pip uv:tool";
/// The first argument of these is no subcommand, and their arguments only select what to work on.
pub const WITHOUT_SUBCOMMANDS: &str =
    "black eslint jest mkdir mocha mypy phpunit prettier pylint pytest rmdir rspec touch tsc";
