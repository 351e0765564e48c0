//! Paths and lists of names, as the tables of commands spell them.

/// `path` as it is spelled from the workspace, if the command is in the folder `base`.
pub fn join(base: &str, path: &str) -> String {
    let stands_alone = base.is_empty() || path.starts_with('/') || path == "~" || path.starts_with("~/");
    if stands_alone { path.to_owned() } else { format!("{base}/{path}") }
}

/// Whether `name` is in a list of `names` that spaces separate, as those of all tables here are.
pub fn is_among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}
