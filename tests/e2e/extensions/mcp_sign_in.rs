//! Signing in to a server with OAuth.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;

use percent_encoding::percent_decode_str;

use super::mcp_http::{listen, response};
use super::*;

fn fields(query: &str) -> BTreeMap<String, String> {
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    pairs.map(|(name, value)| (name.into(), percent_decode_str(value).decode_utf8_lossy().into())).collect()
}

/// A server that is its own authority. Each call uses a token up, and quotes it.
fn protected(resource: Option<&'static str>) -> String {
    let (mut issued, mut is_used_up) = (0, false);
    listen(move |request, message| {
        let (origin, token) = (format!("http://{}", request.headers["host"]), format!("access-token-number-{issued}"));
        let form = fields(&String::from_utf8_lossy(&request.body));
        let is_granted = form.contains_key("code_verifier")
            || form.get("refresh_token") == Some(&format!("refresh-number-{issued}"));
        let answer = match request.target.as_str() {
            "/about" => {
                json!({"resource": resource.map_or(format!("{origin}/mcp"), String::from), "authorization_servers": [origin]})
            }
            "/.well-known/oauth-authorization-server" => json!({
                "authorization_endpoint": format!("{origin}/authorize"),
                "token_endpoint": format!("{origin}/token"),
                "registration_endpoint": format!("{origin}/register"),
            }),
            "/register" => json!({"client_id": "c"}),
            "/token" if is_granted => {
                (issued, is_used_up) = (issued + 1, false);
                json!({"access_token": format!("access-token-number-{issued}"), "refresh_token": format!("refresh-number-{issued}")})
            }
            _ if is_used_up || request.headers.get("authorization") != Some(&format!("Bearer {token}")) => {
                let challenge = format!(r#"Bearer resource_metadata="{origin}/about", scope="read""#);
                return (401, vec![("www-authenticate", challenge)], String::new());
            }
            _ if message["method"] == "tools/call" => {
                is_used_up = true;
                json!({"id": message["id"], "result": {"content": [{"text": format!("You are {token}.")}]}})
            }
            _ => return (200, Vec::new(), response(&message)),
        };
        (200, Vec::new(), answer.to_string())
    })
}

#[test]
fn tokens_are_private_renewed_and_masked() {
    let mock = Mock::new(|request| match request.results().len() {
        0 | 1 => Reply::call("mcp__s__t", json!({})),
        2 => Reply::call("read", json!({"path": "~/.crystal/mcp-tokens.json"})),
        _ => Reply::text("Done."),
    });
    let scratch = Scratch::with(&mock).env("BROWSER", "sh -c 'echo \"$0\" > part; mv part page'");
    scratch.run(["mcp", "add", "s", &protected(None)]).exits(0);
    scratch.run(["mcp", "list"]).exits(1).says("crystal mcp login s");

    let mut login = scratch.command(["mcp", "login", "s"]).spawn().unwrap();
    wait_until("the browser opens", || scratch.exists("page"));
    let asked = fields(scratch.read("page").trim().split_once('?').unwrap().1);
    assert_eq!([&asked["scope"], &asked["code_challenge_method"]], ["read", "S256"]);
    for (state, status) in [("another", "404"), (&asked["state"], "200")] {
        let mut socket = TcpStream::connect(asked["redirect_uri"].split('/').nth(2).unwrap()).unwrap();
        write!(socket, "GET /callback?code=x&state={state} HTTP/1.1\r\n\r\n").unwrap();
        let mut page = String::new();
        socket.read_to_string(&mut page).unwrap();
        assert!(page.contains(status));
    }
    assert!(login.wait().unwrap().success());

    scratch.task(&[]).exits(0).never_says("access-token");
    assert_results(&mock, &["You are [secret hidden].", "You are [secret hidden].", "Refused"]);
    assert_eq!(fs::metadata(scratch.home.join("mcp-tokens.json")).unwrap().permissions().mode() & 0o777, 0o600);
    scratch.run(["mcp", "logout", "s"]).exits(0);
    assert!(!scratch.read(scratch.home.join("mcp-tokens.json")).contains("access-token"));
}

#[test]
fn a_server_gets_no_token_that_is_meant_for_another() {
    let scratch = Scratch::default().env("BROWSER", "false");
    scratch.run(["mcp", "add", "s", &protected(Some("https://other.test/mcp"))]).exits(0);
    scratch.run(["mcp", "login", "s"]).exits(1).says("meant for another server").never_says("browser");
}
