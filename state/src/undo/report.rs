//! What an undo or a redo does, in few enough lines to stay on the screen.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::plan::{Left, Reason, Restoration, Step};
use crate::change::FileState;
use crate::text::{count, preview};

/// How many paths a sentence names before it counts the rest.
const NAMES: usize = 6;
const LONGEST_NAME: usize = 120;
const MOST_REASONS: usize = 6;

/// A file, or a folder with all that is in it, and what becomes of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub path: PathBuf,
    pub action: Action,
    /// How many files are in it, if it is a folder.
    pub holds: Option<usize>,
}

/// What a step does to its path.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Restore,
    BringBack,
    Remove,
}

impl Listed {
    /// Its path from `base`, which ends in a slash if it is a folder's.
    pub fn name(&self, base: &Path) -> String {
        name(&self.path, base) + if self.holds.is_some() { "/" } else { "" }
    }

    /// What will become of it, in a few words.
    pub fn fate(&self) -> String {
        let verb = match self.action {
            Action::Restore => "restore",
            Action::BringBack => "bring back",
            Action::Remove => "remove",
        };
        match self.holds {
            Some(files @ 1..) => format!("{verb}, with {}", count(files, "file")),
            _ => verb.into(),
        }
    }
}

impl Step {
    pub fn action(&self) -> Action {
        match (&self.from, &self.to) {
            (None, _) => Action::BringBack,
            (_, None) => Action::Remove,
            _ => Action::Restore,
        }
    }
}

/// The steps, with each folder that comes or goes standing for what is in it.
pub fn listed(steps: &[Step]) -> Vec<Listed> {
    let mut list: Vec<Listed> = Vec::new();
    for step in steps {
        let is_folder = step.from.iter().chain(&step.to).all(FileState::is_folder);
        match list.last_mut() {
            Some(Listed { path, action: Action::BringBack | Action::Remove, holds: Some(files) })
                if step.path.starts_with(&path) =>
            {
                *files += usize::from(!is_folder);
            }
            _ => list.push(Listed { path: step.path.clone(), action: step.action(), holds: is_folder.then_some(0) }),
        }
    }
    list
}

/// A sentence for each reason why something is left. Paths are shown from `base`.
pub fn left_sentences(left: &[Left], base: &Path) -> Vec<String> {
    let mut by_reason: BTreeMap<&Reason, Vec<String>> = BTreeMap::new();
    for Left { path, reason } in left {
        by_reason.entry(reason).or_default().extend(path.iter().map(|path| name(path, base)));
    }
    let sentence = |(reason, names): (&&Reason, &Vec<String>)| match names.is_empty() {
        true => format!("What a command did is not covered: {reason}."),
        false => format!("Left {}: {reason}.", some_of(names)),
    };
    let rest: Vec<String> = by_reason.values().skip(MOST_REASONS).flatten().cloned().collect();
    let rest = (!rest.is_empty()).then(|| format!("Left {} for other reasons.", some_of(&rest)));
    by_reason.iter().take(MOST_REASONS).map(sentence).chain(rest).collect()
}

impl Restoration {
    /// What was restored and removed, and then what was left. Paths are shown from `base`.
    pub fn sentences(&self, base: &Path) -> Vec<String> {
        let (mut restored, mut removed) = (Vec::new(), Vec::new());
        for file in listed(&self.done) {
            let names = if file.action == Action::Remove { &mut removed } else { &mut restored };
            names.push(match file.holds {
                Some(files @ 1..) => format!("{} ({})", file.name(base), count(files, "file")),
                _ => file.name(base),
            });
        }
        let done = [("Restored", restored), ("Removed", removed)].into_iter().filter(|(_, names)| !names.is_empty());
        done.map(|(verb, names)| format!("{verb} {}.", some_of(&names)))
            .chain(left_sentences(&self.left, base))
            .collect()
    }
}

fn name(path: &Path, base: &Path) -> String {
    let short = path.strip_prefix(base).ok().filter(|short| *short != "").unwrap_or(path);
    preview(&short.to_string_lossy(), LONGEST_NAME)
}

fn some_of(names: &[String]) -> String {
    match names.split_at_checked(NAMES) {
        Some((some, rest @ [_, ..])) => format!("{} and {} more", some.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::Fingerprint;

    #[test]
    fn a_folder_stands_for_its_files_and_a_reason_is_given_once() {
        let file = Some(FileState::File { content: Fingerprint("a".into()), mode: 0o644 });
        let folder = Some(FileState::Folder { mode: 0o755 });
        let step = |path: &str, from: &Option<FileState>, to: &Option<FileState>| Step {
            path: path.into(),
            from: from.clone(),
            to: to.clone(),
            detach: false,
        };
        let done = vec![
            step("/w/a", &file, &file),
            step("/w/made", &folder, &None),
            step("/w/made/inner", &folder, &None),
            step("/w/made/inner/b", &file, &None),
            step("/w/made.txt", &None, &file),
        ];
        let by_git = (1..=8).map(|number| Left { path: Some(format!("/w/{number}").into()), reason: Reason::ByGit });
        let left = by_git.chain([Left { path: None, reason: Reason::NotCovered("why".into()) }]).collect();
        let expected = [
            "Restored a, made.txt.",
            "Removed made/ (1 file).",
            "Left 1, 2, 3, 4, 5, 6 and 2 more: changed by git when a command moved HEAD.",
            "What a command did is not covered: why.",
        ];
        assert_eq!(Restoration { done, left }.sentences("/w".as_ref()), expected);
    }
}
