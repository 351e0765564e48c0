//! The options that come before a subcommand and only choose where or how it works, as in `pnpm --filter web test`.

use crate::approval::command::text::is_among;

/// The options of some programs. A subcommand is written after a colon.
struct Options {
    programs: &'static str,
    switches: &'static str,
    /// Each takes a value.
    values: &'static str,
}

const OPTIONS: &[Options] = &[
    Options { programs: "bun bun:run", switches: "--bun --silent", values: "--cwd --filter" },
    Options { programs: "cargo", switches: "-q -v --frozen --locked --offline --quiet", values: "--color" },
    Options { programs: "docker:compose docker-compose", switches: "", values: "-f -p --file --profile" },
    Options { programs: "git", switches: "--no-pager", values: "-C" },
    Options { programs: "go", switches: "", values: "-C" },
    Options {
        programs: "gradle gradlew",
        switches: "",
        values: "-p -x --console --exclude-task --project-dir --tests",
    },
    Options { programs: "interpreter", switches: "-B -O -u", values: "-W -X" },
    Options { programs: "make gmake ninja", switches: "", values: "-C --directory" },
    Options { programs: "mvn mvnw", switches: "", values: "-P -T -pl -rf --projects" },
    Options {
        programs: "npm npm:run npm:exec",
        switches: "-- -s -ws --if-present --silent --workspaces",
        values: "-w --prefix --workspace",
    },
    Options { programs: "npx bunx", switches: "-y --no-install --yes", values: "" },
    Options {
        programs: "pnpm pnpm:run pnpm:exec",
        switches: "-r -s -w --if-present --parallel --recursive --silent --workspace-root",
        values: "-C -F --dir --filter",
    },
    Options { programs: "poetry", switches: "-q", values: "-C --directory" },
    Options {
        programs: "uv uv:run",
        switches: "-- -q --all-extras --all-packages --dev --frozen --locked --no-sync --offline --quiet",
        values: "-p --directory --extra --group --package --project --python",
    },
    Options { programs: "yarn", switches: "-s --silent", values: "--cwd workspace" },
];

/// `arguments` without the options of `program` that they start with.
pub fn skip<'a, 'b>(program: &str, mut arguments: &'a [&'b str]) -> &'a [&'b str] {
    let Some(options) = OPTIONS.iter().find(|options| is_among(options.programs, program)) else { return arguments };
    loop {
        arguments = match arguments {
            [toolchain, rest @ ..] if program == "cargo" && toolchain.starts_with('+') => rest,
            [option, rest @ ..] if is_among(options.switches, option) => rest,
            [option, _, rest @ ..] if is_among(options.values, option) => rest,
            [option, rest @ ..] if option.split_once('=').is_some_and(|(name, _)| is_among(options.values, name)) => {
                rest
            }
            _ => return arguments,
        }
    }
}

/// The tasks among the `arguments` of a task runner.
pub fn tasks<'a>(program: &str, mut arguments: &[&'a str]) -> Vec<&'a str> {
    let mut tasks = Vec::new();
    while let [word, rest @ ..] = skip(program, arguments) {
        if !word.starts_with('-') && !word.contains('=') && word.parse::<u32>().is_err() {
            tasks.push(*word);
        }
        arguments = rest;
    }
    tasks
}

/// The `arguments` that are no options.
pub fn operands<'a>(arguments: &[&'a str]) -> impl Iterator<Item = &'a str> {
    arguments.iter().copied().filter(|word| !word.starts_with('-'))
}
