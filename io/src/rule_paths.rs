//! Where on the disk the path of a rule really is.

use std::path::{Path, PathBuf};

use crystal_state::approval::{Rule, Rules};
use crystal_state::workspace::Workspace;
use unicode_normalization::UnicodeNormalization;

/// Gives `workspace` a second rule for each `deny` or `ask` rule, its own or the `user`'s, whose path is reached through
/// a link. `Read(~/private/**)` then also closes the folder that `~/private` leads to.
pub fn add_rules_for_targets(workspace: &mut Workspace, user: &Rules) {
    let for_targets = |lists: [&Vec<Rule>; 2]| -> Vec<Rule> {
        let for_target = |rule: &Rule| rule.about(&behind_links(&rule.glob(workspace.anchors())?)?);
        lists.into_iter().flatten().filter_map(for_target).collect()
    };
    let deny = for_targets([&user.deny, &workspace.rules.deny]);
    let ask = for_targets([&user.ask, &workspace.rules.ask]);
    workspace.rules.deny.extend(deny);
    workspace.rules.ask.extend(ask);
}

/// An absolute `glob` with the links in its fixed start resolved, if there are any.
fn behind_links(glob: &str) -> Option<String> {
    let start = fixed_start(glob);
    let real = start.canonicalize().ok().filter(|real| *real != start)?;
    let rest = Path::new(glob).iter().skip(start.iter().count());
    let mut glob = PathBuf::from(globset::escape(real.to_str()?));
    glob.extend(rest);
    glob.into_os_string().into_string().ok()
}

/// The part of an absolute `glob` before its first wildcard, with each accent written as the disk has it.
pub fn fixed_start(glob: &str) -> PathBuf {
    let mut start = PathBuf::from("/");
    for name in glob.split('/').filter(|name| !name.is_empty()).take_while(|name| !name.contains(['*', '?', '[', '{']))
    {
        let forms = (!name.is_ascii()).then(|| [name.to_owned(), name.nfc().collect(), name.nfd().collect()]);
        let existing = forms.into_iter().flatten().find(|form| start.join(form).exists());
        start.push(existing.as_deref().unwrap_or(name));
    }
    start
}
