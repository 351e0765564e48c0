//! The providers and models that Crystal knows of: those built in, overlaid by `providers.json`.

mod choice;
mod entry;

use std::collections::{BTreeMap, BTreeSet};

pub use choice::{Chooser, NoChoice, Start};
pub use entry::{Layers, ModelEntry, Protocol, ProviderEntry};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::settings::{Invalid, document, lower_keys};

/// Written by `scripts/refresh_catalogue.py`.
const BUILT_IN: &str = include_str!("catalogue.json");

/// Every provider that can be named, and what is known of its models without asking it.
///
/// Provider names are in lower case. Each entry has been checked, and has an address.
#[derive(Deserialize)]
pub struct Catalogue<'a> {
    pub providers: BTreeMap<String, ProviderEntry>,
    /// Left as text until asked for, since a launch needs one model of one provider.
    #[serde(borrow)]
    models: BTreeMap<&'a str, &'a RawValue>,
    /// The providers that `providers.json` names.
    #[serde(skip)]
    pub configured: BTreeSet<String>,
}

impl Catalogue<'static> {
    /// The built-in catalogue under the text of `providers.json`.
    pub fn parse(text: &str, notes: &mut Vec<String>) -> Result<Self, Invalid> {
        let mut catalogue: Self = serde_json::from_str(BUILT_IN).expect("a test reads the built-in catalogue");
        let mut configured: BTreeMap<String, ProviderEntry> = document::parse(text, notes)?;
        lower_keys(&mut configured);
        for (name, entry) in configured {
            let entry = entry.over(catalogue.providers.remove(&name).unwrap_or_default());
            entry.check(&name)?;
            catalogue.providers.insert(name.clone(), entry);
            catalogue.configured.insert(name);
        }
        Ok(catalogue)
    }

    /// Whether this is a vendor's service, whose models are built in.
    pub fn is_hosted(&self, provider: &str) -> bool {
        self.models.contains_key(provider)
    }

    /// The models of a provider, by name.
    pub fn models(&self, provider: &str) -> BTreeMap<String, Layers> {
        let parse = |text: &&RawValue| serde_json::from_str(text.get()).expect("a test reads the built-in catalogue");
        let built_in: BTreeMap<String, ModelEntry> = self.models.get(provider).map(parse).unwrap_or_default();
        let configured = self.providers.get(provider).into_iter().flat_map(|entry| entry.models.clone());
        let mut models = BTreeMap::<_, Layers>::new();
        for (name, entry) in built_in {
            models.entry(name).or_default().entries.push(entry);
        }
        for (name, entry) in configured {
            let layers = models.entry(name).or_default();
            layers.declares_window = entry.window().is_some();
            layers.entries.push(entry);
        }
        models
    }

    /// The model of a provider that `name` means, by default its usual one, in the catalogue's spelling.
    ///
    /// A name that the catalogue lacks comes back as it is. The name is `None` if only the server can tell one.
    pub fn find(&self, provider: &str, name: Option<&str>) -> (Option<String>, Layers) {
        let name = name.or(self.providers[provider].default_model.as_deref());
        let mut models = self.models(provider).into_iter();
        match models.find(|(known, _)| name.is_none_or(|name| known.eq_ignore_ascii_case(name))) {
            Some((known, layers)) => (Some(known), layers),
            None => (name.map(String::from), Layers::default()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Model;

    fn parse(text: &str) -> Result<Catalogue<'static>, String> {
        Catalogue::parse(text, &mut Vec::new()).map_err(|invalid| invalid.to_string())
    }

    #[test]
    fn the_built_in_catalogue_is_complete() {
        let catalogue = parse("").unwrap();
        for (name, entry) in &catalogue.providers {
            let models = catalogue.models(name);
            assert_eq!(
                entry.default_model.as_ref().is_some_and(|id| models.contains_key(id)),
                catalogue.is_hosted(name)
            );
            let models: BTreeMap<_, _> =
                models.into_iter().map(|(id, mut layers)| (id, layers.entries.remove(0))).collect();
            assert!(models.values().all(|model| model.window().is_some() && model.price.is_some()), "{name}");
            ProviderEntry { models, ..entry.clone() }.check(name).unwrap();
        }
    }

    #[test]
    fn an_overlay_changes_only_what_it_names() {
        let built_in = parse("").unwrap();
        let name = built_in.providers["openai"].default_model.as_ref().unwrap();
        let text = format!(r#"{{"OpenAI": {{"models": {{"{name}": {{"maxTokens": 1234}}}}}}}}"#);
        let overlaid = parse(&text).unwrap();
        let model = |catalogue: &Catalogue<'static>| catalogue.models("openai")[name].over(Model::default());
        assert_eq!(model(&overlaid), Model { max_tokens: Some(1234), ..model(&built_in) });
        assert_eq!(overlaid.providers["openai"].protocol, Some(Protocol::Responses));
    }

    #[test]
    fn a_large_window_starts_at_the_working_one_unless_the_user_declared_it() {
        let windows = |layers: &Layers| {
            let model = layers.over(Model::default());
            (model.window, model.whole_window(), model.is_working_window)
        };
        let usual = |text: &str| parse(text).unwrap().find("anthropic", None);
        let (name, built_in) = usual("");
        assert_eq!(windows(&built_in), (200_000, 1_000_000, true));
        let declared =
            format!(r#"{{"anthropic": {{"models": {{"{}": {{"contextWindow": 900000}}}}}}}}"#, name.unwrap());
        assert_eq!(windows(&usual(&declared).1), (900_000, 900_000, false));

        for (listed, expected) in [(300_000, (300_000, 300_000, false)), (300_001, (200_000, 300_001, true))] {
            let mut layers = Layers::default();
            layers.add_listed(ModelEntry { context_window: Some(listed), ..ModelEntry::default() });
            assert_eq!(windows(&layers), expected);
        }
    }

    #[test]
    fn the_longer_cache_pays_at_anthropic_and_not_at_openai() {
        let pays = |provider| {
            let model = parse("").unwrap().find(provider, None).1.over(Model::default());
            model.cache_seconds.and(model.price).map(|price| price.long_cache_pays())
        };
        assert_eq!(
            ["anthropic", "openrouter", "openai", "deepseek"].map(pays),
            [Some(true), Some(true), Some(false), None]
        );
    }

    #[test]
    fn a_bad_entry_names_its_key_and_what_is_allowed() {
        for (text, message) in [
            (r#"{"mine": {}}"#, "`mine.baseUri` must be set to the server's address"),
            (
                r#"{"vllm": {"protocol": "grpc"}}"#,
                "`vllm.protocol` must be one of openai, deepseek, responses, anthropic, gemini, ollama",
            ),
            (r#"{"vllm": {"models": {"m": {"maxTokens": 0}}}}"#, "`vllm.models.m.maxTokens` must be 1 or more"),
            (r#"{"vllm": {"models": {"m": {"price": {"input": 1}}}}}"#, "`vllm.models.m.price` needs the key `output`"),
        ] {
            assert_eq!(parse(text).err().unwrap(), message);
        }
    }

    #[test]
    fn fuzzed_providers_give_models_with_a_window() {
        let sample = r#"{"mine": {"protocol": "openai", "baseUri": "http://localhost", "headers": {"a": "b"}, "models": {"m":
            {"contextWindow": 9000, "maxTokens": 900, "thinkingEfforts": ["low"], "price": {"input": 1, "output": 2}}}}}"#;
        assert!(Catalogue::parse(sample, &mut Vec::new()).is_ok());
        crystal_fuzz::text(&[sample], |text| {
            let models = Catalogue::parse(text, &mut Vec::new()).map(|catalogue| catalogue.models("mine"));
            for entry in models.unwrap_or_default().values().flat_map(|layers| &layers.entries) {
                assert!(entry.over(crate::model::Model { window: 1, ..Default::default() }).window > 0);
            }
        });
    }
}
