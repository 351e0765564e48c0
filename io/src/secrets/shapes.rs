//! Secrets that are known by their look: vendors' tokens, keys after their names, passwords in URLs and private keys.

use std::ops::Range;

use super::private_keys;
use super::values::{is_distinctive, is_placeholder, looks_random};

/// No token or URL is followed further than this.
const LONGEST_WORD: usize = 2_048;
/// Shorter passwords in URLs are nearly all examples. The real ones are known from where the user keeps them.
const SHORTEST_URL_PASSWORD: usize = 12;
const SHORTEST_ASSIGNED_KEY: usize = 20;

/// A kind of secret that starts with a fixed text.
pub struct Shape {
    pub opening: &'static str,
    rest: Rest,
}

/// What follows the opening.
#[derive(PartialEq)]
enum Rest {
    /// At least this many letters, digits, dashes and underscores, some of which look random.
    Token(usize),
    /// A value that looks random, after the end of a secret's name and an `=`.
    AssignedKey,
    UrlPassword,
    PrivateKey,
}

const fn token(opening: &'static str, shortest: usize) -> Shape {
    Shape { opening, rest: Rest::Token(shortest) }
}

const fn assigned(opening: &'static str) -> Shape {
    Shape { opening, rest: Rest::AssignedKey }
}

pub const SHAPES: &[Shape] = &[
    Shape { opening: "://", rest: Rest::UrlPassword },
    Shape { opening: private_keys::OPENING, rest: Rest::PrivateKey },
    // Keys of no known shape, as a service file, a Dockerfile or a shell's profile sets them
    assigned("API_KEY="),
    assigned("_ACCESS_KEY="),
    assigned("_SECRET="),
    assigned("_SECRET_KEY="),
    assigned("_TOKEN="),
    // AWS
    token("AKIA", 16),
    token("ASIA", 16),
    // GitHub and GitLab
    token("ghp_", 30),
    token("gho_", 30),
    token("ghr_", 30),
    token("ghs_", 30),
    token("ghu_", 30),
    token("github_pat_", 40),
    token("glpat-", 20),
    token("glrt-", 20),
    // Google
    token("AIza", 35),
    token("GOCSPX-", 24),
    token("ya29.", 40),
    // OpenAI, Anthropic and those that follow them, Groq, xAI and Hugging Face
    token("sk-", 32),
    token("gsk_", 40),
    token("xai-", 40),
    token("hf_", 30),
    // Docker Hub, npm, PyPI and RubyGems
    token("dckr_pat_", 24),
    token("npm_", 36),
    token("pypi-AgE", 40),
    token("rubygems_", 40),
    // Shopify, Slack and Stripe
    token("shpat_", 32),
    token("xapp-", 24),
    token("xoxb-", 24),
    token("xoxp-", 24),
    token("rk_live_", 20),
    token("sk_live_", 20),
    token("sk_test_", 20),
    token("whsec_", 24),
    // age, DigitalOcean and Vault
    token("AGE-SECRET-KEY-1", 50),
    token("dop_v1_", 40),
    token("hvs.", 24),
];

impl Shape {
    /// What a stream shows first of such a secret.
    pub fn first_text(&self) -> &'static str {
        if self.rest == Rest::PrivateKey { private_keys::BEGIN } else { self.opening }
    }

    /// The secrets that belong to the `opening` which was found in `text`.
    pub fn secrets_at(&self, text: &str, opening: Range<usize>) -> Vec<Range<usize>> {
        let rest = &text[opening.end..];
        let secret = match self.rest {
            Rest::PrivateKey => return private_keys::body_at(text, opening.start).lines,
            Rest::UrlPassword => url_password(rest)
                .filter(|password| password.len() >= SHORTEST_URL_PASSWORD)
                .filter(|password| is_distinctive(&rest[password.clone()]) && !is_placeholder(&rest[password.clone()]))
                .map(|password| opening.end + password.start..opening.end + password.end),
            Rest::AssignedKey => {
                let value = rest.strip_prefix(['"', '\'']).unwrap_or(rest);
                let is_in_key = |byte: &u8| is_in_token(byte) || b"+/=.".contains(byte);
                let key = &value[..value.bytes().take(LONGEST_WORD).take_while(is_in_key).count()];
                let start = text.len() - value.len();
                let is_real = key.len() >= SHORTEST_ASSIGNED_KEY && looks_random(key) && !is_placeholder(key);
                is_real.then(|| start..start + key.len())
            }
            Rest::Token(_) if continues_a_word(&text[..opening.start]) => None,
            Rest::Token(shortest) => {
                let token = &rest[..rest.bytes().take(LONGEST_WORD).take_while(is_in_token).count()];
                // An access key of AWS is in capitals, and need not have a digit.
                let is_in_capitals = token.len() == shortest && token.bytes().all(|byte| byte.is_ascii_uppercase());
                let is_real = (looks_random(token) || is_in_capitals) && !is_placeholder(token);
                (token.len() >= shortest && is_real).then(|| opening.start..opening.end + token.len())
            }
        };
        secret.into_iter().collect()
    }
}

fn is_in_token(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_".contains(byte)
}

/// Whether what comes after `before` is the middle of a word, or of some encoded data.
fn continues_a_word(before: &str) -> bool {
    before.bytes().next_back().is_some_and(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !before.ends_with("\\n")
}

/// The `user:password` or lone `user` of the URL whose `://` came just before `rest`.
pub fn url_login(rest: &str) -> Option<&str> {
    let is_in_authority = |byte: &u8| byte.is_ascii_graphic() && !b"/\"'`<>\\".contains(byte);
    let authority = &rest[..rest.bytes().take(LONGEST_WORD).take_while(is_in_authority).count()];
    Some(authority.rsplit_once('@')?.0)
}

fn url_password(rest: &str) -> Option<Range<usize>> {
    let login = url_login(rest)?;
    Some(login.find(':')? + 1..login.len())
}

/// Where one of `shapes` opens that the end of `text` may have cut short.
pub fn open_at_end(shapes: &[Shape], text: &str) -> Option<usize> {
    let word_length = text.bytes().rev().take(LONGEST_WORD).take_while(u8::is_ascii_graphic).count();
    let word_start = text.len() - word_length;
    let open = |shape: &Shape| match shape.rest {
        Rest::PrivateKey => private_keys::open_at_end(text),
        Rest::Token(_) | Rest::AssignedKey | Rest::UrlPassword => {
            Some(word_start + text[word_start..].find(shape.opening)?)
        }
    };
    shapes.iter().filter_map(open).min()
}
