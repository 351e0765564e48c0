//! Asks a server which models it has, and what they can do.

use crystal_state::catalogue::{GATEWAY_REPLY, ModelEntry, Protocol};
use crystal_state::price::Price;
use crystal_state::request::ModelError;
use crystal_state::tokens::Tokens;
use serde_json::{Value, json};

use super::server::ModelServer;

/// The chat models that a server lists, in its own order, with what it says of each.
pub type Listing = Vec<(String, ModelEntry)>;

/// Where the servers put a model's window. The one in force comes before the one it was trained for.
const WINDOW: [&str; 7] = [
    "/loaded_context_length",
    "/meta/n_ctx",
    "/max_model_len",
    "/context_window",
    "/context_length",
    "/max_input_tokens",
    "/inputTokenLimit",
];
const MAX_OUTPUT: [&str; 2] = ["/max_tokens", "/outputTokenLimit"];
const MAX_ROUTED_OUTPUT: [&str; 1] = ["/top_provider/max_completion_tokens"];
const NOT_FOR_CHAT: [&str; 9] =
    ["embed", "rerank", "whisper", "tts", "transcribe", "dall-e", "-image", "moderation", "realtime"];

/// Ollama allocates memory for the whole window that it is asked for, so the largest is a poor default.
const OLLAMA_WINDOW: Tokens = 32_768;

impl ModelServer<'_> {
    pub fn list(&self) -> Result<Listing, ModelError> {
        let mut listing = listing(&self.look_up(self.wire().listing)?);
        if self.protocol == Protocol::Ollama {
            listing.iter_mut().for_each(|(name, entry)| *entry = self.show(name).unwrap_or_default());
        } else if self.protocol == Protocol::OpenAi && !listing.is_empty() && lacks_windows(&listing) {
            return Ok(self.local_windows(&listing).unwrap_or(listing));
        }
        Ok(listing)
    }

    /// What Ollama knows of one model.
    pub fn show(&self, name: &str) -> Option<ModelEntry> {
        let ask = || self.fetch(&self.url("/show"), Some(&json!({ "model": name }))).ok();
        (self.protocol == Protocol::Ollama).then(ask)?.map(|shown| ollama_model(&shown))
    }

    pub fn is_ollama(&self, listing: &Listing) -> bool {
        let tags = || self.fetch(&self.address.beside_version("/api/tags"), None);
        self.address.is_plain() && lacks_windows(listing) && tags().is_ok_and(|tags| tags["models"].is_array())
    }

    /// LM Studio, and older builds of llama.cpp, tell their windows only outside the common API.
    fn local_windows(&self, listed: &Listing) -> Option<Listing> {
        let get = |path| self.address.is_plain().then(|| self.fetch(&self.address.beside_version(path), None).ok())?;
        if let Some(mut loaded) = get("/api/v0/models").map(|all| listing(&all)).filter(|all| !lacks_windows(all)) {
            loaded.sort_by_key(|(_, entry)| entry.window().is_none());
            return Some(loaded);
        }
        let window = count(&get("/props")?, &["/default_generation_settings/n_ctx"])?;
        let with_window = |(name, entry)| (name, ModelEntry { context_window: Some(window), ..entry });
        Some(listed.iter().cloned().map(with_window).collect())
    }
}

fn lacks_windows(listing: &Listing) -> bool {
    listing.iter().all(|(_, entry)| entry.window().is_none())
}

fn listing(body: &Value) -> Listing {
    let models = [&body["data"], &body["models"], body].into_iter().find_map(Value::as_array);
    let named = models.into_iter().flatten().filter_map(|model| {
        let name = model["id"].as_str().or(model["name"].as_str().map(|name| name.trim_start_matches("models/")))?;
        let methods = &model["supportedGenerationMethods"];
        let chats = methods.is_null() || has(methods, "generateContent");
        (chats && !NOT_FOR_CHAT.iter().any(|word| name.contains(word))).then(|| (name.into(), listed_model(model)))
    });
    named.collect()
}

fn listed_model(model: &Value) -> ModelEntry {
    let capabilities = &model["capabilities"];
    let supported = |capability: &Value| capability["supported"] == true;
    let efforts = if supported(&capabilities["thinking"]["types"]["adaptive"]) {
        let levels = ["low", "medium", "high", "xhigh", "max"].into_iter();
        levels.filter(|level| supported(&capabilities["effort"][level])).collect()
    } else if has(&model["supported_parameters"], "reasoning") {
        vec!["low", "medium", "high"]
    } else {
        Vec::new()
    };
    let sees = has(&model["architecture"]["input_modalities"], "image") || model["type"] == "vlm";
    ModelEntry {
        context_window: count(model, &WINDOW),
        max_tokens: count(model, &MAX_OUTPUT).or(count(model, &MAX_ROUTED_OUTPUT).map(|most| most.min(GATEWAY_REPLY))),
        thinking: (model["thinking"] == true || supported(&capabilities["thinking"])).then_some(true),
        thinking_efforts: (!efforts.is_empty()).then(|| efforts.into_iter().map(String::from).collect()),
        image_input: sees.then_some(true),
        price: price(&model["pricing"]),
        ..ModelEntry::default()
    }
}

/// OpenRouter's prices, which are dollars a token, as text.
fn price(pricing: &Value) -> Option<Price> {
    let rate = |name| Some(pricing[name].as_str()?.parse::<f64>().ok().filter(|rate| (0.0..1.0).contains(rate))? * 1e6);
    Some(Price {
        input: rate("prompt")?,
        output: rate("completion")?,
        cache_read: rate("input_cache_read"),
        cache_write: rate("input_cache_write"),
        ..Price::default()
    })
}

fn ollama_model(shown: &Value) -> ModelEntry {
    let about = &shown["model_info"];
    let trained = count(about, &[&format!("/{}.context_length", about["general.architecture"].as_str().unwrap_or(""))]);
    let parameters = shown["parameters"].as_str().unwrap_or_default();
    let chosen = parameters.lines().find_map(|line| line.strip_prefix("num_ctx")?.trim().parse().ok());
    let window = chosen.filter(|window| *window > 0).unwrap_or(OLLAMA_WINDOW).min(trained.unwrap_or(Tokens::MAX));
    let thinks = has(&shown["capabilities"], "thinking");
    let smaller = |trained| (13..20).map(|power| 1 << power).filter(move |window| *window < trained);
    ModelEntry {
        context_window: Some(window),
        context_windows: trained.map(|trained| smaller(trained).chain([trained]).collect()),
        thinking: Some(thinks),
        image_input: Some(has(&shown["capabilities"], "vision")),
        ..ModelEntry::default()
    }
}

fn count(value: &Value, pointers: &[&str]) -> Option<Tokens> {
    pointers.iter().find_map(|pointer| value.pointer(pointer)?.as_u64().filter(|count| *count > 0))
}

fn has(list: &Value, word: &str) -> bool {
    list.as_array().is_some_and(|list| list.iter().any(|item| item == word))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::protocol::tests::capture;

    fn captured(name: &str) -> Value {
        serde_json::from_slice(&capture(name)).unwrap()
    }

    fn windows(body: &Value) -> Vec<(String, Option<Tokens>)> {
        listing(body).into_iter().map(|(name, entry)| (name, entry.window())).collect()
    }

    #[test]
    fn real_servers_are_understood() {
        assert_eq!(windows(&captured("llamacpp-openai-models.json")), [("smollm2-135m".into(), Some(2048))]);
        assert_eq!(windows(&captured("ollama-api-tags.json")), [("smollm2-135m:latest".into(), None)]);
        let shown = ollama_model(&captured("ollama-api-show.json"));
        assert_eq!((shown.window(), shown.thinking, shown.image_input), (Some(8192), Some(false), Some(false)));
    }

    #[test]
    fn ollama_gets_a_modest_window_unless_the_model_sets_one() {
        let mut shown = json!({"model_info": {"general.architecture": "q", "q.context_length": 262_144}});
        assert_eq!(ollama_model(&shown).window(), Some(32_768));
        shown["parameters"] = "stop    \"x\"\nnum_ctx    65536".into();
        assert_eq!(ollama_model(&shown).window(), Some(65_536));
    }

    #[test]
    fn only_models_that_chat_are_listed() {
        let gemini = json!({"models": [
            {"name": "models/aqa", "supportedGenerationMethods": ["generateAnswer"]},
            {"name": "models/g", "supportedGenerationMethods": ["generateContent"], "inputTokenLimit": 9},
        ]});
        assert_eq!(windows(&gemini), [("g".into(), Some(9))]);
        assert_eq!(windows(&json!({"data": [{"id": "text-embedding-3"}, 7, {"id": "m"}]})), [("m".into(), None)]);
    }

    #[test]
    fn a_router_tells_its_prices_unless_they_vary() {
        let priced = price(&json!({"prompt": "0.000002", "completion": "0.00001"})).unwrap();
        assert_eq!((priced.input, priced.output), (2.0, 10.0));
        assert_eq!(price(&json!({"prompt": "-1", "completion": "-1"})), None);
    }

    #[test]
    fn fuzzed_listings_never_give_a_window_of_nothing() {
        let shown =
            json!({"model_info": {"general.architecture": "q", "q.context_length": 9}, "parameters": "num_ctx 8"});
        let routed =
            json!({"data": [{"id": "m", "context_length": 9, "pricing": {"prompt": "0.1", "completion": "0"}}]});
        let samples = [capture("llamacpp-openai-models.json"), shown.to_string().into(), routed.to_string().into()];
        crystal_fuzz::bytes(&samples, |bytes| {
            let Ok(body) = serde_json::from_slice(bytes) else { return };
            let mut entries = listing(&body).into_iter().map(|(_, entry)| entry).chain([ollama_model(&body)]);
            assert!(entries.all(|entry| entry.window() != Some(0)));
        });
    }
}
