//! The uses of git that only read.

use super::flags::Operands::{self, AtMost, Listed, Paths, Text};
use super::join;
use super::programs::{ANY_PATTERN, usage};
use super::word::Word;

const HISTORY: &str = "-#abiEgmpqRrstuwz -BCMU? -GLnS= --abbrev --abbrev-commit --after= --all --author= --before= \
    --branches --cached --check --color --color-words --compact-summary --count --date= --decorate --diff-filter= \
    --dirstat --exit-code --find-renames --first-parent --follow --format --full-history --function-context --graph \
    --grep= --ignore-all-space --ignore-space-change --left-right --max-count= --merge-base --merges --name-only \
    --name-status --no-color --no-commit-id --no-decorate --no-ext-diff --no-merges --no-patch --no-renames --numstat \
    --oneline --patch --pretty --quiet --raw --relative --remotes --reverse --shortstat --since= --skip= --staged \
    --stat --summary --tags --topo-order --unified --until= --word-diff";

/// A subcommand of two words is written with a colon.
const SUBCOMMANDS: &[(&str, Operands, &str)] = &[
    ("log show diff diff-tree rev-list reflog:show stash:list stash:show", Paths, HISTORY),
    ("blame", Paths, "-CMelnstw -L= --date= --line-porcelain --porcelain"),
    (
        "branch",
        Listed,
        "-arv --all --color --contains= --format= --list! --merged! --no-color --no-merged! --remotes --show-current \
         --sort= --verbose",
    ),
    ("cat-file", Text, "-epst"),
    ("check-ignore", Paths, "-nqv"),
    ("config", Listed, "--get! --get-all! --local ^"),
    ("count-objects", AtMost(0), "-vH"),
    ("describe", Text, "--abbrev --all --always --contains --exact-match --long --match= --tags"),
    ("for-each-ref", Text, "--count= --format= --sort="),
    (
        "grep",
        ANY_PATTERN,
        "-#cEFhHiIlLnopPqvwW -ABC= -e=! --cached --count --files-with-matches --heading --ignore-case --line-number \
         --name-only --untracked",
    ),
    (
        "ls-files",
        Paths,
        "-cdimostuz --cached --deleted --directory --eol --error-unmatch --exclude-standard --ignored --modified \
         --others --stage",
    ),
    ("ls-tree", Paths, "-dlrtz --full-tree --long --name-only"),
    ("merge-base", Text, "--all --fork-point --is-ancestor"),
    ("reflog", AtMost(0), "-# -n= --date= --oneline"),
    ("remote worktree:list submodule:status", AtMost(0), "-v --porcelain --verbose"),
    ("remote:get-url", Text, "--all --push"),
    (
        "rev-parse",
        Text,
        "-q --abbrev-ref --git-common-dir --git-dir --is-inside-work-tree --short --show-prefix --show-toplevel \
         --symbolic-full-name --verify",
    ),
    ("shortlog", Paths, "-#ens --all --no-merges --since= --summary"),
    ("show-ref", Text, "-d --head --heads --tags"),
    ("status", Paths, "-bsvz -u? --branch --ignored --long --porcelain --short --untracked-files"),
    ("tag", Listed, "-l! -n? --contains= --list! --merged= --points-at= --sort="),
];

/// The paths that git reads with these `arguments`, if reading is all that it does.
pub fn paths_read(arguments: &[Word]) -> Option<Vec<String>> {
    let (first, rest) = arguments.split_first()?;
    match first.literal()? {
        "--no-pager" => paths_read(rest),
        "-C" => {
            let (folder, rest) = rest.split_first()?;
            let folder = folder.literal()?;
            Some(paths_read(rest)?.iter().map(|path| join(folder, path)).chain([folder.to_owned()]).collect())
        }
        name if name.contains(':') => None,
        name => {
            let pair = rest.first().and_then(|second| usage(SUBCOMMANDS, &format!("{name}:{}", second.literal()?)));
            match pair {
                Some(usage) => usage.paths_read(&rest[1..]),
                None => usage(SUBCOMMANDS, name)?.paths_read(rest),
            }
        }
    }
}
