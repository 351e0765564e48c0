//! Where a server is.

use std::fmt;
use std::net::IpAddr;

use ureq::http::Uri;

/// Ends of an endpoint's address, which people paste in place of the base.
const ENDPOINTS: [&str; 4] = ["/chat/completions", "/responses", "/messages", "/chat"];

/// Where a protocol's paths start, below a base address.
#[derive(Clone, Copy)]
pub enum Root {
    /// Under the base; under this path if the base has none.
    Usually(&'static str),
    /// Under this path, whether or not the base ends with it.
    Always(&'static str),
}

/// The checked base address of an HTTP or HTTPS server.
#[derive(Clone)]
pub struct Address(Uri);

impl Address {
    pub const FORM: &str = "an address that starts with http:// or https://, such as http://127.0.0.1:8080/v1";

    pub fn parse(text: &str) -> Option<Self> {
        let uri: Uri = text.trim().parse().ok()?;
        let (host, authority) = (uri.host()?, uri.authority()?.as_str());
        let port_is_sound = uri.port_u16().is_some() || authority.ends_with(host);
        (matches!(uri.scheme_str()?, "http" | "https") && !host.is_empty() && port_is_sound).then_some(Self(uri))
    }

    pub fn host(&self) -> &str {
        self.0.host().unwrap_or_default().trim_matches(['[', ']'])
    }

    pub fn port(&self) -> u16 {
        self.0.port_u16().unwrap_or(if self.is_plain() { 80 } else { 443 })
    }

    /// Its host and any port, which serve as a provider's name.
    pub fn name(&self) -> String {
        let host = self.0.host().unwrap_or_default().to_lowercase();
        if self.0.port().is_none() && host.contains('.') { host } else { format!("{host}:{}", self.port()) }
    }

    /// Whether the address has no TLS, as is usual for a server that the user runs.
    pub fn is_plain(&self) -> bool {
        self.0.scheme_str() == Some("http")
    }

    pub fn is_loopback(&self) -> bool {
        match self.host().parse::<IpAddr>() {
            Ok(ip) => ip.to_canonical().is_loopback() || ip.is_unspecified(),
            Err(_) => self.host().rsplit('.').next().is_some_and(|last| last.eq_ignore_ascii_case("localhost")),
        }
    }

    /// The URL of one of a protocol's paths.
    pub fn url(&self, root: Root, path: &str) -> String {
        match root {
            Root::Usually(root) if self.base().is_empty() => self.join(root, path),
            Root::Usually(_) => self.join(self.base(), path),
            Root::Always(root) => self.join(&[self.unversioned().trim_end_matches(root), root].concat(), path),
        }
    }

    /// The URL of a path outside the versioned API.
    pub fn beside_version(&self, path: &str) -> String {
        self.join(self.unversioned(), path)
    }

    fn base(&self) -> &str {
        let path = self.0.path().trim_end_matches('/');
        ENDPOINTS.iter().find_map(|endpoint| path.strip_suffix(endpoint)).unwrap_or(path)
    }

    fn unversioned(&self) -> &str {
        self.base().trim_end_matches("/v1")
    }

    fn join(&self, base: &str, path: &str) -> String {
        let (scheme, authority) = (self.0.scheme_str().unwrap_or_default(), self.0.authority());
        let mut url = format!("{scheme}://{}{base}{path}", authority.map_or("", |authority| authority.as_str()));
        if let Some(query) = self.0.query() {
            url.extend([if path.contains('?') { "&" } else { "?" }, query]);
        }
        url
    }
}

/// An address is shown without its password and its query, either of which may hold a key.
impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}://{}{}", self.0.scheme_str().unwrap_or_default(), self.name(), self.base())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_is_understood_however_it_is_pasted() {
        for (base, root, path, url) in [
            ("http://h:1", Root::Usually("/v1"), "/models", "http://h:1/v1/models"),
            (" http://h:1/v1/ ", Root::Usually("/v1"), "/models", "http://h:1/v1/models"),
            ("HTTP://h/api/v4/chat/completions", Root::Usually("/v1"), "/models", "http://h/api/v4/models"),
            ("https://h/v1?api-version=2", Root::Usually("/v1"), "/m?n=1", "https://h/v1/m?n=1&api-version=2"),
            ("https://h/anthropic", Root::Always("/v1"), "/messages", "https://h/anthropic/v1/messages"),
            ("https://h/v1", Root::Always("/v1"), "/messages", "https://h/v1/messages"),
            ("http://h:1/v1", Root::Always("/api"), "/chat", "http://h:1/api/chat"),
            ("http://h:1/api/chat", Root::Always("/api"), "/chat", "http://h:1/api/chat"),
        ] {
            assert_eq!(Address::parse(base).unwrap().url(root, path), url);
        }
    }

    #[test]
    fn what_is_no_web_address_is_refused() {
        for text in ["", "localhost:8080", "ftp://h", "http://", "http://h:99999", "http://h:port", "http://a b"] {
            assert!(Address::parse(text).is_none(), "{text}");
        }
    }

    #[test]
    fn it_is_shown_without_its_secrets() {
        assert_eq!(Address::parse("https://me:pass@a.test/v1?key=k").unwrap().to_string(), "https://a.test/v1");
    }

    #[test]
    fn fuzzed_addresses_lead_only_to_their_own_host() {
        crystal_fuzz::text(&["https://me:pw@a.test:8/v1/chat/completions?b=c", "http://[::1]/api/"], |text| {
            let Some(address) = Address::parse(text) else { return };
            for root in [Root::Usually("/v1"), Root::Always("/api")] {
                let url = Address::parse(&address.url(root, "/models?a=b")).unwrap();
                assert_eq!((url.host(), url.port()), (address.host(), address.port()));
            }
        });
    }
}
