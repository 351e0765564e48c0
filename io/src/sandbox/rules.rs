//! The Landlock rules for a workspace.
//!
//! A rule can only add rights, for all that is beneath a folder. So a folder that holds something closed gets no rule,
//! and each of its other entries gets one.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crystal_state::approval::Places;
use landlock::{
    ABI, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr,
};
use rustix::fs::{FileType, Mode, OFlags};

use crate::file;

/// The newest that the rules are written for. An older kernel enforces what it knows of them.
const NEWEST: ABI = ABI::V9;

/// The rest of /dev is closed, as a disk's device gives away every file on it.
const DEVICES: &[&str] = &[
    "null",
    "zero",
    "full",
    "random",
    "urandom",
    "tty",
    "ptmx",
    "pts",
    "dri",
    "kfd",
    "nvidiactl",
    "nvidia-uvm",
    "nvidia0",
];

/// The sockets through which the C library looks up users and hosts.
const NAME_SERVICES: &[&str] = &["/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb", "/var/lib/sss/pipes"];

pub struct Rules {
    pub ruleset: OwnedFd,
    /// The paths whose change would call for other rules, as they were.
    sources: Vec<(PathBuf, Stamp)>,
}

type Stamp = Option<(u64, i64, i64)>;

fn stamp(path: &Path) -> Stamp {
    path.symlink_metadata().ok().map(|metadata| (metadata.ino(), metadata.mtime(), metadata.mtime_nsec()))
}

impl Rules {
    /// Before `Refer`, Landlock forbade every move between folders, which few builds survive.
    pub fn are_supported() -> bool {
        let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        strict.handle_access(AccessFs::Refer).and_then(Ruleset::create).is_ok()
    }

    pub fn new(places: &Places) -> io::Result<Self> {
        let read = BitFlags::from(AccessFs::ReadFile);
        let handled = (read | AccessFs::from_write(NEWEST)) & !BitFlags::from(AccessFs::IoctlDev);
        let write = handled & !(AccessFs::MakeBlock | AccessFs::MakeChar);
        let ruleset = Ruleset::default().handle_access(handled).and_then(Ruleset::create).map_err(io::Error::other)?;
        let mut builder = Builder { ruleset, sources: Vec::new() };

        let devices = PathBuf::from("/dev");
        let unreadable: Vec<_> = places.closed_to_reading().chain([&devices]).collect();
        builder.allow_around("/".as_ref(), read, &unreadable)?;
        for folder in places.readable.iter().filter(|folder| !places.is_secret(folder)) {
            builder.allow_around(folder, read, &unreadable)?;
        }
        let beside_keys = places.secret.iter().flat_map(|folder| file::entries(folder)).map(|entry| entry.path());
        for file in beside_keys.filter(|file| Places::is_public(file)) {
            builder.allow(&file, read)?;
        }
        for device in DEVICES {
            builder.allow(&devices.join(device), write)?;
        }
        for service in NAME_SERVICES {
            builder.allow(service.as_ref(), read | AccessFs::ResolveUnix)?;
        }
        let unwritable: Vec<_> = places.closed_to_writing().chain([&devices]).collect();
        for folder in &places.writable {
            // One that has become a link since it was resolved could lead anywhere.
            match folder.canonicalize() {
                Ok(real) if real == *folder => builder.allow_around(folder, write, &unwritable)?,
                _ => builder.sources.push((folder.clone(), stamp(folder))),
            }
        }
        let ruleset = Option::from(builder.ruleset).ok_or(io::ErrorKind::Unsupported)?;
        Ok(Self { ruleset, sources: builder.sources })
    }

    pub fn are_current(&self) -> bool {
        self.sources.iter().all(|(path, then)| stamp(path) == *then)
    }
}

struct Builder {
    ruleset: RulesetCreated,
    sources: Vec<(PathBuf, Stamp)>,
}

impl Builder {
    /// Allows `access` beneath `path`, except in what is `closed` there.
    fn allow_around(&mut self, path: &Path, access: BitFlags<AccessFs>, closed: &[&PathBuf]) -> io::Result<()> {
        let beneath: Vec<_> =
            closed.iter().copied().filter(|closed| closed.starts_with(path) && *closed != path).collect();
        if beneath.is_empty() {
            return self.allow(path, access);
        }
        self.sources.push((path.to_owned(), stamp(path)));
        // A link needs no rule: it is its target that counts.
        for entry in file::entries(path).filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink())) {
            let entry = entry.path();
            if !beneath.contains(&&entry) {
                self.allow_around(&entry, access, &beneath)?;
            }
        }
        Ok(())
    }

    fn allow(&mut self, path: &Path, access: BitFlags<AccessFs>) -> io::Result<()> {
        let Ok(file) = rustix::fs::open(path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty()) else {
            return Ok(());
        };
        let access = match FileType::from_raw_mode(rustix::fs::fstat(&file)?.st_mode) {
            FileType::Directory => access,
            _ => access & AccessFs::from_file(NEWEST),
        };
        (&mut self.ruleset).add_rule(PathBeneath::new(file, access)).map(drop).map_err(io::Error::other)
    }
}
