//! `mcp-tokens.json`: the user's sign-in at each server, by its address. Only its owner can read the file.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::SystemTime;

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use crystal_state::settings::Edit;
use serde::{Deserialize, Serialize};

use super::web;
use crate::Secrets;
use crate::file::private;
use crate::home::{Home, MCP_TOKENS};

/// A token is renewed this many seconds before it runs out.
const MARGIN: u64 = 30;

/// One sign-in, with all that is needed to renew it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SignIn {
    pub token_endpoint: String,
    pub resource: String,
    pub client_id: String,
    pub client_secret: Option<String>,
    /// The client's secret goes in a header, and not in the form.
    pub uses_basic: bool,
    /// Those that were granted, and any that the server has asked for since.
    pub scope: String,
    pub access_token: String,
    pub refresh_token: Option<String>,
    /// In seconds since 1970.
    pub expires: Option<u64>,
}

impl SignIn {
    /// This sign-in with the tokens that its authorization server gives for a `grant`.
    pub fn redeem(self, server: &str, grant: &[(&str, &str)]) -> Result<Self> {
        let mut fields = [grant, &[("resource", &self.resource)]].concat();
        let mut headers = vec![("content-type", "application/x-www-form-urlencoded")];
        let basic = self.client_secret.as_ref().filter(|_| self.uses_basic).map(|secret| {
            let pair = [&self.client_id, secret].map(|part| web::escaped(part)).join(":");
            format!("Basic {}", BASE64_STANDARD.encode(pair))
        });
        match &basic {
            Some(basic) => headers.push(("authorization", basic)),
            None => {
                fields.push(("client_id", &self.client_id));
                fields.extend(self.client_secret.as_deref().map(|secret| ("client_secret", secret)));
            }
        }
        let answer = web::request(&self.token_endpoint, server, &headers, Some(&web::form(&fields)))?;
        let text = |key: &str| answer[key].as_str().map(String::from);
        Ok(Self {
            access_token: text("access_token").context("its authorization server gave no token")?,
            refresh_token: text("refresh_token").or(self.refresh_token),
            expires: answer["expires_in"].as_u64().map(|seconds| now().saturating_add(seconds)),
            ..self
        })
    }
}

/// The sign-in at one server. Whatever it hands out is masked from then on.
pub struct Tokens {
    home: Home,
    secrets: Secrets,
    url: String,
    in_use: Mutex<Option<SignIn>>,
}

impl Tokens {
    pub fn new(home: &Home, secrets: &Secrets, url: &str) -> Self {
        Self { home: home.clone(), secrets: secrets.clone(), url: url.trim().into(), in_use: Mutex::default() }
    }

    /// The token that was last sent.
    pub fn in_use(&self) -> Option<String> {
        Some(self.in_use.lock().unwrap().as_ref()?.access_token.clone())
    }

    /// The token to send, if the user has signed in. The file is read each time, as they may just have done so.
    pub fn current(&self) -> Option<String> {
        let SignIn { access_token, expires, .. } = self.adopt(self.saved().ok()??);
        let is_due = expires.is_some_and(|expires| expires <= now() + MARGIN);
        is_due.then(|| self.renew(&access_token)).flatten().or(Some(access_token))
    }

    /// A token in place of the `stale` one. A refresh token may work only once, so processes take turns.
    pub fn renew(&self, stale: &str) -> Option<String> {
        let renewed = self.change(|saved| match saved.refresh_token.clone() {
            _ if saved.access_token != stale => Ok(saved),
            Some(token) => saved.redeem(&self.url, &[("grant_type", "refresh_token"), ("refresh_token", &token)]),
            None => anyhow::bail!("there is no refresh token"),
        });
        Some(self.adopt(renewed.ok()?).access_token)
    }

    /// Has the next sign-in ask for this `scope` too.
    pub fn want(&self, scope: &str) {
        // With no sign-in to add it to, the server names the scope again.
        _ = self.change(|saved| Ok(SignIn { scope: format!("{} {scope}", saved.scope), ..saved }));
    }

    pub fn saved(&self) -> Result<Option<SignIn>> {
        let mut all: BTreeMap<String, SignIn> = self.home.file(MCP_TOKENS).read(&mut Vec::new())?;
        Ok(all.remove(&self.url))
    }

    /// With `None`, it signs out.
    pub fn save(&self, sign_in: Option<&SignIn>) -> Result<()> {
        let file = self.home.file(MCP_TOKENS);
        if file.path.exists() {
            private::restrict(&file.path)?;
        }
        file.edit(&Edit { value: sign_in.map(serde_json::to_value).transpose()?, ..Edit::remove(&[&self.url]) })
    }

    fn change(&self, change: impl FnOnce(SignIn) -> Result<SignIn>) -> Result<SignIn> {
        let mut changed = SignIn::default();
        self.home.file(MCP_TOKENS).update(|| {
            changed = change(self.saved()?.context("there is no sign-in")?)?;
            Ok(Edit::set(&[&self.url], serde_json::to_value(&changed)?))
        })?;
        Ok(changed)
    }

    fn adopt(&self, sign_in: SignIn) -> SignIn {
        let keys = sign_in.refresh_token.iter().chain(&sign_in.client_secret).chain([&sign_in.access_token]);
        keys.filter(|key| self.secrets.mask(key) == **key).for_each(|key| self.secrets.add_key(key));
        self.in_use.lock().unwrap().insert(sign_in).clone()
    }
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
