//! As much HTTP/1.1 as a mock needs.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};

pub struct Incoming {
    pub method: String,
    pub target: String,
    /// By name, in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

/// The next request, or nothing once the client has gone.
pub fn read(reader: &mut impl BufRead) -> Option<Incoming> {
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let mut words = first.split(' ').map(String::from);
    let (method, target) = (words.next()?, words.next()?);
    let header = |line: String| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().into()));
    let headers: BTreeMap<String, String> = lines.filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length").map_or(Some(0), |length| length.parse().ok())?];
    reader.read_exact(&mut body).ok()?;
    Some(Incoming { method, target, headers, body })
}

/// Starts an answer, whose body follows in chunks.
pub fn write_head(socket: &mut impl Write, status: u16, headers: &[(String, String)]) -> io::Result<()> {
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    write!(socket, "HTTP/1.1 {status} Scripted\r\ntransfer-encoding: chunked\r\n{headers}\r\n")
}

/// An empty chunk ends the body.
pub fn write_chunk(socket: &mut impl Write, chunk: &str) -> io::Result<()> {
    write!(socket, "{:x}\r\n{chunk}\r\n", chunk.len())
}
