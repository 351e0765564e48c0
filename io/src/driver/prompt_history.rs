//! What the user has entered, across sessions: one JSON string a line.

use std::io::{self, Read, Seek, SeekFrom, Write};

use crate::file::{self, private};
use crate::home::Home;

const FILE: &str = "history.jsonl";
/// Only this much of the end is loaded, so start-up does not slow with age.
const LOADED: u64 = 256 << 10;
const LONGEST_ENTRY: usize = 32 << 10;

pub fn load(home: &Home) -> io::Result<Vec<String>> {
    let mut file = file::open(&home.path().join(FILE))?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LOADED)))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect())
}

pub fn append(home: &Home, text: &str) -> io::Result<()> {
    if text.len() > LONGEST_ENTRY {
        return Ok(());
    }
    private::create_folder(home.path())?;
    let mut file = private::options().append(true).create(true).open(home.path().join(FILE))?;
    file.write_all((serde_json::to_string(text)? + "\n").as_bytes())
}
