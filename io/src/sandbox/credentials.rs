//! Where programs keep the user's keys and logins.
//!
//! Settings that tools need, such as `~/.npmrc`, are not here even if they may hold a token. They are masked.

use std::path::{Path, PathBuf};

use crystal_state::approval::Places;

use super::user::User;
use crate::file;

/// The stores that lie in one folder.
struct Stores {
    folder: &'static str,
    /// The variable that moves `folder`.
    variable: Option<&'static str>,
    names: &'static [&'static str],
}

const STORES: &[Stores] = &[
    Stores {
        folder: "~",
        variable: None,
        names: &[
            ".aws",
            ".azure",
            ".claude.json",
            ".databrickscfg",
            ".gem/credentials",
            ".gemini/oauth_creds.json",
            ".git-credentials",
            ".gnupg",
            ".kube",
            ".netrc",
            ".oci",
            ".password-store",
            ".pi/agent/auth.json",
            ".pulumi/credentials.json",
            ".pypirc",
            ".s3cfg",
            ".ssh",
            ".terraform.d/credentials.tfrc.json",
            ".vault-token",
        ],
    },
    Stores {
        folder: "~/.config",
        variable: Some("XDG_CONFIG_HOME"),
        names: &[
            "containers/auth.json",
            "doctl",
            "gcloud",
            "gh",
            "git/credentials",
            "github-copilot",
            "glab-cli",
            "helm/registry",
            "hub",
            "op",
            "rclone",
            "sops",
        ],
    },
    Stores {
        folder: "~/.local/share",
        variable: Some("XDG_DATA_HOME"),
        names: &["gem/credentials", "keyrings", "opencode/auth.json"],
    },
    Stores { folder: "~/.cargo", variable: Some("CARGO_HOME"), names: &["credentials", "credentials.toml"] },
    Stores { folder: "~/.claude", variable: Some("CLAUDE_CONFIG_DIR"), names: &[".credentials.json"] },
    Stores { folder: "~/.codex", variable: Some("CODEX_HOME"), names: &["auth.json"] },
    Stores { folder: "~/.docker", variable: Some("DOCKER_CONFIG"), names: &["config.json"] },
];

/// The files with the keys themselves, in those stores that are folders with settings in them too.
const LINKED_KEYS: &[&str] =
    &["~/.aws/credentials", "~/.config/gh/hosts.yml", "~/.config/rclone/rclone.conf", "~/.kube/config"];

/// The variables that name a store itself.
const STORE_VARIABLES: &[&str] = &[
    "AWS_SHARED_CREDENTIALS_FILE",
    "AZURE_CONFIG_DIR",
    "CLOUDSDK_CONFIG",
    "GH_CONFIG_DIR",
    "GNUPGHOME",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "KUBECONFIG",
    "NETRC",
];

/// The user's stores, whether or not they exist. One that a variable moves into `project` is the project's own.
pub fn stores(user: &User, project: &Path) -> Vec<PathBuf> {
    let mut stores = Vec::new();
    let mut moved: Vec<_> = STORE_VARIABLES.iter().flat_map(|variable| user.paths_in(variable)).collect();
    for Stores { folder, variable, names } in STORES {
        stores.extend(names.iter().map(|name| user.expand(folder).join(name)));
        if let Some(folder) = variable.and_then(|variable| user.path_in(variable)) {
            moved.extend(names.iter().map(|name| folder.join(name)));
        }
    }
    let holds_the_home = user.expand("~").starts_with(project);
    stores.extend(moved.into_iter().filter(|store| holds_the_home || !store.starts_with(project)));
    // `NETRC=/dev/null` is a way to have none.
    stores.retain(|store| !store.starts_with("/dev"));

    // A key may be a link to a file kept somewhere else, as it is with a manager of dotfiles.
    stores.extend(LINKED_KEYS.iter().map(|key| user.expand(key)).filter(|key| key.is_symlink()));
    let keys = file::entries(&user.expand("~/.ssh")).map(|key| key.path());
    stores.extend(keys.filter(|key| key.is_symlink() && !Places::is_public(key)));
    stores
}
