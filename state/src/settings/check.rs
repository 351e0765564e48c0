//! What a setting must be, beyond its type.

use super::{Invalid, Settings, document};

/// A day: far above any sensible wait, and far below what a `Duration` holds.
const MAX_DELAY_SECONDS: f64 = 86_400.0;

impl Settings {
    /// Reads the text of `config.json`.
    pub fn parse(text: &str, notes: &mut Vec<String>) -> Result<Self, Invalid> {
        let mut settings: Self = document::parse(text, notes)?;
        settings.normalise();
        settings.check()?;
        Ok(settings)
    }

    fn normalise(&mut self) {
        self.allow.append(&mut self.permissions.allow);
        self.ask.append(&mut self.permissions.ask);
        self.deny.append(&mut self.permissions.deny);
        let (reviewer, summariser) = (&mut self.approval_model, &mut self.compaction_model);
        for (provider, model, effort) in [
            (&mut self.provider, &mut self.model, &mut self.thinking_effort),
            (&mut reviewer.provider, &mut reviewer.model, &mut reviewer.thinking_effort),
            (&mut summariser.provider, &mut summariser.model, &mut summariser.thinking_effort),
        ] {
            model.take_if(|name| name.is_empty());
            for name in [provider, effort] {
                *name = name.as_deref().filter(|name| !name.is_empty()).map(str::to_lowercase);
            }
        }
        lower_keys(&mut self.context_selections);
        for selections in [&mut self.tier_selections, &mut self.speed_selections] {
            lower_keys(selections);
            selections.values_mut().flat_map(|models| models.values_mut()).for_each(|name| name.make_ascii_lowercase());
        }
    }

    fn check(&self) -> Result<(), Invalid> {
        let threshold = self.compaction_threshold;
        Invalid::unless(threshold > 0.0 && threshold <= 1.0, "compactionThreshold", "above 0 and at most 1")?;
        Invalid::unless(self.micro_compaction.protect_turns >= 1, "microCompaction.protectTurns", "1 or more")?;
        Invalid::unless(self.bash_timeout_seconds >= 1, "bashTimeoutSeconds", "1 or more")?;
        for (key, value, least, most) in [
            ("retry.initialDelaySeconds", self.retry.initial_delay_seconds, 0.0, MAX_DELAY_SECONDS),
            ("retry.maximumDelaySeconds", self.retry.maximum_delay_seconds, 0.0, MAX_DELAY_SECONDS),
            ("retry.backoffFactor", self.retry.backoff_factor, 1.0, 100.0),
            ("retry.jitterFactor", self.retry.jitter_factor, 0.0, 1.0),
        ] {
            Invalid::unless((least..=most).contains(&value), key, &format!("from {least} to {most}"))?;
        }
        for (key, helper) in [("approvalModel", &self.approval_model), ("compactionModel", &self.compaction_model)] {
            let is_chosen = helper.provider.is_some() && helper.model.is_some();
            Invalid::unless(!helper.enabled || is_chosen, key, "given a `provider` and a `model` while it is enabled")?;
        }
        for (provider, models) in &self.context_selections {
            if let Some((model, _)) = models.iter().find(|(_, window)| **window == 0) {
                return Err(Invalid::new(format!("contextSelections.{provider}.{model}"), "1 or more"));
            }
        }
        Ok(())
    }
}

/// Provider names ignore case.
pub fn lower_keys<T>(by_provider: &mut std::collections::BTreeMap<String, T>) {
    *by_provider = std::mem::take(by_provider).into_iter().map(|(name, value)| (name.to_lowercase(), value)).collect();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::approval::ApprovalMode;

    fn parse(text: &str) -> Result<Settings, Invalid> {
        Settings::parse(text, &mut Vec::new())
    }

    #[test]
    fn an_empty_file_gives_the_defaults() {
        for text in ["", " \n", "// nothing yet\n", "{}", r#"{"model": null, "provider": ""}"#] {
            assert_eq!(parse(text), Ok(Settings::default()), "{text}");
        }
    }

    #[test]
    fn comments_commas_and_letter_case_change_nothing() {
        let clean = parse(r#"{"provider": "openai", "approval": "edit", "bashTimeoutSeconds": 60}"#).unwrap();
        let typed =
            "{\r\n// mine\r\n\"Provider\": \"OpenAI \", \"approval\": \"EDIT\", \"bash_timeout_seconds\": 6e1,\r\n}";
        assert_eq!(clean.approval, ApprovalMode::Edit);
        assert_eq!(parse(typed), Ok(clean));
    }

    #[test]
    fn a_bad_value_names_its_key_and_what_is_allowed() {
        for (text, message) in [
            (r#"{"approval": "yolo"}"#, "`approval` must be one of default, edit, review, audit, full"),
            (r#"{"retry": {"enabled": "yes"}}"#, "`retry.enabled` must be true or false"),
            (r#"{"retry": {"jitterFactor": 2}}"#, "`retry.jitterFactor` must be from 0 to 1"),
            (r#"{"retry": {"maximumRetries": 1e12}}"#, "`retry.maximumRetries` is too large"),
            (r#"{"sandbox": false}"#, "`sandbox` must be an object in { }, with any of the keys enabled, network"),
            (r#"{"passEnvironment": ["A", 1]}"#, "`passEnvironment.1` must be text in quotes"),
            (r#"{"microCompaction": {"protectTurns": 0}}"#, "`microCompaction.protectTurns` must be 1 or more"),
            (r#"{"microCompaction": {"minimumTokens": -1}}"#, "`microCompaction.minimumTokens` must be a whole"),
            (r#"{"compactionThreshold": 80}"#, "`compactionThreshold` must be above 0 and at most 1"),
            (r#"{"compactionModel": {"enabled": true}}"#, "`compactionModel` must be given a `provider`"),
            (r#"{"permissions": {"deny": ["a"], "deny": []}}"#, "`deny` must be given only once"),
            ("{\n\"model\": \"a\",,\n}", "on line 2"),
        ] {
            let error = parse(text).unwrap_err().to_string();
            assert!(error.contains(message), "{text}: {error}");
        }
    }

    #[test]
    fn an_unknown_key_gets_one_note_naming_the_nearest() {
        let mut notes = Vec::new();
        Settings::parse(r#"{"$schema": "x", "retry": {"maxRetries": 1}}"#, &mut notes).unwrap();
        assert_eq!(
            notes,
            ["the unknown key `retry.maxRetries` is ignored. The nearest known key is `maximumRetries`."]
        );
    }

    #[test]
    fn nesting_is_limited() {
        let nested = |depth: usize| format!("{{\"x\": {}{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1));
        assert!(parse(&nested(128)).is_ok());
        for depth in [129, 100_000] {
            assert_eq!(parse(&nested(depth)).unwrap_err().to_string(), "it is nested more than 128 deep");
        }
        assert!(parse(&nested(1_000_000)).is_err());
    }
}
