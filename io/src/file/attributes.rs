//! Giving a new file all that the file which it replaces has besides its content.

use std::fs::File;
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};

use xattr::FileExt;

/// Copies the owner, the extended attributes, the ACL and the mode.
pub(super) fn copy(old: &File, new: &File) -> io::Result<()> {
    let metadata = old.metadata()?;
    fchown(new, Some(metadata.uid()), Some(metadata.gid()))?;
    // A file system that cannot list attributes has none. The new file may have been given some by its folder.
    for name in [old, new].into_iter().flat_map(|file| file.list_xattr().into_iter().flatten()) {
        match (old.get_xattr(&name)?, new.get_xattr(&name)?) {
            (wanted, present) if wanted == present => {}
            (Some(wanted), _) => new.set_xattr(&name, &wanted)?,
            (None, _) => new.remove_xattr(&name)?,
        }
    }
    #[cfg(target_os = "macos")]
    copy_acl(old, new)?;
    new.set_permissions(metadata.permissions())
}

/// On Linux an ACL is an extended attribute, but on macOS it is not.
#[cfg(target_os = "macos")]
fn copy_acl(old: &File, new: &File) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    // SAFETY: Both files are open, and the call allows a null state.
    let status = unsafe { libc::fcopyfile(old.as_raw_fd(), new.as_raw_fd(), std::ptr::null_mut(), libc::COPYFILE_ACL) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
