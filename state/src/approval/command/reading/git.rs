//! The uses of git that only read.

use super::usage::Operands::{AtMost, Listed, Paths, Text};
use super::usage::{ANY_PATTERN, Usage};
use crate::approval::command::text::join;
use crate::approval::command::word::Word;

/// A subcommand of two words is written with a colon.
const SUBCOMMANDS: &[Usage] = &[
    Usage::of("log show diff diff-tree rev-list reflog:show stash:list stash:show", Paths)
        .switches(
            "-abiEgmpqRrstuwz --abbrev --abbrev-commit --all --branches --cached --check --color --color-words \
             --compact-summary --count --decorate --dirstat --exit-code --find-renames --first-parent --follow \
             --format --full-history --function-context --graph --ignore-all-space --ignore-space-change \
             --left-right --merge-base --merges --name-only --name-status --no-color --no-commit-id --no-decorate \
             --no-ext-diff --no-merges --no-patch --no-renames --numstat --oneline --patch --pretty --quiet --raw \
             --relative --remotes --reverse --shortstat --staged --stat --summary --tags --topo-order --unified \
             --word-diff",
        )
        .values("-GLnS --after --author --before --date --diff-filter --grep --max-count --since --skip --until")
        .optional_values("-BCMU")
        .numbers(),
    Usage::of("blame", Paths).switches("-CMelnstw --line-porcelain --porcelain").values("-L --date"),
    Usage::of("branch", Listed)
        .switches("-arv --all --color --list --merged --no-color --no-merged --remotes --show-current --verbose")
        .values("--contains --format --sort")
        .instead_of_operand("--list --merged --no-merged"),
    Usage::of("cat-file", Text).switches("-epst"),
    Usage::of("check-ignore", Paths).switches("-nqv"),
    Usage::of("config", Listed).switches("--get --get-all --local").instead_of_operand("--get --get-all").flags_first(),
    Usage::of("count-objects", AtMost(0)).switches("-vH"),
    Usage::of("describe", Text)
        .switches("--abbrev --all --always --contains --exact-match --long --tags")
        .values("--match"),
    Usage::of("for-each-ref", Text).values("--count --format --sort"),
    Usage::of("grep", ANY_PATTERN)
        .switches(
            "-cEFhHiIlLnopPqvwW --cached --count --files-with-matches --heading --ignore-case --line-number \
             --name-only --untracked",
        )
        .values("-ABC -e")
        .instead_of_operand("-e")
        .numbers(),
    Usage::of("ls-files", Paths).switches(
        "-cdimostuz --cached --deleted --directory --eol --error-unmatch --exclude-standard --ignored \
             --modified --others --stage",
    ),
    Usage::of("ls-tree", Paths).switches("-dlrtz --full-tree --long --name-only"),
    Usage::of("merge-base", Text).switches("--all --fork-point --is-ancestor"),
    Usage::of("reflog", AtMost(0)).switches("--oneline").values("-n --date").numbers(),
    Usage::of("remote worktree:list submodule:status", AtMost(0)).switches("-v --porcelain --verbose"),
    Usage::of("remote:get-url", Text).switches("--all --push"),
    Usage::of("rev-parse", Text).switches(
        "-q --abbrev-ref --git-common-dir --git-dir --is-inside-work-tree --short --show-prefix \
             --show-toplevel --symbolic-full-name --verify",
    ),
    Usage::of("shortlog", Paths).switches("-ens --all --no-merges --summary").values("--since").numbers(),
    Usage::of("show-ref", Text).switches("-d --head --heads --tags"),
    Usage::of("status", Paths)
        .switches("-bsvz --branch --ignored --long --porcelain --short --untracked-files")
        .optional_values("-u"),
    Usage::of("tag", Listed)
        .switches("-l --list")
        .values("--contains --merged --points-at --sort")
        .optional_values("-n")
        .instead_of_operand("-l --list"),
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
            let pair =
                rest.first().and_then(|second| Usage::find(SUBCOMMANDS, &format!("{name}:{}", second.literal()?)));
            let named = match pair {
                Some(usage) => usage.paths_read(&rest[1..])?,
                None => Usage::find(SUBCOMMANDS, name)?.paths_read(rest)?,
            };
            // `HEAD:secrets/plan` reads a file too, which a rule may deny.
            let committed = named.iter().filter_map(|path| Some(path.rsplit_once(':')?.1.to_owned()));
            Some(committed.filter(|path| !path.is_empty() && !path.starts_with('/')).chain(named.clone()).collect())
        }
    }
}
