//! Recognises output that the sandbox may have caused.
//!
//! The exit status plays no part: git reports a file that it could not write and exits with 0, as do many scripts.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

/// How programs complain of a closed file, and of the keys and logins that they could not find in one.
const BLOCKED: &[&str] = &[
    "401 client error",
    "401 unauthorized",
    "access is denied",
    "accessdenied",
    "cannot connect to the docker daemon",
    "could not read username",
    "couldn't load public key",
    "eacces",
    "eperm",
    "errno 13",
    "failed to sign",
    "failed to write commit object",
    "gh auth login",
    "invalid cross-device link",
    "no new privileges",
    "no token found",
    "not writable",
    "operation not permitted",
    "os error 13",
    "permission denied",
    "permissionerror",
    "read-only file system",
    "readonly database",
    "unable to locate credentials",
    "unable to open database file",
    "unauthorizedaccess",
];
const OFFLINE: &[&str] =
    &["connect to", "could not resolve", "couldn't resolve", "eai_again", "name resolution", "network is unreachable"];

/// What to tell the model if `output` suggests that its command was blocked.
pub fn for_output(output: &str, network: bool) -> Option<String> {
    static SIGNS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let signs = AhoCorasick::builder().ascii_case_insensitive(true).build(BLOCKED.iter().chain(OFFLINE));
        signs.expect("the signs are few and short")
    });
    // `EPERM` is in `filePermissions` too.
    let starts_a_word = |start: usize| !output[..start].ends_with(char::is_alphabetic);
    let mut signs = SIGNS.find_iter(output).filter(|sign| starts_a_word(sign.start()));
    signs.any(|sign| !network || sign.pattern().as_usize() < BLOCKED.len()).then(|| {
        format!(
            "[The sandbox may have blocked this. It allows writes only in the repository, $TMPDIR and build \
             caches{}, and hides keys, logins and Crystal's home. If the task needs more, run it again with \
             `unsandboxed`, which asks the user.]",
            if network { "" } else { ", has no network" }
        )
    })
}
