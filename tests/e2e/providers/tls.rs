//! A server behind TLS, as every hosted one is.

use std::io::{self, BufReader};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use rustls::crypto::aws_lc_rs;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::*;

/// Lists one model, under a certificate for `host`. Returns its address and that certificate.
fn serve(host: &str) -> (String, String) {
    let own = rcgen::generate_simple_self_signed([host.into()]).unwrap();
    let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = Arc::new(config.with_single_cert(vec![own.cert.der().clone()], own.signing_key.into()).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("https://{}/v1", listener.local_addr().unwrap());
    let answer = move |socket| -> io::Result<()> {
        let mut stream = BufReader::new(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket));
        http::read(&mut stream).ok_or(io::ErrorKind::ConnectionAborted)?;
        http::write_head(stream.get_mut(), 200, &[])?;
        let listing = json!({ "data": [{ "id": "sealed", "max_model_len": 9_000 }] }).to_string();
        [&listing, ""].into_iter().try_for_each(|chunk| http::write_chunk(stream.get_mut(), chunk))
    };
    thread::spawn(move || listener.incoming().flatten().for_each(|socket| drop(answer(socket))));
    (address, own.cert.pem())
}

fn models(address: &str, trusted: &str) -> Ran {
    let scratch = Scratch::default();
    let authority = scratch.write("authority.pem", trusted);
    scratch.env("SSL_CERT_FILE", authority.to_str().unwrap()).run(["models", "--base-url", address])
}

#[test]
fn a_server_is_used_only_if_a_trusted_certificate_names_it() {
    let ((address, own), (misnamed_address, misnamed)) = (serve("127.0.0.1"), serve("other.test"));
    models(&address, &own).exits(0).says("sealed");
    models(&address, &misnamed).exits(1).says("SSL_CERT_FILE").never_says("sealed");
    models(&misnamed_address, &misnamed).exits(1).says("certificate").never_says("sealed");
}
