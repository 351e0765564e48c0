//! What a command does, as far as its text can prove.

mod flags;
mod git;
mod grant;
mod programs;
mod scripts;
mod syntax;
mod word;

use self::syntax::Script;
use self::word::Word;
use super::Grant;

/// Each `cd` may or may not have taken effect, which doubles the folders that a later path may start from.
const MOST_FOLDERS: usize = 16;

pub struct Analysis {
    /// What it may touch, from the workspace. These may have wildcards, and start with `~`.
    pub paths: Vec<String>,
    /// The grants that cover the parts which do more than read. Nothing if no grant could.
    pub grants: Option<Vec<Grant>>,
}

impl Analysis {
    pub fn of(command: &str) -> Self {
        let script = Script::parse(command);
        let mut analysis = Self { paths: Vec::new(), grants: script.is_understood.then(Vec::new) };
        let mut folders = vec![String::new()];
        for words in &script.commands {
            let paths = match (destination(words), programs::paths_read(words)) {
                (Some(folder), _) if folders.len() < MOST_FOLDERS => {
                    let reached: Vec<_> = folders.iter().map(|base| join(base, folder)).collect();
                    analysis.paths.extend(reached.iter().cloned());
                    folders.extend(reached);
                    continue;
                }
                (_, Some(paths)) => paths,
                (_, None) => {
                    analysis.require(grant::covering(words));
                    words.iter().skip(1).filter_map(Word::likely_path).collect()
                }
            };
            analysis.paths.extend(paths.iter().flat_map(|path| folders.iter().map(|base| join(base, path))));
        }
        analysis.paths.extend(script.files.iter().flat_map(|file| folders.iter().map(|base| join(base, &file.text))));
        analysis.paths.sort();
        analysis.paths.dedup();
        analysis
    }

    pub fn only_reads(&self) -> bool {
        self.grants.as_ref().is_some_and(Vec::is_empty)
    }

    fn require(&mut self, grant: Option<Grant>) {
        match (&mut self.grants, grant) {
            (Some(grants), Some(grant)) if !grants.contains(&grant) => grants.push(grant),
            (_, Some(_)) => {}
            (_, None) => self.grants = None,
        }
    }
}

/// Where a plain `cd` goes. Not through `..`, which bash and the kernel follow differently after a link.
fn destination(words: &[Word]) -> Option<&str> {
    let [program, folder] = words else { return None };
    let folder =
        folder.literal().filter(|folder| !folder.starts_with('-') && !folder.split('/').any(|part| part == ".."));
    folder.filter(|_| program.literal() == Some("cd"))
}

fn join(base: &str, path: &str) -> String {
    let stands_alone = base.is_empty() || path.starts_with('/') || path == "~" || path.starts_with("~/");
    if stands_alone { path.to_owned() } else { format!("{base}/{path}") }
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
