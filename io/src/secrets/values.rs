//! Telling a secret from an ordinary setting, by its name and by its value.

use super::scanner::Known;
use super::shapes::url_login;

/// A name with one of these words in it is a secret's.
const SECRET_WORDS: &[&str] =
    &["auth", "authorization", "cookie", "credential", "credentials", "pass", "pat", "pw", "pwd", "salt"];
/// These count at the end of a word too, as in `PGPASSWORD`.
const SECRET_ENDINGS: &[&str] = &["apikey", "passphrase", "passwd", "password", "secret", "token"];
/// A name that ends in one of these says something about a secret, and does not hold it.
const DESCRIPTIONS: &[&str] = &[
    "algorithm",
    "audience",
    "backend",
    "dir",
    "domain",
    "email",
    "enabled",
    "endpoint",
    "expiry",
    "file",
    "header",
    "helper",
    "host",
    "issuer",
    "length",
    "method",
    "mode",
    "name",
    "path",
    "prefix",
    "provider",
    "region",
    "scope",
    "sock",
    "strategy",
    "timeout",
    "ttl",
    "type",
    "uri",
    "url",
    "user",
    "username",
];

/// Values that stand in for a secret, or that every local service has as its password.
const PLACEHOLDERS: &[&str] = &[
    "admin",
    "dev",
    "development",
    "empty",
    "false",
    "guest",
    "local",
    "mysql",
    "no",
    "none",
    "null",
    "off",
    "on",
    "pass",
    "password",
    "postgres",
    "redis",
    "root",
    "secret",
    "test",
    "token",
    "true",
    "unset",
    "user",
    "yes",
];
/// A value with one of these in it was written as an example.
const PLACEHOLDER_PARTS: &[&str] = &[
    "***",
    "...",
    "#{",
    "${",
    "{{",
    "-here",
    "_here",
    "change-me",
    "change_me",
    "changeme",
    "dummy",
    "example",
    "placeholder",
    "redacted",
    "replace",
    "xxxx",
    "your-",
    "your_",
];

/// Whether a variable, setting or header of this name holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    let words = words_of(name);
    let Some(last) = words.last().map(String::as_str) else { return false };
    let is_secret_word = |word: &String| {
        SECRET_WORDS.contains(&word.as_str()) || SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending))
    };
    let is_key = last == "key" || words.windows(2).any(|pair| pair == ["api", "key"]);
    let is_public = words.iter().any(|word| ["public", "publishable"].contains(&word.as_str()));
    (is_key || words.iter().any(is_secret_word)) && !is_public && !DESCRIPTIONS.contains(&last)
}

/// Whether a header that is sent to a provider holds a secret. The name of a team and the id of a project do not.
pub fn is_secret_header(name: &str, value: &str) -> bool {
    const LABELS: &[&str] = &["beta", "id", "organization", "project", "referer", "team", "title", "version"];
    let is_label = words_of(name).last().is_some_and(|last| LABELS.contains(&last.as_str()));
    let is_long_number = value.bytes().filter(u8::is_ascii_digit).count() >= 8;
    is_secret_name(name) || after_scheme(value).is_some() || (!is_label && (looks_random(value) || is_long_number))
}

/// The token in a header's value such as `Bearer TOKEN`.
fn after_scheme(value: &str) -> Option<&str> {
    let (scheme, token) = value.split_once(' ')?;
    ["basic", "bearer", "token"].contains(&&*scheme.to_lowercase()).then_some(token)
}

/// The words of `API_KEY`, `api-key` or `apiKey`, in lower case.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower_case = false;
    for character in name.chars() {
        if after_lower_case && character.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if character.is_ascii_alphanumeric() { character.to_ascii_lowercase() } else { ' ' });
        after_lower_case = character.is_ascii_lowercase();
    }
    spaced.split_whitespace().map(String::from).collect()
}

pub fn is_placeholder(value: &str) -> bool {
    let lower = value.to_lowercase();
    let is_reference = value.strip_prefix(['$', '%']).is_some_and(|name| !name.contains(char::is_lowercase));
    // A generated password may well have these signs in it, but hardly around it.
    let is_computed =
        value == "%s" || (value.starts_with("$(") || value.starts_with("%(")) && value.ends_with([')', 's']);
    let is_bracketed = value.starts_with(['<', '[', '{']) && value.ends_with(['>', ']', '}']) && !value.contains('"');
    PLACEHOLDERS.contains(&lower.as_str())
        || PLACEHOLDER_PARTS.iter().any(|part| lower.contains(part))
        || is_reference
        || is_computed
        || is_bracketed
}

/// Whether `value` has a stretch of letters and digits that no person would choose as a name.
pub fn looks_random(value: &str) -> bool {
    const SHORTEST: usize = 12;
    value.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()).filter(|run| run.len() >= SHORTEST).any(|run| {
        let changes = |is: fn(&u8) -> bool| run.windows(2).filter(|pair| is(&pair[0]) != is(&pair[1])).count();
        let digits = run.iter().filter(|byte| byte.is_ascii_digit()).count();
        // Words in camel case change their case less often than at two letters in five.
        changes(u8::is_ascii_digit) >= 3
            || (digits >= 6 && digits < run.len())
            || changes(u8::is_ascii_uppercase) * 5 >= run.len() * 2
    })
}

/// Whether `value` is unlikely to turn up in ordinary text, so that it can be masked wherever it does.
pub fn is_distinctive(value: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_lowercase() || b"-_. ".contains(&byte);
    let after_first = || value.bytes().skip(1);
    let shortest = if after_first().all(|byte| byte.is_ascii_lowercase()) {
        16
    } else if after_first().all(is_plain) || value.bytes().all(|byte| byte.is_ascii_digit()) {
        12
    } else {
        8
    };
    value.len() >= shortest
}

/// The secret in a setting whose name says that it has one. `leads` are the texts that the value is seen after.
pub fn named_secret(value: &str, leads: &[&str]) -> Vec<Known> {
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start)) && !looks_random(value);
    let is_small_number = value.len() < 4 || (value.len() < 6 && value.parse::<u32>().is_ok());
    if is_path || is_small_number || is_placeholder(value) {
        return Vec::new();
    }
    // Each line is masked by itself, so that a text keeps its line numbers. A PEM file's first and last are no secret.
    let lines =
        value.split(['\r', '\n']).map(str::trim).filter(|line| !line.starts_with("-----") || line.contains("\\n"));
    let distinctive: Vec<_> = lines.filter(|line| is_distinctive(line)).map(Known::anywhere).collect();
    if distinctive.is_empty() {
        return leads.iter().map(|lead| Known::between(lead, value, "")).collect();
    }
    // A token may be shown without the scheme that comes before it in a header.
    let token = after_scheme(value).filter(|token| is_distinctive(token));
    distinctive.into_iter().chain(token.map(Known::anywhere)).collect()
}

/// The secret in a line of a `.env` file whose name gives no sign of one.
pub fn unnamed_secret(value: &str, leads: &[&str]) -> Vec<Known> {
    if looks_random(value) {
        return named_secret(value, leads);
    }
    let has_both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    let is_ordinary = value.len() < 12 || !has_both_cases || value.contains([' ', '/', '@', ',']);
    if is_ordinary || value.chars().all(char::is_alphabetic) || is_placeholder(value) {
        return Vec::new();
    }
    leads.iter().map(|lead| Known::between(lead, value, "")).collect()
}

/// The passwords and tokens of the URLs in `text`.
pub fn url_secrets(text: &str) -> Vec<Known> {
    let mut secrets = Vec::new();
    for rest in text.split("://").skip(1) {
        match url_login(rest).map(|login| (login, login.split_once(':'))) {
            Some((_, Some((_, password)))) if password.is_empty() || is_placeholder(password) => {}
            Some((_, Some((_, password)))) if is_distinctive(password) => secrets.push(Known::anywhere(password)),
            Some((_, Some((user, password)))) => secrets.push(Known::between(&format!("{user}:"), password, "@")),
            Some((token, None)) if looks_random(token) => secrets.push(Known::anywhere(token)),
            Some((_, None)) | None => {}
        }
        let url = rest.split(|c: char| c.is_whitespace() || "\"'<".contains(c)).next().unwrap_or_default();
        let parameters = url.split(['?', '&', ';']).skip(1).filter_map(|parameter| parameter.split_once('='));
        for (name, value) in parameters.filter(|(name, _)| is_secret_name(name)) {
            secrets.extend(named_secret(value, &[&format!("{name}=")]));
        }
    }
    secrets
}
