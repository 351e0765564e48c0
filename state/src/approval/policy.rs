//! The table that decides on every call.

use std::path::{Path, PathBuf};

use super::command::Analysis;
use super::{ApprovalMode, Concern, Grant, Places, Policy, Verdict};
use crate::mode::Mode;
use crate::tool::Invocation;

/// Names under which git, Crystal or an editor find something to run.
const EXECUTABLE_CONFIGURATION: [&str; 3] = [".git", ".crystal", ".mcp.json"];

/// What a call does, as far as approval cares: the rows of the table.
enum Kind {
    Read,
    /// It starts or stops something, but all that it leads to is a read or is judged in its turn.
    Harmless,
    /// With a warning if the file is not where its path seems to say.
    Edit(Option<String>),
    Other(Concern),
    /// With what makes it so.
    Privileged(String),
    Secret(PathBuf),
}

/// The paths that must be resolved before `invocation` can be judged.
pub fn paths(invocation: &Invocation) -> Vec<String> {
    use Invocation::*;

    match invocation {
        Read { path, .. } | Write { path, .. } | Edit { path, .. } => vec![path.clone()],
        List { path } | Glob { path, .. } | Grep { path, .. } => path.iter().cloned().collect(),
        Bash { command, .. } => Analysis::of(command).paths,
        TodoWrite { .. }
        | Question { .. }
        | Recall { .. }
        | Job { .. }
        | Skill { .. }
        | Agent { .. }
        | Extension { .. } => Vec::new(),
    }
}

/// `resolved` is where those paths really lead, followed by all that a command's wildcards match.
pub fn judge(invocation: &Invocation, resolved: &[PathBuf], policy: &Policy) -> Verdict {
    use ApprovalMode::{Audit, Default, Edit, Full, Review};

    let kind = classify(invocation, resolved, policy);
    if policy.mode == Mode::Plan && !looks(invocation) && !matches!(kind, Kind::Read) {
        return Verdict::Refuse(
            "Plan mode allows only reading. Finish the plan, and the user will switch to Work.".into(),
        );
    }
    let edits = |warning| Concern { warning, grants: vec![Grant::Edits] };
    match (kind, policy.approval) {
        (Kind::Read, _) => Verdict::Read,
        (Kind::Harmless, _) => Verdict::Pass,
        (Kind::Edit(warning), Default) => policy.unless_granted(edits(warning), Verdict::Ask),
        (Kind::Edit(warning), Audit) => policy.unless_granted(edits(warning), Verdict::Review),
        (Kind::Edit(_), Edit | Review | Full) => Verdict::Pass,
        (Kind::Other(concern), Default | Edit) => policy.unless_granted(concern, Verdict::Ask),
        (Kind::Other(concern), Review | Audit) => policy.unless_granted(concern, Verdict::Review),
        (Kind::Other(_), Full) => Verdict::Pass,
        (Kind::Privileged(warning), _) => Verdict::Ask(Concern { warning: Some(warning), grants: Vec::new() }),
        (Kind::Secret(path), _) => Verdict::Refuse(format!(
            "Refused: {} holds credentials or private keys, which no tool may touch. Do without it, or ask the user.",
            path.display()
        )),
    }
}

fn looks(invocation: &Invocation) -> bool {
    use Invocation::{Glob, Grep, List, Read};

    matches!(invocation, Read { .. } | List { .. } | Glob { .. } | Grep { .. })
}

fn classify(invocation: &Invocation, resolved: &[PathBuf], policy: &Policy) -> Kind {
    use Invocation::*;

    let places = &policy.workspace.places;
    let analysis = if let Bash { command, .. } = invocation { Some(Analysis::of(command)) } else { None };
    let only_reads = looks(invocation) || analysis.as_ref().is_some_and(Analysis::only_reads);
    if let Some(path) = resolved.iter().find(|path| places.is_secret(path) && !(only_reads && Places::is_public(path)))
    {
        return Kind::Secret(path.clone());
    }
    let named = analysis.as_ref().map_or_else(|| paths(invocation).len(), |analysis| analysis.paths.len());
    if resolved.len() < named || resolved.iter().any(|path| path.is_relative()) {
        return Kind::Privileged("Where its paths lead could not be checked".into());
    }

    let outside = resolved.iter().find(|path| !places.counts_as_inside(&policy.workspace.path, path));
    let outside = outside.map(|path| Kind::unusual(format!("It reaches outside the workspace, to {}", path.display())));
    // No wildcard, so that a new tool cannot pass for a read.
    match invocation {
        Bash { unsandboxed: true, .. } => policy.privileged("It runs outside the sandbox".into()),
        Bash { background, .. } => outside
            .unwrap_or_else(|| classify_command(analysis.and_then(|analysis| analysis.grants), *background, policy)),
        Write { path, .. } | Edit { path, .. } => classify_change(path.as_ref(), &resolved[0], policy),
        Job { stop: true, .. } | Agent { read_only: false, .. } => Kind::Harmless,
        Extension { name, .. } => Kind::Other(Concern { warning: None, grants: vec![Grant::Tool(name.to_string())] }),
        Read { .. } | List { .. } | Glob { .. } | Grep { .. } => outside.unwrap_or(Kind::Read),
        TodoWrite { .. } | Question { .. } | Recall { .. } | Skill { .. } | Job { .. } | Agent { .. } => Kind::Read,
    }
}

/// `grants` are those of its analysis.
fn classify_command(grants: Option<Vec<Grant>>, background: bool, policy: &Policy) -> Kind {
    let workspace = policy.workspace;
    // A command may walk a whole folder, and then only the sandbox keeps it from the keys in there.
    let is_exposed = !(policy.sandbox && workspace.places.sandbox_available)
        && workspace.places.secret.iter().any(|secret| secret.starts_with(&workspace.path));
    match grants {
        _ if is_exposed => Kind::unusual("The workspace holds keys, and no sandbox hides them".into()),
        Some(grants) if grants.is_empty() && background => Kind::Harmless,
        Some(grants) if grants.is_empty() => Kind::Read,
        grants => Kind::Other(Concern { warning: None, grants: grants.unwrap_or_default() }),
    }
}

fn classify_change(spelled: &Path, path: &Path, policy: &Policy) -> Kind {
    let workspace = policy.workspace;
    // The spelling counts too, as `.crystal` may be a link to a folder of any name.
    let configures = [spelled, path]
        .into_iter()
        .flat_map(|path| path.strip_prefix(&workspace.path).unwrap_or(path))
        .find(|part| EXECUTABLE_CONFIGURATION.iter().any(|name| part.eq_ignore_ascii_case(name)));
    if !workspace.places.is_writable(&workspace.path, path) {
        policy.privileged(format!("It writes outside the sandbox's folders, to {}", path.display()))
    } else if let Some(name) = configures {
        policy.privileged(format!("It changes {}, which can make programs run later", name.display()))
    } else if let Ok(within) = path.strip_prefix(&workspace.path) {
        Kind::Edit((workspace.path.join(spelled) != path).then(|| format!("That path leads to {}", within.display())))
    } else {
        Kind::unusual(format!("It writes outside the workspace, to {}", path.display()))
    }
}

impl Kind {
    /// An ordinary call that no grant covers.
    fn unusual(warning: String) -> Self {
        Self::Other(Concern { warning: Some(warning), grants: Vec::new() })
    }
}

impl Policy<'_> {
    fn privileged(&self, warning: String) -> Kind {
        if self.sandbox { Kind::Privileged(warning) } else { Kind::unusual(warning) }
    }

    /// Passes a call whose grants are all held. Otherwise `refer` gets the concern, with those that are missing.
    fn unless_granted(&self, mut concern: Concern, refer: fn(Concern) -> Verdict) -> Verdict {
        let is_grantable = !concern.grants.is_empty();
        concern.grants.retain(|grant| !self.grants.contains(grant) && !self.workspace.grants.contains(grant));
        if is_grantable && concern.grants.is_empty() { Verdict::Pass } else { refer(concern) }
    }
}
