//! Finding and reading files of instructions, and the files that they import.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use crystal_state::approval::{PathSet, Places};
use crystal_state::instructions::{Instructions, encoding_note, imports};

use crate::home::Home;
use crate::path::expand_tilde;
use crate::{Secrets, file, foreign, front_matter};

/// A folder's main instructions are in the first of these that it has.
const MAIN: [&str; 4] = ["AGENTS.md", "agents.md", "CLAUDE.md", "claude.md"];
/// These are read as well. The last three are the names that Crystal Code uses.
const FURTHER: [&str; 5] =
    [".claude/CLAUDE.md", "CLAUDE.local.md", ".crystal/instructions.md", ".crystal/instructions.txt", ".crystal.md"];
/// What lies in these was written for the developers of another project.
const DEPENDENCIES: [&str; 3] = ["node_modules", "site-packages", "vendor"];
const DEEPEST_IMPORT: usize = 5;
const MOST_IMPORTS: usize = 100;
const MOST_IMPORTED_BYTES: u64 = 256 << 10;
/// For how many of the paths of one call the folders are searched.
const MOST_PATHS: usize = 64;

/// Reads instructions, and brings in no file that a model could not `read` without asking.
pub struct Reader<'a> {
    /// The root of the workspace's repository, or else the workspace.
    root: &'a Path,
    places: &'a Places,
    guarded: PathSet,
    /// What an `allow` rule opens outside the workspace.
    allowed: PathSet,
    secrets: &'a Secrets,
    /// Each with its links resolved.
    seen: BTreeSet<PathBuf>,
    imports: usize,
    imported_bytes: u64,
    pub found: Vec<Instructions>,
    pub notes: Vec<String>,
}

/// Who wrote a file, which decides how far its links and imports may reach.
#[derive(Clone, Copy, PartialEq)]
enum Author {
    User,
    Workspace,
}

impl<'a> Reader<'a> {
    /// `guarded` are the globs of the paths that rules deny or want asked about, and `allowed` of those that they allow.
    pub fn new(
        root: &'a Path,
        places: &'a Places,
        guarded: &[String],
        allowed: &[String],
        secrets: &'a Secrets,
    ) -> Self {
        let (seen, found, notes) = Default::default();
        Self {
            root,
            places,
            guarded: PathSet::new(guarded),
            allowed: PathSet::new(allowed),
            secrets,
            seen,
            imports: 0,
            imported_bytes: 0,
            found,
            notes,
        }
    }

    /// Reads the user's own, and then those from the root down to `workspace`.
    pub fn read_down_to(&mut self, home: &Home, workspace: &Path) {
        let own = [MAIN.as_slice(), &["instructions.md", "instructions.txt"]];
        let mut files: Vec<_> = own.iter().filter_map(|names| first_of(home.path(), names)).collect();
        if files.is_empty() {
            files.extend(foreign::users_instructions());
        }
        files.extend(foreign::claude_folder().iter().flat_map(|claude| file::markdown_under(&claude.join("rules"))));
        files.iter().for_each(|file| self.read(file, self.root, Author::User));

        let folders: Vec<_> = workspace.ancestors().take_while(|folder| folder.starts_with(self.root)).collect();
        folders.into_iter().rev().for_each(|folder| self.read_folder(folder));
    }

    /// Reads those of the folders that hold `paths`, but for the `workspace` and the folders above it.
    pub fn read_around(&mut self, workspace: &Path, paths: &[PathBuf]) {
        let inside = paths.iter().take(MOST_PATHS).filter_map(|path| path.strip_prefix(self.root).ok());
        let is_own = |folder: &&Path| !folder.iter().any(|name| DEPENDENCIES.iter().any(|other| name == *other));
        let folders: BTreeSet<_> = inside.flat_map(Path::ancestors).filter(is_own).collect();
        for folder in folders.into_iter().map(|folder| self.root.join(folder)) {
            if !workspace.starts_with(&folder) && folder.is_dir() && self.places.counts_as_inside(self.root, &folder) {
                self.read_folder(&folder);
            }
        }
    }

    fn read_folder(&mut self, folder: &Path) {
        let main = first_of(folder, &MAIN);
        // One that imports the `AGENTS.md` beside it adds to that. Any other is most likely a copy.
        let adds_to_main = |file: &PathBuf| {
            file::read_markdown(file).is_ok_and(|text| imports(&text).iter().any(|name| name.ends_with(MAIN[0])))
        };
        let addition = main.as_ref().and_then(|_| Some(folder.join("CLAUDE.md")).filter(adds_to_main));
        let further = FURTHER.iter().map(|name| folder.join(name)).filter(|file| file.exists());
        let rules = file::markdown_under(&folder.join(".claude/rules"));
        for file in main.into_iter().chain(addition).chain(further).chain(rules) {
            self.read(&file, folder, Author::Workspace);
        }
    }

    /// The `paths` in the file's front matter start from `base`.
    fn read(&mut self, file: &Path, base: &Path, author: Author) {
        let real = file.canonicalize().unwrap_or_else(|_| file.into());
        if self.guarded.contains(file) || self.guarded.contains(&real) || !self.seen.insert(real.clone()) {
            return;
        }
        match self.text_of(file, &real, author) {
            Ok(text) => {
                let (matter, body) = front_matter::split(&text);
                let base = globset::escape(&base.to_string_lossy());
                let patterns = matter.paths.iter().flat_map(|paths| paths.items());
                let only_for: Vec<_> = patterns.map(|pattern| glob(&base, &pattern)).collect();
                self.add(file, if only_for.is_empty() { &text } else { body }, &only_for, author, 0);
            }
            Err(error) => self.notes.push(format!("Skipped {}: {error}.", file.display())),
        }
    }

    /// The text of a `file` of instructions, which its links may lead to another file, the `real` one.
    fn text_of(&self, file: &Path, real: &Path, author: Author) -> Result<String> {
        self.check_reach(real, author)?;
        self.secrets.look_at(real);
        let text = file::read_prose(&file.canonicalize()?)?;
        // A link may lead to any file of the project, such as its `.env`.
        Ok(if real.file_name() == file.file_name() { text } else { self.secrets.mask(&text).into_owned() })
    }

    /// Fails if the file at `real` is beyond what this `author` may have sent to the model.
    fn check_reach(&self, real: &Path, author: Author) -> Result<()> {
        ensure!(!self.places.is_unreadable(real), "it holds credentials or private keys");
        ensure!(
            author == Author::User || self.places.counts_as_inside(self.root, real) || self.allowed.contains(real),
            "it leads outside the workspace. To use it, add Read(/{}) to `allow` in config.json",
            real.display()
        );
        Ok(())
    }

    fn add(&mut self, file: &Path, text: &str, only_for: &[String], author: Author, depth: usize) {
        if text.is_empty() || file.to_str().is_none() {
            return;
        }
        self.notes.extend(encoding_note(file, text));
        self.found.push(Instructions { path: file.into(), text: text.into(), only_for: only_for.into() });
        for name in imports(text) {
            let path = file.with_file_name("").join(expand_tilde(name.as_ref()));
            let Some(real) = path.canonicalize().ok().filter(|real| real.is_file()) else {
                // Anything else that starts with `@` may be a person or a package.
                if name.ends_with(".md") {
                    self.notes.push(format!("{} imports {name}, which does not exist.", file.display()));
                }
                continue;
            };
            if self.seen.insert(real.clone()) {
                match self.import(&path, &real, author, depth) {
                    Ok(text) => self.add(&real, &text, only_for, author, depth + 1),
                    Err(error) => self.notes.push(format!("Skipped @{name} in {}: {error}.", file.display())),
                }
            }
            if self.imports > MOST_IMPORTS {
                return;
            }
        }
    }

    fn import(&mut self, path: &Path, real: &Path, author: Author, depth: usize) -> Result<String> {
        self.imports += 1;
        self.check_reach(real, author)?;
        ensure!(!self.guarded.contains(path) && !self.guarded.contains(real), "a rule does not let it be read unasked");
        ensure!(depth < DEEPEST_IMPORT, "imports are followed {DEEPEST_IMPORT} deep at most");
        let bytes = self.imported_bytes + real.metadata()?.len();
        ensure!(
            self.imports <= MOST_IMPORTS && bytes <= MOST_IMPORTED_BYTES,
            "the limit is {MOST_IMPORTS} files and {} KiB in all",
            MOST_IMPORTED_BYTES >> 10
        );
        let text = file::read_prose(real)?;
        ensure!(!text.contains('\0'), "it is not text");
        self.imported_bytes = bytes;
        self.secrets.look_around(self.root);
        self.secrets.look_at(real);
        Ok(self.secrets.mask(&text).into_owned())
    }
}

/// The first of the files with these `names` that has something in it.
fn first_of(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    names.iter().map(|name| folder.join(name)).find(|file| file.metadata().is_ok_and(|metadata| metadata.len() > 0))
}

/// As in `.gitignore`, a bare name is meant at any depth.
fn glob(base: &str, pattern: &str) -> String {
    let depth = if pattern.trim_end_matches('/').contains('/') { "" } else { "**/" };
    format!("{base}/{depth}{}", pattern.trim_start_matches("./").trim_matches('/'))
}
