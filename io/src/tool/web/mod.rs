//! Getting a document from the web as text. No key, cookie or referrer is ever sent.

mod html;
mod table;

use std::io::Read;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use crystal_state::text::preview;
use crystal_state::tool::builtin::fetch::Fetch;
use encoding_rs::{Encoding, UTF_8};
use oxiri::Iri;
use ureq::Body;
use ureq::http::header::{ACCEPT, LOCATION};
use ureq::http::{HeaderMap, HeaderValue, Method, Response};

use super::context::Context;
use super::text_file::is_binary;
use crate::provider::{Address, Failure, HttpRequest, Timeout, Transport};

const LARGEST: usize = 4 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(30);
const MOST_REDIRECTS: usize = 10;
/// Many sites with documentation give Markdown to whoever asks for it.
const ACCEPTED: &str = "text/markdown, text/html;q=0.9, */*;q=0.5";

/// The web as `fetch` sees it.
#[derive(Default)]
pub struct Web {
    transport: Transport,
    /// The later pages of a document come from here, so that they fit its first.
    last: Mutex<Option<Arc<Document>>>,
}

/// All the text of a document, masked.
pub struct Document {
    /// Where it was found, after any redirects.
    pub url: String,
    pub text: String,
}

pub enum Fetched {
    Document(Arc<Document>),
    /// The server points to this URL on another site, which the user has not approved.
    Elsewhere(String),
}

impl Web {
    pub fn get(&self, context: &Context, call: &Fetch) -> Result<Fetched> {
        let is_later_page = call.offset.is_some_and(|offset| offset > 0);
        if let Some(last) = self.last.lock().unwrap().clone().filter(|last| is_later_page && last.url == call.url) {
            return Ok(Fetched::Document(last));
        }
        let fetched = self.follow(context, call.clone());
        context.check_cancelled()?;
        let fetched = fetched.with_context(|| format!("Cannot fetch {}", call.url))?;
        if let Fetched::Document(document) = &fetched {
            *self.last.lock().unwrap() = Some(document.clone());
        }
        Ok(fetched)
    }

    /// Follows redirects for as long as they stay on the site that was approved.
    fn follow(&self, context: &Context, mut call: Fetch) -> Result<Fetched> {
        let (_, approved) = call.address().map_err(anyhow::Error::msg)?;
        for _ in 0..=MOST_REDIRECTS {
            let (uri, site) =
                call.address().map_err(|problem| anyhow!("it redirects to {}, and {problem}", call.url))?;
            if site != approved {
                return Ok(Fetched::Elsewhere(call.url));
            }
            let url = uri.to_string();
            let connection =
                self.transport.connection(&Address::parse(&url).context("it is no web address")?).map_err(unreached)?;
            let connection = connection.closed_by(context.cancel);
            let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(ACCEPTED))]);
            let request = HttpRequest { url: &url, headers, body: None, timeout: Timeout::InAll(TIME_LIMIT) };
            let response = connection.exchange(Method::GET, request).map_err(unreached)?;
            match response.headers().get(LOCATION).filter(|_| response.status().is_redirection()) {
                Some(location) => call.url = resolve(&url, &String::from_utf8_lossy(location.as_bytes())),
                None => {
                    return Ok(Fetched::Document(Document { url: call.url, text: read(context, response)? }.into()));
                }
            }
        }
        bail!("it redirects more than {MOST_REDIRECTS} times")
    }
}

fn unreached(failure: Failure) -> anyhow::Error {
    anyhow::Error::msg(failure.message)
}

/// Servers send locations with spaces and other flaws, so nothing is checked until the result is used.
fn resolve(base: &str, location: &str) -> String {
    Iri::parse_unchecked(base).resolve_unchecked(&oxiri::IriRef::parse_unchecked(location.trim())).into_inner()
}

fn read(context: &Context, response: Response<Body>) -> Result<String> {
    let (status, body) = (response.status(), response.into_body());
    let kind = body.mime_type().unwrap_or_default().to_lowercase();
    let encoding = body.charset().and_then(|label| Encoding::for_label(label.trim_matches('"').as_bytes()));
    let is_media =
        ["image/", "audio/", "video/", "font/", "application/pdf"].iter().any(|start| kind.starts_with(start));
    let not_text = || format!("it is no text ({kind}). Download it with a command");
    ensure!(!is_media || kind.ends_with("xml"), not_text());

    let mut bytes = Vec::new();
    let cut = match body.into_reader().take(LARGEST as u64).read_to_end(&mut bytes) {
        Err(error) if bytes.is_empty() && status.is_success() => return Err(error.into()),
        Err(error) => Some(format!("The rest did not come: {error}")),
        Ok(LARGEST) => Some(format!("Only the first {} MiB were fetched", LARGEST >> 20)),
        Ok(_) => None,
    };
    let is_html = kind.contains("html");
    let encoding = encoding.or_else(|| html::declared_encoding(&bytes).filter(|_| is_html)).unwrap_or(UTF_8);
    ensure!(!is_binary(&bytes, encoding), not_text());
    let text = encoding.decode(&bytes).0;
    let text = if is_html { html::to_markdown(&text, context.cancel)?.into() } else { text };
    let text = context.toolbox.secrets.mask(&text);
    ensure!(status.is_success(), "the server answers {status}. {}", preview(&text, 500));
    Ok(cut.map_or_else(|| text.to_string(), |cut| format!("{text}\n[{cut}.]")))
}
