//! The files of a repository from which git learns what to run. No link is ever followed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::SET_ASIDE;
use crate::file;

/// A hook may be a compiled program. Of a larger file only the size is compared.
const LARGEST: u64 = 16 << 20;
/// How deep submodules and their paths may nest.
const DEEPEST: usize = 16;

/// What a file is to git.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Only some of its keys run programs.
    Configuration,
    /// A hook, or a pointer that leads git to other hooks and configuration.
    Whole,
}

/// What lies at a guarded path.
#[derive(PartialEq)]
pub enum Entry {
    File {
        bytes: Vec<u8>,
        mode: u32,
    },
    Link(PathBuf),
    /// It is too large, or is no ordinary file.
    Unread {
        length: u64,
    },
}

/// All guarded files at one moment.
#[derive(Default)]
pub struct Snapshot {
    entries: BTreeMap<PathBuf, (Role, Entry)>,
    /// The git directories that they were sought in.
    folders: BTreeSet<PathBuf>,
}

/// A path, with its role and what lay there before and after.
type Change<'a> = (&'a Path, Role, Option<&'a Entry>, Option<&'a Entry>);

impl Snapshot {
    pub fn take(root: &Path, outer_folder: Option<&Path>) -> Self {
        let mut snapshot = Self::default();
        let marker = root.join(".git");
        snapshot.add(marker.clone(), Role::Whole);
        for folder in [&*marker].into_iter().chain(outer_folder).filter(|folder| is_real_folder(folder)) {
            snapshot.add_git_folder(folder, 0);
        }
        snapshot
    }

    /// What differs in `later`. Links in place of folders come before what belongs in those folders.
    pub fn changes_in<'a>(&'a self, later: &'a Self) -> Vec<Change<'a>> {
        let paths: BTreeMap<_, _> =
            self.entries.iter().chain(&later.entries).map(|(path, (role, _))| (path, *role)).collect();
        let entry = |snapshot: &'a Self, path| snapshot.entries.get(path).map(|(_, entry)| entry);
        let changes =
            paths.into_iter().map(|(path, role)| (path.as_path(), role, entry(self, path), entry(later, path)));
        // A repository, worktree or submodule that was removed as a whole runs nothing.
        let remains = |path: &Path| {
            let folder = path.ancestors().find(|folder| self.folders.contains(*folder));
            folder.is_some_and(|folder| later.folders.contains(folder))
        };
        changes.filter(|(path, _, before, after)| before != after && (after.is_some() || remains(path))).collect()
    }

    fn add_git_folder(&mut self, folder: &Path, depth: usize) {
        self.folders.insert(folder.to_owned());
        self.add(folder.join("config"), Role::Configuration);
        self.add(folder.join("config.worktree"), Role::Configuration);
        let (pointer, hooks) = (folder.join("commondir"), folder.join("hooks"));
        let is_worktree = folder.parent().is_some_and(|parent| parent.ends_with("worktrees"));
        if !(is_worktree && file::read(&pointer, 8).is_ok_and(|target| target.trim_ascii() == b"../..")) {
            self.add(pointer, Role::Whole);
        }
        self.add(hooks.clone(), Role::Whole);
        for hook in entries(&hooks) {
            if !hook.extension().is_some_and(|ending| ending == "sample" || ending == SET_ASIDE) {
                self.add(hook, Role::Whole);
            }
        }
        for nested in ["modules", "worktrees"] {
            self.add_git_folders_in(&folder.join(nested), depth + 1);
        }
    }

    /// A submodule's git directory lies as deep as its path does.
    fn add_git_folders_in(&mut self, parent: &Path, depth: usize) {
        for folder in entries(parent).filter(|folder| depth < DEEPEST && is_real_folder(folder)) {
            if folder.join("HEAD").exists() {
                self.add_git_folder(&folder, depth);
            } else {
                self.add_git_folders_in(&folder, depth + 1);
            }
        }
    }

    fn add(&mut self, path: PathBuf, role: Role) {
        let Some(metadata) = path.symlink_metadata().ok().filter(|metadata| !metadata.is_dir()) else { return };
        let entry = if metadata.is_symlink() {
            fs::read_link(&path).map(Entry::Link)
        } else {
            file::read(&path, LARGEST).map(|bytes| Entry::File { bytes, mode: metadata.permissions().mode() })
        };
        self.entries.insert(path, (role, entry.unwrap_or(Entry::Unread { length: metadata.len() })));
    }
}

impl Entry {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::File { bytes, .. } => bytes,
            Self::Link(_) | Self::Unread { .. } => &[],
        }
    }

    /// Makes it anew at `path`, where nothing may lie.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        match self {
            Self::File { bytes, mode } => {
                let mut file = File::options().write(true).create_new(true).mode(*mode).open(path)?;
                file.write_all(bytes)?;
                file.set_permissions(fs::Permissions::from_mode(*mode))
            }
            Self::Link(target) => symlink(target, path),
            Self::Unread { .. } => Err(io::ErrorKind::FileTooLarge.into()),
        }
    }
}

fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    is_real_folder(folder).then(|| file::entries(folder)).into_iter().flatten().map(|entry| entry.path())
}
