//! The user's visit to an authorization server, which sends their browser back to a port on this machine.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use crystal_state::text::preview;
use percent_encoding::percent_decode_str;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::authority::{Authority, Challenge};
use super::tokens::{SignIn, Tokens};
use super::web;
use crate::mcp::definition::OAuthClient;

const PATIENCE: Duration = Duration::from_secs(300);
const LONGEST_REQUEST: u64 = 64 << 10;
const METHODS: &str = "token_endpoint_auth_methods_supported";

/// Signs in to `server`, which has answered with this `challenge`. `visit` sends the user to an address.
pub fn sign_in(
    server: &str,
    client: &OAuthClient,
    challenge: Challenge,
    tokens: &Tokens,
    visit: &dyn Fn(&str),
) -> Result<()> {
    let authority = Authority::find(server, challenge)?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, client.callback_port.unwrap_or(0)));
    let listener = listener.context("the port for the browser to come back to cannot be opened")?;
    // A client that somebody has registered by hand usually names its port under `localhost`.
    let host = if client.callback_port.is_some() { "localhost" } else { "127.0.0.1" };
    let redirect = format!("http://{host}:{}/callback", listener.local_addr()?.port());
    let scope = scope(&authority, client, tokens.saved()?);
    let sign_in = SignIn {
        token_endpoint: authority.endpoint("token_endpoint")?.into(),
        resource: authority.resource.clone(),
        scope: scope.clone(),
        ..identity(server, &authority, client, &redirect, &scope)?
    };

    let (state, verifier) = (random()?, random()?);
    let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier));
    let mut query = vec![
        ("response_type", "code"),
        ("client_id", &sign_in.client_id),
        ("redirect_uri", &redirect),
        ("state", &state),
        ("code_challenge", &challenge),
        ("code_challenge_method", "S256"),
        ("resource", &sign_in.resource),
    ];
    query.extend((!scope.is_empty()).then_some(("scope", scope.as_str())));
    let page = authority.endpoint("authorization_endpoint")?;
    web::check(page, server)?;
    visit(&format!("{page}{}{}", if page.contains('?') { '&' } else { '?' }, web::form(&query)));

    let answer = wait_for_browser(listener, state)?;
    let issuers = answer.get("iss").zip(authority.metadata["issuer"].as_str());
    ensure!(
        issuers.is_none_or(|(said, expected)| said == expected),
        "the answer came from another authorization server"
    );
    let Some(code) = answer.get("code") else {
        let reason = answer.get("error_description").or(answer.get("error")).map_or("no reason", String::as_str);
        bail!("it was refused, with {}", preview(reason, 200));
    };
    let grant = [
        ("grant_type", "authorization_code"),
        ("code", code),
        ("redirect_uri", &redirect),
        ("code_verifier", &verifier),
    ];
    tokens.save(Some(&sign_in.redeem(server, &grant)?))
}

/// What the server asks for and what it had before, so that one more right never costs another.
fn scope(authority: &Authority, client: &OAuthClient, earlier: Option<SignIn>) -> String {
    let asked =
        client.scopes.iter().chain(&authority.scope).take(1).cloned().chain(earlier.map(|earlier| earlier.scope));
    let mut scopes: Vec<String> =
        asked.flat_map(|scope| Vec::from_iter(scope.split_whitespace().map(String::from))).collect();
    if !scopes.is_empty() && authority.lists("scopes_supported", "offline_access") == Some(true) {
        scopes.push("offline_access".into());
    }
    scopes.sort();
    scopes.dedup();
    scopes.join(" ")
}

/// The client that the user has named, or else one that is registered now.
fn identity(server: &str, authority: &Authority, client: &OAuthClient, redirect: &str, scope: &str) -> Result<SignIn> {
    let takes_basic = authority.lists(METHODS, "client_secret_basic") != Some(false);
    let document = client.client_metadata_url.as_ref();
    let document = document.filter(|_| authority.metadata["client_id_metadata_document_supported"] == true);
    if let Some(id) = client.client_id.as_ref().or(document) {
        let client_secret = client.client_secret.clone();
        return Ok(SignIn { client_id: id.clone(), client_secret, uses_basic: takes_basic, ..SignIn::default() });
    }
    let endpoint = authority.endpoint("registration_endpoint");
    let endpoint = endpoint.ok().context("it registers no clients, so its entry needs `oauth.clientId`")?;
    let methods = ["none", "client_secret_basic", "client_secret_post"];
    let method = methods.into_iter().find(|method| authority.lists(METHODS, method) != Some(false)).unwrap_or("none");
    let mut request = json!({
        "client_name": "Crystal",
        "application_type": "native",
        "redirect_uris": [redirect],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
    });
    if !scope.is_empty() {
        request["scope"] = scope.into();
    }
    let answer = web::request(endpoint, server, &[("content-type", "application/json")], Some(&request.to_string()))?;
    let method = answer["token_endpoint_auth_method"].as_str().unwrap_or(method);
    Ok(SignIn {
        client_id: answer["client_id"].as_str().context("its authorization server gave no client id")?.into(),
        client_secret: answer["client_secret"].as_str().filter(|_| method != "none").map(String::from),
        uses_basic: method == "client_secret_basic",
        ..SignIn::default()
    })
}

/// The query of the first request that has this `state`. A browser may open connections that it never uses.
fn wait_for_browser(listener: TcpListener, state: String) -> Result<BTreeMap<String, String>> {
    let (sender, answers) = mpsc::sync_channel(1);
    thread::Builder::new().spawn(move || {
        for stream in listener.incoming().flatten() {
            let (sender, state) = (sender.clone(), state.clone());
            thread::spawn(move || serve(stream, &state).map(|query| sender.try_send(query)));
        }
    })?;
    answers.recv_timeout(PATIENCE).ok().context("the browser did not come back within five minutes")
}

fn serve(mut stream: TcpStream, state: &str) -> Option<BTreeMap<String, String>> {
    let lines = BufReader::new((&stream).take(LONGEST_REQUEST)).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let query = head.first()?.split(' ').nth(1)?.split_once('?').unwrap_or_default().1;
    let decoded = |text: &str| percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned();
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    let query: BTreeMap<_, _> = pairs.map(|(name, value)| (decoded(name), decoded(value))).collect();
    let is_awaited = query.get("state").is_some_and(|said| said == state);
    let (status, text) = match is_awaited {
        true => ("200 OK", "Crystal has the answer. You can close this page."),
        false => ("404 Not Found", "Crystal is not waiting for this."),
    };
    // The answer counts even if the browser has gone.
    _ = write!(stream, "HTTP/1.1 {status}\r\ncontent-type: text/plain\r\ncontent-length: {}\r\n\r\n{text}", text.len());
    is_awaited.then_some(query)
}

fn random() -> Result<String> {
    let mut bytes = [0; 32];
    File::open("/dev/urandom")?.read_exact(&mut bytes)?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}
