//! The `model` and `thinking` forms that `/compact` and `/approval` share.

use super::{Done, model, remember};
use crate::Engine;
use crate::dial::Dial;
use crate::model::Model;
use crate::setup::Helper;

/// Shows the helper's model, turns it `on` or `off`, or names it.
pub fn model(engine: &mut Engine, helper: Helper, argument: &str) -> Done {
    match argument.to_lowercase().as_str() {
        "" => {}
        "off" => {
            helper.setting_mut(&mut engine.cx.setup.settings).enabled = false;
            remember(engine, &[helper.key(), "enabled"], Some(false));
        }
        "on" => {
            return model::find(engine, &chosen(engine, helper)?, move |engine, model| appoint(engine, helper, model));
        }
        _ => return model::find(engine, argument, move |engine, model| appoint(engine, helper, model)),
    }
    show(engine, helper);
    Ok(())
}

fn appoint(engine: &mut Engine, helper: Helper, model: Model) -> Done {
    if engine.cx.setup.can_save(&model) {
        remember(engine, &[helper.key(), "provider"], Some(model.id.provider.as_str()));
        remember(engine, &[helper.key(), "model"], Some(model.id.name.as_str()));
        remember(engine, &[helper.key(), "enabled"], Some(true));
    }
    let setting = helper.setting_mut(&mut engine.cx.setup.settings);
    (setting.enabled, setting.provider, setting.model) =
        (true, Some(model.id.provider.clone()), Some(model.id.name.clone()));
    engine.cx.setup.appoint(helper, model);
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
        helper.setting_mut(&mut engine.cx.setup.settings).thinking_effort.clone_from(&level);
        remember(engine, &[helper.key(), "thinkingEffort"], level);
        show(engine, helper);
        Ok(())
    };
    match engine.cx.setup.helper(helper) {
        Some(model) => set(engine, Model::clone(model)),
        None => model::find(engine, &chosen(engine, helper)?, set),
    }
}

/// The provider and model in the settings, as an argument of `model` would name them.
fn chosen(engine: &Engine, helper: Helper) -> Result<String, String> {
    let setting = helper.setting(&engine.cx.setup.settings);
    let model = setting.model.as_ref().ok_or("None has been chosen yet. Put a PROVIDER/MODEL after `model`.")?;
    Ok(format!("{} {model}", setting.provider.as_deref().unwrap_or_default()))
}

fn show(engine: &mut Engine, helper: Helper) {
    let setup = &engine.cx.setup;
    let level = helper.setting(&setup.settings).thinking_effort.as_deref().unwrap_or("default");
    let choice = match setup.helper(helper) {
        Some(model) => format!("{}, thinking {level}", model.id),
        None => "off, so the session's model is used".into(),
    };
    engine.cx.note(format!("{}: {choice}", helper.title()));
}
