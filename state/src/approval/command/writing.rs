//! The files that the common file programs change, which their arguments show.

use std::path::Path;

use super::coverage::program_name;
use super::text::join;
use super::word::Word;

/// The paths that a simple command writes to, moves or deletes, if its program is one of those known here.
pub fn paths_written(words: &[Word]) -> Vec<String> {
    let has_flag = |start: &str| words.iter().any(|word| word.text.starts_with(start));
    let operands: Vec<_> = words.iter().map(|word| word.text.clone()).filter(|text| !text.starts_with('-')).collect();
    let (program, paths) = match operands.as_slice() {
        [git, subcommand, paths @ ..] if git == "git" && subcommand == "mv" => ("mv", paths),
        [program, paths @ ..] => (program_name(program), paths),
        [] => return Vec::new(),
    };
    let mut written = match (program, paths) {
        ("rm" | "touch" | "truncate" | "unlink", _) => paths.to_vec(),
        ("sed", [_script, files @ ..]) if has_flag("-i") || has_flag("--in-place") => files.to_vec(),
        ("cp" | "ln", [sources @ .., destination]) => destinations(sources, destination),
        ("mv", [sources @ .., destination]) => [sources.to_vec(), destinations(sources, destination)].concat(),
        _ => Vec::new(),
    };
    // This leaves out a second script of `sed` that is too long to be a name.
    written.retain(|path| !Word::of_text(path).possible_paths().is_empty());
    written
}

/// Where `sources` end up: at `destination`, or under their own names in it if it is a folder.
fn destinations(sources: &[String], destination: &str) -> Vec<String> {
    let names = sources.iter().filter_map(|source| Path::new(source).file_name()?.to_str());
    names.map(|name| join(destination, name)).chain([destination.to_owned()]).collect()
}
