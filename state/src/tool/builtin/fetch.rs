//! `fetch`: a web page as Markdown.

use http::Uri;

use crate::tool::access::Site;
use crate::tool::definition::*;

pub(crate) const BUILTIN: Builtin = Builtin {
    name: "fetch",
    title: "Fetch",
    offered: Offered::Always,
    description: "Get a web page as Markdown, or any text by its URL.",
    parameters: &[required("url", Shape::Text, ""), optional("offset", Shape::Count, "For a later page")],
};

/// The arguments of a call of `fetch`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fetch {
    pub url: String,
    /// In bytes of the Markdown.
    pub offset: Option<u64>,
}

impl Fetch {
    /// The URL as it is sent, and where to. Approval and the executor both go by this one reading of it.
    pub fn address(&self) -> Result<(Uri, Site), String> {
        /// All but these may stand in a URL as they are.
        const UNSAFE: &percent_encoding::AsciiSet =
            &percent_encoding::CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'\\');
        let url = self.url.trim().split('#').next().unwrap_or_default();
        let encoded = percent_encoding::utf8_percent_encode(url, UNSAFE).to_string();
        let form = "`url` must start with http:// or https:// and a host";
        let uri: Uri = encoded.parse().map_err(|_| form)?;
        let usual_port = match uri.scheme_str().map(str::to_lowercase).as_deref() {
            Some("http") => 80,
            Some("https") => 443,
            _ => return Err(form.into()),
        };
        let (authority, host) = uri.authority().zip(uri.host().filter(|host| !host.is_empty())).ok_or(form)?;
        if authority.as_str().contains('@') {
            return Err("`url` holds a name or password, and `fetch` sends none".into());
        }
        if uri.port_u16().is_none() && authority.as_str() != host {
            return Err("the port in `url` is no number up to 65535".into());
        }
        let host = host.trim_end_matches('.').to_lowercase();
        let site = Site { host, port: uri.port_u16().filter(|port| *port != usual_port) };
        Ok((uri, site))
    }
}

impl Tool for Fetch {
    fn flaw(&self) -> Option<String> {
        self.address().err()
    }

    fn access(&self) -> Access {
        Access { contacts: self.address().ok().map(|(_, site)| site), ..Access::default() }
    }

    fn heading(&self) -> Heading {
        Heading::new(ToolKind::Fetch, &self.url)
    }
}
