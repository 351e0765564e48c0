//! The providers and models that Crystal knows of: those built in, overlaid by `providers.json`.

mod choice;
mod dialect;
mod entry;
mod layers;
mod namesake;

use std::collections::{BTreeMap, BTreeSet};

pub use choice::{Chooser, NoChoice, Start};
pub use dialect::{Dialect, ThinkingFields};
pub use entry::{ModelEntry, Protocol, ProviderEntry};
pub use layers::{GATEWAY_REPLY, Layers};
use namesake::bare_id;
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

    /// The names of the providers: the preferred ones, and then the rest.
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        let those = |preferred| self.providers.iter().filter(move |(_, entry)| entry.preferred == preferred);
        those(true).chain(those(false)).map(|(name, _)| name.as_str())
    }

    /// The models of a provider, by name, with what its own entries say of them.
    pub fn models(&self, provider: &str) -> BTreeMap<String, Layers> {
        let mut models = BTreeMap::<_, Layers>::new();
        for (name, text) in self.built_in(provider) {
            models.entry(name.to_owned()).or_default().built_in = Some(read(text));
        }
        for (name, entry) in self.providers.get(provider).into_iter().flat_map(|entry| entry.models.clone()) {
            models.entry(name).or_default().configured = Some(entry);
        }
        models
    }

    /// The model of a provider that `name` means, by default its usual one, in the catalogue's spelling.
    ///
    /// A name that the catalogue lacks comes back as it is. The name is `None` if only the server can tell one.
    pub fn find(&self, provider: &str, name: Option<&str>) -> (Option<String>, Layers) {
        let name = name.or(self.providers[provider].default_model.as_deref());
        let mut models = self.models(provider).into_iter();
        let found = models.find(|(known, _)| name.is_none_or(|name| known.eq_ignore_ascii_case(name)));
        let Some(mut found) = found.or_else(|| Some((name?.into(), Layers::default()))) else {
            return (None, Layers::default());
        };
        self.add_namesakes([(&found.0, &mut found.1)]);
        (Some(found.0), found.1)
    }

    /// Gives each model that its own provider's catalogue lacks what is known of it at another provider.
    pub fn add_namesakes<'m>(&self, models: impl IntoIterator<Item = (&'m String, &'m mut Layers)>) {
        let mut wanted = BTreeMap::<_, Vec<_>>::new();
        for (name, layers) in models.into_iter().filter(|(_, layers)| layers.built_in.is_none()) {
            wanted.entry(bare_id(name)).or_default().push(layers);
        }
        // A router knows a model less well than its maker does.
        let (routers, makers): (Vec<_>, Vec<_>) = self.names().partition(|provider| self.is_router(provider));
        let mut known = makers.into_iter().chain(routers).flat_map(|provider| self.built_in(provider));
        while !wanted.is_empty()
            && let Some((name, text)) = known.next()
        {
            for layers in wanted.remove(&bare_id(name)).into_iter().flatten() {
                layers.namesake = Some(read(text));
            }
        }
    }

    /// Whether a provider serves the models of many makers, under names such as `maker/model`.
    fn is_router(&self, provider: &str) -> bool {
        self.providers.get(provider).and_then(|entry| entry.default_model.as_ref()).is_some_and(|id| id.contains('/'))
    }

    fn built_in(&self, provider: &str) -> BTreeMap<&'static str, &'static RawValue> {
        self.models.get(provider).map(|text| read(text)).unwrap_or_default()
    }
}

fn read<T: Deserialize<'static>>(built_in: &'static RawValue) -> T {
    serde_json::from_str(built_in.get()).expect("a test reads the built-in catalogue")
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
                models.into_iter().map(|(id, layers)| (id, layers.built_in.unwrap())).collect();
            assert!(models.values().all(|model| model.window().is_some() && model.max_tokens.is_some()), "{name}");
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

    fn at_gateway(name: &str, entry: &str) -> Model {
        let text = format!(r#"{{"gate": {{"baseUri": "http://gate", "models": {{"{name}": {entry}}}}}}}"#);
        parse(&text).unwrap().find("gate", None).1.over(Model::default())
    }

    #[test]
    fn a_models_facts_follow_its_id() {
        let (name, layers) = parse("").unwrap().find("anthropic", None);
        let (name, own) = (name.unwrap(), layers.over(Model::default()));
        for spelling in [name.clone(), format!("bedrock/eu.anthropic.{name}-v1:0")] {
            let expected = Model { max_tokens: Some(GATEWAY_REPLY), discovered: true, ..own.clone() };
            assert_eq!(at_gateway(&spelling, "{}"), expected);
        }
        let narrowed = at_gateway("gpt-6.2-sol", r#"{"contextWindow": 50000}"#);
        assert_eq!((narrowed.whole_window(), narrowed.thinks), (50_000, true));
        let open = at_gateway("gpt-oss-120b", "{}");
        assert_eq!((open.thinks, open.price, open.max_tokens), (true, None, None));
    }

    #[test]
    fn thinking_can_be_turned_off_unless_an_entry_says_not() {
        for (name, entry, can) in [
            ("mine", "{}", true),
            ("mine", r#"{"contextWindow": 9000, "thinking": true}"#, true),
            ("mine", r#"{"thinking": true, "thinkingCanDisable": false}"#, false),
            ("mine", r#"{"thinking": false}"#, false),
            ("gemini-2.5-pro", "{}", false),
        ] {
            assert_eq!(at_gateway(name, entry).thinking_can_disable, can, "{name} {entry}");
        }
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
            for layers in models.unwrap_or_default().values() {
                assert!(layers.over(crate::model::Model { window: 1, ..Default::default() }).window > 0);
            }
        });
    }
}
