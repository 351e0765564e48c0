//! Chooses the proxy for an address, reading the usual variables as curl does.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::Proxy;

use super::Address;
use crate::provider::failure::Failure;

pub fn choose(address: &Address, environment: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>, Failure> {
    let set = |name: &str| {
        let spellings = [name.to_lowercase(), name.into()];
        spellings.into_iter().find_map(|name| Some((environment(&name).filter(|value| !value.is_empty())?, name)))
    };
    let exempt = |(list, _): (String, _)| list.split([',', ' ']).any(|entry| covers(entry, address));
    if address.is_loopback() || set("NO_PROXY").is_some_and(exempt) {
        return Ok(None);
    }
    let chosen = set(if address.is_plain() { "HTTP_PROXY" } else { "HTTPS_PROXY" }).or_else(|| set("ALL_PROXY"));
    let parse = |(url, name): (String, String)| {
        Proxy::new(url.trim())
            .map_err(|_| Failure::refused(format!("{name} is not a proxy's address. Fix or unset it")))
    };
    chosen.map(parse).transpose()
}

/// Whether an entry of `NO_PROXY` names this address: by domain, by IP address or range, and perhaps by port.
fn covers(entry: &str, address: &Address) -> bool {
    let number = address.host().parse::<IpAddr>().ok();
    if let Ok(range) = entry.parse::<IpNet>() {
        return number.is_some_and(|host| range.contains(&host));
    }
    let entry = entry.strip_suffix(&format!(":{}", address.port())).unwrap_or(entry);
    let domain = entry.trim_matches(['[', ']', '*', '.']).to_lowercase();
    let host = address.host().to_lowercase();
    entry == "*" || !domain.is_empty() && (host == domain || number.is_none() && host.ends_with(&format!(".{domain}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy(url: &str, exempt: &str) -> Option<String> {
        let variables = [("http_proxy", "plain.test:1"), ("ALL_PROXY", "socks5://all.test:1"), ("NO_PROXY", exempt)];
        let environment =
            |name: &str| variables.iter().find(|(set, _)| *set == name).map(|(_, value)| value.to_string());
        choose(&Address::parse(url).unwrap(), environment).unwrap().map(|proxy| proxy.host().into())
    }

    #[test]
    fn the_scheme_picks_the_variable() {
        assert_eq!(proxy("http://a.test", "").as_deref(), Some("plain.test"));
        assert_eq!(proxy("https://a.test", "").as_deref(), Some("all.test"));
    }

    #[test]
    fn loopback_is_never_proxied() {
        for url in
            ["http://LocalHost:1", "http://127.0.0.2", "http://[::1]:1", "http://0.0.0.0:1", "http://a.localhost"]
        {
            assert_eq!(proxy(url, ""), None, "{url}");
        }
    }

    #[test]
    fn exemptions_cover_domains_ports_and_ranges() {
        for (url, exempt, direct) in [
            ("https://a.corp.test", "x.test, corp.test", true),
            ("https://corp.test", ".corp.test", true),
            ("https://notcorp.test", "corp.test,", false),
            ("https://corp.test", "corp.test:443", true),
            ("https://corp.test:8443", "corp.test:443", false),
            ("http://10.1.2.3", "10.0.0.0/8", true),
            ("http://11.1.2.3", "10.0.0.0/8", false),
            ("http://10.1.2.3", "10.1.2.3", true),
            ("http://10.1.2.3", "2.3", false),
            ("http://[fd00::1]", "fd00::/8", true),
            ("https://a.test", "*", true),
        ] {
            assert_eq!(proxy(url, exempt).is_none(), direct, "{url} with {exempt}");
        }
    }
}
