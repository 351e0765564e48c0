//! The Landlock rules for a workspace.
//!
//! A rule can only add rights, for all that is beneath a folder. So a folder that holds something closed gets no rule,
//! and each of its other entries gets one.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use crystal_state::approval::Places;
use landlock::{
    ABI, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr,
};
use rustix::fs::{Access, FileType, Mode, OFlags};

use crate::file::{self, Stamp};

/// The newest that the rules are written for. An older kernel enforces what it knows of them.
const NEWEST: ABI = ABI::V9;

/// The rest of /dev is closed, as a disk's device gives away every file on it.
const DEVICES: &[&str] = &["full", "null", "ptmx", "pts", "random", "tty", "urandom", "zero"];
/// The devices whose names start with one of these are graphics cards and other accelerators.
const ACCELERATORS: &[&str] = &["accel", "dri", "dxg", "kfd", "nvhost", "nvidia", "nvmap"];

/// Root could take over the system through these, unless they are mounted read-only, as in a container.
const KERNEL_SWITCHES: [&str; 2] = ["/proc/sys/kernel/core_pattern", "/proc/sysrq-trigger"];

/// The sockets through which the C library looks up users and hosts.
const NAME_SERVICES: &[&str] = &["/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb", "/var/lib/sss/pipes"];

/// A Landlock ruleset, with what tells when it is out of date.
pub struct FileRules {
    pub ruleset: OwnedFd,
    /// The folders that have a rule for each of their entries, with their stamps from when the rules were made.
    split: Vec<(PathBuf, Option<Stamp>)>,
    /// The inode of each folder that was opened. A rule stays with the inode, and so misses a folder made again.
    folders: Vec<(PathBuf, Option<u64>)>,
    /// All of `/proc` may be written, as far as its own permissions allow.
    opens_processes: bool,
}

fn inode(path: &Path) -> Option<u64> {
    Stamp::of(path).map(|stamp| stamp.inode)
}

impl FileRules {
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
        let mut builder = Builder { ruleset, split: Vec::new() };

        let devices = PathBuf::from("/dev");
        let unreadable: Vec<_> = places.closed_to_reading().chain([&devices]).collect();
        builder.allow_around("/".as_ref(), read, &unreadable)?;
        for folder in places.readable.iter().filter(|folder| !places.is_secret(folder)) {
            builder.allow_around(folder, read, &unreadable)?;
        }
        for path in &places.opened {
            builder.allow(path, read)?;
        }
        let beside_keys = places.secret.iter().flat_map(|folder| file::entries(folder)).map(|entry| entry.path());
        for file in beside_keys.filter(|file| Places::is_public(file)) {
            builder.allow(&file, read)?;
        }
        for device in DEVICES {
            builder.allow(&devices.join(device), write)?;
        }
        for device in file::entries(&devices) {
            if ACCELERATORS.iter().any(|name| device.file_name().as_encoded_bytes().starts_with(name.as_bytes())) {
                builder.allow(&device.path(), write)?;
            }
        }
        // CUDA does not start unless it can name its threads, in `/proc/self/task`.
        let opens_processes = KERNEL_SWITCHES.iter().all(|path| rustix::fs::access(*path, Access::WRITE_OK).is_err());
        if opens_processes {
            builder.allow("/proc".as_ref(), AccessFs::WriteFile | AccessFs::Truncate)?;
        }
        for service in NAME_SERVICES {
            builder.allow(service.as_ref(), read | AccessFs::ResolveUnix)?;
        }
        let unwritable: Vec<_> = places.closed_to_writing().chain([&devices]).collect();
        let mut folders = Vec::new();
        for folder in places.writable.iter().chain(&places.added).filter(|folder| !places.is_secret(folder)) {
            folders.push((folder.clone(), inode(folder)));
            // One that has become a link since it was resolved could lead anywhere.
            if folder.canonicalize().is_ok_and(|real| real == *folder) {
                builder.allow_around(folder, write, &unwritable)?;
            }
        }
        folders.extend(places.readable.iter().chain(&places.opened).map(|folder| (folder.clone(), inode(folder))));
        let ruleset = Option::from(builder.ruleset).ok_or(io::ErrorKind::Unsupported)?;
        Ok(Self { ruleset, split: builder.split, folders, opens_processes })
    }

    pub fn are_current(&self) -> bool {
        self.split.iter().all(|(path, then)| Stamp::of(path) == *then)
            && self.folders.iter().all(|(path, then)| inode(path) == *then)
    }

    /// Where `/proc` stays closed, opens the calling process's own threads. It is called between `fork` and `exec`,
    /// so it does not allocate. If it fails, only the naming of threads is lost.
    pub fn let_this_process_name_its_threads(&self) {
        const PATH_BENEATH: u32 = 1;
        #[repr(C, packed)]
        struct Rule {
            access: u64,
            folder: i32,
        }

        if self.opens_processes {
            return;
        }
        let Ok(threads) = rustix::fs::open(c"/proc/self/task", OFlags::PATH | OFlags::CLOEXEC, Mode::empty()) else {
            return;
        };
        // A kernel that does not know the right to truncate refuses the second rule, and does not need it.
        for access in [AccessFs::WriteFile, AccessFs::Truncate] {
            let rule = Rule { access: access as u64, folder: threads.as_raw_fd() };
            // SAFETY: `rule` has the layout of `landlock_path_beneath_attr`, and both descriptors are open.
            unsafe { libc::syscall(libc::SYS_landlock_add_rule, self.ruleset.as_raw_fd(), PATH_BENEATH, &rule, 0) };
        }
    }
}

struct Builder {
    ruleset: RulesetCreated,
    split: Vec<(PathBuf, Option<Stamp>)>,
}

impl Builder {
    /// Allows `access` beneath `path`, except in what is `closed` there.
    fn allow_around(&mut self, path: &Path, access: BitFlags<AccessFs>, closed: &[&PathBuf]) -> io::Result<()> {
        let beneath: Vec<_> =
            closed.iter().copied().filter(|closed| closed.starts_with(path) && *closed != path).collect();
        if beneath.is_empty() {
            return self.allow(path, access);
        }
        self.split.push((path.to_owned(), Stamp::of(path)));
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
