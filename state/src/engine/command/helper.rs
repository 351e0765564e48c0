//! The `model` and `thinking` forms that `/compact` and `/approval` share.

use super::model;
use crate::dial::Dial;
use crate::engine::state::{Done, Engine};
use crate::helper::Helper;
use crate::model::Model;

/// Shows the helper's model, turns it `on` or `off`, or names it.
pub fn model(engine: &mut Engine, helper: Helper, argument: &str) -> Done {
    match argument.to_lowercase().as_str() {
        "" => {}
        "off" => {
            helper.setting_mut(&mut engine.shared.setup.change().settings).enabled = false;
            engine.save_setting(&[helper.key(), "enabled"], Some(false));
        }
        "on" => {
            return find_chosen(engine, helper, move |engine, model| {
                // Flags are never saved, and the file must not turn on a model that it does not name.
                if !engine.shared.setup.unsaved_helpers.contains(&helper) {
                    engine.save_setting(&[helper.key(), "enabled"], Some(true));
                }
                appoint(engine, helper, model)
            });
        }
        _ => return model::find(engine, argument, move |engine, model| choose(engine, helper, model)),
    }
    show(engine, helper);
    Ok(())
}

fn choose(engine: &mut Engine, helper: Helper, model: Model) -> Done {
    if engine.shared.setup.can_save(&model) {
        engine.save_setting(&[helper.key(), "provider"], Some(model.id.provider.as_str()));
        engine.save_setting(&[helper.key(), "model"], Some(model.id.name.as_str()));
        engine.save_setting(&[helper.key(), "enabled"], Some(true));
        engine.shared.setup.change().unsaved_helpers.remove(&helper);
    }
    appoint(engine, helper, model)
}

fn appoint(engine: &mut Engine, helper: Helper, model: Model) -> Done {
    let setting = helper.setting_mut(&mut engine.shared.setup.change().settings);
    (setting.enabled, setting.provider, setting.model) =
        (true, Some(model.id.provider.clone()), Some(model.id.name.clone()));
    engine.shared.setup.change().appoint(helper, model);
    show(engine, helper);
    Ok(())
}

/// Shows or sets the helper's level, whether it is on or not.
pub fn thinking(engine: &mut Engine, helper: Helper, level: &str) -> Done {
    let level = if level.eq_ignore_ascii_case("on") { "default" } else { level }.to_owned();
    if level.is_empty() {
        show(engine, helper);
        return Ok(());
    }
    let set = move |engine: &mut Engine, model: Model| {
        let level = Dial::Thinking.parse(&model, &level)?;
        helper.setting_mut(&mut engine.shared.setup.change().settings).thinking_effort.clone_from(&level);
        engine.save_setting(&[helper.key(), "thinkingEffort"], level);
        show(engine, helper);
        Ok(())
    };
    match engine.shared.setup.helper(helper) {
        Some(model) => set(engine, Model::clone(model)),
        None => find_chosen(engine, helper, set),
    }
}

/// Looks up the model that the settings name for this helper.
fn find_chosen(
    engine: &mut Engine,
    helper: Helper,
    then: impl FnOnce(&mut Engine, Model) -> Done + Send + 'static,
) -> Done {
    let setting = helper.setting(&engine.shared.setup.settings);
    let name = setting.model.clone().ok_or("None has been chosen yet. Put a PROVIDER/MODEL after `model`.")?;
    model::find_at(engine, setting.provider.clone(), name, then)
}

fn show(engine: &mut Engine, helper: Helper) {
    let setup = &engine.shared.setup;
    let choice = match setup.helper_status(helper) {
        Some(status) => format!("{}, thinking {}", status.model, status.thinking.level().unwrap_or("default")),
        None => "off, so the session's model is used".into(),
    };
    engine.shared.note(format!("{}: {choice}", helper.title()));
}
