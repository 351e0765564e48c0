//! Finds each provider's address, in its entry or in the variable that the vendor's own tools read.

use crystal_state::catalogue::ProviderEntry;

use super::keys::{Checked, reference};
use super::transport::Address;

/// Where Azure has the API that Crystal speaks, below the endpoint of a resource, a project or a gateway.
const AZURE_ROOT: &str = "/openai/v1";

/// A provider's address, and the variable that gave it, if one did.
pub struct Located {
    pub address: Address,
    pub variable: Option<String>,
}

/// A variable that holds no address is a fault. It never falls back to the vendor, whom the user meant to avoid.
pub fn locate(name: &str, entry: &ProviderEntry, environment: impl Fn(&str) -> Option<String>) -> Checked<Located> {
    let usual = entry.base_uri.as_deref().unwrap_or_default();
    if let Some(variable) = &entry.base_uri_environment
        && let Some(given) = environment(variable)
    {
        let address = Address::parse(&completed(&given, usual));
        let address = address.ok_or_else(|| format!("{variable} must be {}.", Address::FORM))?;
        return Ok(Located { address, variable: Some(variable.clone()) });
    }
    let (mut text, mut rest) = (String::new(), usual);
    while let Some((before, variable, after)) = reference(rest, "{env:") {
        let wanted = entry.base_uri_environment.as_deref().unwrap_or(variable);
        let missing =
            || format!("There is no address for {name}. Set {wanted}, or `{name}.baseUri` in providers.json.");
        text.extend([before, &environment(variable).ok_or_else(missing)?]);
        rest = after;
    }
    let address = Address::parse(&(text + rest));
    let address = address.ok_or_else(|| format!("`{name}.baseUri` must be {}.", Address::FORM))?;
    Ok(Located { address, variable: None })
}

/// `given`, with the parts that it leaves out taken from the `usual` address. `OLLAMA_HOST` may be only `:8080`.
fn completed(given: &str, usual: &str) -> String {
    let (usual_scheme, usual) = usual.split_once("://").unwrap_or_default();
    let (usual_server, usual_path) = at_path(usual);
    let (scheme, rest) = given.split_once("://").map_or((None, given), |(scheme, rest)| (Some(scheme), rest));
    let (server, path) = at_path(rest);
    let ((host, port), (usual_host, usual_port)) = (at_port(server), at_port(usual_server));
    let path = match path.trim_matches('/') {
        _ if usual_path == AZURE_ROOT => azure_path(path),
        "" => usual_path.into(),
        _ => path.into(),
    };
    [
        scheme.unwrap_or(usual_scheme),
        "://",
        if host.is_empty() && usual_scheme == "http" { usual_host } else { host },
        if port.is_empty() && scheme.is_none() { usual_port } else { port },
        &path,
    ]
    .concat()
}

/// Azure's portal gives endpoints with the path and version of one deployment, and its SDKs add `/openai` to any other.
fn azure_path(given: &str) -> String {
    let (path, query) = given.split_once('?').unwrap_or((given, ""));
    let path = format!("{}/", path.trim_end_matches('/'));
    if path.contains("/v1/") {
        return given.into();
    }
    let prefix = path.rsplit_once("/openai/").map_or(path.trim_end_matches('/'), |(prefix, _)| prefix);
    let kept: Vec<_> = query.split('&').filter(|pair| !pair.is_empty() && !pair.starts_with("api-version=")).collect();
    [prefix, AZURE_ROOT, if kept.is_empty() { "" } else { "?" }, &kept.join("&")].concat()
}

fn at_path(address: &str) -> (&str, &str) {
    address.split_at(address.find(['/', '?']).unwrap_or(address.len()))
}

fn at_port(server: &str) -> (&str, &str) {
    let colon = server.rfind(':').filter(|at| server[at + 1..].bytes().all(|byte| byte.is_ascii_digit()));
    server.split_at(colon.unwrap_or(server.len()))
}

#[cfg(test)]
mod tests {
    use crystal_state::catalogue::Catalogue;

    use super::*;

    fn located(provider: &str, variable: &str, value: &str) -> Checked<String> {
        let entry = &Catalogue::parse("", &mut Vec::new()).unwrap().providers[provider];
        Ok(locate(provider, entry, |name| (name == variable).then(|| value.into()))?.address.to_string())
    }

    #[test]
    fn a_variable_is_read_as_the_vendors_own_tools_read_it() {
        for (provider, variable, value, address) in [
            ("ollama", "OLLAMA_HOST", "gpu.test", "http://gpu.test:11434"),
            ("ollama", "OLLAMA_HOST", ":8080", "http://127.0.0.1:8080"),
            ("ollama", "OLLAMA_HOST", "[::1]/", "http://[::1]:11434"),
            ("ollama", "OLLAMA_HOST", "https://gpu.test/ollama", "https://gpu.test/ollama"),
            ("openai", "OPENAI_BASE_URL", "http://gate.test:4000", "http://gate.test:4000/v1"),
            ("azure", "AZURE_OPENAI_ENDPOINT", "https://ours.test/", "https://ours.test/openai/v1"),
            ("bedrock", "AWS_REGION", "eu-west-1", "https://bedrock-runtime.eu-west-1.amazonaws.com/anthropic"),
        ] {
            assert_eq!(located(provider, variable, value).as_deref(), Ok(address));
        }
    }

    #[test]
    fn an_endpoint_of_azure_may_have_any_path() {
        for (path, expected) in [
            ("/openai/", "/openai/v1"),
            ("/openai/v1/", "/openai/v1/"),
            ("/openai/responses?api-version=2025-04-01-preview", "/openai/v1"),
            ("/team/openai/deployments/d/chat/completions?api-version=1&a=b", "/team/openai/v1?a=b"),
            ("/api/projects/ours", "/api/projects/ours/openai/v1"),
        ] {
            let address = completed(&format!("https://ours.test{path}"), "https://usual.test/openai/v1");
            assert_eq!(address, format!("https://ours.test{expected}"));
        }
    }

    #[test]
    fn a_bad_or_missing_variable_is_named() {
        for value in ["not an address", ":4000", "ftp://gate.test"] {
            assert!(located("openai", "OPENAI_BASE_URL", value).unwrap_err().starts_with("OPENAI_BASE_URL must be"));
        }
        assert!(located("vertex", "", "").unwrap_err().contains("Set GOOGLE_CLOUD_PROJECT"));
    }
}
