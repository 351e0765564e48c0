//! Decides which provider a name means, and which provider to start with.

use std::collections::BTreeSet;
use std::path::Path;

use super::Catalogue;
use crate::text::nearest;

/// The catalogue, with the facts about the user's set-up that a choice of provider rests on.
///
/// It learns only whether a provider has a key, never the key. Every provider that it returns is spelled as the
/// catalogue spells it.
#[derive(Clone, Copy)]
pub struct Chooser<'a> {
    pub catalogue: &'a Catalogue<'static>,
    /// The providers for which a key was found.
    pub with_key: &'a BTreeSet<String>,
    /// The providers that are reached without TLS.
    pub without_tls: &'a BTreeSet<String>,
    /// The provider that `--base-url` made, which is named after its host and port.
    pub given: Option<&'a str>,
    /// The provider whose protocol and models the `given` one borrows.
    pub given_is_like: Option<&'a str>,
    /// Where the user can add a provider.
    pub providers_file: &'a Path,
}

/// The provider and the model that a launch starts with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Start<'a> {
    pub provider: &'a str,
    /// A provider that was named beside `--base-url`. It lends its protocol and its models, but never its key.
    pub like: Option<&'a str>,
    /// `None` stands for the provider's usual model.
    pub model: Option<&'a str>,
}

/// Why no provider could be chosen. Each message names the next step.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NoChoice {
    /// No provider is named and none has a key, as on the first run.
    #[error(
        "No model is set up. Set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY, DEEPSEEK_API_KEY or \
         OPENROUTER_API_KEY, or name a local server with --base-url URL or --provider ollama."
    )]
    NothingConfigured,
    #[error("There is no provider `{name}`; did you mean `{nearest}`? Choose one of {all}, or add it to {file}.")]
    Unknown { name: String, nearest: String, all: String, file: String },
}

impl<'a> Chooser<'a> {
    /// Where to start, given the provider and the model that the user named, if any.
    pub fn start(self, provider: Option<&str>, model: Option<&'a str>) -> Result<Start<'a>, NoChoice> {
        match (provider.map(|provider| self.known(provider)).transpose()?, model) {
            (None, Some(model)) => self.start_near(None, model),
            (Some(provider), Some(model)) if !self.lists(provider, model) => {
                let repeats_provider = model.split_once('/').filter(|(first, _)| first.eq_ignore_ascii_case(provider));
                self.start_at(Some(provider), Some(repeats_provider.map_or(model, |(_, name)| name)))
            }
            (provider, model) => self.start_at(provider, model),
        }
    }

    /// Where to start, given only a model. It may belong to another provider than the `usual` one.
    pub fn start_near(self, usual: Option<&str>, model: &'a str) -> Result<Start<'a>, NoChoice> {
        let usual = usual.map(|usual| self.known(usual)).transpose()?.or_else(|| self.usable().next());
        if self.given.is_some() {
            return self.start_at(None, Some(model));
        }
        let (provider, model) = self.locate(model, usual).unzip();
        self.start_at(provider, model)
    }

    fn start_at(self, named: Option<&'a str>, model: Option<&'a str>) -> Result<Start<'a>, NoChoice> {
        let provider = self.given.or(named).or_else(|| self.usable().next()).ok_or(NoChoice::NothingConfigured)?;
        Ok(Start { provider, like: named.filter(|_| self.given.is_some()), model })
    }

    /// The provider that `model` most likely means, and the model's name there.
    ///
    /// `model` is `provider/name` or a bare name. The answer is `None` only if there is no `current` provider.
    pub fn locate(self, model: &'a str, current: Option<&'a str>) -> Option<(&'a str, &'a str)> {
        if let Some(current) = current.filter(|current| self.lists(current, model)) {
            return Some((current, model));
        }
        let is_own_server = |provider: &str| !self.catalogue.is_hosted(provider);
        if let Some((prefix, name)) = model.split_once('/')
            && let Ok(provider) = self.known(prefix)
        {
            // On a router or a local server, `openai/…` may be the whole name of a model.
            let current_routes =
                current.is_some_and(|current| self.catalogue.is_router(current) || is_own_server(current));
            let is_meant = || self.catalogue.configured.contains(provider) || self.lists(provider, name);
            if !current_routes || is_own_server(provider) || (self.is_ready(provider) && is_meant()) {
                return Some((provider, name));
            }
        }
        // A bare name never takes a conversation from the user's own server to a vendor's.
        let must_stay_private = current.is_some_and(is_own_server);
        // Many serve an open model, so its name alone leads only to a provider that is set up.
        let preferred = self.names().filter(|name| self.catalogue.providers[*name].preferred);
        let mut candidates = self.usable().chain(preferred).filter(|name| !must_stay_private || is_own_server(name));
        Some((candidates.find(|provider| self.lists(provider, model)).or(current)?, model))
    }

    /// The providers that the user has set up, in order of preference: `--base-url`, then those of `providers.json`,
    /// then those that only have a key.
    pub fn usable(self) -> impl Iterator<Item = &'a str> {
        let is_configured = move |name: &&str| self.catalogue.configured.contains(*name);
        let configured = self.catalogue.configured.iter().map(String::as_str).filter(move |name| self.is_ready(name));
        let others = self.names().filter(move |name| !is_configured(name));
        let with_key = others.filter(move |name| self.with_key.contains(*name) && self.requires_key(name));
        self.given.into_iter().chain(configured).chain(with_key)
    }

    /// The catalogue's spelling of a provider's name.
    pub fn known(self, provider: &str) -> Result<&'a str, NoChoice> {
        self.names().find(|name| name.eq_ignore_ascii_case(provider)).ok_or_else(|| NoChoice::Unknown {
            name: provider.into(),
            nearest: nearest(provider, self.names()).unwrap_or_default().into(),
            all: self.names().collect::<Vec<_>>().join(", "),
            file: self.providers_file.display().to_string(),
        })
    }

    /// The provider whose protocol and models `provider` has. That is itself, unless `--base-url` made it.
    pub fn kind(self, provider: &'a str) -> &'a str {
        self.given_is_like.filter(|_| self.given == Some(provider)).unwrap_or(provider)
    }

    /// Whether a known provider cannot be called without a key.
    ///
    /// Unless its entry says otherwise, a remote server needs one, but not if the entry gives headers of its own.
    pub fn requires_key(self, provider: &str) -> bool {
        let entry = &self.catalogue.providers[provider];
        let names_key = entry.api_key.is_some() || entry.api_key_environment.is_some();
        let is_remote = self.catalogue.is_hosted(provider) || !self.without_tls.contains(provider);
        entry.requires_api_key.unwrap_or(names_key || (is_remote && entry.headers.is_empty()))
    }

    fn is_ready(self, provider: &str) -> bool {
        self.with_key.contains(provider) || !self.requires_key(provider)
    }

    fn names(self) -> impl Iterator<Item = &'a str> + Clone {
        self.catalogue.names()
    }

    fn lists(self, provider: &'a str, model: &str) -> bool {
        self.catalogue.models(self.kind(provider)).keys().any(|name| name.eq_ignore_ascii_case(model))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two vendors have a model of the user's each, and the user runs two servers.
    const PROVIDERS: &str = r#"{
        "openai": {"models": {"big": {}}},
        "gemini": {"models": {"wide": {}}},
        "desk": {"baseUri": "http://desk", "models": {"small": {}}},
        "shed": {"baseUri": "http://shed", "models": {"tiny": {}}}
    }"#;

    fn check(providers: &str, keys: &[&str], test: impl FnOnce(Chooser)) {
        let set = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
        test(Chooser {
            catalogue: &Catalogue::parse(providers, &mut Vec::new()).unwrap(),
            with_key: &set(keys),
            without_tls: &set(&["desk", "shed"]),
            given: None,
            given_is_like: None,
            providers_file: Path::new("providers.json"),
        });
    }

    #[test]
    fn configured_providers_come_before_those_that_only_have_a_key() {
        check(PROVIDERS, &["anthropic", "gemini", "ollama"], |chooser| {
            assert_eq!(chooser.usable().collect::<Vec<_>>(), ["desk", "gemini", "shed", "anthropic"]);
            assert_eq!(chooser.start(None, None), Ok(Start { provider: "desk", like: None, model: None }));
        });
        check("", &["groq", "openai"], |chooser| assert_eq!(chooser.usable().collect::<Vec<_>>(), ["openai", "groq"]));
        check("", &[], |chooser| assert_eq!(chooser.start(None, None), Err(NoChoice::NothingConfigured)));
    }

    #[test]
    fn a_name_means_the_provider_that_lists_it() {
        check(PROVIDERS, &["openai"], |chooser| {
            for (current, name, meant) in [
                ("openai", "BIG", ("openai", "BIG")),
                ("openai", "wide", ("gemini", "wide")),
                ("openai", "small", ("desk", "small")),
                ("openai", "unlisted", ("openai", "unlisted")),
                ("openai", "glm-5.4", ("openai", "glm-5.4")),
                ("openai", "Gemini/new", ("gemini", "new")),
                ("desk", "tiny", ("shed", "tiny")),
                ("desk", "openai/big", ("openai", "big")),
            ] {
                assert_eq!(chooser.locate(name, Some(current)), Some(meant), "{name} from {current}");
            }
        });
    }

    #[test]
    fn a_bare_name_never_leaves_the_users_own_server() {
        check(PROVIDERS, &["openai"], |chooser| assert_eq!(chooser.locate("big", Some("desk")), Some(("desk", "big"))));
    }

    #[test]
    fn a_router_keeps_a_name_whose_vendor_has_no_key() {
        check(PROVIDERS, &["openrouter"], |chooser| {
            for router in ["openrouter", "desk"] {
                assert_eq!(chooser.locate("openai/oss", Some(router)), Some((router, "openai/oss")));
            }
        });
    }

    #[test]
    fn a_makers_prefix_does_not_take_an_open_model_from_the_users_own_server() {
        check(PROVIDERS, &["qwen"], |chooser| {
            assert_eq!(chooser.locate("qwen/qwen3-4b", Some("desk")), Some(("desk", "qwen/qwen3-4b")));
        });
    }

    #[test]
    fn a_model_may_repeat_its_provider() {
        check(PROVIDERS, &[], |chooser| {
            assert_eq!(chooser.start(Some("Desk"), Some("desk/new")).unwrap().model, Some("new"));
            assert_eq!(chooser.start(Some("desk"), Some("shed/new")).unwrap().model, Some("shed/new"));
        });
    }

    #[test]
    fn a_given_address_serves_every_name() {
        check(PROVIDERS, &["openai"], |chooser| {
            let chooser = Chooser { given: Some("shed"), ..chooser };
            let start = |like| Ok(Start { provider: "shed", like, model: Some("big") });
            assert_eq!(chooser.start_near(Some("openai"), "big"), start(None));
            assert_eq!(chooser.start(Some("openai"), Some("big")), start(Some("openai")));
        });
    }

    #[test]
    fn an_unknown_provider_names_the_nearest() {
        check("", &[], |chooser| {
            let error = chooser.start(Some("opnai"), None).unwrap_err().to_string();
            assert!(error.starts_with("There is no provider `opnai`; did you mean `openai`?"), "{error}");
        });
    }
}
