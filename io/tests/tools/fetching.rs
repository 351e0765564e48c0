//! `fetch`, against servers on the loopback address.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use super::*;

/// Answers every request with what `answer` writes for its path. Returns its URL, and the heads of the requests.
fn serve(answer: impl Fn(&str, &mut TcpStream) + Send + 'static) -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, heads) = (format!("http://{}", listener.local_addr().unwrap()), Arc::<Mutex<Vec<String>>>::default());
    let seen = heads.clone();
    thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let lines = BufReader::new(&socket).lines().map_while(Result::ok);
            let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
            seen.lock().unwrap().push(head.to_lowercase());
            answer(head.split(' ').nth(1).unwrap_or_default(), &mut socket);
        }
    });
    (url, heads)
}

fn send(socket: &mut TcpStream, status: u16, header: &str, body: impl AsRef<[u8]>) {
    let head = format!("HTTP/1.1 {status} X\r\nConnection: close\r\nSet-Cookie: a=b\r\n{header}\r\n\r\n");
    let _ = socket.write_all(&[head.as_bytes(), body.as_ref()].concat());
}

fn fetch(bench: &Bench, url: &str) -> Outcome {
    bench.run("fetch", json!({ "url": url }))
}

#[test]
fn a_page_becomes_the_markdown_of_its_main_part() {
    let (url, _) = serve(|_, socket| {
        let page = b"<header>Menu</header><main><h1>Caf\xe9<a href='#c'>\xb6</a></h1><script>x()</script><img src='data:a' alt='A cup'>\
            <pre>a &lt; b</pre><ul><li><a href='/b' title='More'>Next</a></ul></main>";
        send(socket, 200, "Content-Type: text/html; charset=ISO-8859-1", page);
    });
    assert_eq!(passed(fetch(&Bench::new(), &url)), "# Café\n\nA cup\n\n```\na < b\n```\n\n- [Next](/b)");
}

#[test]
fn every_cell_of_a_table_stays_in_its_row_and_column() {
    for (rows, expected) in [
        ("<tr><td>a<td>1<tr><td>b|c<td><p>2<p>3", "|  |  |\n| - | - |\n| a | 1 |\n| b\\|c | 2<br>3 |"),
        ("<tr><th>Size<td>1<tr><th>Age<td>2", "|  |  |\n| - | - |\n| Size | 1 |\n| Age | 2 |"),
        (
            "<caption>Ports</caption><tr><th colspan=2>Use<th>Port<tr><th rowspan=2>Web<td>a<td>80<tr><td>b<td>443",
            "Ports\n\n| Use |  | Port |\n| - | - | - |\n| Web | a | 80 |\n|  | b | 443 |",
        ),
        ("<tr><td>1<td><pre>a\nb</pre>", "1\n\n```\na\nb\n```"),
        ("<tr><td>Menu<td><table><tr><td>a<td>1</table>", "Menu\n\n|  |  |\n| - | - |\n| a | 1 |"),
    ] {
        let (url, _) =
            serve(move |_, socket| send(socket, 200, "Content-Type: text/html", format!("<table>{rows}</table>")));
        assert_eq!(passed(fetch(&Bench::new(), &url)), expected);
    }
}

#[test]
fn the_pages_of_a_long_text_are_all_of_it_from_one_request() {
    let whole: String = (0..9_000).map(|number| format!("行 {number}\n")).collect();
    let body = whole.clone();
    let (url, heads) = serve(move |_, socket| send(socket, 200, "Content-Type: text/plain", &body));
    let (bench, mut read) = (Bench::new(), String::new());
    loop {
        let page = passed(bench.run("fetch", json!({"url": url, "offset": read.len()})));
        let Some((text, footer)) = page.split_once("\n[The page goes on") else { break read += &page };
        read += text;
        assert!(footer.contains(&format!("offset {} ", read.len())));
    }
    assert_eq!((read, heads.lock().unwrap().len()), (whole, 1));
}

#[test]
fn a_redirect_is_followed_only_on_its_own_site_and_carries_no_cookie() {
    let (other, reached) = serve(|_, socket| send(socket, 200, "A: b", "other"));
    let elsewhere = format!("Location: {other}/x");
    let (url, heads) = serve(move |path, socket| match path {
        "/a/start" => send(socket, 302, "Location: ../b c", ""),
        "/b%20c" => send(socket, 200, "A: b", format!("here {KEY}")),
        "/away" => send(socket, 301, &elsewhere, ""),
        "/file" => send(socket, 301, "Location: file:///etc/passwd", ""),
        _ => send(socket, 307, "Location: /again", ""),
    });
    let bench = Bench::new();
    assert_eq!(
        passed(fetch(&bench, &format!("{url}/a/start#top"))),
        format!("[Redirected to {url}/b c]\nhere [secret hidden]")
    );
    assert_eq!(fetch(&bench, &format!("{url}/away")).facts, [Fact::Redirected(format!("{other}/x"))]);
    assert_fails(fetch(&bench, &format!("{url}/file")), "must start with http");
    assert_fails(fetch(&bench, &format!("{url}/again")), "redirects more than 10 times");
    assert!(reached.lock().unwrap().is_empty());
    assert!(heads.lock().unwrap().iter().all(|head| !head.contains("cookie") && !head.contains("authorization")));
}

#[test]
fn what_cannot_be_read_is_named_and_an_endless_page_ends() {
    let (url, _) = serve(|path, socket| match path {
        "/missing" => send(socket, 404, "Content-Type: text/html", "<p>No such crate"),
        "/pdf" => send(socket, 200, "Content-Type: application/pdf", "%PDF"),
        "/deep" => send(socket, 200, "Content-Type: text/html", "top".to_owned() + &"<div>".repeat(1_000)),
        _ => {
            send(socket, 200, "Content-Type: text/plain", "");
            while socket.write_all(&[b'a'; 65_536]).is_ok() {}
        }
    });
    let bench = Bench::new();
    assert_fails(fetch(&bench, &format!("{url}/missing")), "404 Not Found. No such crate");
    assert_fails(fetch(&bench, &format!("{url}/pdf")), "no text (application/pdf)");
    assert_eq!(passed(fetch(&bench, &format!("{url}/deep"))), "top");
    let end = passed(bench.run("fetch", json!({"url": url, "offset": (4 << 20) - 1})));
    assert_eq!(end, "a\n[Only the first 4 MiB were fetched.]");
}

#[test]
fn a_page_reads_as_it_does_in_a_browser() {
    let pages: [(&[u8], &str); 7] = [
        (b"<meta charset=shift_jis><p>\x93\xfa\x96\x7b", "日本"),
        (b"<META http-equiv='Content-Type' content='text/html; charset=ISO-8859-1'><p>caf\xe9", "café"),
        (b"<main></main><p>Outside", "Outside"),
        (b"<h2><button>Why?</button></h2><button>Share</button>", "## Why?"),
        (b"<p>2<sup>31</sup>", "2^31"),
        (b"<pre><b>int</b> <a href=f>f</a>;<br><div>a</div><div>b</div></pre>", "```\nint f;\na\nb\n```"),
        (b"<pre><code class=language-js>a</code><code>b</code><button>Copy</button></pre>", "```js\na\nb\n```"),
    ];
    for (page, text) in pages {
        let (url, _) = serve(move |_, socket| send(socket, 200, "Content-Type: text/html", page));
        assert_eq!(passed(fetch(&Bench::new(), &url)), text);
    }
}
