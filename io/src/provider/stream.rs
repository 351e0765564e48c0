//! One attempt at a request. Whether to make another is the engine's decision.

use std::io::Read;
use std::time::Instant;

use crystal_state::request::{Completion, Delta, ModelError, Request};

use super::Providers;
use super::failure::Failure;
use super::protocol::{Decoder, Dialect, Outline};
use super::server::{ModelServer, unusable};
use super::transport::{HttpRequest, Patience};
use crate::Cancel;
use crate::store::Blobs;

const READ_BYTES: usize = 64 << 10;

/// Keep-alives show that a server is there, not that it will ever answer. They buy this many idle times.
const KEEP_ALIVE_GRACE: u32 = 3;

impl Providers {
    /// Blocks until the reply is whole, fails or is cancelled. Deltas that arrive together are merged.
    pub fn stream(
        &self,
        request: &Request,
        cancel: &Cancel,
        on_delta: &mut dyn FnMut(Delta),
    ) -> Result<Completion, ModelError> {
        let server = self.server(&request.model.id.provider).map_err(|error| unusable(&error))?;
        let blobs = self.home.blobs(&request.session);
        server.stream(request, &blobs, cancel, on_delta).map_err(|failure| server.explain(failure))
    }
}

impl ModelServer<'_> {
    fn stream(
        &self,
        request: &Request,
        blobs: &Blobs,
        cancel: &Cancel,
        on_delta: &mut dyn FnMut(Delta),
    ) -> Result<Completion, Failure> {
        let (wire, idle) = (self.wire(), self.idle_time());
        let connection = self.transport.connection(self.address)?.closed_by(cancel);
        let mut reply = {
            let encoded = (wire.encode)(&Outline::new(request, self.dialect(), &|image| blobs.get(image).ok()));
            let (url, headers) = (&self.url(&encoded.path), self.all_headers(encoded.headers));
            connection.send(HttpRequest {
                url,
                headers,
                body: Some(&encoded.body),
                patience: Patience::EachRead(idle),
            })?
        };

        let mut decoder = Decoder::new(wire, request.max_tokens);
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
        let completion = decoder.finish()?;
        connection.release_after(reply);
        Ok(completion)
    }

    fn dialect(&self) -> Dialect {
        match self.address.host() {
            _ if self.is_openrouter() => Dialect::OpenRouter,
            host if self.kind == "openai" || host == "api.openai.com" => Dialect::OpenAi,
            _ if self.address.is_plain() => Dialect::Local,
            _ => Dialect::Common,
        }
    }
}
