//! `/approval` and `/permissions`.

use super::{Done, first_word, helper, remember};
use crate::Engine;
use crate::approval::{ApprovalMode, Grant};
use crate::effect::Preference;
use crate::front_end::{Ask, Topic};
use crate::setup::Helper;
use crate::tool::Choice;

pub fn approval(engine: &mut Engine, argument: &str) -> Done {
    let (form, rest) = first_word(argument);
    match form.to_lowercase().as_str() {
        "" => {
            let modes = ApprovalMode::ALL;
            let options =
                modes.iter().map(|mode| Choice { label: mode.to_string(), description: mode.summary().into() });
            let current = modes.iter().position(|mode| *mode == engine.cx.setup.settings.approval);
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

fn set(engine: &mut Engine, mode: ApprovalMode) -> Done {
    engine.cx.setup.settings.approval = mode;
    remember(engine, &["approval"], Some(mode.to_string()));
    engine.cx.note(format!("Approval: {mode}. {}", mode.summary()));
    Ok(())
}

pub fn permissions(engine: &mut Engine, _: &str) -> Done {
    let setup = &engine.cx.setup;
    let lists = [(&setup.workspace.grants, "always in this workspace"), (&setup.grants, "for this session")];
    let rows = lists.into_iter().flat_map(|(grants, lasting)| grants.iter().map(move |grant| (grant, lasting)));
    let (grants, options): (Vec<Grant>, Vec<Choice>) = rows
        .map(|(grant, lasting)| (grant.clone(), Choice { label: grant.to_string(), description: lasting.into() }))
        .unzip();
    if grants.is_empty() {
        engine.cx.note("You have allowed nothing for this session or workspace.");
        return Ok(());
    }
    engine.choose(Ask::Choice { topic: Topic::GrantToRemove, options, current: None }, grants, revoke)
}

fn revoke(Engine { cx, .. }: &mut Engine, grant: Grant) -> Done {
    cx.note(format!("No longer allowed: {grant}"));
    cx.setup.grants.retain(|held| *held != grant);
    if cx.setup.workspace.grants.extract_if(.., |held| *held == grant).count() > 0 {
        let workspace = cx.setup.workspace.path.clone();
        cx.remember(Preference::Grant { workspace, grant, granted: false });
    }
    Ok(())
}
