//! `/approval` and `/permissions`.

use super::helper;
use super::words::first_word;
use crate::approval::{ApprovalMode, Grant};
use crate::effect::Preference;
use crate::engine::state::{Done, Engine};
use crate::front_end::{Ask, Topic};
use crate::helper::Helper;
use crate::tool::Choice;

pub fn approval(engine: &mut Engine, argument: &str) -> Done {
    let (form, rest) = first_word(argument);
    match form.to_lowercase().as_str() {
        "" => {
            let modes = ApprovalMode::ALL;
            let options =
                modes.iter().map(|mode| Choice { label: mode.to_string(), description: mode.summary().into() });
            let current = modes.iter().position(|mode| *mode == engine.shared.setup.approval());
            engine.choose(
                Ask::Choice { topic: Topic::Approval, options: options.collect(), current },
                modes.to_vec(),
                set,
            )
        }
        "model" => helper::model(engine, Helper::Reviewer, rest),
        "thinking" => helper::thinking(engine, Helper::Reviewer, rest),
        _ => set(engine, argument.parse()?),
    }
}

/// `full` is saved for this workspace alone, and any other mode for all.
fn set(engine: &mut Engine, mode: ApprovalMode) -> Done {
    let (is_full, grant) = (mode == ApprovalMode::Full, Grant::FullApproval);
    let setup = engine.shared.setup.change();
    setup.flagged_approval = None;
    if setup.workspace.grants.contains(&grant) != is_full {
        setup.workspace.grants.retain(|held| *held != grant);
        setup.workspace.grants.extend(is_full.then_some(grant.clone()));
        let workspace = setup.workspace.path.clone();
        engine.shared.remember(Preference::Grant { workspace, grant, granted: is_full });
    }
    if is_full {
        engine.shared.note(format!("Approval: {mode}, in this workspace only. {}", mode.summary()));
        return Ok(());
    }
    engine.shared.setup.change().settings.approval = mode;
    engine.save_setting(&["approval"], Some(mode.to_string()));
    engine.shared.note(format!("Approval: {mode}. {}", mode.summary()));
    Ok(())
}

pub fn permissions(engine: &mut Engine, _: &str) -> Done {
    let setup = &engine.shared.setup;
    let lists = [(&setup.workspace.grants, "always in this workspace"), (&setup.grants, "for this session")];
    let rows = lists.into_iter().flat_map(|(grants, lasting)| grants.iter().map(move |grant| (grant, lasting)));
    let (grants, options): (Vec<Grant>, Vec<Choice>) = rows
        .map(|(grant, lasting)| (grant.clone(), Choice { label: grant.to_string(), description: lasting.into() }))
        .unzip();
    if grants.is_empty() {
        engine.shared.note("You have allowed nothing for this session or workspace.");
        return Ok(());
    }
    engine.choose(Ask::Choice { topic: Topic::GrantToRemove, options, current: None }, grants, revoke)
}

fn revoke(Engine { shared, .. }: &mut Engine, grant: Grant) -> Done {
    shared.note(format!("No longer allowed: {grant}"));
    shared.setup.change().grants.retain(|held| *held != grant);
    if shared.setup.change().workspace.grants.extract_if(.., |held| *held == grant).count() > 0 {
        let workspace = shared.setup.workspace.path.clone();
        shared.remember(Preference::Grant { workspace, grant, granted: false });
    }
    Ok(())
}
