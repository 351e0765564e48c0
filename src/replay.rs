//! `crystal replay`: a recording through the engine, with no network, tool or write.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use argh::{ArgsInfo, FromArgs};
use crystal_state::Effect;
use crystal_state::recording::Player;

use crate::run::{Format, Source, Trace};
use crate::words;

/// Play a recording made with --record, and print its trace.
#[derive(ArgsInfo, FromArgs)]
pub struct Flags {
    /// the recording
    #[argh(positional)]
    file: PathBuf,
    /// what to print: default, json or answer
    #[argh(option, default = "Format::Default")]
    format: Format,
    /// print the model's thinking too
    #[argh(switch)]
    show_thinking: bool,
}

pub fn replay(flags: &Flags) -> Result<()> {
    let cannot = || format!("Cannot play {}", flags.file.display());
    let mut lines = BufReader::new(File::open(&flags.file).with_context(cannot)?).lines().peekable();
    ensure!(lines.peek().is_some(), "{}: it is empty.", cannot());
    let (mut player, mut trace) = (Player::default(), Trace::new(flags.format, flags.show_thinking, Source::Recording));
    for line in lines {
        let (at, effects) = player.play(&line.with_context(cannot)?).with_context(cannot)?;
        for effect in effects {
            if let Effect::Report(report) = effect {
                trace.follow(words::instant(at), report)?;
            }
        }
    }
    Ok(())
}
