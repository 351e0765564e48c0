//! The programs, words, flags and variables that make a command too dangerous for a grant by name.

use super::options::operands;
use super::programs::{TASK_RUNNERS, WITHOUT_SUBCOMMANDS};
use crate::approval::command::text::is_among;

/// Every use of these deletes or overwrites files, stops processes, reaches a database or talks to another machine.
const PROGRAMS: &str = "7z ansible ansible-playbook bunzip bzip chgrp chmod chown cpio crontab curl dd dropdb ftp gunzip \
    gzip hg http httpie https install jj kill killall launchctl lftp mail mongo mongosh mysql nc ncat netcat patch \
    pg_restore pkill psql rclone redis-cli rename rimraf rm rsync scp sendmail sftp shred socat sponge sqlite srm svn \
    tar telnet trash truncate twine unlink unxz unzip wget xz zip zstd";

/// These manage things beyond the workspace, so only the subcommands in [`READING_SUBCOMMANDS`] are granted by name.
const REMOTE_PROGRAMS: &str = "aws az cdk docker docker-compose doctl firebase fly flyctl gcloud gh glab gsutil helm \
    heroku kubectl netlify podman pulumi sam serverless systemctl terraform tofu vercel wrangler";
const READING_SUBCOMMANDS: &str = "build checks config describe diff fmt get images inspect lint list logs plan ps status template \
    validate version view";

/// A script, task or subcommand with one of these words in its name is taken to be dangerous.
const WORDS: &str = "del delete deploy deprecate destroy down downgrade drop erase flush fresh kill login nuke prune \
    publish purge push release remove reset revert rm rollback ship truncate uninstall unpublish upload wipe yank zero";

/// These flags overwrite or delete, reach beyond the project, or name another program to run.
const FLAGS: &str = "--accept-data-loss --allow-dirty --allow-staged --basetemp --clean --clear --config-env --eval --exec \
    --global --hard --init-script --node-options --prod --production --push --reset --script-shell --system --volumes \
    -exec -toolexec -vettool";
/// So does any long flag that starts with one of these words, as `--remove-files` does.
const FLAG_WORDS: &str = "delete deploy destroy drop erase force nuke overwrite prune publish purge remove upload wipe";
/// Further such flags of single programs.
const OWN_FLAGS: &[(&str, &str)] = &[
    ("bun npm pnpm yarn", "-g"),
    ("cargo", "--config"),
    ("docker podman", "-o --output"),
    ("gradle gradlew", "-I"),
    ("make gmake", "-E -f --file --makefile"),
];

/// Variables that choose a program, a library or a server for the command. A `*` stands for any text.
const PROGRAM_VARIABLES: &str = "AR BASH* BROWSER CARGO_HOME CARGO_*_LINKER CARGO_*_RUNNER CC CDPATH CXX DOCKER_HOST \
    DYLD_* *EDITOR ENV GIT_* GOFLAGS GLOBIGNORE HOME IFS JAVA_TOOL_OPTIONS KUBECONFIG LD LD_* LESS* MAKEFILES \
    MAKEFLAGS NODE_OPTIONS NPM_CONFIG_* *PAGER PATH PERL5* *_PROXY PS4 PYTEST_ADDOPTS PYTHONHOME PYTHONSTARTUP \
    RIPGREP_* RUBYOPT RUSTC* RUSTDOC SHELL* SSH_* TMPDIR VISUAL XDG_* *_ASKPASS *_COMMAND *_WRAPPER";
/// Variables that change how a program words its output, and nothing else.
const WORDING_VARIABLES: &str = "CI LANG LC_ALL NO_COLOR RUST_BACKTRACE RUST_LOG";

/// Whether a command of `program`, which a grant would call `name`, is dangerous with these `arguments`.
pub fn is_dangerous(program: &str, name: &str, arguments: &[&str]) -> bool {
    let last_name = name.rsplit(' ').next().unwrap_or(name);
    if is_among(PROGRAMS, program) || (is_among(REMOTE_PROGRAMS, program) && !is_among(READING_SUBCOMMANDS, last_name))
    {
        return true;
    }
    // A cloud's command line has groups within groups, so the word after the program tells nothing.
    if is_among("aws az gcloud", program) || name.ends_with("kubectl config") {
        return true;
    }
    let own_flags = OWN_FLAGS.iter().filter(|(programs, _)| is_among(programs, program)).map(|(_, flags)| *flags);
    let flags: Vec<_> = own_flags.chain([FLAGS]).collect();
    let is_dangerous_argument = |argument: &&str| {
        let name = argument.split('=').next().unwrap_or(argument);
        let sets_a_variable = name != *argument && is_among(TASK_RUNNERS, program);
        let first_word = name.strip_prefix("--").and_then(|words| words.split('-').next());
        first_word.is_some_and(|word| is_among(FLAG_WORDS, word))
            || flags.iter().any(|flags| is_among(flags, name))
            || (sets_a_variable && changes_what_runs(name))
    };
    // What follows a test runner only selects tests, and those may well be about deleting.
    let selects_tests = is_among(WITHOUT_SUBCOMMANDS, last_name) || is_among("nextest test unittest vitest", last_name);
    let commands = operands(arguments).filter(|operand| !selects_tests && !operand.contains(['/', '.', ' ', '=']));
    arguments.iter().any(is_dangerous_argument) || name.split(' ').chain(commands).any(has_dangerous_word)
}

/// Finds the word in `db:drop`, `scripts/deploy.sh` and `publishToMaven`.
fn has_dangerous_word(name: &str) -> bool {
    let file = name.rsplit('/').next().unwrap_or(name);
    file.split(|c: char| !c.is_ascii_lowercase()).any(|word| is_among(WORDS, word))
        || ["Deploy", "Publish", "Push", "Upload"].iter().any(|word| file.contains(word))
}

pub fn changes_what_runs(variable: &str) -> bool {
    let variable = variable.to_uppercase();
    PROGRAM_VARIABLES.split_whitespace().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => variable.starts_with(start) && variable.ends_with(end),
        None => variable == pattern,
    })
}

pub fn changes_only_wording(variable: &str) -> bool {
    is_among(WORDING_VARIABLES, variable)
}
