//! Finding the authorization server that vouches for an MCP server.

use anyhow::{Context, Result, ensure};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ureq::http::header::WWW_AUTHENTICATE;
use ureq::http::{HeaderMap, Uri};

use super::web;

/// What a server says when it turns a request away.
#[derive(Default, Serialize, Deserialize)]
pub struct Challenge {
    metadata_url: Option<String>,
    pub scope: Option<String>,
    pub lacks_scope: bool,
}

impl Challenge {
    pub fn of(headers: &HeaderMap) -> Self {
        let parameter = |name: &str| {
            let header = headers.get_all(WWW_AUTHENTICATE).iter().filter_map(|header| header.to_str().ok());
            let header = header.reduce(|first, next| if next.contains(name) { next } else { first })?;
            let found = Regex::new(&format!(r#"(?i)\b{name}\s*=\s*(?:"([^"]*)"|([^\s,]+))"#)).ok()?.captures(header)?;
            Some(found.get(1).or(found.get(2))?.as_str().to_owned())
        };
        let lacks_scope = parameter("error").is_some_and(|error| error == "insufficient_scope");
        Self { metadata_url: parameter("resource_metadata"), scope: parameter("scope"), lacks_scope }
    }
}

/// An authorization server, and what the MCP server wants of it.
pub struct Authority {
    /// As RFC 8414 has it.
    pub metadata: Value,
    /// What a token is asked for.
    pub resource: String,
    pub scope: Option<String>,
}

impl Authority {
    pub fn find(server: &str, challenge: Challenge) -> Result<Self> {
        let (origin, path) = split(server)?;
        let usual = [&path, ""].map(|path| format!("{origin}/.well-known/oauth-protected-resource{path}"));
        let protected = first_answer(challenge.metadata_url.into_iter().chain(usual), server, "authorization_servers");

        let resource = protected["resource"].as_str().map_or(format!("{origin}{path}"), String::from);
        let (claimed_origin, claimed_path) = split(&resource)?;
        ensure!(
            claimed_origin == origin && format!("{path}/").starts_with(&format!("{claimed_path}/")),
            "it asks for a token that is meant for another server, {claimed_origin}{claimed_path}"
        );

        let issuer = protected["authorization_servers"][0].as_str();
        let (host, tenant) = split(issuer.unwrap_or(&origin))?;
        web::check(&host, server)?;
        let places = [
            format!("{host}/.well-known/oauth-authorization-server{tenant}"),
            format!("{host}/.well-known/openid-configuration{tenant}"),
            format!("{host}{tenant}/.well-known/openid-configuration"),
        ];
        let mut metadata = first_answer(places.into_iter(), server, "token_endpoint");
        if metadata.is_null() {
            ensure!(issuer.is_none(), "{host}{tenant}, which it signs in with, does not describe itself");
            // In revision 2025-03-26 a server may have no metadata, and these paths instead.
            metadata = json!({
                "authorization_endpoint": format!("{origin}/authorize"),
                "token_endpoint": format!("{origin}/token"),
                "registration_endpoint": format!("{origin}/register"),
            });
        }
        let supported = protected["scopes_supported"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let scope = challenge.scope.or(Some(supported.collect::<Vec<_>>().join(" ")));
        let authority = Self { metadata, resource, scope };
        let takes_pkce = authority.lists("code_challenge_methods_supported", "S256") != Some(false);
        ensure!(takes_pkce, "{host}, which it signs in with, does not support PKCE");
        Ok(authority)
    }

    /// Whether the list under `key` has this `value`. `None` if there is no such list.
    pub fn lists(&self, key: &str, value: &str) -> Option<bool> {
        Some(self.metadata[key].as_array()?.contains(&value.into()))
    }

    pub fn endpoint(&self, key: &str) -> Result<&str> {
        self.metadata[key].as_str().with_context(|| format!("its authorization server has no `{key}`"))
    }
}

/// The first document at `urls` that has the `key`, or null.
fn first_answer(urls: impl Iterator<Item = String>, server: &str, key: &str) -> Value {
    let mut answers = urls.filter_map(|url| web::request(&url, server, &[], None).ok());
    answers.find(|answer| answer.get(key).is_some()).unwrap_or_default()
}

/// The origin of `url` in lower case, and its path without a slash at the end.
fn split(url: &str) -> Result<(String, String)> {
    let uri: Uri = url.trim().parse().ok().context("it names an address that cannot be read")?;
    let (scheme, host) = uri.scheme_str().zip(uri.authority()).context("it names an address with no host")?;
    Ok((format!("{scheme}://{host}").to_lowercase(), uri.path().trim_end_matches('/').into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_challenges_name_only_what_the_server_sent() {
        let sample = r#"Bearer error=insufficient_scope, scope="a b", resource_metadata="https://Mcp.test:8/x/?q""#;
        crystal_fuzz::text(&[sample], |text| {
            let Ok(header) = text.parse() else { return };
            let Challenge { metadata_url, scope, .. } =
                Challenge::of(&HeaderMap::from_iter([(WWW_AUTHENTICATE, header)]));
            assert!(metadata_url.iter().chain(&scope).all(|value| text.contains(value)));
            let parts = metadata_url.and_then(|url| split(&url).ok());
            assert!(parts.is_none_or(|(origin, path)| origin.matches('/').count() == 2 && !path.ends_with('/')));
        });
    }
}
