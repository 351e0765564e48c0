//! A server that is a child process.

use std::collections::BTreeMap;
use std::io::{self, BufReader, PipeReader, Read, Write};
use std::path::Path;
use std::sync::mpsc;
use std::sync::{Arc, Mutex};
use std::thread::{self, Builder};
use std::time::Duration;

use anyhow::{Context, Result};

use super::client::{Link, Listener};
use crate::Secrets;
use crate::home::KEEP_PYTHON_TIDY;
use crate::jsonrpc::{self, Error, Message, Peer};
use crate::process::{self, Process};

/// How long a server has to exit once it is told to, and how long its last error output is waited for.
const GRACE: Duration = Duration::from_millis(300);
/// Many servers print a banner or a log line where only messages belong. This many in a row is a flood.
const MOST_BAD_LINES: usize = 1_000;
const MOST_UNREAD_MESSAGES: usize = 256;
const ERROR_TAIL_BYTES: usize = 4 << 10;
const ERROR_TAIL_LINES: usize = 3;

pub fn open(
    words: &[String],
    variables: &BTreeMap<String, String>,
    folder: &Path,
    secrets: &Secrets,
    listener: Arc<Listener>,
) -> Result<Link> {
    let (program, arguments) = words.split_first().context("it has no command")?;
    let ((stdin, mut input), (output, stdout), (log, stderr)) = (io::pipe()?, io::pipe()?, io::pipe()?);
    let mut command = process::command(program, folder, secrets);
    command.envs([KEEP_PYTHON_TIDY]).args(arguments).envs(variables).stdin(stdin).stdout(stdout).stderr(stderr);

    // A thread writes, so that a server which has stopped reading blocks nothing.
    let (outbox, unsent) = mpsc::sync_channel::<Message>(MOST_UNREAD_MESSAGES);
    Builder::new()
        .spawn(move || unsent.iter().try_for_each(|message| input.write_all(message.into_line().as_bytes())))?;
    let peer = Arc::new(Peer::new(move |message| match outbox.try_send(message) {
        Err(mpsc::TrySendError::Full(_)) => Err(io::Error::other("it has stopped reading")),
        // If the server has gone, the reading thread reports why.
        _ => Ok(()),
    }));
    let (said, error_tail) = mpsc::sync_channel(1);
    Builder::new().spawn(move || said.send(last_lines(log)))?;

    let process = Process::spawn(command).with_context(|| format!("{program} cannot be started"))?;
    let process = Arc::new(Mutex::new(Some(process)));
    let (reading_peer, ended) = (peer.clone(), process.clone());
    let listening = Builder::new().spawn(move || {
        let fault = listen(&reading_peer, output, &listener);
        end(&ended);
        reading_peer.close(&fault.unwrap_or_else(|| match error_tail.recv_timeout(GRACE * 2) {
            Ok(words) if !words.is_empty() => format!("it exited, saying: {words}"),
            _ => "it exited".into(),
        }));
    });
    listening.inspect_err(|_| end(&process))?;
    Ok(Link { peer, close: Box::new(move || end(&process)) })
}

/// Reads the server's messages until its output ends, or until that output proves to be faulty.
fn listen(peer: &Peer, output: PipeReader, listener: &Listener) -> Option<String> {
    let mut bad_lines = 0;
    for message in jsonrpc::messages(BufReader::new(output)) {
        match message {
            Ok(message) => {
                bad_lines = 0;
                listener.handle(peer, message);
            }
            Err(error) if error == Error::too_long() => return Some(error.message),
            Err(_) if bad_lines == MOST_BAD_LINES => return Some("it prints text that is not JSON-RPC".into()),
            Err(_) => bad_lines += 1,
        }
    }
    None
}

fn last_lines(mut log: PipeReader) -> String {
    let (mut kept, mut chunk) = (Vec::new(), [0; ERROR_TAIL_BYTES]);
    while let Ok(length @ 1..) = log.read(&mut chunk) {
        kept.extend(&chunk[..length]);
        kept.drain(..kept.len().saturating_sub(ERROR_TAIL_BYTES));
    }
    let text = String::from_utf8_lossy(&kept);
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines[lines.len().saturating_sub(ERROR_TAIL_LINES)..].join(" ")
}

/// Should Crystal exit within the grace, the supervisor finishes the job.
fn end(process: &Mutex<Option<Process>>) {
    if let Some(Process { mut child, session }) = process.lock().unwrap().take() {
        session.terminate();
        thread::spawn(move || {
            thread::sleep(GRACE);
            session.kill();
            child.wait()
        });
    }
}
