//! What a command does, as far as its text can prove.
//!
//! [`syntax`] splits a script into simple commands. [`reading`] proves that one only reads, and for any other [`coverage`]
//! says how it can be granted.

mod coverage;
mod here_document;
mod reading;
mod spellings;
mod syntax;
mod text;
mod word;
mod wrappers;
mod writing;

use std::collections::BTreeSet;

use self::coverage::Coverage;
use self::syntax::{Script, Simple};
use self::text::{is_among, join};
use self::word::Word;
use super::Grant;

/// Each `cd` may or may not have taken effect, which doubles the folders that a later path may start from.
const MOST_FOLDERS: usize = 16;

/// What is known of a script before it runs.
pub struct Analysis {
    pub script: String,
    /// What it may touch, from the workspace, in sorted order. These may have wildcards, and start with `~`.
    pub paths: Vec<String>,
    /// Those of `paths` that it sends output to.
    pub outputs: Vec<String>,
    /// Those of `paths` that it plainly writes to or deletes: its outputs, and the files of programs such as `rm`.
    pub written: Vec<String>,
    /// Those that it is likely to overwrite or delete: the written ones, and all that a dangerous command names.
    pub changed: Vec<String>,
    /// Its simple commands in all the spellings that a rule may use. `None` if it is too long to be parsed.
    pub spellings: Option<Vec<String>>,
    /// The simple commands that do more than read. `None` if the script is not understood.
    parts: Option<Vec<Part>>,
}

/// A simple command that does more than read.
struct Part {
    /// Its words, which a rule may allow. Variables that change what it runs come first.
    line: String,
    /// The same with all of its variables, as a rule that names them spells it.
    line_with_variables: String,
    coverage: Coverage,
    /// The paths at which it may leave a file, which a later part could overwrite.
    may_create: Vec<String>,
}

/// What the policy knows of the world, and the text of a command does not tell.
pub struct Surroundings<'a> {
    /// Whether a rule allows this simple command.
    pub is_allowed: &'a dyn Fn(&str) -> bool,
    /// Whether one of [`Analysis::paths`] exists.
    pub exists: &'a dyn Fn(&str) -> bool,
    /// Whether one of them is a temporary file.
    pub is_temporary: &'a dyn Fn(&str) -> bool,
    /// Whether the first of them is the second, or lies in it.
    pub is_within: &'a dyn Fn(&str, &str) -> bool,
}

impl Analysis {
    pub fn of(command: &str) -> Self {
        let script = Script::parse(command);
        let inner_scripts = spellings::inner_scripts(&script);
        let spellings = Script::is_within_limits(command)
            .then(|| inner_scripts.iter().chain([&script]).flat_map(spellings::of).collect());
        let is_understood = script.is_understood;
        let mut walk = Walk { folders: vec![String::new()], ..Walk::default() };
        walk.add_script(script);
        // A script for another shell adds the paths that it names, and has no say in what can be granted.
        let parts = std::mem::take(&mut walk.parts);
        inner_scripts.into_iter().for_each(|inner| walk.add_script(inner));
        let written = [walk.outputs.clone(), walk.written].concat();
        Self {
            script: command.trim().to_owned(),
            paths: walk.paths.into_iter().collect(),
            outputs: walk.outputs,
            changed: [written.clone(), walk.changed].concat(),
            written,
            spellings,
            parts: is_understood.then_some(parts),
        }
    }

    pub fn only_reads(&self) -> bool {
        self.outputs.is_empty() && self.parts.as_ref().is_some_and(Vec::is_empty)
    }

    /// The grants that it takes to run unasked. There are none if rules allow it all, and `None` if no grant could.
    pub fn grants(&self, surroundings: &Surroundings) -> Option<Vec<Grant>> {
        let parts = self.parts.as_ref()?;
        let is_temporary = surroundings.is_temporary;
        // A grant by name lets a command send its output to a temporary file, and to no other.
        let mut is_exact = self.outputs.iter().any(|file| parts.is_empty() || !is_temporary(file));
        let mut grants = Vec::new();
        let is_allowed =
            |part: &Part| [&part.line, &part.line_with_variables].iter().any(|line| (surroundings.is_allowed)(line));
        for (index, part) in parts.iter().enumerate().filter(|(_, part)| !is_allowed(part)) {
            // In `mv a new && mv b new`, the second command finds a file that does not exist yet.
            let will_exist = |path: &str| {
                let mut earlier = parts[..index].iter().flat_map(|part| &part.may_create);
                (surroundings.exists)(path)
                    || earlier.any(|made| !(surroundings.exists)(made) && (surroundings.is_within)(path, made))
            };
            match &part.coverage {
                Coverage::Never => return None,
                Coverage::Exact => is_exact = true,
                Coverage::Named { name, overwrites } => {
                    is_exact |= overwrites.iter().any(|path| will_exist(path) && !is_temporary(path));
                    if !grants.contains(&Grant::Command(name.clone())) {
                        grants.push(Grant::Command(name.clone()));
                    }
                }
            }
        }
        // The whole script is named, as a `cd` or a pipe before the dangerous part changes what that does.
        Some(if is_exact { vec![Grant::Exact(self.script.clone())] } else { grants })
    }
}

/// Goes through a script's simple commands in order.
#[derive(Default)]
struct Walk {
    /// The folders that the script may be in by now.
    folders: Vec<String>,
    paths: BTreeSet<String>,
    /// The files of redirections and of `tee`.
    outputs: Vec<String>,
    written: Vec<String>,
    changed: Vec<String>,
    parts: Vec<Part>,
}

impl Walk {
    fn add_script(&mut self, script: Script) {
        for simple in script.commands {
            self.add(wrappers::unwrap(simple));
        }
        self.touch(script.inputs.iter().map(|file| &file.text));
        let redirected = self.touch(script.outputs.iter().map(|file| &file.text));
        self.outputs.extend(redirected);
    }

    fn add(&mut self, Simple { assignments, words }: Simple) {
        let variables = || assignments.iter().filter_map(Word::assignment).map(|(name, _)| name);
        if variables().all(coverage::changes_only_wording) {
            if let Some(folder) = destination(&words).filter(|_| self.folders.len() < MOST_FOLDERS) {
                let reached = self.touch([folder]);
                return self.folders.extend(reached);
            }
            if let Some(paths) = reading::paths_read(&words) {
                self.touch(paths);
                return;
            }
        }
        let chooses_programs = variables().any(coverage::changes_what_runs);
        self.touch(assignments.iter().flat_map(Word::possible_paths));
        let named = self.touch(path_arguments(&words).flat_map(Word::possible_paths));
        let coverage = match coverage::of(&words) {
            _ if words.is_empty() && !chooses_programs => {
                Coverage::Named { name: "export".into(), overwrites: Vec::new() }
            }
            Coverage::Named { .. } if chooses_programs => Coverage::Exact,
            Coverage::Named { name, overwrites } => Coverage::Named { name, overwrites: self.touch(overwrites) },
            coverage => coverage,
        };
        let may_create =
            if words.first().is_some_and(|word| word.text == "mkdir") { Vec::new() } else { named.clone() };
        let written = self.touch(writing::paths_written(&words));
        self.written.extend(written);
        match &coverage {
            Coverage::Named { name, .. } if name == "tee" => self.outputs.extend(named),
            Coverage::Named { overwrites, .. } => self.changed.extend(overwrites.iter().cloned()),
            // This `cd` is not proven harmless, but rules must still see where the later paths start.
            Coverage::Never if words.first().is_some_and(|word| is_among("cd pushd", &word.text)) => {
                self.folders.extend(named.into_iter().take(MOST_FOLDERS.saturating_sub(self.folders.len())));
            }
            Coverage::Exact | Coverage::Never => self.changed.extend(named),
        }
        let line_after = |assignments: &[Word]| {
            let words = words.iter().map(|word| word.text.clone());
            assignments.iter().map(spelled_assignment).chain(words).collect::<Vec<_>>().join(" ")
        };
        let line = line_after(if chooses_programs { &assignments } else { &[] });
        self.parts.push(Part { line, line_with_variables: line_after(&assignments), coverage, may_create });
    }

    /// Notes that the script may touch `paths`, and returns them as spelled from the workspace.
    fn touch(&mut self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
        let mut spelled = Vec::new();
        for path in paths {
            spelled.extend(self.folders.iter().map(|folder| join(folder, path.as_ref())));
        }
        self.paths.extend(spelled.iter().cloned());
        spelled
    }
}

/// A value with a space is in quotes, so that no part of it can pass for the program.
fn spelled_assignment(word: &Word) -> String {
    match word.text.split_once('=') {
        Some((name, value)) if value.contains([' ', '"']) => format!("{name}={value:?}"),
        _ => word.text.clone(),
    }
}

/// The arguments that may name files. A message for git or GitHub does not, and neither does a target of Bazel.
fn path_arguments(words: &[Word]) -> impl Iterator<Item = &Word> {
    let program = words.first().map_or("", |word| coverage::program_name(&word.text));
    let is_text = move |before: &Word, word: &Word| match program {
        "git" | "gh" => is_among("-m -am --message --body --title", &before.text),
        "bazel" | "bazelisk" => word.text.starts_with("//"),
        _ => false,
    };
    words.windows(2).filter(move |pair| !is_text(&pair[0], &pair[1])).map(|pair| &pair[1])
}

/// Where a plain `cd` goes. Not through `..`, which bash and the kernel follow differently after a link.
fn destination(words: &[Word]) -> Option<&str> {
    let [program, folder] = words else { return None };
    let folder =
        folder.literal().filter(|folder| !folder.starts_with('-') && !folder.split('/').any(|part| part == ".."));
    folder.filter(|_| program.literal() == Some("cd"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_commands_hide_no_command_that_follows_them() {
        let samples = [
            "cd src && git -C . log -n 3 --format='%h: %s' | sed -n '/[]a]/{s/a/b/g;1,2p}' 2>/dev/null",
            "find . -name \"*.rs\" -newer ~/a; (LANG=C rg -A3 -e x -- \"$HOME/b\" <c) || echo \"$?\" # d",
            "awk -F: '{print $1}' a | jq -r .a && printf '%s' \\\n 压",
            "uv run python -m pytest $(pwd) <<E\n`a`\nE",
        ];
        assert!(samples[..3].iter().all(|sample| Analysis::of(sample).only_reads()));
        crystal_fuzz::text(&samples, |command| {
            if Analysis::of(command).only_reads() {
                assert!(!Analysis::of(&format!("{command}\nrm x")).only_reads());
            }
        });
    }
}
