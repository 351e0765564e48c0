//! `crystal models`: the models that can be used, with their windows and prices.

use std::path::PathBuf;

use anyhow::{Result, bail};
use argh::{ArgsInfo, FromArgs};
use crystal_io::home::Home;
use crystal_io::provider::Providers;
use crystal_state::catalogue::NoChoice;
use crystal_state::model::Model;

use crate::printable::printable;
use crate::{cli, words};

/// List models with their windows and prices. The selected provider is asked for its own list.
#[derive(ArgsInfo, FromArgs)]
pub struct Flags {
    /// list only models whose names have these words
    #[argh(positional)]
    words: Vec<String>,
    /// list only this provider's models
    #[argh(option, short = 'p')]
    provider: Option<String>,
    /// list the models of the OpenAI-compatible server at this address
    #[argh(option, arg_name = "URL")]
    base_url: Option<String>,
    /// the folder of settings and sessions (default ~/.crystal)
    #[argh(option, arg_name = "DIR")]
    home: Option<PathBuf>,
}

pub fn models(flags: &Flags) -> Result<()> {
    let mut notes = Vec::new();
    let listed = list(flags, &mut notes);
    for note in notes {
        cli::warn(&printable(&note));
    }
    let mut models = listed?;
    let words: Vec<_> = flags.words.iter().map(|word| word.to_lowercase()).collect();
    models.retain(|model| words.iter().all(|word| model.id.to_string().to_lowercase().contains(word)));
    if models.is_empty() {
        bail!("No model matches. Try fewer words, or another --provider.");
    }
    Ok(cli::print(&table(&models))?)
}

fn list(flags: &Flags, notes: &mut Vec<String>) -> Result<Vec<Model>> {
    let home = Home::locate(flags.home.clone())?;
    let providers = Providers::open(&home, flags.base_url.as_deref(), notes)?;
    let is_named = flags.provider.is_some() || flags.base_url.is_some();
    let provider = if is_named { flags.provider.clone() } else { home.settings(notes)?.provider };
    let selected = match providers.launch(provider.as_deref()) {
        Err(error) if error.downcast_ref() == Some(&NoChoice::NothingConfigured) => {
            notes.push(format!("{error} These are the built-in models."));
            return Ok(providers
                .hosted()
                .iter()
                .flat_map(|hosted| providers.catalogued(&hosted.model.provider))
                .collect());
        }
        selected => selected?,
    };
    let mut models = match (providers.served(selected), providers.catalogued(selected)) {
        (Err(error), catalogued) if !catalogued.is_empty() => {
            notes.push(format!("{error:#} Its models here are only those of the catalogue."));
            catalogued
        }
        (served, _) => served?,
    };
    if !is_named {
        models.extend(providers.others(selected));
    }
    Ok(models)
}

fn table(models: &[Model]) -> String {
    let heading = ["MODEL", "WINDOW", "$/M IN", "$/M OUT", "THINKING"].map(String::from);
    let rows: Vec<_> = [heading].into_iter().chain(models.iter().map(row)).collect();
    words::table(&rows, 1..4)
}

fn row(model: &Model) -> [String; 5] {
    let dollars = |rate: Option<f64>| rate.map_or("-".into(), |rate| format!("{rate:.2}"));
    let switch = [(model.thinking_can_disable, "off"), (model.thinking_efforts.is_empty(), "default")];
    let switch = switch.into_iter().filter_map(|(offered, level)| offered.then_some(level));
    let levels: Vec<_> = switch.chain(model.thinking_efforts.iter().map(String::as_str)).collect();
    [
        model.id.to_string(),
        model.whole_window().to_string(),
        dollars(model.price.as_ref().map(|price| price.input)),
        dollars(model.price.as_ref().map(|price| price.output)),
        if model.thinks { levels.join(" ") } else { "-".into() },
    ]
    .map(|cell| printable(&cell).replace('\n', " "))
}
