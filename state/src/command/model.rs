//! `/model`, and the commands that turn a model's dials.

use std::sync::Arc;

use super::{Done, first_word, remember};
use crate::Engine;
use crate::dial::Dial;
use crate::effect::Preference;
use crate::front_end::{Ask, Topic};
use crate::model::Model;
use crate::query::Query;
use crate::tool::Choice;

pub fn switch(engine: &mut Engine, argument: &str) -> Done {
    if !argument.is_empty() {
        return find(engine, argument, adopt);
    }
    engine.query(Query::Models(engine.cx.setup.model.id.provider.clone()), |engine, models: Vec<Model>| {
        let options = models.iter().map(|model| Choice { label: model.id.to_string(), description: describe(model) });
        let current = models.iter().position(|model| model.id == engine.cx.setup.model.id);
        engine.choose(Ask::Choice { topic: Topic::Model, options: options.collect(), current }, models, adopt)
    })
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
    let near = engine.cx.setup.model.id.provider.clone();
    engine.query(Query::Model { provider, name, near }, |engine, model: Box<Model>| then(engine, *model))
}

fn describe(model: &Model) -> String {
    let price = model.price.map(|price| format!(", ${} in and ${} out a million", price.input, price.output));
    format!("{}k tokens{}", model.window / 1000, price.unwrap_or_default())
}

fn adopt(engine: &mut Engine, model: Model) -> Done {
    if engine.cx.setup.can_save(&model) {
        remember(engine, &["provider"], Some(model.id.provider.as_str()));
        remember(engine, &["model"], Some(model.id.name.as_str()));
    }
    engine.cx.note(format!("Model: {}", model.id));
    engine.cx.setup.model = Arc::new(model);
    engine.cx.setup.rebuild_prompt();
    Ok(())
}

pub fn turn(engine: &mut Engine, dial: Dial, word: &str) -> Done {
    let setup = &mut engine.cx.setup;
    if word.is_empty() {
        return pick(engine, dial);
    }
    let edit = dial.set(&mut setup.settings, &setup.model, word)?;
    setup.rebuild_prompt();
    engine.cx.remember(Preference::Setting(edit));
    show(engine, dial, "");
    Ok(())
}

fn pick(engine: &mut Engine, dial: Dial) -> Done {
    let setup = &engine.cx.setup;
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
    let setup = &engine.cx.setup;
    let value = match dial {
        Dial::Context => format!("{} tokens", setup.real_window().size),
        _ => dial.selected(&setup.settings, &setup.model).unwrap_or("the default".into()),
    };
    engine.cx.note(format!("The {} is {value}.{hint}", dial.noun()));
}
