use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::thread;

use crystal_state::approval::Grant;
use crystal_state::workspace::{Trust, Workspace};
use tempfile::TempDir;

use super::*;

struct Scratch {
    root: PathBuf,
    home: Home,
    _folder: TempDir,
}

impl Scratch {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir_all(root.join("repository/.git")).unwrap();
        fs::create_dir_all(root.join("repository/part")).unwrap();
        Self { home: Home::at(root.join("home")), root, _folder: folder }
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn workspace(&self, name: &str) -> Workspace {
        self.home.workspace(&self.root.join(name), &mut Vec::new()).unwrap()
    }
}

#[test]
fn saving_keeps_the_mark_the_mode_and_the_link() {
    let scratch = Scratch::new();
    let real = scratch.write("dotfiles/crystal.json", "\u{feff}{\r\n  // mine\r\n  \"model\": \"a\"\r\n}");
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(scratch.home.path()).unwrap();
    symlink("../dotfiles/crystal.json", scratch.root.join("home/config.json")).unwrap();

    scratch.home.save_setting(&Edit::set(&["model"], "b")).unwrap();

    assert_eq!(fs::read_to_string(&real).unwrap(), "\u{feff}{\r\n  // mine\r\n  \"model\": \"b\"\r\n}");
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(scratch.home.settings(&mut Vec::new()).unwrap().model.as_deref(), Some("b"));
}

#[test]
fn a_file_with_a_typo_is_named_and_left_alone() {
    let scratch = Scratch::new();
    let text = "{\n  \"model\": \"a\",,\n}";
    let path = scratch.write("home/config.json", text);
    let read = scratch.home.settings(&mut Vec::new()).unwrap_err();
    let saved = scratch.home.save_setting(&Edit::set(&["model"], "b")).unwrap_err();
    for error in [format!("{read:#}"), format!("{saved:#}")] {
        assert!(error.contains("config.json") && error.contains("line 2"), "{error}");
    }
    assert_eq!(fs::read_to_string(path).unwrap(), text);
}

#[test]
fn parallel_writers_lose_nothing() {
    let Scratch { home, root, .. } = &Scratch::new();
    thread::scope(|scope| {
        for writer in 1..=10 {
            scope.spawn(move || {
                home.save_setting(&Edit::set(&["contextSelections", "p", &format!("m{writer}")], writer)).unwrap();
                home.save_grant(root, &Grant::Tool(format!("tool{writer}"))).unwrap();
            });
        }
    });
    assert_eq!(home.settings(&mut Vec::new()).unwrap().context_selections["p"].len(), 10);
    assert_eq!(home.grants(root).unwrap().len(), 10);
}

#[test]
fn a_file_past_the_limit_is_refused() {
    let scratch = Scratch::new();
    scratch.write("home/config.json", " ".repeat((4 << 20) + 1));
    assert!(format!("{:#}", scratch.home.settings(&mut Vec::new()).unwrap_err()).contains("limit of 4 MiB"));
}

#[test]
fn trust_covers_the_repository_until_what_it_runs_changes() {
    let scratch = Scratch::new();
    let (part, trust) = (scratch.root.join("repository/part"), || scratch.workspace("repository/part").trust);
    assert_eq!(trust(), Trust::Never);
    scratch.home.trust(&part).unwrap();
    assert_eq!(scratch.home.trusted().unwrap(), [scratch.root.join("repository")]);

    scratch.write("repository/.crystal/skills/a/SKILL.md", "runs nothing");
    assert_eq!(trust(), Trust::Trusted);
    for (name, content) in
        [(".crystal/tools/a/run.sh", "1"), (".crystal/tools/a/run.sh", "2"), ("part/.mcp.json", "{}")]
    {
        scratch.write(&format!("repository/{name}"), content);
        assert_eq!(trust(), Trust::Changed, "{name}");
        scratch.home.trust(&part).unwrap();
        assert_eq!(trust(), Trust::Trusted, "{name}");
    }
    std::os::unix::fs::symlink("nowhere", scratch.root.join("repository/.crystal/tools/a/link")).unwrap();
    assert_eq!(trust(), Trust::Trusted);
    scratch.write("repository/.crystal/tools/a/nowhere", "");
    assert_eq!(trust(), Trust::Changed);
    scratch.home.distrust(&part).unwrap();
    assert_eq!(trust(), Trust::Never);
}

#[test]
fn the_space_needs_no_trust() {
    let scratch = Scratch::new();
    scratch.home.space().unwrap();
    assert_eq!(scratch.workspace("home/space").trust, Trust::Trusted);
}

#[test]
fn grants_belong_to_one_workspace() {
    let scratch = Scratch::new();
    let (repository, log) = (scratch.root.join("repository"), Grant::Command("git log".into()));
    for grant in [&log, &Grant::Edits, &log] {
        scratch.home.save_grant(&repository, grant).unwrap();
    }
    assert_eq!(scratch.workspace("repository").grants, [log.clone(), Grant::Edits]);
    assert_eq!(scratch.workspace("home").grants, []);
    scratch.home.remove_grant(&repository, &log).unwrap();
    assert_eq!(scratch.workspace("repository").grants, [Grant::Edits]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_path_that_is_not_unicode_is_refused() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let scratch = Scratch::new();
    let path = scratch.root.join(OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir(&path).unwrap();
    assert!(scratch.home.workspace(&path, &mut Vec::new()).unwrap_err().to_string().contains("not valid UTF-8"));
}
