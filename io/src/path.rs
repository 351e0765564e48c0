//! Where a path really leads.

use std::path::{Component, Path, PathBuf};
use std::{env, fs, io};

/// As many as Linux follows.
const MOST_LINKS: u32 = 40;

/// `path`, taken from `base`, with every link resolved, whether or not it exists. `base` is resolved already.
pub(crate) fn resolve(base: &Path, path: &Path) -> io::Result<PathBuf> {
    let mut resolved = base.to_owned();
    follow(&mut resolved, path, &mut 0)?;
    Ok(resolved)
}

fn follow(resolved: &mut PathBuf, path: &Path, links: &mut u32) -> io::Result<()> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            Component::RootDir | Component::Prefix(_) => resolved.push(component),
            Component::Normal(name) => {
                resolved.push(name);
                match fs::read_link(&resolved) {
                    Ok(_) if *links == MOST_LINKS => {
                        return Err(io::Error::other("it leads through too many symbolic links"));
                    }
                    Ok(target) => {
                        *links += 1;
                        resolved.pop();
                        follow(resolved, &target, links)?;
                    }
                    // Too long to look at, yet the system might reach it through links.
                    Err(error) if error.kind() == io::ErrorKind::InvalidFilename => return Err(error),
                    Err(_) => {}
                }
            }
        }
    }
    Ok(())
}

/// The root of the repository that `folder` is in, unless that is the user's `home` or holds it.
pub(crate) fn repository_root<'a>(folder: &'a Path, home: Option<&Path>) -> Option<&'a Path> {
    let root = folder.ancestors().find(|root| root.join(".git").exists())?;
    (root.parent().is_some() && !home.is_some_and(|home| home.starts_with(root))).then_some(root)
}

/// Reads a leading `~` as a shell would have.
pub fn expand_tilde(path: &Path) -> PathBuf {
    expand_home(path, env::home_dir().as_deref())
}

/// `path` with a leading `~` replaced by `home`.
pub(crate) fn expand_home(path: &Path, home: Option<&Path>) -> PathBuf {
    match (path.strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_followed_even_to_what_does_not_exist() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir_all(root.join("deep/er")).unwrap();
        for (link, target) in [("down", "deep/er"), ("dangling", "down/../new"), ("loop", "loop")] {
            symlink(target, root.join(link)).unwrap();
        }
        for (path, real) in [("./down/../x", "deep/x"), ("dangling", "deep/new"), ("missing/../down/x", "deep/er/x")] {
            assert_eq!(resolve(&root, path.as_ref()).unwrap(), root.join(real));
        }
        assert!(resolve(&root, "loop".as_ref()).is_err());
    }
}
