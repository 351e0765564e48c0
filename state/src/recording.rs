//! A session's inputs, one JSON value a line: a [`FirstLine`], then [`Step`]s.

use serde::{Deserialize, Serialize};

use crate::launch::Launch;
use crate::{Effect, Engine, Input, Time};

pub const VERSION: u32 = 2;

/// What the engine was started with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FirstLine {
    pub crystal_recording: u32,
    pub at: Time,
    pub launch: Launch,
}

/// One input, and when it came.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub at: Time,
    pub input: Input,
}

/// Why a file cannot be played.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it is not a recording; make one with --record FILE")]
    Foreign,
    #[error("it has format version {0}, and this Crystal plays version {VERSION}")]
    Version(u64),
    #[error("line {line} is damaged: {cause}")]
    Damaged { line: usize, cause: serde_json::Error },
}

/// An engine that is fed a recording, a line at a time.
#[derive(Default)]
pub struct Player {
    engine: Option<Engine>,
    lines: usize,
}

impl Player {
    pub fn play(&mut self, line: &str) -> Result<(Time, Vec<Effect>), Unreadable> {
        self.lines += 1;
        let damaged = |cause| Unreadable::Damaged { line: self.lines, cause };
        if let Some(engine) = &mut self.engine {
            let Step { at, input } = serde_json::from_str(line).map_err(damaged)?;
            return Ok((at, engine.step(at, input)));
        }
        let opening: serde_json::Value = serde_json::from_str(line).map_err(|_| Unreadable::Foreign)?;
        match opening["crystal_recording"].as_u64().ok_or(Unreadable::Foreign)? {
            version if version == u64::from(VERSION) => {}
            version => return Err(Unreadable::Version(version)),
        }
        let FirstLine { at, launch, .. } = serde_json::from_value(opening).map_err(damaged)?;
        let (engine, effects) = Engine::start(at, launch);
        self.engine = Some(engine);
        Ok((at, effects))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its inputs come from servers, tools and files, so this puts odd values through the whole engine.
    #[test]
    fn fuzzed_recordings_play_the_same_twice() {
        let play = |text: &str| {
            let mut player = Player::default();
            text.lines().map(|line| player.play(line).ok()).collect::<Vec<_>>()
        };
        let sample = include_str!("../../golden/real/hello.jsonl");
        assert!(play(sample).iter().all(Option::is_some));
        crystal_fuzz::text(&[sample], move |text| assert!(play(text) == play(text)));
    }
}
