//! `/model`, and the commands that turn a model's dials.

use std::sync::Arc;

use super::words::first_word;
use crate::dial::Dial;
use crate::effect::Preference;
use crate::engine::state::{Done, Engine};
use crate::front_end::{Ask, Topic};
use crate::model::{Model, Thinking};
use crate::query;
use crate::tool::Choice;

pub fn switch(engine: &mut Engine, argument: &str) -> Done {
    if !argument.is_empty() {
        return find(engine, argument, adopt);
    }
    engine.query(
        query::ListModels { provider: engine.shared.setup.model.id.provider.clone() },
        |engine, models: Vec<Model>| {
            let options =
                models.iter().map(|model| Choice { label: model.id.to_string(), description: describe(model) });
            let current = models.iter().position(|model| model.id == engine.shared.setup.model.id);
            engine.choose(Ask::Choice { topic: Topic::Model, options: options.collect(), current }, models, adopt)
        },
    )
}

/// Looks up `MODEL`, `PROVIDER/MODEL` or `PROVIDER MODEL`.
pub fn find(
    engine: &mut Engine,
    argument: &str,
    then: impl FnOnce(&mut Engine, Model) -> Done + Send + 'static,
) -> Done {
    let (provider, name) = match first_word(argument) {
        (name, "") => (None, name.into()),
        (provider, name) => (Some(provider.into()), name.into()),
    };
    find_at(engine, provider, name, then)
}

/// Without a `provider`, the current one is tried first.
pub fn find_at(
    engine: &mut Engine,
    provider: Option<String>,
    name: String,
    then: impl FnOnce(&mut Engine, Model) -> Done + Send + 'static,
) -> Done {
    let near = engine.shared.setup.model.id.provider.clone();
    engine.query(query::FindModel { provider, name, near }, |engine, model: Box<Model>| then(engine, *model))
}

fn describe(model: &Model) -> String {
    let price = model.price.as_ref().map(|price| format!(", ${} in and ${} out a million", price.input, price.output));
    format!("{}k tokens{}", model.whole_window() / 1000, price.unwrap_or_default())
}

fn adopt(engine: &mut Engine, model: Model) -> Done {
    if engine.shared.setup.can_save(&model) {
        engine.save_setting(&["provider"], Some(model.id.provider.as_str()));
        engine.save_setting(&["model"], Some(model.id.name.as_str()));
    }
    engine.shared.note(format!("Model: {}", model.id));
    engine.shared.setup.change().model = Arc::new(model);
    engine.work.switch_model(&engine.shared.setup.model);
    Ok(())
}

pub fn turn(engine: &mut Engine, dial: Dial, word: &str) -> Done {
    if word.is_empty() {
        return pick(engine, dial);
    }
    let setup = engine.shared.setup.change();
    let edit = dial.set(&mut setup.settings, &setup.model, word)?;
    if dial == Dial::Context {
        setup.needed_window = 0;
    }
    engine.shared.remember(Preference::Setting(edit));
    show(engine, dial, "");
    Ok(())
}

fn pick(engine: &mut Engine, dial: Dial) -> Done {
    let setup = &engine.shared.setup;
    let words = dial.options(&setup.model);
    if words.len() == 1 {
        let hint = match dial {
            Dial::Context => " To use less, give a size: /context 32k",
            _ => " This model offers no other.",
        };
        show(engine, dial, hint);
        return Ok(());
    }
    let selected = dial.selected(&setup.settings, &setup.model);
    let current = selected.map_or(Some(0), |selected| words.iter().position(|word| *word == selected));
    let options = words.iter().map(|word| Choice { label: word.clone(), description: String::new() }).collect();
    engine.choose(Ask::Choice { topic: Topic::Dial(dial), options, current }, words, move |engine, word| {
        turn(engine, dial, &word)
    })
}

fn show(engine: &mut Engine, dial: Dial, hint: &str) {
    let setup = &engine.shared.setup;
    let value = match dial {
        Dial::Context => format!("{} tokens", setup.shown_window(&setup.model).size),
        Dial::Thinking => match setup.status_bar().thinking {
            Thinking::Omitted | Thinking::Default => "the default".into(),
            sent => sent.level().unwrap_or_default().into(),
        },
        _ => dial.selected(&setup.settings, &setup.model).unwrap_or("the default".into()),
    };
    engine.shared.note(format!("The {} is {value}.{hint}", dial.noun()));
}
