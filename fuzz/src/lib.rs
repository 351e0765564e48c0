//! A test named `fuzzed_…` gives samples of a parser's input, and what must hold for any input at all.
//!
//! `cargo test` tries the samples and seeded damage to them. `fuzz/run` hands the same test to libFuzzer.

#[cfg(fuzzing)]
mod guided;
#[cfg(not(fuzzing))]
mod seeded;

#[cfg(fuzzing)]
use guided::explore;
#[cfg(not(fuzzing))]
use seeded::explore;

/// `property` panics if it does not hold.
pub fn bytes(samples: &[impl AsRef<[u8]>], property: impl Fn(&[u8]) + Send + Sync + 'static) {
    explore(&samples.iter().map(AsRef::as_ref).collect::<Vec<_>>(), property);
}

pub fn text(samples: &[impl AsRef<[u8]>], property: impl Fn(&str) + Send + Sync + 'static) {
    bytes(samples, move |bytes| property(&String::from_utf8_lossy(bytes)));
}
