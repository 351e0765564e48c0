//! One attempt at a request. Whether to make another, after a wait or a compaction, is the engine's decision.

use std::borrow::Cow;
use std::io::Read;
use std::time::Instant;

use crystal_state::model::ModelId;
use crystal_state::request::{Completion, Delta, ModelError, Request};

use super::Providers;
use super::concession::Concession;
use super::failure::Failure;
use super::keys::Key;
use super::protocol::{Decoder, Encoded, Outline, Recipient};
use super::server::{ModelServer, unusable};
use super::transport::{HttpRequest, Timeout};
use crate::Cancel;
use crate::store::Blobs;

const READ_BYTES: usize = 64 << 10;

/// Keep-alives show that a server is there, not that it will ever answer. They buy this many idle times.
const KEEP_ALIVE_GRACE: u32 = 3;

/// How many concessions one request may try. Each is a round trip, which is refused before it is billed.
const MOST_CONCESSIONS: usize = 16;

impl Providers {
    /// Blocks until the reply is whole, fails or is cancelled. Deltas that arrive together are merged.
    ///
    /// If the server refuses a part that the request can do without, the request is sent again without it.
    pub fn stream(
        &self,
        request: &Request,
        cancel: &Cancel,
        on_delta: &mut dyn FnMut(Delta),
    ) -> Result<Completion, ModelError> {
        let model = &request.model.id;
        let usual = self.server_of(model).map_err(|error| unusable(&error))?;
        let blobs = self.home.blobs(&request.session);
        let mut concessions = self.concessions.lock().unwrap().get(model).cloned().unwrap_or_default();
        let most = concessions.len() + MOST_CONCESSIONS;
        loop {
            let (mut server, mut request) = (usual.clone(), Cow::Borrowed(request));
            concessions.iter().for_each(|concession| concession.prepare(&mut server, &mut request));
            let encode = || {
                let mut encoded = server.encode(&request, &blobs);
                Concession::trim(&concessions, &mut encoded);
                encoded
            };
            let mut has_begun = false;
            let mut on_delta = |delta| {
                has_begun = true;
                on_delta(delta);
            };
            let failure =
                match server.with_key(cancel, |key| server.stream(&request, encode(), key, cancel, &mut on_delta)) {
                    Ok(completion) => return Ok(self.remember_concessions(model, concessions, completion)),
                    Err(failure) => failure,
                };
            let may_resend = !has_begun && !cancel.is_cancelled() && concessions.len() < most;
            let next = may_resend.then(|| Concession::after(&failure, &server, &request, &encode().body)).flatten();
            match next.filter(|next| !concessions.contains(next)) {
                Some(next) => concessions.push(next),
                None => return Err(server.explain(failure)),
            }
        }
    }

    /// Remembers the concessions with which a server has `accepted` a request, and has its reply tell of the new ones.
    fn remember_concessions(
        &self,
        model: &ModelId,
        accepted: Vec<Concession>,
        mut completion: Completion,
    ) -> Completion {
        // A tier or a speed that was not sent is not paid for.
        if ["service_tier", "serviceTier", "speed"].iter().any(|field| accepted.contains(&Concession::Field(field))) {
            completion.served_as.get_or_insert_with(|| "standard".into());
        }
        let mut all = self.concessions.lock().unwrap();
        for concession in accepted {
            let kept = all.entry(model.clone()).or_default();
            if !kept.contains(&concession) {
                completion.notes.extend(concession.note().map(|note| format!("The server of {model} {note}.")));
                kept.push(concession);
            }
        }
        completion
    }
}

impl ModelServer<'_> {
    fn encode(&self, request: &Request, blobs: &Blobs) -> Encoded {
        let recipient = Recipient { wire: self.wire(), dialect: &self.dialect, is_local: self.address.is_plain() };
        (self.wire().encode)(&Outline::new(request, recipient, &|image| blobs.get(image).ok()))
    }

    fn stream(
        &self,
        request: &Request,
        encoded: Encoded,
        key: Option<&Key>,
        cancel: &Cancel,
        on_delta: &mut dyn FnMut(Delta),
    ) -> Result<Completion, Failure> {
        let idle = self.idle_time();
        let connection = self.transport.connection(self.address)?.closed_by(cancel);
        let mut decoder = Decoder::new(self.wire(), request.max_tokens).showing_updates(encoded.shows_only_updates);
        let mut reply = {
            let Encoded { path, headers, body, .. } = encoded;
            let session = self.dialect.session_header.as_deref().map(|name| (name, &*request.session.0));
            let extra = headers.iter().map(|(name, value)| (*name, value.as_str())).chain(session);
            let (url, headers) = (&self.url(&path), self.all_headers(key, &Vec::from_iter(extra)));
            connection.send(HttpRequest { url, headers, body: Some(&body), timeout: Timeout::EachRead(idle) })?
        };

        let mut buffer = vec![0; READ_BYTES];
        let mut last_progress = Instant::now();
        while !decoder.has_ended() {
            let length = reply.read(&mut buffer).map_err(ureq::Error::from)?;
            if length == 0 {
                break;
            }
            let size = decoder.size();
            let pushed = decoder.push(&buffer[..length]);
            decoder.deltas().for_each(&mut *on_delta);
            pushed?;
            if decoder.size() > size {
                last_progress = Instant::now();
            } else if !decoder.has_ended() && last_progress.elapsed() > idle * KEEP_ALIVE_GRACE {
                return Err(Failure::transient("the stream stalled, with nothing but keep-alives"));
            }
        }
        let completion = decoder.finish(on_delta)?;
        connection.release_after(reply);
        Ok(completion)
    }
}
